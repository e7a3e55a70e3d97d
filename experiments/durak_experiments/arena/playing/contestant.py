"""`Contestant`: a player whose thinking is timed, and whose failures are pinned on it."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from durak_agents.external.conversation import BotError
from durak_agents.model_use import outside_rules, played_as
from durak_agents.user_code.code import describe_failure
from durak_env import AgentError, Move, Player, Rules, View, ViewBatch
from durak_experiments.arena.playing.entrants import Entrant

_MAX_MESSAGE = 500


class Clock:
    """How long each entrant has thought."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        # Our own agents think in this thread, whose CPU time a busy machine does not stretch.
        self.readers = [
            time.thread_time if entrant.is_ours else time.perf_counter for entrant in entrants
        ]
        self.start()

    def start(self) -> None:
        self.decisions: Counter[int] = Counter()
        self.seconds: defaultdict[int, float] = defaultdict(float)

    def totals(self) -> list[tuple[int, int, float]]:
        return [(entrant, n, self.seconds[entrant]) for entrant, n in self.decisions.items()]


def blame(error: BaseException) -> tuple[str, str]:
    """The cause of a failure, as a `BotError` names it, and what the agent did."""
    if isinstance(error, BotError):
        return error.cause, str(error)
    if isinstance(error, AgentError) and error.cause == "illegal":
        return error.cause, f"made an illegal move: {error.reason}"
    cause = "exit" if isinstance(error, SystemExit) else "error"
    return cause, f"raised {describe_failure(error)}"


def model_use(agent: Any, rules: Rules) -> dict[str, str]:
    """How the agent plays its model by these rules, if it has one."""
    found = {"played_as": played_as(agent), "outside_rules": outside_rules(agent, rules)}
    return {key: text for key, text in found.items() if text}


class EntrantError(Exception):
    """What an entrant did in place of a legal move."""

    def __init__(self, entrant: int, error: BaseException) -> None:
        cause, message = blame(error)
        super().__init__(" ".join(message.split())[:_MAX_MESSAGE])
        self.entrant, self.cause = entrant, cause


class Contestant(Player):
    def __init__(self, agent: Any, rules: Rules, batched: bool, entrant: int, clock: Clock) -> None:
        super().__init__(agent, rules, batched=batched)
        self._entrant, self._clock = entrant, clock
        self._unready: BaseException | None = None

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
        return self._timed(super().act, view, 1)

    def act_batch(self, views: ViewBatch) -> Any:
        return self._timed(super().act_batch, views, len(views))

    def _timed(self, method: Callable[[Any], Any], argument: Any, decisions: int) -> Any:
        clock, now = self._clock, self._clock.readers[self._entrant]
        start = now()
        try:
            answer = method(argument)
        except (Exception, SystemExit) as error:
            raise EntrantError(self._entrant, error) from error
        clock.seconds[self._entrant] += now() - start
        clock.decisions[self._entrant] += decisions
        return answer
