"""Players of Durak. The names in `__all__` are public.

>>> from durak_env import Game
>>> game = Game.from_position(hands=["7S 9D", "8H 6C"], trump="S")
>>> load("greedy").act(game.view(0))
Move('attack 9D')
"""

from durak_agents.baselines.expert import expert_action
from durak_agents.baselines.greedy import greedy_action
from durak_agents.evaluator import Evaluator
from durak_agents.inference.worlds import infer_worlds
from durak_agents.language.agent import TextAgent
from durak_agents.loading.load import load
from durak_agents.search.solver.bounded import BoundedSolver
from durak_agents.search.solver.solution import Solution, solve
from durak_env import Agent

__all__ = [
    "Agent",
    "BoundedSolver",
    "Evaluator",
    "Solution",
    "TextAgent",
    "expert_action",
    "greedy_action",
    "infer_worlds",
    "load",
    "solve",
]
