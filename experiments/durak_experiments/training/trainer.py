"""`Trainer`: a run, as the function of an algorithm sees it."""

import contextlib
import inspect
import math
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from durak_agents import load
from durak_agents.internal.models import HEADS, POLICY, Q_VALUES, Model
from durak_agents.internal.names import describe_failure, function_name
from durak_agents.internal.play import CheckedEvaluator
from durak_env import DurakError, GameBatch, Positions, Rules, SettingError, TrainingError, checks
from durak_experiments.training.decisions import Decisions
from durak_experiments.training.games import Games, OpposedBatch
from durak_experiments.training.memory import Memory
from durak_experiments.training.network import Network
from durak_experiments.training.settings import TrainSettings, algorithm, games_by_rules, shares_of

if TYPE_CHECKING:
    from durak_experiments.training.run import Run

_OF_GAMES = ("opponents", "starts", "reward")  # the settings that reach an algorithm by its games


class Trainer:
    """An algorithm calls `begin` once, and then `update` and `report` in each of its `rounds`.

    The trainer keeps the budget, the run folder, the checkpoints, the curve and the callbacks.
    """

    settings: TrainSettings
    rules: Rules  # of the first table
    tables: tuple[Rules, ...]  # every set of rules that the run learns
    shares: NDArray[np.float64]  # each table's share of the games
    device: torch.device
    random: np.random.Generator  # from the run's seed; `begin` renews it
    shared_random: np.random.Generator  # the same in all processes; each round renews it

    def __init__(
        self,
        run: "Run",
        rounds: Iterator[float],
        stack: contextlib.ExitStack,
        taken: Collection[str],
    ) -> None:
        self._run, self._rounds, self._stack, self._processes = run, rounds, stack, run.processes
        self.settings, self.device = run.settings, run.processes.device
        self.rules, self.tables = run.trainee.blank.rules[0], run.trainee.blank.rules
        self.shares = np.array(shares_of(run.settings))
        self.random, self.shared_random = (np.random.default_rng(run.settings.seed) for _ in "ab")
        self._optimiser: torch.optim.Optimizer | None = None
        self._figures: dict[str, list[float]] = defaultdict(list)
        self._is_undeclared = False  # whether the games must show what its logits are
        self._unused = [name for name in _OF_GAMES if name not in taken]  # until it makes games

    @property
    def network(self) -> Network:
        """The player that the run saves and scores."""
        return self._run.trainee.network()

    @property
    def steps(self) -> int:
        """The decisions that this process has reported, before a resume too."""
        return self._run.progress.steps // self._processes.size

    def refuse(self, *names: str) -> None:
        """Refuse a run that has any of these settings, which the algorithm would ignore or which
        break its theory. "processes" stands for several, also under torchrun.
        """
        is_shared = max(self._processes.size, self.settings.processes or 1) > 1
        for name in names:
            if is_shared if name == "processes" else getattr(self.settings, name):
                algo = function_name(self.settings.algo)
                raise SettingError(f"algo {algo} has no use for {name}; leave it out")

    def require_critic(self) -> None:
        """Give `network` a critic of ours, if it has only a `value`. Call this before `begin`."""
        self._run.trainee.add_critic(self.network)

    def require_room(self, **counts: int) -> None:
        """Refuse, by name, settings that would keep more decisions than the machine can hold."""
        one = max(
            sum(column.nbytes for column in self.decisions(deal).columns.values())
            + 4 * deal.rules.num_actions  # for what is learned about each action
            for deal in (Positions.deal(rules, 1, seed=0) for rules in self.tables)
        )
        needed = one * sum(counts.values())
        with contextlib.suppress(MemoryError):
            if needed * (self.settings.processes or 2) < psutil.virtual_memory().total:
                np.empty(needed, np.uint8)  # It meets any limit on the process, and costs nothing.
                return
        name = max(counts, key=counts.__getitem__)
        raise SettingError(
            f"{name}={counts[name]:,} needs about {needed / 2**30:,.1f} GB in each process, "
            "more than this machine allows; lower it"
        )

    def begin(
        self,
        optimiser: torch.optim.Optimizer,
        *,
        temperature: float = 0.0,
        q_values: bool | None = None,
        heads: Collection[str] = (),
        network: nn.Module | None = None,
        parallel: bool = False,
        **kept: Any,
    ) -> None:
        """Name all that a checkpoint must hold besides `network`, and restore it if resuming.

        Each of `kept` is a module, a `Memory` or a dict of NumPy arrays. The rest describes the
        saved player. It loads at `temperature`: 0 to play its best-liked move, or 1 to draw from
        its policy. Its logits are a policy, or `q_values`; if nothing says which, a policy only if
        `Games.play` draws from their softmax. A search may ask those `heads`, of "critic" and
        "belief", that the algorithm trains. `network` is a policy of Stable-Baselines3, to save in
        place of ours.

        With `parallel`, a long run takes two processes by default. Each runs the whole algorithm on
        games of its own, so its weights must change only in `update`.
        """
        run, arrays = self._run, {}
        modules = nn.ModuleDict(
            {"network": run.trainee.adopt(network) if network else self.network}
        )
        for name, thing in kept.items():
            if isinstance(thing, nn.Module):
                modules[name] = thing
            elif isinstance(thing, Memory) or _holds_numbers(thing):
                arrays[name] = thing
            else:
                raise SettingError(
                    f"begin cannot keep {name}: give a module, a Memory or a dict of NumPy arrays"
                )
        self._trained = [p for group in optimiser.param_groups for p in group["params"]]
        if not set(self._trained) <= set(modules.parameters()):
            raise SettingError(
                "the optimiser trains a module that a checkpoint would lose; "
                "name it, as in trainer.begin(optimiser, critic=critic)"
            )
        self._is_undeclared = q_values is None and not (temperature or heads or network)
        run.trainee.notes = {
            "temperature": checks.number("temperature", temperature, 0, 1000),
            "output": Q_VALUES if q_values or self._is_undeclared else POLICY,
            "heads": [checks.choice("head", head, HEADS) for head in heads],
        }
        self._networks = [part for part in modules.modules() if isinstance(part, Network)]
        self._optimiser, self._rates = optimiser, [group["lr"] for group in optimiser.param_groups]
        self.random = np.random.default_rng(run.begin(modules, optimiser, arrays, parallel))

    def games(
        self, size: int, *, table: int | None = None, starts: Any = None, reward: Any = None
    ) -> Games:
        """So many games at once, on new training deals: shared among the `tables`, or all at one.

        They have the run's `opponents`, and its `starts` and `reward` unless others are given.
        """
        self._begun("games")
        sizes = dict(enumerate(games for _, games in games_by_rules(self.settings, size)))
        if table is not None:
            sizes = {checks.integer("table", table, 0, len(sizes) - 1): size}
        own, batches = self._of_games(starts, reward), dict[int, Any]()
        for k, games in sizes.items():
            arguments = self.tables[k], games, int(self.random.integers(2**62))
            if self._run.opponents:
                batches[k] = OpposedBatch(*arguments, opponents=self._run.opponents, **own)
                self._stack.callback(batches[k].close)
            else:
                batches[k] = GameBatch(*arguments, **own)
        watch = self._note_output if self._is_undeclared else None
        return Games(batches, self._run.trainee.tables(), self.random, watch)

    def vec_env(self, size: int) -> tuple[Any, dict[str, Any]]:
        """For Stable-Baselines3: so many games against the run's `opponents`, encoded as for the
        flat network; and the `policy_kwargs` of an `MlpPolicy` that `begin` can save.
        """
        from durak_env import DurakVecEnv
        from durak_experiments.training.sb3.encoded import EncodedGames

        if not self._run.opponents:
            raise SettingError("algo sb3 needs at least one opponent, such as greedy")
        policy_kwargs, own = self._run.trainee.policy_kwargs(), self._of_games(None, None)
        games = DurakVecEnv(size, rules=self.rules, opponents=self._run.opponents, **own)
        self._stack.callback(games.close)
        return EncodedGames(games, self._run.trainee.blank.encoder(self.rules)), policy_kwargs

    def _of_games(self, starts: Any, reward: Any) -> dict[str, Any]:
        self._unused = []
        return {
            "history": self._run.trainee.blank.history,
            "features": self._run.trainee.features,
            "starts": self._run.starts if starts is None else starts,
            "reward": reward or self._run.reward,
        }

    def _note_output(self, seen: Decisions, chances: NDArray[Any]) -> None:
        is_drawn = np.allclose(chances, self.network.logits(seen).softmax(1).cpu(), atol=1e-6)
        self._run.trainee.notes["output"] = POLICY if is_drawn else Q_VALUES

    def decisions(self, positions: Positions) -> Decisions:
        """What the network reads of `positions`, none of which may be over."""
        return self._run.trainee.tables().of_positions(positions)

    def recorded(self, path: str | os.PathLike[str], agent: str | None = None) -> Decisions:
        """The decisions in a record file, or those of one `agent`, with `action` and `deal`."""
        return self._run.trainee.tables().of_records(path, agent)

    def snapshots(self) -> list[Path]:
        """The models of the learning curve so far, oldest first, without the untrained one."""
        folder = self._run.folder
        names = [path.stem for path in folder.snapshots.glob("*")] if folder else []
        steps = sorted(int(name[5:]) for name in names if name[5:].isdecimal())
        paths = (folder.snapshot(own) for own in steps if 0 < own <= self._run.progress.steps)
        return list(filter(Path.exists, paths))

    def evaluator(self, model: str | os.PathLike[str], rules: Rules) -> CheckedEvaluator | None:
        """One of the `snapshots`, or a model by its name; None if it never learned these `rules`.

        It gives `priors(positions, where)`, and `values(positions)` if it `has_values`.
        """
        is_own = model in self.snapshots()
        agent = self._run.trainee.agent(Model.read(Path(model))) if is_own else load(model)
        if (evaluator := getattr(agent, "evaluator", None)) is None:
            raise SettingError(f"a teacher must be a network, such as net or a run; not {model}")
        return None if evaluator.model.outside_rules(rules) else CheckedEvaluator(evaluator)

    def refill(self, size: int, play: Callable[[float], int]) -> None:
        """On resuming, gather a replay buffer anew, outside the budget. Call it before `rounds`.

        `play(spent)` returns how many decisions it has added. It is called until they come to
        `size`, or to as many as the run had made.
        """
        self._begun("refill")
        spent = self._run.spent()
        wanted = min(size, self.steps) if spent < 1 else 0
        with self._run.bar(total=wanted, desc="refilling the replay buffer ") as bar:
            while wanted > 0:
                wanted -= (added := checks.integer("what play returns", play(spent), 1, 2**62))
                bar.update(added)

    def rounds(self, *, decay: float = 1.0) -> Iterator[float]:
        """Yields the share of the budget that is spent.

        Learning rates fall in a straight line to 0, over the last share `decay` of the budget.
        """
        optimiser, decay = self._begun("rounds"), checks.number("decay", decay, 1e-9, 1)
        for spent in self._rounds:
            for group, rate in zip(optimiser.param_groups, self._rates, strict=True):
                group["lr"] = rate * min(1, (1 - spent) / decay)
            before = self._run.progress.steps
            self.shared_random = np.random.default_rng([self.settings.seed, before])
            yield spent
            if self._run.progress.steps == before:
                raise TrainingError("each round must call trainer.report(decisions) once")
            self.refuse(*self._unused)
            for network in self._networks:
                network.update_statistics()

    def update(self, loss: Tensor, *, max_norm: float = 1.0, **figures: Any) -> None:
        """One step of the optimiser, with the gradient cut to `max_norm`. It logs the `figures`.

        With several processes, the gradient is the mean of theirs.
        """
        self._begun("update").zero_grad()
        loss.backward()
        self._step(math.inf if max_norm is None else max_norm)
        for name, figure in (figures | {"loss": loss}).items():
            self._figures[name].append(_number(figure))

    def _step(self, max_norm: float | None) -> bool:
        """Without a `max_norm`, this process has no gradient. Returns whether any had."""
        if (max_norm := self._processes.average_gradients(self._trained, max_norm)) is not None:
            nn.utils.clip_grad_norm_(self._trained, max_norm, foreach=True)
            self._begun("update").step()
        return max_norm is not None

    def report(self, decisions: int, **figures: Any) -> int:
        """End a round that spent so many `decisions`, and return their sum over all processes.

        It logs the metrics in `figures`, and the means of those of the updates.
        """
        means = {name: float(np.mean(logged)) for name, logged in self._figures.items()}
        means |= {name: _number(figure) for name, figure in figures.items()}
        for name in means.keys() & {"event", "steps", "seconds", "version"}:
            raise SettingError(f"the run logs its own {name}; give your figure another name")
        self._figures.clear()
        while self._step(None):  # Another process has more updates to make in this round.
            pass
        total = self._processes.total(checks.integer("decisions", decisions, 1, 2**62))
        self._run.report(total, means)
        return total

    def tensor(self, array: Any) -> Tensor:
        """An array as a tensor on the run's device; floats become float32."""
        tensor = torch.as_tensor(array, device=self.device)
        return tensor.float() if tensor.is_floating_point() else tensor

    def _begun(self, method: str) -> torch.optim.Optimizer:
        if self._optimiser is None:
            raise TrainingError(f"call trainer.begin(optimiser) before trainer.{method}")
        return self._optimiser


def drive(run: "Run") -> None:
    """Call an algorithm, and see that the run is saved and its opponents are closed."""
    name, (learn, declared) = function_name(run.settings.algo), algorithm(run.settings.algo)
    given = vars(run.settings) | {key: getattr(run, key) for key in _OF_GAMES}
    keywords = {key: given[key] for key in declared.keys() & given.keys()}
    keywords |= {k: declared[k].checked(v) for k, v in (run.settings.algo_settings or {}).items()}
    with contextlib.ExitStack() as stack:
        rounds = stack.enter_context(contextlib.closing(run.rounds()))
        try:
            learn(Trainer(run, rounds, stack, keywords), **keywords)
        except Exception as error:
            run.require_finite()  # Weights that are NaN fail in many words.
            if isinstance(error, DurakError | OSError):
                raise
            raise TrainingError(f"algo {name} failed: {describe_failure(error)}") from error
        if inspect.getgeneratorstate(rounds) == inspect.GEN_CREATED:
            raise TrainingError(f"algo {name} never trained; loop over trainer.rounds()")
        if inspect.getgeneratorstate(rounds) == inspect.GEN_SUSPENDED:  # It has left the loop.
            run.stopped = True
            next(rounds, None)


def _holds_numbers(thing: Any) -> bool:
    return isinstance(thing, dict) and all(
        isinstance(name, str) and np.asarray(array).dtype.kind in "biuf"
        for name, array in thing.items()
    )


def _number(figure: Any) -> float:
    return float(figure.detach() if torch.is_tensor(figure) else figure)
