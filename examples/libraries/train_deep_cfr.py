"""OpenSpiel's Deep CFR on a small Durak, and the exact exploitability of what it learns."""

import argparse

from open_spiel.python.pytorch import deep_cfr

from durak_agents.openspiel import PolicyAgent
from durak_env import preset
from durak_env.openspiel import load_game
from durak_experiments import exploitability

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--preset", choices=["tiny", "small", "large"], default="small")
parser.add_argument("--iterations", type=int, default=15)
parser.add_argument("--seed", type=int, default=0)
flags = parser.parse_args()

game = load_game(preset(flags.preset))
solver = deep_cfr.DeepCFRSolver(
    game,
    policy_network_layers=(64, 64),
    advantage_network_layers=(64, 64),
    num_iterations=flags.iterations,
    num_traversals=15,
    learning_rate=3e-3,
    batch_size_advantage=64,
    batch_size_strategy=128,
    memory_capacity=100_000,
    policy_network_train_steps=800,
    advantage_network_train_steps=100,
    seed=flags.seed,
)

print(f"uniform play: exploitability {exploitability('random', game.rules).exploitability:.4f}")
solver.solve()
# OpenSpiel's own measure is slower, as it walks the whole tree through Python.
result = exploitability(PolicyAgent(solver), game.rules)
print(f"{flags.iterations} iterations: exploitability {result.exploitability:.4f}")
