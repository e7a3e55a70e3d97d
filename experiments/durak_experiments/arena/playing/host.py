"""The process behind a `HostedAgent`: pickled questions in, a line of JSON out."""

import json
import pickle
import socket
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from durak_agents import TextAgent
from durak_env import DurakError, Game, Player, Rules, View, ViewBatch
from durak_experiments.arena.playing.contestant import blame, counts_of, model_use
from durak_experiments.arena.playing.forks import serve_forks
from durak_experiments.arena.playing.transport import private_pipes, unpack_agent


class _Host:
    _player: Any = None

    def load(self, packed: bytes, rules: Rules) -> dict[str, Any]:
        try:
            player = self._player = Player(self._player or unpack_agent(packed), rules)
        except DurakError as error:
            return _failure("error", str(error))
        _warm_up(rules)
        history = bool(getattr(player.agent, "needs_history", True))
        use = model_use(player.agent, rules)
        return {"batched": player.batched, "needs_history": history, "use": use}

    def act(self, seed: int | None, view: View) -> dict[str, Any]:
        if seed is not None:
            self._player.reset(seed)
        return self._reporting(lambda: {"move": str(self._player.act(view))})

    def act_batch(self, views: ViewBatch) -> dict[str, Any]:
        act = self._player.act_batch
        return self._reporting(lambda: {"actions": act(views).astype(np.uint8).tobytes().hex()})

    def _reporting(self, decide: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        agent = self._player.agent
        try:
            answer = decide()
        except BaseException as error:
            answer = _failure(*blame(error))
        said = {"transcript": agent.transcript} if isinstance(agent, TextAgent) else {}
        return answer | said | {"counts": counts_of(agent)}


def _warm_up(rules: Rules) -> None:
    """Loading compiled code must not count against the first move."""
    game = Game(rules, seed=0)
    view = pickle.loads(pickle.dumps(game.view(game.to_play)))
    view.sample_positions(1).step([rules.action(view.legal_moves()[0])])
    view.observation()


def _failure(cause: str, message: str) -> dict[str, Any]:
    return {"cause": cause, "message": message[:1000]}


def main() -> None:
    if sys.argv[1:]:
        _warm_up(Rules())
        serve_forks(socket.socket(fileno=int(sys.argv.pop())))
    questions, answers = private_pipes()
    host = _Host()
    while questions.peek(1):
        method, *arguments = pickle.load(questions)
        try:
            answer = getattr(host, method)(*arguments)
        except BaseException as error:
            answer = _failure(*blame(error))
        answers.write(json.dumps(answer).encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    main()
