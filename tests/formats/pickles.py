"""Public objects in use, and what each does next.

`writing.py` stores both. The sample of a release is never written again.
"""

import gzip
import json
import pickle
import re
import shutil
import zlib
from pathlib import Path

import numpy as np

import durak_agents
import durak_env
import durak_experiments
from durak_env import Card, Game, GameBatch, Layout, Move, Player, Positions, Rules, View, ViewBatch
from durak_experiments import TrainSettings, analysis, evaluate, records
from tests.formats import contents
from tests.formats.contents import RULES, SAMPLES, TEAMS

THREE = Rules(players=3, variant="perevodnoy")
AGENTS = ["random", "greedy", "expert", "ismcts:iterations=20"]
MODELS = ("dmc-run", "cards.safetensors", "network-run")
_OF_THE_READER = ("release", "software")  # A result names the release that turns it into a dict.


class Keeper:
    def act(self, view):
        return view.legal_moves()[0]

    def act_batch(self, views):
        self.views = views
        return views.action_mask().argmax(axis=1)


def first_listed(messages):
    return re.search("Legal moves: ([^,.]+)", messages[-1]["content"])[1]


def first_moves(game, moves):
    for _ in range(moves):
        game.play(game.legal_moves()[0])
    return game


def endgame():
    return Game.from_position(hands=["7H AS 9D KS", "8H 6C 10D"], trump="S")


def objects():
    game = first_moves(Game(THREE, seed=3), 25)
    found = {"rules": THREE, "card": Card.parse("QS"), "move": Move.parse("attack 7H")}
    found |= {"layout": Layout(THREE, 2), "game": game, "view": game.view(1)}
    found |= {"solution": durak_agents.solve(endgame()), "settings": TrainSettings(rules=THREE)}
    found["evaluation"] = evaluate("greedy", "random", THREE, games=6)
    found["recall"] = durak_env.PerfectRecall(durak_env.preset("small"))
    found["text agent"] = durak_agents.TextAgent(first_listed, name="first")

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
        found[name] = vector = durak_env.DurakVectorEnv(
            3, opponents=opponent, autoreset_mode="SameStep"
        )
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
    return found | in_teams() | in_openspiel() | networks() | results()


def in_teams():
    game = first_moves(Game(TEAMS, seed=3), 5)
    positions = Positions.of([Positions.deal(TEAMS, 3, seed=1), game])
    positions.step(positions.action_mask().argmax(axis=1))
    found = {"team game": game, "team view": game.view(2), "positions": positions}
    found["worlds"] = game.view(game.to_play).sample_positions(3, seed=2)
    found["team views"] = positions.views(seed=3)
    found["observer"] = durak_env.Observer(TEAMS, 2, None)
    found["player"] = Player("expert-v1")
    found["record"] = records.Record(game, ["a", "b", "c", "d"], {"deal": 3})
    found["batch of starts"] = GameBatch(TEAMS, 3, seed=4, starts=[game])
    found["parallel"] = parallel = durak_env.parallel_env(Rules(players=4, teams=True))
    parallel.reset(seed=5)
    found["next step"] = vector = durak_env.DurakVectorEnv(
        2, rules=TEAMS, opponents="greedy-v1", autoreset_mode="NextStep", max_episode_steps=3
    )
    vector.reset(seed=6)
    vector.step(vector.action_masks().argmax(axis=1))
    return found


def in_openspiel():
    from durak_agents.openspiel import AgentPolicy
    from durak_env.openspiel import load_game, state_of

    game = load_game(RULES)
    dealing = game.new_initial_state()
    dealing.apply_action(dealing.legal_actions()[2])
    found = {"openspiel game": game, "openspiel deal": dealing}
    found["openspiel state"] = state_of(first_moves(Game(RULES, seed=1), 4))
    return found | {"openspiel policy": AgentPolicy(game, "greedy-v1")}


def networks():
    """Small models stand in for the shipped ones, whose weights a pickle would hold."""
    found = {}
    for name in MODELS:
        copy = shutil.copytree if (SAMPLES / name).is_dir() else shutil.copy
        found[name] = durak_agents.load(copy(SAMPLES / name, name))
    found["champion"] = durak_agents.load("champion-v3:worlds=2,model=cards.safetensors")
    for name, agent in found.items():
        Positions.deal(TEAMS if name == "dmc-run" else RULES, 1, seed=0).play_out(agent, seed=0)
    return found


def results():
    from durak_experiments.algorithms import Decisions, Memory

    run, pair = durak_experiments, ["greedy-v1", "random-v1"]
    shutil.copytree(SAMPLES / "study-run", "study")
    shutil.copytree(SAMPLES / "dmc-run", "run")
    shutil.copy(SAMPLES / "bare.py", ".")
    record = records.Record(contents.play_with(Player("greedy-v1")), ["a", "b"])
    decisions = Decisions(action=np.arange(3), reward=np.ones(3, np.float32))
    (memory := Memory(4)).add(decisions, np.random.default_rng(0))
    return {
        "decisions": decisions,
        "memory": memory,
        "comparison": run.compare(*pair, "expert-v1", RULES, games=4),
        "crossplay": run.crossplay(pair, "greedy-v1", TEAMS, games=4),
        "tournament": run.tournament(pair, RULES, games=4),
        "sprt": run.sprt(*pair, RULES, games=4),
        "benchmark": run.benchmark(["random-v1"], "quick"),
        "exploitability": run.exploitability("greedy-v1", "tiny"),
        "exploiter": run.train_exploiter("greedy-v1", RULES, steps=100, games=4, out="responder"),
        "search exploiter": contents.searched(),
        "analysis": analysis.analyse(record, "ismcts:iterations=5"),
        "study": run.study(SAMPLES / "study.toml", "study", resume=True),
        "trained": run.train(out="run", resume=True),
    }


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
    if isinstance(thing, durak_env.DurakParallelEnv):
        for _ in range(10):
            mask = thing.view().action_mask()
            thing.step(dict.fromkeys(thing.agents, int(mask.argmax())))
        return conduct(thing.game)
    if isinstance(thing, Positions):
        seen = checksum(thing.state(), thing.observation(2), *thing.tokens())
        return seen, thing.play_out("expert-v1", seed=0).tolist(), conduct(thing.game(1))
    if isinstance(thing, durak_env.Observer):
        return thing.layout.size, checksum(thing.extend(Positions.deal(TEAMS, 2, 0).observation(2)))
    if isinstance(thing, durak_env.PerfectRecall):
        return checksum(thing.encode(Positions.deal(thing.rules, 2, 0).tokens()[0]))
    if isinstance(thing, records.Record):
        return json.loads(thing.to_line())
    if hasattr(thing, "new_initial_state"):
        return str(thing), thing.num_distinct_actions()
    if hasattr(thing, "apply_action"):
        while not thing.is_terminal():
            thing.apply_action(thing.legal_actions()[0])
        return thing.history(), thing.returns(), thing.information_state_string(0)
    if hasattr(thing, "action_probabilities"):
        state = thing.game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(state.legal_actions()[0])
        return thing.action_probabilities(state)
    if hasattr(thing, "columns"):
        return {name: column.tolist() for name, column in thing.columns.items()}
    if hasattr(thing, "load_state_dict"):
        return {name: array.tolist() for name, array in thing.state_dict().items()}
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
        return thing.algo, thing.rollout, repr(thing.rules), thing.to_dict().get("width")
    return str(thing)


def conduct_of(name, thing):
    """As `conduct`, but a model's moves, which rounding may change, need only be legal."""
    if name == "champion":
        return len(Positions.deal(RULES, 2, seed=1).play_out(thing, seed=1))
    if name in MODELS:
        return contents.of_player(thing)
    if type(thing).__name__ in durak_experiments.__all__ and name not in ("settings", "evaluation"):
        return {key: part for key, part in thing.to_dict().items() if key not in _OF_THE_READER}
    return thing.to_dict() if isinstance(thing, analysis.Analysis) else conduct(thing)


def write(path: Path):
    stored = {name: pickle.dumps(thing) for name, thing in objects().items()}
    sample = {name: (data, conduct_of(name, pickle.loads(data))) for name, data in stored.items()}
    path.write_bytes(gzip.compress(pickle.dumps(sample), mtime=0))
