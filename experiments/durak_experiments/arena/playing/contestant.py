"""`Contestant`: a player whose thinking is timed, and whose failures are pinned on it."""

import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from durak_agents import TextAgent
from durak_agents.internal.names import describe_failure
from durak_agents.internal.play import BotError, checked_counts, outside_rules, played_as
from durak_env import AgentError, Move, Player, Rules, View, ViewBatch
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.hosted import HostedAgent
from durak_experiments.arena.playing.transcripts import MODELS_FAULTS, Said, Transcripts

_MAX_MESSAGE = 500


class Clock(threading.local):
    """How long each entrant has thought in this thread's `game`, and what it has counted."""

    def start(self, game: int = 0) -> None:
        self.game = game
        self.thinking: list[tuple[int, int, float]] = []  # entrant, decisions, seconds
        self.counts: list[tuple[int, dict[str, float]]] = []

    def add(self, entrant: int, decisions: int, seconds: float, counts: dict[str, float]) -> None:
        if decisions:
            self.thinking.append((entrant, decisions, seconds))
        if counts:
            self.counts.append((entrant, counts))


class Session:
    """What a referee's contestants share, in whichever thread they play."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self.entrants, self.clock = entrants, Clock()
        self.transcripts: Transcripts | None = None
        self.our_turn = threading.Lock()  # Copies of our agents share networks and their buffers.
        self.is_over = False

    def require_running(self) -> None:
        if self.is_over:
            raise AgentError("the run has ended")


def blame(error: BaseException) -> tuple[str, str]:
    """The cause of a failure, as a `BotError` names it, and what the agent did."""
    if isinstance(error, BotError):
        return error.cause, str(error)
    if isinstance(error, AgentError) and error.cause == "illegal":
        return error.cause, f"made an illegal move: {error.reason}"
    cause = "exit" if isinstance(error, SystemExit) else "error"
    return cause, f"raised {describe_failure(error)}"


def model_use(agent: Any, rules: Rules) -> dict[str, Any]:
    """How the agent plays its model by these rules, if it has one."""
    if isinstance(agent, HostedAgent):
        return agent.admitted[rules]["use"]
    if isinstance(agent, TextAgent):
        return {"wording": Rules.wording_version}
    found = {"played_as": played_as(agent), "outside_rules": outside_rules(agent, rules)}
    return {key: text for key, text in found.items() if text}


def counts_of(agent: Any) -> dict[str, float]:
    """What the agent reports of its latest move."""
    return checked_counts(agent.report_counts()) if hasattr(agent, "report_counts") else {}


class EntrantError(Exception):
    """What an entrant did in place of a legal move."""

    def __init__(self, entrant: int, error: BaseException) -> None:
        cause, message = blame(error)
        super().__init__(" ".join(message.split())[:_MAX_MESSAGE])
        self.entrant, self.cause = entrant, cause


class Contestant(Player):
    def __init__(
        self, agent: Any, rules: Rules, batched: bool, entrant: int, session: Session
    ) -> None:
        super().__init__(agent, rules, batched=batched)
        self._entrant, self._session, self.use = entrant, session, model_use(self.agent, rules)
        self._unready: BaseException | None = None
        is_ours = session.entrants[entrant].is_ours
        # Our own agents think in this thread, whose CPU time a busy machine does not stretch.
        self._now = time.thread_time if is_ours else time.perf_counter
        self._turn: Any = session.our_turn if is_ours else contextlib.nullcontext()

    def reset(self, seed: int | None) -> None:
        # Only the seat to play can forfeit, so a failure waits for the agent's turn.
        self._unready = None
        try:
            super().reset(seed)
        except (Exception, SystemExit) as error:
            self._unready = error

    def act(self, view: View) -> Move:
        if self._unready is not None:
            raise EntrantError(self._entrant, self._unready) from self._unready
        if "wording" in self.use and self._session.transcripts:
            return self._transcribed(view, self._session.transcripts)
        return self._timed(super().act, view, 1)

    def _transcribed(self, view: View, transcripts: Transcripts) -> Move:
        clock = self._session.clock
        if said := transcripts.find(clock.game, view):
            clock.add(self._entrant, int(not said.forfeit), said.seconds, said.counts)
        else:
            try:
                said = Said(str(self._timed(super().act, view, 1)), None, *self._spent)
            except EntrantError as error:
                if error.cause not in MODELS_FAULTS:
                    raise
                said = Said(None, [error.cause, str(error)], *self._spent)
            name = self._session.entrants[self._entrant].recorded_name
            transcripts.add(clock.game, view, name, said, self.agent.transcript)
        if said.forfeit:
            raise EntrantError(self._entrant, BotError(said.forfeit[1], said.forfeit[0]))
        return Move.parse(str(said.played))

    def act_batch(self, views: ViewBatch) -> Any:
        return self._timed(super().act_batch, views, len(views))

    def _timed(self, method: Callable[[Any], Any], argument: Any, decisions: int) -> Any:
        self._session.require_running()
        self._spent: tuple[dict[str, float], float] = {}, 0.0
        with self._turn:
            start, made = self._now(), 0
            try:
                try:
                    answer, made = method(argument), decisions
                finally:
                    self._spent = counts_of(self.agent), self._now() - start
                    self._session.clock.add(self._entrant, made, self._spent[1], self._spent[0])
            except (Exception, SystemExit) as error:
                raise EntrantError(self._entrant, error) from error
        return answer
