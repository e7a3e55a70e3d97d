"""`Trainer`: a run, as the function of an algorithm sees it."""

import contextlib
import inspect
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from durak_agents.user_code.code import describe_failure, function_name
from durak_env import (
    DurakError,
    GameBatch,
    Observer,
    Positions,
    Rules,
    SettingError,
    TrainingError,
    checks,
)
from durak_experiments.training.kit.decisions import Decisions
from durak_experiments.training.kit.games import Games, seen_in
from durak_experiments.training.kit.memory import Memory
from durak_experiments.training.kit.network import Network
from durak_experiments.training.kit.recorded import recorded
from durak_experiments.training.run import Run
from durak_experiments.training.selfplay.learner import Learner


class Trainer:
    """An algorithm calls `begin` once, and then `update` and `report` in each of its `rounds`.

    The trainer keeps the budget, the run folder, the checkpoints, the curve and the callbacks.
    """

    rules: Rules
    network: Network  # the player that the run saves and scores
    random: np.random.Generator  # from the run's seed; `begin` renews it

    def __init__(self, run: Run, rounds: Iterator[float]) -> None:
        self._run, self._rounds, self.rules = run, rounds, run.rules[0]
        self._observer = Observer(self.rules, run.settings.history, run.features)
        self.network = Network(Learner(run), self._observer.layout)
        self.random = np.random.default_rng(run.settings.seed)
        self._reads_tokens = run.trainee.blank.reads_tokens
        self._optimiser: torch.optim.Optimizer | None = None
        self._figures: dict[str, list[float]] = defaultdict(list)

    def begin(
        self, optimiser: torch.optim.Optimizer, *, temperature: float = 0.0, **kept: Any
    ) -> None:
        """Name all that a checkpoint must hold besides `network`, and restore it if resuming.

        Each of `kept` is a module, a `Memory` or a dict of NumPy arrays. The saved player loads
        at `temperature`: 0 to play its best-liked move, or 1 to draw from its policy.
        """
        run, modules, arrays = self._run, nn.ModuleDict({"network": self.network}), {}
        for name, thing in kept.items():
            if isinstance(thing, nn.Module) and name not in modules:
                modules[name] = thing
            elif isinstance(thing, Memory) or _holds_numbers(thing):
                arrays[name] = thing
            else:
                raise SettingError(
                    f"begin cannot keep {name}: give a module other than trainer.network, "
                    "a Memory or a dict of NumPy arrays"
                )
        held = set(modules.parameters())
        if not all(p in held for group in optimiser.param_groups for p in group["params"]):
            raise SettingError(
                "the optimiser trains a module that a checkpoint would lose; "
                "name it, as in trainer.begin(optimiser, critic=critic)"
            )
        temperature = checks.number("temperature", temperature, 0, 1000)
        run.trainee.notes = {"temperature": temperature, "policy_only": True}
        self._optimiser, self._rates = optimiser, [group["lr"] for group in optimiser.param_groups]
        self.random = np.random.default_rng(run.begin(modules, optimiser, arrays))

    def games(self, size: int, *, starts: Any = None, reward: Any = None) -> Games:
        """So many games at once, on new training deals. `starts` and `reward` are `GameBatch`'s."""
        self._begun("games")
        seed, history = int(self.random.integers(2**62)), self._run.settings.history
        own: Any = {"features": self._run.features, "starts": starts, "reward": reward}
        batch = GameBatch(self.rules, size, seed, history=history, **own)
        return Games(batch, self._reads_tokens, self.random)

    def decisions(self, positions: Positions) -> Decisions:
        """What the network reads of `positions`, none of which may be over."""
        observation = self._observer.extend(positions.observation(self._run.settings.history))
        seen = seen_in(positions, observation, positions.action_mask(), self._reads_tokens)
        return seen.having(state=positions.state(), seat=positions.to_play)

    def recorded(self, path: str | os.PathLike[str], agent: str | None = None) -> Decisions:
        """The decisions in a record file, or those of one `agent`, with `action` and `deal`."""
        return recorded(path, agent, self._observer, self._reads_tokens)

    def rounds(self) -> Iterator[float]:
        """Yields the share of the budget that is spent. Learning rates fall to 0 as it grows."""
        optimiser = self._begun("rounds")
        for spent in self._rounds:
            for group, rate in zip(optimiser.param_groups, self._rates, strict=True):
                group["lr"] = rate * (1 - spent)
            before = self._run.progress.steps
            yield spent
            if self._run.progress.steps == before:
                raise TrainingError("each round must call trainer.report(decisions) once")

    def update(self, loss: Tensor, *, max_norm: float = 1.0, **figures: Any) -> None:
        """One step of the optimiser, with the gradient cut to `max_norm`. It logs the `figures`."""
        optimiser = self._begun("update")
        optimiser.zero_grad()
        loss.backward()
        trained = [p for group in optimiser.param_groups for p in group["params"]]
        nn.utils.clip_grad_norm_(trained, max_norm)
        optimiser.step()
        for name, figure in (figures | {"loss": loss}).items():
            self._figures[name].append(_number(figure))

    def report(self, decisions: int, **figures: Any) -> None:
        """End a round that spent so many `decisions`. Logs `figures`, and the updates' means."""
        means = {name: float(np.mean(logged)) for name, logged in self._figures.items()}
        means |= {name: _number(figure) for name, figure in figures.items()}
        for name in means.keys() & {"event", "steps", "seconds", "version"}:
            raise SettingError(f"the run logs its own {name}; give your figure another name")
        self._figures.clear()
        self._run.report(checks.integer("decisions", decisions, 1, 2**62), means)

    def tensor(self, array: Any) -> Tensor:
        """An array as a tensor on the run's device; floats become float32."""
        tensor = torch.as_tensor(array, device=self._run.processes.device)
        return tensor.float() if tensor.is_floating_point() else tensor

    def _begun(self, method: str) -> torch.optim.Optimizer:
        if self._optimiser is None:
            raise TrainingError(f"call trainer.begin(optimiser) before trainer.{method}")
        return self._optimiser


def drive(run: Run, function: Callable[..., Any], keywords: dict[str, Any]) -> None:
    """Call an algorithm's `function`, and see that the run is saved and its folder freed."""
    name = function_name(run.settings.algo)
    if run.processes.size > 1:
        raise SettingError(f"algo {name} trains in one process; run it without torchrun")
    loaded = {"starts": run.starts, "reward": run.reward}
    with contextlib.closing(run.rounds()) as rounds:
        trainer = Trainer(run, rounds)
        try:
            function(trainer, **{key: loaded.get(key, own) for key, own in keywords.items()})
        except (DurakError, OSError):
            raise
        except Exception as error:
            raise TrainingError(f"algo {name} failed: {describe_failure(error)}") from error
        state = inspect.getgeneratorstate(rounds)
        if state == inspect.GEN_CREATED:
            raise TrainingError(f"algo {name} never trained; loop over trainer.rounds()")
        if state == inspect.GEN_SUSPENDED:  # It has left the loop early.
            run.stopped = True
            next(rounds, None)


def _holds_numbers(thing: Any) -> bool:
    return isinstance(thing, dict) and all(
        isinstance(name, str) and np.asarray(array).dtype.kind in "biuf"
        for name, array in thing.items()
    )


def _number(figure: Any) -> float:
    return float(figure.detach() if torch.is_tensor(figure) else figure)
