"""Public objects in use, and what each does next.

`python tests/formats/pickles.py FILE` stores both. The sample of a release is never written again.
"""

import gzip
import pickle
import sys
import zlib

import numpy as np

import durak_agents
import durak_env
from durak_env import Card, Game, GameBatch, Layout, Move, Rules, View, ViewBatch

THREE = Rules(players=3, variant="perevodnoy")
AGENTS = ["random", "greedy", "expert", "net-v2", "ismcts:iterations=20", "champion-v2:worlds=2"]


class Keeper:
    def act(self, view):
        return view.legal_moves()[0]

    def act_batch(self, views):
        self.views = views
        return views.action_mask().argmax(axis=1)


def first_moves(game, moves):
    for _ in range(moves):
        game.play(game.legal_moves()[0])
    return game


def endgame():
    return Game.from_position(hands=["7H AS 9D KS", "8H 6C 10D"], trump="S")


def objects():
    from durak_experiments import TrainSettings, evaluate

    game = first_moves(Game(THREE, seed=3), 25)
    found = {"rules": THREE, "card": Card.parse("QS"), "move": Move.parse("attack 7H")}
    found |= {"layout": Layout(THREE, 2), "game": game, "view": game.view(1)}
    found |= {"solution": durak_agents.solve(endgame()), "settings": TrainSettings(rules=THREE)}
    found["evaluation"] = evaluate("greedy", "random", THREE, games=6)

    batch = GameBatch(THREE, 6, seed=1, history=2)
    out = batch.reset()
    while not out.terminated.any():
        out = batch.step(out.action_mask.argmax(axis=1))
    found |= {"batch": batch, "step": out, "new batch": GameBatch(size=2, seed=4)}

    found["aec"] = aec = durak_env.env(THREE)
    aec.reset(seed=2)
    for _ in range(9):
        aec.step(int(aec.last()[0]["action_mask"].argmax()))

    found["gymnasium"] = single = durak_env.DurakEnv(rules=THREE, opponents=["ismcts:iterations=5"])
    single.step(single.reset(seed=5, options={"game": game})[1]["action_mask"].argmax())

    for name, opponent in (("vector", "random"), ("keeping", keeper := Keeper())):
        found[name] = vector = durak_env.DurakVectorEnv(3, opponents=opponent)
        vector.reset(seed=6)
        for _ in range(30):
            vector.step(vector.action_masks().argmax(axis=1))
    found["views"] = keeper.views
    del found["keeping"]

    found["sb3"] = durak_env.DurakVecEnv(2, seed=7, opponents="expert")
    found["sb3"].reset()
    for name in AGENTS:
        found[name] = agent = durak_agents.load(name, seed=8)
        agent.act(endgame().view(0))
    return found


def checksum(*arrays):
    return zlib.crc32(b"".join(np.asarray(array).tobytes() for array in arrays))


def conduct(thing):
    """What `thing` says and does from here on, as plain values."""
    if isinstance(thing, Game):
        return thing.to_dict()["moves"], str(thing)
    if isinstance(thing, View):
        return thing.information_state(), str(thing.sample_game(1))
    if isinstance(thing, ViewBatch):
        chosen = durak_agents.load("expert").act_batch(thing)
        return checksum(thing.observation(2), thing.action_mask(), thing.keys, chosen)
    if isinstance(thing, durak_env.BatchStep):
        return checksum(*thing)
    if isinstance(thing, durak_agents.Solution):
        return thing.value, str(thing.line), str(thing.values)
    if isinstance(thing, GameBatch):
        if thing.episodes[0] < 0:
            return checksum(*thing.reset())
        trail = [checksum(thing.final_observations(), thing.state())]
        for _ in range(60):
            moves = [thing.game(i).legal_moves()[0] for i in range(thing.size)]
            trail.append(checksum(*thing.step([thing.rules.action(move) for move in moves])))
        return trail
    if isinstance(thing, durak_env.DurakAECEnv):
        for _ in range(10):
            thing.step(int(thing.last()[0]["action_mask"].argmax()))
        return conduct(thing.game)
    if isinstance(thing, durak_env.DurakEnv):
        for _ in range(5):
            thing.step(thing.action_masks().argmax())
        return conduct(thing.game)
    if hasattr(thing, "action_masks"):
        trail = [checksum(*thing.step(thing.action_masks().argmax(axis=1))[:3]) for _ in range(60)]
        return trail, conduct(thing.game(1))
    if hasattr(thing, "act"):
        games = endgame(), Game(seed=9)
        for game in games:
            while not game.is_over:
                game.play(thing.act(game.view(game.to_play)))
        return list(map(conduct, games))
    if hasattr(thing, "rollout"):
        return thing.algo, thing.rollout, repr(thing.rules), thing.to_dict()["width"]
    return str(thing)


if __name__ == "__main__":
    stored = {name: pickle.dumps(thing) for name, thing in objects().items()}
    sample = {name: (data, conduct(pickle.loads(data))) for name, data in stored.items()}
    with open(sys.argv[1], "wb") as file:  # noqa: PTH123
        file.write(gzip.compress(pickle.dumps(sample), mtime=0))
