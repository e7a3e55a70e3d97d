"""Opening the pickles of releases 0.1 and 0.2, which name each class by its module.

Importing this lets Python find what has `MOVED`, and brings the states of 0.1 up to date.
"""

import functools
import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from durak_env.batch.game_batch import GameBatch
from durak_env.batch.learner import LearnerBatch
from durak_env.batch.slots import Slots
from durak_env.engine.state import OPENING
from durak_env.envs.vector import DurakVectorEnv
from durak_env.game import dealing
from durak_env.game.array import FORMAT_VERSION, GameArray
from durak_env.game.lineup import Lineup
from durak_env.game.players import Player
from durak_env.pickling import named

# From the `module:name` in an old pickle to today's. The old module may be gone or not.
MOVED = {
    "durak_env.batch.lineup:Lineup": "durak_env.game.lineup:Lineup",
    "durak_env.batch.lineup:_LoadFirst": "durak_env.game.lineup:_LoadFirst",
    "durak_env.batch.players:as_agent": "durak_env.game.players:as_agent",
    "durak_env.batch.tables:Tables": "durak_env.batch.slots:Slots",
    "durak_env.batch.views:ViewBatch": "durak_env.game.views:ViewBatch",
    "durak_env.openspiel.state:_Course": "durak_env.openspiel.course:Course",
    "durak_agents.search.ismcts:_Verdict": "durak_agents.search.ismcts:_MoveStatistics",
    "durak_agents.loading.code:_call_reporting": "durak_agents.user_code.code:_call_reporting",
    "durak_agents.networks.cards.evaluator:CardEvaluator": f"{__name__}:_OldEvaluator",
    "durak_agents.networks.evaluator:ModelEvaluator": f"{__name__}:_OldEvaluator",
    "durak_agents.networks.field_evaluator:FieldEvaluator": f"{__name__}:_OldEvaluator",
    "durak_agents.networks.network:Network": "types:SimpleNamespace",
    "durak_agents.networks.torch_network:TorchNetwork": "types:SimpleNamespace",
    "durak_agents.networks.reader:Reader": "types:SimpleNamespace",
    "durak_agents.networks.pretrained:NetAgentV2": "durak_agents.networks.pretrained:NetAgent",
    "durak_agents.networks.pretrained:NetAgentV3": "durak_agents.networks.pretrained:NetAgent",
    "durak_agents.search.champion.agent:ChampionAgentV2": f"{__name__}:_ChampionV2",
    "durak_agents.search.champion.agent:ChampionAgentV3": f"{__name__}:_ChampionV3",
    "durak_experiments.training.kit.decisions:Decisions": "durak_experiments.algorithms:Decisions",
    "durak_experiments.training.kit.memory:Memory": "durak_experiments.algorithms:Memory",
}
_OLD_MODULES = {path.partition(":")[0] for path in MOVED}
_OLD_PACKAGES = {name.rsplit(".", up)[0] for name in _OLD_MODULES for up in (1, 2)}

State = dict[str, Any]


def _moved(module: str, name: str) -> Any:
    if f"{module}:{name}" not in MOVED:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return pkgutil.resolve_name(MOVED[f"{module}:{name}"])


def _with_old_names(module: ModuleType) -> ModuleType:
    if module.__name__ in _OLD_MODULES:
        vars(module)["__getattr__"] = functools.partial(_moved, module.__name__)
    return module


class _OldModules:
    """An importer that gives each old module its old names, and makes it up if it is gone."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> Any:
        if path is None or not (name in _OLD_MODULES or name in _OLD_PACKAGES):
            return None
        spec: Any = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        spec.loader.create_module = self.create_module
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _with_old_names(ModuleType(spec.name))

    def exec_module(self, module: ModuleType) -> None:
        pass


sys.meta_path.insert(0, _OldModules())
for _name in _OLD_MODULES & sys.modules.keys():
    _with_old_names(sys.modules[_name])


def _upgrades(kind: Any) -> Callable[[Callable[[Any], Any]], None]:
    """Pass each state of this class through the function, before the class takes it."""
    take = getattr(kind, "__setstate__", lambda self, stored: self.__dict__.update(stored))

    def install(upgrade: Callable[[Any], Any]) -> None:
        kind.__setstate__ = lambda self, stored: take(self, upgrade(stored))

    return install


@_upgrades(GameBatch)
def _game_batch(stored: State) -> State:
    return {"_slots" if name == "_tables" else name: value for name, value in stored.items()}


@_upgrades(LearnerBatch)
def _learner_batch(stored: State) -> State:
    return {"slots" if name == "tables" else name: value for name, value in stored.items()}


@_upgrades(DurakVectorEnv)
def _vector(stored: State) -> State:
    """Release 0.1 always restarted a game in the same step."""
    mode = {"autoreset_mode": AutoresetMode.SAME_STEP}
    return mode | {"metadata": DurakVectorEnv.metadata | mode} | stored


@_upgrades(Slots)
def _slots(stored: State) -> State:
    """Release 0.1 dealt each game again, or kept the `Game` that it was placed from."""
    if stored["version"] != 1:
        return stored
    games = GameArray(stored["rules"], stored["size"])
    deals = stored["purpose"], stored["seed"], stored.pop("slots"), stored["episodes"]
    dealing.begin(games, games.all, deals, None)
    games.logs, games.lengths = stored["logs"], stored["lengths"]
    for i, game in stored.pop("_placed").items():
        choices = games.logs[i, : games.lengths[i]].copy()
        games.put(games.all[i : i + 1], GameArray.of([game]), games.all[:1])
        games.lengths[i] += len(choices)
        games.make_room(games.lengths[i])
        games.logs[i, games.given[i] : games.lengths[i]] = choices
    return stored | {
        "version": FORMAT_VERSION,
        "openings": {name: games.states[name] for name in OPENING},
        "moves": np.array(stored["moves"]),
        "logs": games.logs,
        "given": games.given,
        "starts": None,
    }


@_upgrades(Lineup)
def _lineup(state: tuple[Any, State]) -> tuple[Any, State]:
    """Release 0.1 seated bare agents."""
    loaded, stored = state
    if "_agents" not in stored:
        return state
    games = stored["_games"] = stored.pop("_tables")
    unbatched = stored.pop("_unbatched")

    def player(k: int, agent: Any) -> Player:
        made = Player.__new__(Player)
        made._hold(stored["_given"][k], agent, games.rules, not unbatched[k])
        return made

    players = [player(k, agent) for k, agent in enumerate(stored.pop("_agents"))]
    return loaded, stored | {
        "_players": players,
        "is_batched": all(each.batched for each in players),
        "_in_seat": {at: (k, player(k, agent)) for at, (k, agent) in stored["_in_seat"].items()},
        "_spare": [[player(k, a) for a in agents] for k, agents in enumerate(stored["_spare"])],
    }


class _OldEvaluator:
    """Release 0.2 had an evaluator for each kind of network. It becomes today's one."""

    def __setstate__(self, stored: State) -> None:
        reader, module = stored["_reader"], getattr(stored.get("_network"), "module", None)
        self.__class__ = kind = named("NetworkEvaluator")
        kind.__init__(self, stored["model"], reader.features, reader._strict, module, reader._warn)


class _ChampionV2:
    """Each version was a class."""

    version = "champion-v2"

    def __setstate__(self, stored: State) -> None:
        vars(self).update(stored, _version=self.version)
        self.__class__ = named("ChampionAgent")


class _ChampionV3(_ChampionV2):
    version = "champion-v3"
