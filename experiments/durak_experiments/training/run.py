"""`Run`: what a `Trainer` does between rounds: budget, logs, checkpoints, learning curve."""

import contextlib
import math
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
import torch
from numba.core.event import TimingListener, install_listener
from tqdm import tqdm

from durak_agents.internal.models import FIELDS, Model, onnx_writer
from durak_agents.internal.names import function_name, pinned, trusted, users_function
from durak_env import GameBatch
from durak_env.errors import DurakError, TrainingError
from durak_env.files import write_atomically
from durak_experiments import folders
from durak_experiments.arena.evaluation import Evaluation, evaluate
from durak_experiments.training import starts
from durak_experiments.training.checkpoint import Checkpoint, Progress, TrainingState
from durak_experiments.training.folder import RunFolder, identities
from durak_experiments.training.logs import EARLIER, Board, FigureLog, draw_curve
from durak_experiments.training.processes import Processes
from durak_experiments.training.settings import TrainSettings
from durak_experiments.training.trainee import Trainee

CHECKPOINT_SECONDS = 30.0
# A shorter run would spend much of its time on starting a second process.
_LONG_STEPS, _LONG_MINUTES = 500_000, 0.5
# The curves of release 0.2 do not say which versions they were measured against.
_NEWEST_IN_0_2 = "net-v3", "champion-v3"
Callback = Callable[[dict[str, Any]], Any]


class Run:
    """Nothing is written until `rounds` starts, so a mistake in the settings leaves no folder.

    A new run then claims its folder until `stack` closes. A resumed one must hold it already.
    """

    def __init__(
        self,
        settings: TrainSettings,
        out: RunFolder | None,
        processes: Processes,
        stack: contextlib.ExitStack,
        *,
        resume: bool = False,
        trust: bool = False,
        bar: bool = False,
        callback: Callback | None = None,
    ) -> None:
        self.settings, self.processes, self.progress = settings, processes, Progress()
        self.folder: Any = out  # A run without one gets a new one as it begins.
        self.interrupted = False  # by a signal
        self.stopped = False  # by the callback
        self.raised: BaseException | None = None  # by the callback
        self.figures: dict[str, float] = {}  # of the last round
        self._validated: dict[str, Any] = {}  # the last point of the curve that this process made
        self._stack, self._resume, self._callback = stack, resume, callback
        self._show_bar, self._is_new = bar and processes.leads, False
        self._named = trusted if trust else str
        self._how = {"resume": resume, "trust": trust}
        self._state: Any = None

        self._identities = identities(settings)
        self._checkpoint: Checkpoint | None = None
        if out and resume and out.checkpoint.exists():
            self._checkpoint = saved = Checkpoint.read(out.checkpoint)
            out.require_same_run(saved.settings, settings, saved.path)
            out.require_same_code(saved.identities, self._identities, trust)
            self.progress = saved.progress
        model = out.model if out and resume and out.model.exists() else None
        self.trainee = Trainee(settings, processes, model)
        self.opponents = tuple(map(self._named, settings.opponents))
        self.reward = users_function("reward", settings.reward)
        self.starts = starts.resumed(settings, out) if out and resume else starts.named(settings)

        # A few steps try the reward and the starts.
        self._rules = self.trainee.blank.rules[0]
        own: Any = {"reward": self.reward, "starts": self.starts}
        trial = GameBatch(self._rules, 8, 0, history=self.trainee.blank.history, **own)
        step = trial.reset()
        for _ in range(4):
            step = trial.step(step.action_mask.argmax(axis=1))

    def begin(
        self,
        networks: torch.nn.Module,
        optimiser: torch.optim.Optimizer,
        kept: Mapping[str, Any],
        parallel: bool,
    ) -> int:
        """Name what to save, and restore it if resuming. Returns the seed to go on with."""
        state = TrainingState(networks, optimiser, kept)
        if self._checkpoint:
            self._checkpoint.restore(state)
        self._state, self._checkpoint = state, None
        if self.processes.size == 1 and self.spent() < 1:
            if parallel and not self._resume and _suits_two_processes(self.settings):
                vars(self.settings)["processes"] = 2  # It is saved, as the weights depend on it.
            self.processes.start(
                self.settings.processes or 1, (self.settings, self.folder, self._how)
            )
        # A resumed run must not play its first deals again, nor two processes the same ones.
        entropy = [self.settings.seed, self.processes.rank, self.progress.steps]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        self.processes.seed(seed)
        return seed

    def rounds(self) -> Generator[float, None, None]:
        """Yields the share of the budget that is spent, until all is or the user ends the run."""
        is_exported = self.processes.leads and self.trainee.blank.encoding == FIELDS
        if is_exported and not self._resume:
            is_exported = self._attempt()
        if self.folder is None and self.processes.leads:
            stem = function_name(self.settings.algo).rpartition(":")[2]
            self.folder = RunFolder(folders.create_numbered(stem))
        self.folder = self.processes.follow(self.folder)
        # torchrun repeats to its workers a signal that they have also had from the terminal.
        with _stop_requests(only_the_first=not self.processes.under_torchrun) as stops:
            self.processes.share_weights(self._state.networks)
            if not self.processes.leads:
                self.processes.total(0)
                while (spent := self.processes.follow(None)) is not None:
                    yield spent
                return
            self._open_folder()
            with self.bar(total=1.0, initial=self.spent()) as self._bar, _clock() as now:
                if not self.progress.curve:
                    self._add_curve_point()
                self.processes.total(0)  # The clock starts once all are ready.
                saved = now()
                started = saved - self.progress.seconds
                while (spent := self.spent()) < 1 and not (stops or self.stopped):
                    yield self.processes.follow(spent)
                    self.progress.seconds = now() - started
                    self._publish("update", self.figures)
                    points = self.settings.curve_points
                    due = self.stopped or int(self.spent() * points) > int(spent * points)
                    if due and self.raised is None:
                        self._add_curve_point()
                    elif now() - saved > CHECKPOINT_SECONDS:
                        self._save()
                        saved = now()
                self.processes.follow(None)
                self._save()
        self.interrupted = bool(stops)
        if is_exported and not self.interrupted and self.raised is None:
            self._export()

    def report(self, steps: int, figures: Mapping[str, float]) -> None:
        """Count a round's decisions, and log its figures."""
        self.require_finite(figures.get("loss", 0.0))
        self.figures = {name: float(value) for name, value in figures.items()}
        earlier = self.progress.steps  # `seconds` does not count this round yet
        self.progress.steps += steps
        if self.processes.leads:
            self._board.log("train", figures, self.progress.steps)
            speed = earlier / max(self.progress.seconds, 1e-3)
            scores = self.progress.curve[-1]["against"].items()
            notes = [f"{name} {score['score']:.1%}" for name, score in scores if name != EARLIER]
            notes.insert(0, f"{self.progress.steps:,} steps, {speed:,.0f}/s")
            self._bar.set_postfix_str(", ".join(notes), refresh=False)
            self._bar.update(self.spent() - self._bar.n)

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
        with contextlib.suppress(AttributeError, RuntimeError, TypeError, ValueError):
            answer = answer.item()  # of NumPy, torch or JAX
        self.stopped |= answer is False

    def require_finite(self, loss: float = 0.0) -> None:
        """Stop the run, before anything more is saved, if the loss or a weight is not a number."""
        weights = self._state.networks.parameters() if self._state else ()
        if math.isfinite(loss) and all(tensor.isfinite().all() for tensor in weights):
            return
        when = "in the first round"
        if steps := self.progress.steps:
            when = f"after {steps:,} steps; {self.folder.path} holds the last good checkpoint"
        raise TrainingError(
            f"the loss became NaN or infinite {when}. "
            "Try a lower learning_rate, or smaller features and rewards"
        )

    def fail(self) -> None:
        """A run that fails in its first round must not stand in the way of the next try."""
        if self._is_new and not self.progress.steps:
            with contextlib.suppress(OSError):
                self.folder.clear()

    def spent(self) -> float:
        steps, minutes = self.settings.steps or math.inf, self.settings.minutes or math.inf
        return min(1.0, max(self.progress.steps / steps, self.progress.seconds / 60 / minutes))

    def model(self) -> Model:
        """The player as it is now."""
        return self.trainee.model(self.progress.steps)

    def score(self, opponent: Any, games: int, purpose: str) -> Evaluation:
        """The player against `opponent`, by the true result, at the first table."""
        agent: Any = self.trainee.agent(self.model())
        agent.name = str(self.folder.path)
        if isinstance(opponent, str):  # Results show a name as it was written, unless it misleads.
            begun = self._as_begun(opponent)
            opponent = self._named(opponent if begun == pinned(opponent) else begun)
        seed = 0 if purpose == "validation" else None  # The curve's points share their deals.
        return evaluate(agent, opponent, self._rules, games=games, seed=seed, purpose=purpose)

    def _as_begun(self, name: str) -> str:
        """`name` with the version that it meant when the curve against it began."""
        for point in self.progress.curve:
            if name in point["against"]:
                return pinned(name, point.get("agents", _NEWEST_IN_0_2))
        return pinned(name)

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
        self._validated["agents"] = list(map(self._as_begun, self.settings.eval_against))
        curve.append(self._validated)
        self.model().write(self.folder.snapshot(steps))
        self._save()
        draw_curve(curve, self._rules, self.folder.picture)
        figures = {f"score/{name}": score["score"] for name, score in against.items()}
        if (mean := self.validation_score()) is not None:
            figures["validation_score"] = mean
        self._publish("curve", figures)

    def _save(self) -> None:
        about = self.progress, self.settings.to_dict(), self._identities
        Checkpoint(self.folder.checkpoint, self._state.arrays(), *about).write()
        self.folder.graph.unlink(missing_ok=True)  # It would play an earlier player.
        self.model().write(self.folder.model)

    def _export(self) -> None:
        """Let the folder of a user's network play without her code."""
        if self._show_bar:
            print(f"Exporting {self.folder.graph}; Ctrl-C skips this.", file=sys.stderr)
        try:
            self._attempt(self.folder.graph)
        except KeyboardInterrupt:
            self.interrupted = True

    def _attempt(self, path: Path | None = None) -> bool:
        """Export the user's network, or tell her why not. With no `path`, it is a quick trial."""
        model = self.model()
        try:
            network = model, self.trainee.module(model), self.trainee.features
            if path is None:
                onnx_writer().try_module(*network)
            else:
                write_atomically(path, onnx_writer().of_module(*network))
        except DurakError as error:
            folder = self.folder.path if self.folder else "RUN"
            warnings.warn(
                f"{error}. The run will play only with torch, and if its network is named, as in "
                f"{folder}:network={model.training['network']}",
                stacklevel=1,
            )
            return False
        return True

    def _open_folder(self) -> None:
        folder, settings, progress = self.folder, self.settings, self.progress
        if not self._resume:
            folders.claim(self._stack, folder.path, TrainingError, again=False)
            folder.require_unused()
            self._is_new = True
            if self.starts is not None:
                starts.keep(self.starts, folder)
        elif self.spent() >= 1:
            # A finished run may be scored again, but a new budget that is spent is a mistake.
            saved = folder.saved_settings()
            if (saved.get("steps"), saved.get("minutes")) != (settings.steps, settings.minutes):
                raise TrainingError(
                    f"{folder.path} has already had {progress.steps:,} steps and "
                    f"{progress.seconds / 60:.1f} minutes; a budget counts from the start of the "
                    "run, so give a larger one"
                )
        write_atomically(folder.settings, tomli_w.dumps(settings.to_dict()))
        folder.snapshots.mkdir(exist_ok=True)
        self._board = Board(folder.tensorboard, progress.steps)
        self._log = FigureLog(folder.figures, progress.steps if progress.curve else None)

    def bar(self, total: float, **options: Any) -> "tqdm[Any]":
        return tqdm(
            total=total,
            bar_format="{desc}{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
            mininterval=0.5 if sys.stderr.isatty() else 10,  # A log file needs few updates.
            disable=not (self._show_bar and total),
            **options,
        )


def _suits_two_processes(settings: TrainSettings) -> bool:
    """It goes by the settings and the cores, and never by how busy they are."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    is_long = (settings.steps or math.inf) >= _LONG_STEPS
    is_long &= (settings.minutes or math.inf) >= _LONG_MINUTES
    # An object may not bear copying, and a script's own names mean nothing in another process.
    given = [*vars(settings).values(), *settings.opponents]
    is_named = not any(callable(v) or (isinstance(v, str) and "__main__:" in v) for v in given)
    is_chosen = settings.processes or settings.threads or settings.device != "cpu"
    return cores > 1 and is_long and is_named and not is_chosen


class RehearsalOverError(DurakError):
    """A `Rehearsal` has reached its first round."""


class Rehearsal(Run):
    """A run that ends where a real one would first write."""

    def rounds(self) -> Generator[float, None, None]:
        yield from ()
        raise RehearsalOverError


@contextlib.contextmanager
def _clock() -> Iterator[Callable[[], float]]:
    """It stands still while Numba compiles, so a machine's first run trains as long as the next."""
    with install_listener("numba:compile", compiling := TimingListener()):
        yield lambda: time.monotonic() - (compiling.duration if compiling.done else 0)


@contextlib.contextmanager
def _stop_requests(*, only_the_first: bool) -> Iterator[list[int]]:
    """Collect SIGINT and SIGTERM in a list. If `only_the_first`, a second one acts as usual."""
    received: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()

    def note(number: int, frame: object) -> None:
        received.append(number)
        if only_the_first:
            handlers.close()

    with contextlib.ExitStack() as handlers:
        for number in numbers:
            handlers.callback(signal.signal, number, signal.signal(number, note))
        yield received
