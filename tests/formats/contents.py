"""Where the samples lie, and what a game or a model holds, as plain values to compare."""

from pathlib import Path

import numpy as np
import pytest

import durak_agents
from durak_agents.external.bot import describe
from durak_agents.networks.flat import FlatBackend
from durak_agents.networks.model import Model
from durak_env import Game, GameBatch, Positions, Rules
from durak_experiments import search_exploiter

SAMPLES = Path(__file__).with_name("samples")
MODELS = ("selfplay-run", "sb3-run", "exported.safetensors")
RULES = Rules(variant="perevodnoy", deck=12, hand_size=3)
TEAMS = Rules(players=4, teams=True, deck=12, hand_size=2)
ALGORITHMS = [
    f"{algo}-run"
    for algo in ("mmd", "rnad", "nfsp", "psro", "escher", "dmc", "imitate", "lookahead")
]


def assert_holds(found, stored):
    """All that was stored is found. A later release may add keys, and round otherwise."""
    if isinstance(stored, dict):
        for key in stored:
            assert_holds(found[key], stored[key])
    elif isinstance(stored, list):
        for item, stored_item in zip(found, stored, strict=True):
            assert_holds(item, stored_item)
    else:
        assert found == (pytest.approx(stored, 1e-4, 1e-6) if type(stored) is float else stored)


def of_game(game):
    """The position that the moves have led to, which no file states."""
    hands = [" ".join(map(str, cards)) for cards in (*game.hands, game.talon, game.discards)]
    table = describe(game.view(0))["table"]
    return {"cards": hands, "table": table, "movers": "".join(str(s) for s, _ in game.history)}


def of_model(path):
    """Its description, and all that its networks say of a few positions."""
    model = Model.read(path)
    rules = model.rules[0]
    network, encoder = FlatBackend(model), model.encoder(rules)
    games = GameBatch(rules, 3, seed=0, history=model.history)
    step = games.reset()
    for _ in range(3):
        step = games.step(step.action_mask.argmax(axis=1))
    decisions = encoder.encode(step.observation, step.action_mask)
    said = {"actions": decisions.actions, "logits": network.scores(decisions)}
    if model.training["algo"] == "selfplay":
        secrets = encoder.secrets(decisions, games.state())
        said["values"] = network._run("critic", np.hstack([decisions.positions, secrets]))
        said["belief"] = network._on_trunk("belief", decisions.positions)
    return {
        "rules": [repr(rules) for rules in model.rules],
        "inputs": [model.encoding, model.history, model.features, model.feature_width],
        "activation": model.activation,
        "steps_done": model.training["steps_done"],
        "shapes": {name: str(tensor.shape) for name, tensor in sorted(model.weights.items())},
    } | {name: array.ravel().tolist() for name, array in said.items()}


def of_evaluator(evaluator):
    """All that it says of a few positions."""
    positions = Positions.deal(RULES, 3, seed=0)
    positions.step(positions.action_mask().argmax(axis=1))
    said = {name: getattr(evaluator, name)(positions.views()) for name in ("priors", "belief")}
    said["values"] = evaluator.values(positions)
    return {name: array.ravel().tolist() for name, array in said.items()}


def player(path):
    """A model as an agent, given its network if that is the one beside the samples."""
    is_bare = Model.read(path).training.get("network") == "bare.py:Network"
    return durak_agents.load(path, **{"network": f"{SAMPLES}/bare.py:Network"} if is_bare else {})


def of_player(agent):
    """A model's description, and its policy in a few positions; for a search, all that it says."""
    evaluator = agent.evaluator
    about, rules = evaluator.model.about(), evaluator.model.rules[-1]
    positions = Positions.deal(rules, 3, seed=0)
    positions.step(positions.action_mask().argmax(axis=1))
    said = {"priors": evaluator.priors(positions.views())}
    for name, asked in (("values", positions), ("belief", positions.views())):
        if getattr(evaluator, name) is not None:
            said[name] = getattr(evaluator, name)(asked)
    if about["training"].get("temperature"):  # At 0, rounding could break a tie.
        said["policy"] = agent.policy_batch(positions.views())
    assert len(positions.play_out(agent, seed=0)) == 3
    return {"about": about} | {name: array.ravel().tolist() for name, array in said.items()}


def searched():
    return search_exploiter("greedy-v1", "tiny", games=4, worlds=2)


def play_with(bot):
    """Seat 1 is the bot's, and seat 0 makes its first legal move."""
    game = Game(RULES, seed=3)
    bot.reset(7)
    try:
        while not game.is_over:
            asked = game.to_play == 1 and len(game.legal_moves()) > 1
            game.play(bot.act(game.view(1)) if asked else game.legal_moves()[0])
    finally:
        bot.close()
    return game
