"""The study's runs. Each is a curve of exact exploitability against the CPU time spent learning."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import durak_env
from durak_agents.networks import choice
from durak_agents.networks.model import Model
from durak_agents.networks.network import Network
from durak_experiments import TrainSettings, exploitability
from durak_experiments.exploit.cfr import CfrPlus
from durak_experiments.exploit.mccfr import Mccfr
from durak_experiments.exploit.strategies import judge
from durak_experiments.exploit.tree import Floats, Tree
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.processes import Processes
from durak_experiments.training.run import Run
from durak_experiments.training.selfplay.loop import learn

Point = dict[str, float]


@dataclass(frozen=True)
class Plan:
    """Budgets are counts, so a second run differs only in its seconds."""

    preset: str = "small"
    seeds: tuple[int, ...] = (0, 1, 2)
    entropies: tuple[float, ...] = (0.0, 0.03, 0.12, 0.48)  # Self-play's default is 0.12.
    cfr_iterations: int = 2**13
    mccfr_iterations: int = 2**22
    ppo_steps: int = 3 * 2**19
    width: int = 64
    games: int = 512


SMOKE = Plan("tiny", (0, 1), (0.03, 10.0), 2**7, 2**14, 2**14, width=16, games=32)


class Examiner:
    """Judges strategies and models in one game."""

    def __init__(self, rules: durak_env.Rules) -> None:
        self.tree = Tree.of(rules)
        views = map(self.tree.view, range(self.tree.decisions))
        seen = [(view.observation(), view.action_mask()) for view in views]
        self.observations, self._masks = map(np.stack, zip(*seen, strict=True))

    def exploitability(self, strategy: Floats) -> float:
        return judge(self.tree, strategy).nash_conv / self.tree.rules.players

    def strategy(self, model: Model, temperature: float) -> Floats:
        """The model's policy, asked in one batch: view by view would cost more than training."""
        decisions = model.encoder(self.tree.rules).encode(self.observations, self._masks)
        chances = choice.chances(Network(model).logits(decisions), decisions.rows, temperature)
        in_order = np.lexsort((decisions.actions, decisions.rows))
        return np.concatenate([np.ones(self.tree.rules.players), chances[in_order]])


def marks(first: int, last: int) -> list[int]:
    """Counts to measure at, two to a doubling."""
    count = 1 + round(2 * np.log2(last / first))
    return np.unique(np.geomspace(first, last, count).round().astype(int)).tolist()


def solve(examiner: Examiner, make: Callable[[Tree], Any], iterations: int) -> list[Point]:
    """The curve of a tabular solver, which pays for growing its own tree."""
    started = time.process_time()
    solver = make(Tree.of(examiner.tree.rules))
    seconds, points = time.process_time() - started, []
    for mark in marks(1, iterations):
        started = time.process_time()
        solver.iterate(mark - solver.iterations)
        seconds += time.process_time() - started
        gap = examiner.exploitability(solver.average())
        points.append({"count": mark, "seconds": seconds, "exploitability": gap})
    return points


class ExaminedRun(Run):
    """Times its set-up, play and learning, but not its files or scores; and judges the policy."""

    def __init__(self, examiner: Examiner, settings: TrainSettings, folder: str) -> None:
        self._examiner, self._started = examiner, time.process_time()
        self.points: list[Point] = []
        super().__init__(settings, RunFolder(folder), Processes("cpu"), resume=False, bar=False)

    def rounds(self) -> Iterator[float]:
        examiner, settings = self._examiner, self.settings
        seconds = time.process_time() - self._started
        waiting = marks(settings.games * settings.rollout, settings.steps)
        for spent in super().rounds():
            started = time.process_time()
            yield spent
            seconds += time.process_time() - started
            if (steps := self.progress.steps) >= waiting[0]:
                waiting = [mark for mark in waiting if mark > steps]
                point = {"count": steps, "seconds": seconds}
                for name, temperature in (("exploitability", 1), ("at_temperature_0", 0)):
                    strategy = examiner.strategy(self.model(), temperature)
                    point[name] = examiner.exploitability(strategy)
                self.points.append(point)
        if self.interrupted:
            raise KeyboardInterrupt


def self_play(examiner: Examiner, plan: Plan, entropy: float, seed: int) -> list[Point]:
    settings = TrainSettings(
        algo="selfplay",
        rules=examiner.tree.rules,
        seed=seed,
        steps=plan.ppo_steps,
        entropy=entropy,
        width=plan.width,
        games=plan.games,
        eval_against=(),
        curve_points=1,
        curve_games=2,
    )
    with tempfile.TemporaryDirectory() as folder:
        learn(run := ExaminedRun(examiner, settings, folder))
    return run.points


def curves(examiner: Examiner, plan: Plan) -> Iterator[dict[str, Any]]:
    yield {"method": "CFR+", "points": solve(examiner, CfrPlus, plan.cfr_iterations)}
    for seed in plan.seeds:
        points = solve(examiner, functools.partial(Mccfr, seed=seed), plan.mccfr_iterations)
        yield {"method": "MCCFR", "seed": seed, "points": points}
        for entropy in plan.entropies:
            points = self_play(examiner, plan, entropy, seed)
            yield {"method": "PPO", "entropy": entropy, "seed": seed, "points": points}


def measure(plan: Plan) -> dict[str, Any]:
    """Every curve of the `plan`, one after another on one thread."""
    examiner = Examiner(durak_env.preset(plan.preset))
    with threadpool_limits(1):
        # Compiling and torch's late imports are not timed.
        warm_up = Plan("tiny", (0,), (0.0,), 1, 1, 32, width=1, games=2)
        list(curves(Examiner(durak_env.preset(warm_up.preset)), warm_up))
        measured = []
        for curve in curves(examiner, plan):
            measured.append(curve)
            print({**curve, "points": curve["points"][-1]}, flush=True)
    agents = ("random", "greedy", "expert")
    return {
        "releases": {"durak-env": durak_env.__version__, "torch": torch.__version__},
        "plan": asdict(plan),
        "decisions": examiner.tree.decisions,
        "distinct_observations": len(np.unique(examiner.observations, axis=0)),
        "agents": {name: exploitability(name, plan.preset).exploitability for name in agents},
        "curves": measured,
    }
