"""The process behind a `HostedAgent`: pickled questions in, a line of JSON out."""

import json
import pickle
import reprlib
from typing import Any

import numpy as np

from durak_agents.loading.code import describe_failure
from durak_env import DurakError, Game, Move, Rules, View, ViewBatch
from durak_env.batch.players import as_agent
from durak_env.engine.knowledge import CLUES
from durak_env.engine.state import STATE
from durak_experiments.arena.playing.transport import private_pipes, unpack_agent


class _Host:
    _agent: Any = None

    def load(self, packed: bytes, rules: Rules) -> dict[str, Any]:
        try:
            given = unpack_agent(packed) if self._agent is None else self._agent
            self._agent, self._rules = as_agent(given, rules), rules
        except DurakError as error:
            return _failure("error", str(error))
        # Loading compiled code must not count against the first move.
        game = Game(rules, seed=0)
        view = game.view(game.to_play)
        view.sample_game(0).play(view.legal_moves()[0])
        view.observation()
        return {"batched": hasattr(self._agent, "act_batch")}

    def act(
        self, seed: int | None, seat: int, states: bytes, clues: bytes, *log: bytearray
    ) -> dict[str, Any]:
        view = View.__new__(View)
        view._seat, view._clues = seat, np.frombuffer(bytearray(clues), CLUES)
        view._hold(self._rules, np.frombuffer(bytearray(states), STATE), *log)
        if seed is not None and hasattr(self._agent, "reset"):
            self._agent.reset(seed)
        move = self._agent.act(view)
        if not isinstance(move, Move | str):
            return _failure("illegal", f"made an illegal move: {reprlib.repr(move)} is not a move")
        return {"move": str(move)[:100]}

    def act_batch(self, views: ViewBatch) -> dict[str, Any]:
        actions = np.asarray(self._agent.act_batch(views))
        packed = actions.astype(np.uint8) if actions.dtype.kind in "iu" else None
        if packed is None or actions.shape != (len(views),) or (packed != actions).any():
            return _failure("illegal", "returned something other than one action for each view")
        return {"actions": packed.tobytes().hex()}


def _failure(cause: str, message: str) -> dict[str, Any]:
    return {"cause": cause, "message": message[:1000]}


def main() -> None:
    questions, answers = private_pipes()
    host = _Host()
    while questions.peek(1):
        method, *arguments = pickle.load(questions)
        try:
            answer = getattr(host, method)(*arguments)
        except BaseException as error:
            cause = "exit" if isinstance(error, SystemExit) else "error"
            answer = _failure(cause, f"raised {describe_failure(error)}")
        answers.write(json.dumps(answer).encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    main()
