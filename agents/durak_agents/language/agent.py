"""`TextAgent`: any function from chat messages to a reply, as an agent."""

import copy
import inspect
from collections import Counter
from collections.abc import Callable
from typing import Any

from durak_agents.external.conversation import BotError
from durak_agents.language.replies import moves_in
from durak_agents.seeded import moves_to_choose
from durak_env import AgentError, Move, View, checks
from durak_env.pickling import pickled

Messages = list[dict[str, str]]

RETRIES, _MOST_RETRIES = 2, 100

# These words are part of `Rules.wording_version`.
_ROLE = "You are playing Durak, and you play to win. These are the rules."
_REQUEST = 'Choose one legal move. End your reply with a line of the form "Move: <move>".'
_COMPLAINTS = {
    "cut_off": "Your reply was cut off at the length limit. Be briefer.",
    "unreadable": "Your reply does not name exactly one move.",
}


class Reply(str):
    """A reply that says what it cost, and whether it ran into the limit on tokens."""

    counts: dict[str, int]
    is_cut_off: bool


@pickled
class TextAgent:
    """Plays by `ask(messages)`, which is given chat messages and returns the text of a reply.

    Each message has a `role` and a `content`. Every move is a new chat, of `rules.describe()` and
    `view.describe()`. After an illegal or unreadable reply the model is told why and asked again,
    up to `retries` times; then it forfeits. What `ask` raises is never a forfeit: it stops the run.

    >>> from durak_env import Game
    >>> game = Game.from_position(hands=["7S 9D", "8H 6C"], trump="S")
    >>> TextAgent(lambda messages: "I'll lead the **nine of diamonds**.").act(game.view(0))
    Move('attack 9D')
    """

    _runs_users_code = True

    def __init__(
        self, ask: Callable[[Messages], str], retries: int = RETRIES, name: str | None = None
    ) -> None:
        if not callable(ask):
            raise AgentError(f"ask must be a function of the messages, not {checks.quoted(ask)}")
        self._ask, self._retries = ask, checks.integer("retries", retries, 0, _MOST_RETRIES)
        self.name = name or getattr(self, "name", type(self).__name__)
        self._counts: Counter[str] = Counter()
        self.transcript: Messages = []  # of the latest move

    def act(self, view: View) -> Move:
        """The move that the model names. If it never names a legal one, raise an `AgentError`."""
        legal = moves_to_choose(view)
        messages = self.transcript = []
        self._counts = Counter(dict.fromkeys(("calls", "retries", "illegal", "unreadable"), 0))
        if len(legal) == 1:
            return legal[0]
        messages.append({"role": "system", "content": f"{_ROLE}\n\n{view.rules.describe()}"})
        question = view.describe()
        for attempt in range(1 + self._retries):
            messages.append({"role": "user", "content": f"{question}\n\n{_REQUEST}"})
            reply = self._ask(copy.deepcopy(messages))
            if not isinstance(reply, str):
                raise TypeError(f"ask must return the reply's text, not a {type(reply).__name__}")
            messages.append({"role": "assistant", "content": str(reply)})
            cost = reply.counts if isinstance(reply, Reply) else {}
            self._counts.update(cost, calls=1, retries=int(attempt > 0))
            # What it had written by the limit was not its conclusion.
            if isinstance(reply, Reply) and reply.is_cut_off:
                fault = "cut_off"
            elif len(moves := moves_in(reply, view)) != 1:
                fault = "unreadable"
            elif (move := moves.pop()) in legal:
                return move
            else:
                fault = "illegal"
            self._counts[fault] += 1
            complaint = _COMPLAINTS.get(fault) or f"Your seat cannot {move}: {view.why_not(move)}."
            question = f"{complaint} Legal moves: {', '.join(map(str, legal))}."
        tries = f"{1 + self._retries} tries" if self._retries else "one try"
        raise BotError(
            f"named no legal move in {tries}, and was last told: {complaint}",
            "illegal" if fault == "illegal" else "output",
        )

    def report_counts(self) -> dict[str, int]:
        """The calls, retries, and illegal and unreadable replies of its latest move."""
        return dict(self._counts)

    def identity(self) -> dict[str, Any]:
        """What a resumed run compares: the code of `ask`, but none of its data, as a key may be."""
        code = getattr(self._ask, "__func__", getattr(self._ask, "func", self._ask))
        return {"ask": code if inspect.isfunction(code) else type(code), "retries": self._retries}

    def __deepcopy__(self, memo: dict[int, Any]) -> "TextAgent":
        """Copies share `ask`, which is the way to one model."""
        twin = memo[id(self)] = copy.copy(self)
        memo[id(self._ask)] = self._ask
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin
