"""Pickles that know a class by its name alone, so that its module can move.

Each class that a public object may hold is marked `@pickled`, and listed in `HOMES`.
"""

import copyreg
import functools
import importlib
import pickle
from typing import Any, TypeVar

Kind = TypeVar("Kind", bound=type)

# Where each name is today. A function is here if a `__reduce__` returns it.
HOMES = {
    "durak_env.batch.features": "Observer",
    "durak_env.batch.game_batch": "BatchStep GameBatch",
    "durak_env.batch.learner": "LearnerBatch",
    "durak_env.batch.shaping": "Shaper",
    "durak_env.batch.slots": "Slots",
    "durak_env.core.cards": "Deck",
    "durak_env.core.position": "Bout Options Outcome",
    "durak_env.envs.aec": "DurakAECEnv",
    "durak_env.envs.parallel": "DurakParallelEnv",
    "durak_env.envs.sb3": "DurakVecEnv",
    "durak_env.envs.single_agent": "DurakEnv",
    "durak_env.envs.vector": "DurakVectorEnv",
    "durak_env.errors": (
        "AgentError DurakError IllegalMoveError MissingExtraError ModelError NotationError "
        "PositionError ResetNeededError RulesError SettingError TrainingError"
    ),
    "durak_env.game.array": "GameArray",
    "durak_env.game.game": "Game",
    "durak_env.game.layout": "Layout",
    "durak_env.game.lineup": "Lineup _LoadFirst",
    "durak_env.game.notation": "Card Move Suit",
    "durak_env.game.players": "Player as_agent",
    "durak_env.game.positions": "Positions",
    "durak_env.game.recall": "PerfectRecall",
    "durak_env.game.rules": "Rules",
    "durak_env.game.view": "View",
    "durak_env.game.views": "ViewBatch",
    "durak_env.locking": "_Lock",
    "durak_env.openspiel.course": "Course",
    "durak_env.openspiel.game": "DurakGame load_game",
    "durak_env.openspiel.state": "DurakState",
    "durak_agents.baselines.expert": "ExpertAgent",
    "durak_agents.baselines.greedy": "GreedyAgent",
    "durak_agents.baselines.uniform": "RandomAgent",
    "durak_agents.external.bot": "ExternalBot",
    "durak_agents.language.agent": "TextAgent",
    "durak_agents.language.server": "LlmAgent _ChatServer",
    "durak_agents.loading.identity": "Origin",
    "durak_agents.networks.agent": "NetworkAgent",
    "durak_agents.networks.evaluator": "NetworkEvaluator",
    "durak_agents.networks.model": "Model",
    "durak_agents.networks.pretrained": "NetAgent",
    "durak_agents.openspiel": "AgentPolicy BotAgent PolicyAgent",
    "durak_agents.search.budget": "Deadline",
    "durak_agents.search.champion.agent": "ChampionAgent",
    "durak_agents.search.champion.endgame": "Endgame",
    "durak_agents.search.ismcts": "IsmctsAgent _MoveStatistics",
    "durak_agents.search.solver.prover": "Answer Prover",
    "durak_agents.search.solver.solution": "Solution _Duel",
    "durak_agents.user_code.code": "_Reporting _reporting",
    "durak_experiments.analysis.ranking": "MoveValue",
    "durak_experiments.analysis.review": "Analysis",
    "durak_experiments.analysis.verdicts": "Chance Verdict",
    "durak_experiments.arena.benchmark": "Benchmark",
    "durak_experiments.arena.comparison": "Comparison",
    "durak_experiments.arena.crossplay": "CrossPlay",
    "durak_experiments.arena.evaluation": "Evaluation",
    "durak_experiments.arena.sprt": "SprtResult",
    "durak_experiments.arena.tournament": "Tournament",
    "durak_experiments.exploit.best_response": "BestResponse",
    "durak_experiments.exploit.exact": "Exploitability",
    "durak_experiments.exploit.public_walk": "Links",
    "durak_experiments.exploit.search.responder": "Responder",
    "durak_experiments.exploit.searched": "SearchExploiter",
    "durak_experiments.exploit.tabular": "TabularAgent",
    "durak_experiments.exploit.trained": "Exploiter",
    "durak_experiments.exploit.tree": "Tree",
    "durak_experiments.records.record": "Record RecordError",
    "durak_experiments.speed.report": "Speeds",
    "durak_experiments.studies.study": "Study",
    "durak_experiments.training.decisions": "Decisions",
    "durak_experiments.training.memory": "Memory",
    "durak_experiments.training.settings": "TrainSettings",
    "durak_experiments.training.train": "TrainResult",
}


def pickled(kind: Kind) -> Kind:
    """Make pickles of exactly this class go through `unpickle`. A subclass needs its own mark."""
    copyreg.pickle(kind, _reduce)
    return kind


def _reduce(thing: Any) -> Any:
    make, arguments, *state = thing.__reduce_ex__(4)
    name = make.__qualname__
    if name == "__newobj__":
        name, arguments = f"{type(thing).__name__}.__new__", arguments[1:]
    return unpickle, (name, *arguments), *state


def unpickle(name: str, *arguments: Any) -> Any:
    """What a pickle calls to make one of this project's objects. Programs use `pickle.load`."""
    owner, _, method = name.partition(".")
    found = named(owner)
    if method == "__new__":
        return found.__new__(found, *arguments)
    return (getattr(found, method) if method else found)(*arguments)


unpickle.__module__ = "durak_env"


@functools.cache
def named(name: str) -> Any:
    """The class or function that pickles know by this name."""
    for module, names in HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(module), name)
    raise pickle.UnpicklingError(f"the pickle holds a {name}, which only a newer durak-env has")
