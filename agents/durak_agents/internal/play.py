"""Asking agents: bases for the harness's own, bots that are programs, and parts of searches."""

# ruff: noqa: F401 - It only hands these names on.
from durak_agents.evaluator import CheckedEvaluator
from durak_agents.external.bot import MAX_TIME_LIMIT, TIME_LIMIT, command_in
from durak_agents.external.child_process import ChildProcess
from durak_agents.external.conversation import CAUSES, BotError, Conversation, checked_counts
from durak_agents.inference.belief import Belief
from durak_agents.inference.worlds import own_copy
from durak_agents.model_use import as_trained, outside_rules, played_as
from durak_agents.probabilities import Policies
from durak_agents.search.champion.endgame import is_open
from durak_agents.search.racing import race
from durak_agents.search.searcher import Searcher
from durak_agents.seeded import DecisiveAgent, SeededAgent, moves_to_choose
