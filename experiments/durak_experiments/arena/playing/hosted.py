"""`HostedAgent`: a user's Python agent in a process of its own, where it can be stopped."""

import pickle
from typing import Any

from durak_agents.internal.play import MAX_TIME_LIMIT, BotError, Conversation
from durak_env import AgentError, Rules, View, ViewBatch
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.forks import ForkServer
from durak_experiments.arena.playing.schedule import Terms
from durak_experiments.arena.playing.transport import pack_agent

LOADING_SECONDS = 120  # for its imports, and for compiling the engine on first use
_LONGEST_ANSWER = 2**26  # bytes, with the transcript of a move

HOST = "durak_experiments.arena.playing.host"


class HostedAgent:
    """`earlier` is another copy of the same entrant, if there has been one."""

    def __init__(
        self, entrant: Entrant, terms: Terms, forks: ForkServer, earlier: "HostedAgent | None"
    ) -> None:
        self._name, self._times_text = entrant.name, terms.times_text
        self._time_limit = terms.time_limit or MAX_TIME_LIMIT
        self.packed: bytes = earlier.packed if earlier else pack_agent(entrant)
        self.admitted: dict[Rules, dict[str, Any]] = earlier.admitted if earlier else {}
        self._host = Conversation(forks.start, _LONGEST_ANSWER)
        self._answer: dict[str, Any] = {}
        self._seed: int | None = None
        self._rules: Rules | None = None  # that it is loaded for

    def check(self, rules: Rules) -> None:
        try:
            self.admitted[rules] = self._load(rules)
        except BotError as error:
            if rules not in self.admitted:  # A later copy tries again at its move, and may forfeit.
                raise AgentError(
                    str(error) if error.cause == "error" else f"while loading, {self._name} {error}"
                ) from None
        self.needs_history = self.admitted[rules]["needs_history"]
        if self.admitted[rules]["batched"]:
            self.act_batch = self._act_batch

    def reset(self, seed: int) -> None:
        self._seed = seed  # It travels with the first view.

    def act(self, view: View) -> str:
        seed, self._seed = self._seed, None
        return self._decide(view.rules, "act", seed, view)["move"]

    def _act_batch(self, views: ViewBatch) -> list[int]:
        packed = self._decide(views.rules, "act_batch", views)["actions"]
        return list(bytes.fromhex(packed))

    def report_counts(self) -> Any:
        return self._answer.get("counts", {})

    @property
    def transcript(self) -> Any:
        return self._answer.get("transcript", [])

    def _load(self, rules: Rules) -> dict[str, Any]:
        self._rules = None
        loaded = self._ask(("load", self.packed, rules), max(LOADING_SECONDS, self._time_limit))
        self._rules = rules
        return loaded

    def _decide(self, rules: Rules, *question: Any) -> dict[str, Any]:
        if not self._host.running or rules != self._rules:
            self._load(rules)
        is_timed = self._times_text or "wording" not in self.admitted[rules]["use"]
        return self._ask(question, self._time_limit if is_timed else MAX_TIME_LIMIT)

    def _ask(self, question: tuple[Any, ...], seconds: float) -> dict[str, Any]:
        self._answer = {}
        answer = self._answer = self._host.ask(pickle.dumps(question), seconds)
        if "cause" in answer:
            raise BotError(answer["message"], answer["cause"])
        return answer

    def close(self) -> None:
        self._host.close()
