"""`Run`: all that goes on around a training loop: budget, logs, checkpoints, learning curve."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import tomli_w
import torch
from filelock import FileLock, Timeout
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from durak_agents.loading.code import users_function
from durak_agents.networks.agent import NetworkAgent
from durak_agents.networks.inputs.encoder import Encoder
from durak_agents.networks.model import Model
from durak_env import GameBatch
from durak_env.batch.features import Observer
from durak_env.errors import ModelError, SettingError, TrainingError
from durak_env.files import write_atomically
from durak_experiments.arena.evaluation import Evaluation, evaluate
from durak_experiments.training import checkpoint
from durak_experiments.training.curve import EARLIER, draw_curve
from durak_experiments.training.folder import RunFolder
from durak_experiments.training.settings import TrainSettings
from durak_experiments.training.team import Team

CHECKPOINT_SECONDS = 30.0
Weights = Mapping[str, torch.Tensor]


class Run:
    """A trainer builds its networks, calls `begin`, and then trains once for each of `rounds`.

    Nothing is written until `rounds` starts, so a mistake in the settings leaves no folder.
    """

    def __init__(
        self, settings: TrainSettings, folder: RunFolder, team: Team, *, resume: bool, bar: bool
    ) -> None:
        self.settings, self.folder, self.team = settings, folder, team
        self._resume, self._show_bar = resume, bar and team.leads
        self.progress = checkpoint.Progress()
        self.interrupted = False
        self.features = users_function("features", settings.features)
        self.reward = users_function("reward", settings.reward)
        self.rules = tuple(rules for rules, _ in settings.games_by_rules())
        widths = {Observer(rules, settings.history, self.features).width for rules in self.rules}
        if len(widths) > 1:
            raise SettingError("features must return the same number of columns at every table")
        self._feature_width = widths.pop()
        self.encoders = [Encoder(r, settings.history, self._feature_width) for r in self.rules]

        # A few steps try the user's reward, and compile the engine before the clock starts.
        trial = GameBatch(self.rules[0], 8, 0, history=settings.history, reward=self.reward)
        out = trial.reset()
        for _ in range(4):
            out = trial.step(out.action_mask.argmax(axis=1))

    def initial_weights(self, like: Weights) -> Weights:
        """The weights of the `init` model, which must be `like` these; or else these."""
        if self.settings.init is None or (self._resume and self.folder.checkpoint.exists()):
            return like
        model = Model.read(RunFolder(self.settings.init).path)
        shapes = {name: array.shape for name, array in model.weights.items()}
        if shapes != {name: tuple(tensor.shape) for name, tensor in like.items()}:
            names = ("algo", "width", "depth", "history", "features")
            trained = ", ".join(f"{name}={model.training.get(name)}" for name in names)
            raise ModelError(
                f"the model {self.settings.init} has another shape than this run's network; "
                f"it needs deck={model.rules[0].deck}, {trained}"
            )
        return {name: torch.tensor(array) for name, array in model.weights.items()}

    def begin(
        self,
        networks: torch.nn.Module,
        optimiser: torch.optim.Optimizer,
        weights: Callable[[], Weights],
    ) -> int:
        """Name what to save, and restore it if resuming. Returns the seed to go on with.

        `weights` gives the tensors of the model, by the names that `Network` reads.
        """
        self._networks, self._optimiser, self._weights = networks, optimiser, weights
        if self._resume and self.folder.checkpoint.exists():
            self.progress = checkpoint.restore(
                self.folder.checkpoint, networks, optimiser, self.settings
            )
        # A resumed run must not play its first deals again, nor two processes the same ones.
        entropy = [self.settings.seed, self.team.rank, self.progress.steps]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])

    def rounds(self) -> Iterator[float]:
        """Yields the share of the budget that is spent, until all is or the user interrupts."""
        if not self.team.leads:
            with self._catching_signals():
                while (spent := self.team.follow(None)) is not None:
                    yield spent
            return
        with self._claiming_folder(), self._catching_signals(), self._logging():
            if not self.progress.curve:
                self._add_curve_point()
            saved = time.monotonic()
            started = saved - self.progress.seconds
            while (spent := self._spent()) < 1 and not self.interrupted:
                yield self.team.follow(spent)
                self.progress.seconds = time.monotonic() - started
                points = self.settings.curve_points
                if int(self._spent() * points) > int(spent * points):
                    self._add_curve_point()
                elif time.monotonic() - saved > CHECKPOINT_SECONDS:
                    self._save()
                    saved = time.monotonic()
            self.team.follow(None)
            self._save()

    def report(self, steps: int, figures: Mapping[str, float]) -> None:
        """Count a round's decisions in this process, and log its figures."""
        self.require_finite(figures["loss"])
        self.progress.steps += steps * self.team.size
        if self.team.leads:
            for name, value in figures.items():
                self._board.add_scalar(f"train/{name}", value, self.progress.steps)
            speed = self.progress.steps / max(self.progress.seconds, 1)
            scores = self.progress.curve[-1]["against"].items()
            notes = [f"{name} {score['score']:.1%}" for name, score in scores if name != EARLIER]
            notes.insert(0, f"{self.progress.steps:,} steps, {speed:,.0f}/s")
            self._bar.set_postfix_str(", ".join(notes), refresh=False)
            self._bar.update(self._spent() - self._bar.n)

    def require_finite(self, loss: float = 0.0) -> None:
        """Stop the run, before anything more is saved, if the loss or a weight is not a number."""
        if math.isfinite(loss) and all(p.isfinite().all() for p in self._networks.parameters()):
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
        record = self.settings.to_dict()
        return Model(
            {
                name: tensor.detach().cpu().numpy().copy()
                for name, tensor in self._weights().items()
            },
            self.rules,
            history=self.settings.history,
            features=record.get("features"),
            feature_width=self._feature_width,
            training=record | {"steps_done": self.progress.steps},
        )

    def score(self, opponent: Any, games: int, purpose: str) -> Evaluation:
        """The player against `opponent`, by the true result, at the first table."""
        agent = NetworkAgent(self.model(), features=self.features)
        return evaluate(agent, opponent, self.rules[0], games=games, purpose=purpose)

    def _add_curve_point(self) -> None:
        steps, curve = self.progress.steps, self.progress.curve
        opponents: dict[str, Any] = {name: name for name in self.settings.eval_against}
        if curve and (earlier := self._snapshot(curve[-1]["steps"])).exists():
            opponents[EARLIER] = NetworkAgent(Model.read(earlier), features=self.features)
        against = {}
        for name, opponent in opponents.items():
            result = self.score(opponent, self.settings.curve_games, "validation")
            against[name] = {"score": result.score, "interval": result.interval}
            self._board.add_scalar(f"score/{name}", result.score, steps)
        curve.append({"steps": steps, "seconds": self.progress.seconds, "against": against})
        self.model().write(self._snapshot(steps))
        self._save()
        draw_curve(curve, self.rules[0], self.folder.picture)

    def _snapshot(self, steps: int) -> Any:
        return self.folder.snapshots / f"step-{steps}.safetensors"

    def _save(self) -> None:
        checkpoint.save(
            self.folder.checkpoint, self._networks, self._optimiser, self.progress, self.settings
        )
        self.model().write(self.folder.model)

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
            write_atomically(folder.settings, tomli_w.dumps(self.settings.to_dict()))
            folder.snapshots.mkdir(exist_ok=True)
            yield

    @contextlib.contextmanager
    def _logging(self) -> Iterator[None]:
        # Figures logged after the checkpoint that is being resumed are dropped.
        self._board = SummaryWriter(
            str(self.folder.tensorboard), purge_step=self.progress.steps + 1
        )
        self._bar = tqdm(
            total=1.0,
            initial=self._spent(),
            bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
            mininterval=1,
            disable=not self._show_bar,
        )
        with self._board, self._bar:
            yield

    @contextlib.contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM ends the run after this round; a second acts at once."""
        numbers = [signal.SIGINT, signal.SIGTERM]
        if threading.current_thread() is not threading.main_thread():
            numbers = []

        def put_back() -> None:
            for number, handler in before.items():
                signal.signal(number, handler)

        def stop(*unused: object) -> None:
            self.interrupted = True
            if self.team.size == 1:  # torchrun repeats to its workers a signal that they also got.
                put_back()

        before = {number: signal.signal(number, stop) for number in numbers}
        try:
            yield
        finally:
            put_back()
