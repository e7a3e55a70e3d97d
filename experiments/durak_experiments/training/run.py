"""`Run`: all that goes on around a training loop: budget, logs, checkpoints, learning curve."""

import contextlib
import math
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any

import numpy as np
import tomli_w
import torch
from filelock import FileLock, Timeout
from tqdm import tqdm

from durak_agents.networks.model import FIELDS, Model
from durak_agents.user_code.code import function_name, users_function
from durak_env import GameBatch
from durak_env.errors import DurakError, TrainingError
from durak_env.files import write_atomically
from durak_experiments.arena.evaluation import Evaluation, evaluate
from durak_experiments.training import checkpoint, starts
from durak_experiments.training.board import Board
from durak_experiments.training.curve import EARLIER, draw_curve
from durak_experiments.training.figures import FigureLog
from durak_experiments.training.folder import RunFolder, require_same_budget
from durak_experiments.training.onnx.export import export_run
from durak_experiments.training.processes import Processes
from durak_experiments.training.settings import TrainSettings
from durak_experiments.training.signals import stop_requests
from durak_experiments.training.trainee import Trainee

CHECKPOINT_SECONDS = 30.0
OPPONENT_FAILED = "an opponent failed"
Callback = Callable[[dict[str, Any]], Any]


class Run:
    """A trainer takes a network from `trainee`, calls `begin`, and trains in each of `rounds`.

    Nothing is written until `rounds` starts, so a mistake in the settings leaves no folder.
    """

    def __init__(
        self,
        settings: TrainSettings,
        out: RunFolder | None,
        processes: Processes,
        resume: bool,
        bar: bool,
        callback: Callback | None = None,
    ) -> None:
        self.settings, self.processes = settings, processes
        self.progress = checkpoint.Progress()
        self.interrupted = False  # by a signal
        self.stopped = False  # by the callback
        self.raised: BaseException | None = None  # by the callback
        self._callback = callback
        self.figures: dict[str, float] = {}  # of the last round
        self._validated: dict[str, Any] = {}  # the last point of the curve that this process made
        self._out, self._resume, self._show_bar = out, resume, bar and processes.leads
        self._checkpoint = out.checkpoint if out and resume and out.checkpoint.exists() else None

        saved = out.model if out and resume and out.model.exists() else None
        self.trainee = Trainee(settings, processes, saved)
        self.features, self.rules = self.trainee.features, self.trainee.blank.rules
        self.reward = users_function("reward", settings.reward)
        self.starts = starts.resumed(settings, out) if out and resume else starts.named(settings)

        # A few steps try the reward and the starts, and compile the engine before it is timed.
        own: Any = {"history": settings.history, "reward": self.reward, "starts": self.starts}
        trial = GameBatch(self.rules[0], 8, 0, **own)
        step = trial.reset()
        for _ in range(4):
            step = trial.step(step.action_mask.argmax(axis=1))

    def begin(
        self,
        networks: torch.nn.Module,
        optimiser: torch.optim.Optimizer,
        kept: Mapping[str, Any] | None = None,
    ) -> int:
        """Name what to save, and restore it if resuming. Returns the seed to go on with."""
        self._state = checkpoint.State(networks, optimiser, kept or {})
        if self._checkpoint:
            self.progress = checkpoint.restore(self._checkpoint, self._state, self.settings)
        # A resumed run must not play its first deals again, nor two processes the same ones.
        entropy = [self.settings.seed, self.processes.rank, self.progress.steps]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        self.processes.seed(seed)
        return seed

    def rounds(self) -> Generator[float, None, None]:
        """Yields the share of the budget that is spent, until all is or the user ends the run."""
        out: Any = self._out
        if out is None and self.processes.leads:
            out = RunFolder.create_numbered(function_name(self.settings.algo).rpartition(":")[2])
        self.folder: RunFolder = self.processes.follow(out)
        # torchrun repeats to its workers a signal that they have also had from the terminal.
        with stop_requests(only_the_first=self.processes.size == 1) as stops:
            if not self.processes.leads:
                while (spent := self.processes.follow(None)) is not None:
                    yield spent
                return
            with self._claiming_folder(), self._progress_bar() as self._bar:
                if not self.progress.curve:
                    self._add_curve_point()
                saved = time.monotonic()
                started = saved - self.progress.seconds
                while (spent := self._spent()) < 1 and not (stops or self.stopped):
                    yield self.processes.follow(spent)
                    self.progress.seconds = time.monotonic() - started
                    self._publish("update", self.figures)
                    points = self.settings.curve_points
                    due = self.stopped or int(self._spent() * points) > int(spent * points)
                    if due and self.raised is None:
                        self._add_curve_point()
                    elif time.monotonic() - saved > CHECKPOINT_SECONDS:
                        self._save()
                        saved = time.monotonic()
                self.processes.follow(None)
                self._save()
                if self.trainee.blank.encoding == FIELDS and self.raised is None:
                    self._export()
                self.interrupted = bool(stops)

    def report(self, steps: int, figures: Mapping[str, float]) -> None:
        """Count a round's decisions in this process, and log its figures."""
        self.require_finite(figures.get("loss", 0.0))
        self.figures = {name: float(value) for name, value in figures.items()}
        earlier = self.progress.steps  # `seconds` does not count this round yet
        self.progress.steps += steps * self.processes.size
        if self.processes.leads:
            self._board.log("train", figures, self.progress.steps)
            speed = earlier / max(self.progress.seconds, 1e-3)
            scores = self.progress.curve[-1]["against"].items()
            notes = [f"{name} {score['score']:.1%}" for name, score in scores if name != EARLIER]
            notes.insert(0, f"{self.progress.steps:,} steps, {speed:,.0f}/s")
            self._bar.set_postfix_str(", ".join(notes), refresh=False)
            self._bar.update(self._spent() - self._bar.n)

    def _publish(self, event: str, figures: Mapping[str, float]) -> None:
        row = {"event": event, "steps": self.progress.steps, "seconds": self.progress.seconds}
        row |= figures
        self._log.add(row)
        if self._callback is None:
            return
        try:
            answer = self._callback(row)
        except BaseException as error:  # `train` raises it again, once the run is saved.
            self.raised, answer = error, False
        self.stopped |= isinstance(answer, bool | np.bool_) and not answer

    def require_finite(self, loss: float = 0.0) -> None:
        """Stop the run, before anything more is saved, if the loss or a weight is not a number."""
        weights = self._state.networks.parameters()
        if math.isfinite(loss) and all(tensor.isfinite().all() for tensor in weights):
            return
        raise TrainingError(
            f"the loss became NaN or infinite after {self.progress.steps:,} steps, so the run "
            f"has stopped; {self.folder.path} holds the last good checkpoint. "
            "Try a lower learning_rate, or smaller features and rewards"
        )

    def _spent(self) -> float:
        steps, minutes = self.settings.steps or math.inf, self.settings.minutes or math.inf
        return min(1.0, max(self.progress.steps / steps, self.progress.seconds / 60 / minutes))

    def model(self) -> Model:
        """The player as it is now."""
        return self.trainee.model(self.progress.steps)

    def score(self, opponent: Any, games: int, purpose: str) -> Evaluation:
        """The player against `opponent`, by the true result, at the first table."""
        agent = self.trainee.agent(self.model())
        return evaluate(agent, opponent, self.rules[0], games=games, seed=0, purpose=purpose)

    def validation_score(self) -> float | None:
        """The player's mean score against `eval_against`, on validation deals."""
        names, games = self.settings.eval_against, self.settings.curve_games
        if self._validated.get("steps") == self.progress.steps:
            scores = [self._validated["against"][name]["score"] for name in names]
        else:
            scores = [self.score(name, games, "validation").score for name in names]
        return float(np.mean(scores)) if scores else None

    def _add_curve_point(self) -> None:
        steps, curve = self.progress.steps, self.progress.curve
        opponents: dict[str, Any] = {name: name for name in self.settings.eval_against}
        # The untrained network is no yardstick: it stalls, and its games are cut off.
        if curve[1:] and (earlier := self.folder.snapshot(curve[-1]["steps"])).exists():
            opponents[EARLIER] = self.trainee.agent(Model.read(earlier))
        against: dict[str, Any] = {}
        for name, opponent in opponents.items():
            result = self.score(opponent, self.settings.curve_games, "validation")
            against[name] = {"score": result.score, "interval": result.interval}
            self._board.log("score", {name: result.score}, steps)
        self._validated = {"steps": steps, "seconds": self.progress.seconds, "against": against}
        curve.append(self._validated)
        self.model().write(self.folder.snapshot(steps))
        self._save()
        draw_curve(curve, self.rules[0], self.folder.picture)
        figures = {f"score/{name}": score["score"] for name, score in against.items()}
        if (mean := self.validation_score()) is not None:
            figures["validation_score"] = mean
        self._publish("curve", figures)

    def _save(self) -> None:
        checkpoint.save(self.folder.checkpoint, self._state, self.progress, self.settings)
        self.folder.graph.unlink(missing_ok=True)  # It would play an earlier player.
        self.model().write(self.folder.model)

    def _export(self) -> None:
        """Let the folder of a user's network play without her code."""
        model = self.model()
        try:
            export_run(model, self.trainee.module(model), self.features, self.folder.graph)
        except DurakError as error:
            warnings.warn(
                f"{error}. The run is saved, but plays only if its network is named, as in "
                f"{self.folder.path}:network={model.training['network']}",
                stacklevel=1,
            )

    @contextlib.contextmanager
    def _claiming_folder(self) -> Iterator[None]:
        folder = self.folder
        folder.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder.lock).acquire(timeout=0)
        except Timeout:
            raise TrainingError(f"another process is training in {folder.path}") from None
        with lock:
            if not self._resume:
                folder.require_unused()
                if self.starts is not None:
                    starts.keep(self.starts, folder)
            elif self._spent() >= 1:
                require_same_budget(
                    folder, self.settings, self.progress.steps, self.progress.seconds
                )
            write_atomically(folder.settings, tomli_w.dumps(self.settings.to_dict()))
            folder.snapshots.mkdir(exist_ok=True)
            self._board = Board(folder.tensorboard, self.progress.steps)
            self._log = FigureLog(folder.figures, self.progress.steps if self._checkpoint else None)
            yield

    def _progress_bar(self) -> "tqdm[Any]":
        return tqdm(
            total=1.0,
            initial=self._spent(),
            bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
            mininterval=0.5 if sys.stderr.isatty() else 10,  # A log file needs few updates.
            disable=not self._show_bar,
        )


class RehearsalOverError(DurakError):
    """A `Rehearsal` has reached its first round."""


class Rehearsal(Run):
    """A run that ends where a real one would first write."""

    def rounds(self) -> Generator[float, None, None]:
        yield from ()
        raise RehearsalOverError
