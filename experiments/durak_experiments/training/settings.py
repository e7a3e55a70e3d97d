"""`TrainSettings`: everything that decides a run. Each field is also a flag and a TOML key."""

import copy
import dataclasses
import importlib
import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np

from durak_agents.internal.models import CARD_NETWORK, CARDS, FIELDS, RECALL, Model, recalls_alike
from durak_agents.internal.names import (
    function_name,
    import_object,
    model_named,
    pinned,
    versioned_network,
)
from durak_env import Layout, PerfectRecall, Positions, Rules, RulesError, SettingError, checks
from durak_env.files import user_path
from durak_env.pickling import pickled
from durak_env.schema import Names, Setting, settings_of
from durak_experiments.config_file import rule_fields

FORMAT_VERSION = 1
STARTS_NAME = "starts.jsonl.gz"  # a run's copy of its starts
ALGOS = ("selfplay", "lookahead", "sb3", "mmd", "rnad", "nfsp", "psro", "escher", "dmc", "imitate")
FLAT_NETWORK = "flat"
BUILT_IN_NETWORKS = FLAT_NETWORK, CARD_NETWORK
ALL_HISTORY = "all"  # as the setting `history`: perfect recall
MAX_ROLLOUT_DECISIONS = 2**21

# An algorithm uses one of these only if it has a keyword of that name, which gives the default.
_OF_THE_ALGORITHM = (
    *("teacher", "records", "games", "rollout", "minibatch", "epochs", "replay"),
    *("learning_rate", "gamma", "gae_lambda", "clip", "entropy"),
)
# Every algorithm gets these through its trainer, and may have a keyword for them as well.
_OF_THE_TRAINER = ("opponents", "starts", "reward")
_OF_THE_NETWORK = ("network", "network_settings")
_TABLES = ("algo_settings", "network_settings")
_DEFAULTS = {"algo": ALGOS[0], "history": 0}  # unless `init` has others
_FLAT_SHAPE = {"width": 128, "depth": 2}  # likewise
_DEFAULT_STEPS = 2_000_000
# By algo, where today's defaults are others: what release 0.2 had no setting for, and its defaults.
_FIXED_IN_0_2: dict[str, dict[str, Any]] = {
    "selfplay": {"policy_share": 1.0, "value_share": 1.0, "belief_weight": 1.0}
    | {"optimiser": "adam", "decay": 1.0, "weight_decay": 0.0},
    "lookahead": {"warm_up": 0.0},
    "nfsp": {"gae_lambda": 0.0},
}
_DEFAULTS_OF_0_2: dict[str, dict[str, Any]] = {
    "selfplay": {"games": 512, "learning_rate": 2e-3, "gae_lambda": 0.7, "entropy": 0.12},
    "nfsp": {"replay": 100_000},
}

_UNSET: Any = None  # until `init` or the algorithm gives it its value
Name = str | os.PathLike[str]
Code = Name | Callable[..., Any]


@pickled
@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """The settings, or hyperparameters, of `train`. Those left at None get their values from the
    model `init`, or else the default of the `algo`.

    >>> TrainSettings(minutes=5).algo
    'selfplay'
    """

    # A built-in algorithm's name, or your own function `learn(trainer)` or its "FILE.py:NAME".
    algo: Annotated[Code, f"{', '.join(ALGOS)}, or your own (default: {ALGOS[0]})"] = _UNSET
    # Settings that only this algorithm has: the keywords of its function that are not fields here.
    algo_settings: Mapping[str, Any] | None = field(default=None, hash=False)
    rules: Rules = field(default_factory=Rules)  # of the games to learn from
    # Changes to `rules`, each with its `share` of the games, to learn at once.
    tables: Sequence[Mapping[str, Any]] = ()
    opponents: Annotated[Names, "an agent for each other seat, or a pool"] = _UNSET
    starts: Annotated[Any, "games to begin from, in place of deals"] = None
    starts_talon: Annotated[int | None, 0, 52, "take them as the talon falls to N cards"] = None
    seed: Annotated[int, 0, 2**32 - 1, "of the deals and the first weights"] = 0

    steps: Annotated[int | None, 1, 10**15, "stop at this many decisions in all"] = None
    minutes: Annotated[float | None, 1e-4, 1e6, "stop at this much time in all"] = None

    history: Annotated[
        int | Literal["all"],
        0,
        Layout.max_history,
        "public moves in the observation; or all, for perfect recall in a short game",
    ] = _UNSET
    features: Annotated[Code | None, "your own features"] = None
    reward: Annotated[Code | None, "your own shaped reward"] = None
    network: Annotated[Code | None, "flat, cards, or your own; not for sb3"] = None
    # Keyword arguments of the `network`, after the layout.
    network_settings: Mapping[str, Any] | None = field(default=None, hash=False)
    init: Annotated[Name | None, "a model to start from, such as net; it brings its network"] = None
    teacher: Annotated[Name | None, "whom to imitate, or in lookahead to follow"] = None
    records: Annotated[Name | None, "for imitate: a record file to learn from"] = None

    games: Annotated[int, 1, 2**16, "games played at once"] = _UNSET
    rollout: Annotated[int, 2, 2**12, "decisions in each game between updates"] = _UNSET
    minibatch: Annotated[int, 2, 2**21, "decisions in one gradient step"] = _UNSET
    epochs: Annotated[int, 1, 100, "passes over each rollout"] = _UNSET
    replay: Annotated[int, 1, 10**8, "decisions kept to learn from again"] = _UNSET
    learning_rate: Annotated[float, 1e-9, 1e3, "at the start; it falls to 0 by the end"] = _UNSET
    gamma: Annotated[float, 0, 1, "the discount for each of a seat's decisions"] = _UNSET
    gae_lambda: Annotated[float, 0, 1, "trust in later results over the critic"] = _UNSET
    clip: Annotated[float, 1e-3, 10, "PPO's limit on a change of probability"] = _UNSET
    entropy: Annotated[float, 0, 10, "the weight of exploring, at the start"] = _UNSET
    width: Annotated[int, 1, 4096, "asks for a flat network, so wide (default: 128)"] = _UNSET
    depth: Annotated[int, 1, 16, "its hidden layers (default: 2)"] = _UNSET

    device: Annotated[Literal["cpu", "cuda"], "where the networks train"] = "cpu"
    processes: Annotated[int | None, 1, 256, "that train together (default: up to 2)"] = None
    threads: Annotated[int | None, 1, 1024, "for torch; given these, one process"] = None

    eval_against: Annotated[Names, "agents to score against"] = ("random", "greedy")
    eval_games: Annotated[int, 1, 10**7, "games against each, at the end"] = 4000
    curve_points: Annotated[int, 1, 1000, "points on the learning curve"] = 10
    curve_games: Annotated[int, 1, 10**7, "games against each, at such a point"] = 1000

    def __post_init__(self) -> None:
        own = vars(self)
        own |= {name: setting.checked(own[name]) for name, setting in FLAGS.items()}
        if isinstance(self.algo_settings, Mapping):
            own["algo_settings"] = _without_null(self.algo_settings)
        own |= {name: _keywords(name, own[name]) for name in _TABLES}
        if not isinstance(self.tables, list | tuple):
            raise SettingError(
                f"tables must be a list, each headed [[tables]], not {self.tables!r}"
            )
        own |= {"rules": Rules.of(self.rules), "tables": tuple(map(rule_fields, self.tables))}
        if self.starts is not None:
            is_path = isinstance(self.starts, str | os.PathLike)
            own["starts"] = os.fspath(self.starts) if is_path else Positions.of(self.starts)
        if self.steps is None and self.minutes is None:
            own["steps"] = _DEFAULT_STEPS
        if self.init is not None:
            own["init"] = versioned_network(own["init"]) or self.init
        # A user's file is not run before it is to train, and `init` may be yet to be trained.
        init = own["init"]
        if not init or versioned_network(init) or os.path.exists(user_path(init)):  # noqa: PTH110
            _resolve(self)
            if not is_users(self.algo):
                _complete(self)

    @classmethod
    def from_dict(cls, table: Mapping[str, Any]) -> "TrainSettings":
        """Settings as a TOML file holds them. Fields of `Rules` go in `rules`, or beside it."""
        given = overlay([table])
        rules = given.pop("rules")
        names = [setting.name for setting in dataclasses.fields(cls)]
        for name in sorted(given.keys() - names):
            raise SettingError(checks.unknown("setting", name, names))
        for name in sorted(rules.keys() & names):
            raise SettingError(f"{name} is not a rule; move it above the [rules] heading")
        return cls(rules=Rules.from_dict(rules), **given)

    def to_dict(self) -> dict[str, Any]:
        """Every setting that has a value, ready for TOML. A function appears by its name."""
        table: dict[str, Any] = {"version": FORMAT_VERSION}
        for name in FLAGS:
            if (value := getattr(self, name)) is not None:
                value = STARTS_NAME if isinstance(value, Positions) else value
                value = function_name(value) if callable(value) else value
                table[name] = list(value) if isinstance(value, tuple) else value
        table |= {name: dict(own) for name in _TABLES if (own := getattr(self, name))}
        table["rules"] = _without_null(self.rules.to_dict())
        return table | ({"tables": list(map(_without_null, self.tables))} if self.tables else {})


FLAGS = {name: setting for name, setting in settings_of(TrainSettings).items() if setting.meaning}


def is_users(algo: Any) -> bool:
    """Whether `algo` is a function, or is meant as the name of one."""
    if not isinstance(algo, str):
        return callable(algo)
    return ":" in algo or algo.strip().lower().endswith(".py")


def algorithm(algo: Any) -> tuple[Callable[..., Any], dict[str, Setting]]:
    """An algorithm's function, and its keywords. A user's file is run."""
    if not is_users(algo):
        name = checks.choice("algo", algo, ALGOS)
        algo = importlib.import_module(f"durak_experiments.algorithms.{name}").learn
    learn = import_object(algo) if isinstance(algo, str) else algo
    try:
        inspect.signature(learn).bind_partial("the trainer")
    except (TypeError, ValueError):
        raise SettingError(f"algo {algo} must be a function like learn(trainer, *, ...)") from None
    return learn, {name: own for name, own in settings_of(learn, skip=1).items() if name != "**"}


def completed(settings: TrainSettings) -> TrainSettings:
    """The settings with all that `init` and the algorithm give them. A user's file is run."""
    _resolve(twin := copy.copy(settings))
    return _complete(twin)


def _resolve(settings: TrainSettings) -> None:
    """Choose the algorithm, and take what `init` brings. A saved run needs no `init`."""
    own = vars(settings)
    if settings.init and any(own[name] is None for name in _DEFAULTS | _FLAT_SHAPE):
        brought = shape_of(model_named(own["init"]))
        keywords = _keywords("network_settings", brought.pop("network_settings", None))
        if keywords and not hasattr(settings.network, "training"):  # as a built module has
            own["network_settings"] = keywords | (settings.network_settings or {})
        if settings.network not in (None, FLAT_NETWORK):
            brought = {name: brought[name] for name in ("algo", "history")}
        own |= {name: FLAGS[name].checked(brought[name]) for name in brought if own[name] is None}
    own |= {name: default for name, default in _DEFAULTS.items() if own[name] is None}
    if not is_users(settings.algo):
        own["algo"] = checks.choice("algo", settings.algo, ALGOS)


def _complete(settings: TrainSettings) -> TrainSettings:
    """Fill in the algorithm's defaults. A setting that would have no effect is refused.

    Only the copy that is returned has its network chosen, so `dataclasses.replace` can still turn
    `settings` into those of a flat one.
    """
    own, given, algo = vars(settings), settings.algo_settings or {}, function_name(settings.algo)
    keywords = algorithm(settings.algo)[1]
    for name, keyword in keywords.items():
        if name in own and name not in (*_OF_THE_ALGORITHM, *_OF_THE_TRAINER, *_OF_THE_NETWORK):
            raise SettingError(f"the run itself uses {name}, so algo {algo} cannot; rename it")
        if keyword.default is inspect.Parameter.empty:
            raise SettingError(f"algo {algo} must give its setting {name} a default")
        if name in own and own[name] is None and name not in _OF_THE_NETWORK:
            own[name] = FLAGS[name].checked(keyword.default)
    others = {name: keyword for name, keyword in keywords.items() if name not in own}
    for name in sorted(given.keys() - others.keys()):
        if name in own:
            raise SettingError(f"{name} is a setting by itself; move it out of algo_settings")
        listed = f"its algo_settings are {', '.join(others)}" if others else "it has none"
        raise SettingError(f"algo {algo} has no use for {name}; {listed}")
    for name in _OF_THE_ALGORITHM:
        if name not in keywords and own[name] is not None:
            raise SettingError(f"algo {algo} has no use for {name}; leave it out")
    values = {name: one.checked(given.get(name, one.default)) for name, one in others.items()}
    changed = {k: v for k, v in values.items() if v is not None or others[k].default is not None}
    own["algo_settings"] = _keywords("algo_settings", _without_null(changed))
    # A run outlives the meaning of a bare `net`, and must resume against the same opponents.
    own["opponents"] = tuple(map(pinned, settings.opponents or ()))
    own["teacher"] = own["teacher"] and pinned(own["teacher"])
    _check_together(settings)
    _choose_network(twin := copy.copy(settings), keywords)
    _check_network(twin)
    return twin


def _choose_network(settings: TrainSettings, keywords: Mapping[str, Setting]) -> None:
    """The algorithm's default. That of self-play gives way to settings that only the flat network
    has, and they then stand for it.
    """
    own, default = vars(settings), {name: keyword.default for name, keyword in keywords.items()}
    gives_way = default.get("network") == CARD_NETWORK and "network_settings" in default
    is_flat = any(own[name] for name in (*_FLAT_SHAPE, "history", "features", "init"))
    if settings.network is None and not (is_flat and gives_way):
        own["network"] = FLAGS["network"].checked(default.get("network"))
        shape = {**(default.get("network_settings") or {}), **(settings.network_settings or {})}
        own["network_settings"] = _keywords("network_settings", shape)
    if settings.network == FLAT_NETWORK and (gives_way or "network" not in default):
        own["network"] = None
    own |= {name: own[name] or size for name, size in _FLAT_SHAPE.items()}


def _check_together(settings: TrainSettings) -> None:
    if settings.starts_talon is not None and not isinstance(settings.starts, str):
        raise SettingError("starts_talon needs a record file to take games from; add --starts")
    if (settings.processes or 1) > 1 and settings.device != "cpu":
        raise SettingError("processes share the CPU; give --processes 1, or use torchrun for GPUs")
    if settings.starts is not None and settings.tables:
        raise SettingError("starts are played by one set of rules; leave out the tables")
    if (settings.games or 1) * (settings.rollout or 1) > MAX_ROLLOUT_DECISIONS:
        raise SettingError(f"games times rollout may be at most {MAX_ROLLOUT_DECISIONS:,}")


def _check_network(settings: TrainSettings) -> None:
    network, rules = settings.network, settings.rules
    decks = {(own.deck, own.suits) for own, _ in games_by_rules(settings)}
    if settings.history == ALL_HISTORY and network != CARD_NETWORK:
        _check_recall(settings)
    if network in (None, FLAT_NETWORK):
        if settings.network_settings:
            raise SettingError("network_settings need a network; give --network FILE.py:CLASS")
        if decks != {(rules.deck, rules.suits)}:
            raise SettingError(
                "the flat network plays one deck: set deck and suits under [rules], "
                "or give a network that plays any, such as cards"
            )
    elif network == CARD_NETWORK and (settings.history or settings.features):
        raise SettingError(
            "the network over cards reads no history and no features; use --network flat"
        )
    elif (settings.width, settings.depth) != tuple(_FLAT_SHAPE.values()):
        raise SettingError(
            f"width and depth shape the flat network, not {function_name(network)}; "
            "give that its own as network_settings"
        )
    elif settings.network_settings and hasattr(network, "training"):
        raise SettingError("a network that is built already takes no network_settings")


def _check_recall(settings: TrainSettings) -> None:
    if settings.network not in (None, FLAT_NETWORK):
        raise SettingError(
            'history="all" is for the flat network; one of your own gets the whole history if it '
            "sets reads_tokens = True"
        )
    try:
        tables = [PerfectRecall(rules).rules for rules, _ in games_by_rules(settings)]
    except RulesError as error:
        raise SettingError(f'history="all": {error}, or give history a number') from None
    if not recalls_alike(tables):
        raise SettingError(
            'history="all" needs tables with the same variant, players, cards and longest game; '
            "train on each alone, or give history a number"
        )


def shares_of(settings: TrainSettings) -> list[float]:
    """Each table's share of the games."""
    tables = settings.tables or [{}]
    shares = [checks.number("share", table.get("share", 1), 1e-6, 1e6) for table in tables]
    return [share / sum(shares) for share in shares]


def games_by_rules(settings: TrainSettings, games: int | None = None) -> list[tuple[Rules, int]]:
    """Each set of rules to train on, and how many of the `games` it gets."""
    games = games or settings.games or 1
    tables = [{k: v for k, v in own.items() if k != "share"} for own in settings.tables or [{}]]
    return [
        (Rules.of(settings.rules, **table), max(1, round(games * share)))
        for table, share in zip(tables, shares_of(settings), strict=True)
    ]


def shape_of(model: Model) -> dict[str, Any]:
    """The settings with which a run goes on from `model`. They never name a user's code."""
    training, is_sb3 = model.training, "actions.0.weight" in model.weights
    # A clone is made to go on by self-play.
    algo = training.get("algo") if training.get("algo") in ALGOS[:-1] else ALGOS[0]
    history = ALL_HISTORY if model.encoding == RECALL else model.history
    found = {"algo": "sb3" if is_sb3 else algo, "history": history}
    if model.encoding != FIELDS and not is_sb3:
        found["network"] = CARD_NETWORK if model.encoding == CARDS else FLAT_NETWORK
    names = ["network_settings"] if model.encoding in (FIELDS, CARDS) else ["width", "depth"]
    return found | {name: training[name] for name in names if name in training}


def as_begun(table: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """A `table` of settings in which the defaults are those that a `saved` run began with."""
    found, algo = dict(table), str(saved.get("algo"))
    was, fixed = {**saved, **(saved.get("algo_settings") or {})}, _FIXED_IN_0_2.get(algo, {})
    is_of_0_2 = fixed and all(was.get(name, earlier) == earlier for name, earlier in fixed.items())
    if not (is_of_0_2 and found.get("algo") == algo):
        return found
    today, own = algorithm(algo)[1], dict(found.get("algo_settings") or {})
    for name, earlier in (fixed | _DEFAULTS_OF_0_2.get(algo, {})).items():
        now = found if name in FLAGS else own
        if was.get(name, earlier) == earlier and now.get(name) in (None, today[name].default):
            now[name] = earlier
    return found | {"algo_settings": own}


def overlay(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Tables of settings as one, the later winning. A budget of either kind replaces the last."""
    merged: dict[str, Any] = {"rules": {}}
    for layer in layers:
        given = dict(layer)
        if (version := given.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise SettingError(checks.unreadable_version("the config", version, FORMAT_VERSION))
        rules = rule_fields(given.pop("rules", {}))
        for name in given.keys() & dataclasses.asdict(Rules()):
            if name in rules:
                raise SettingError(f"{name} is set twice: under [rules] and above it")
            rules |= rule_fields({name: given.pop(name)})
        if given.keys() & {"steps", "minutes"}:
            merged |= {"steps": None, "minutes": None}
        for name in _TABLES:
            if isinstance(merged.get(name), dict) and isinstance(given.get(name), dict):
                given[name] = merged[name] | given[name]
        merged |= given | {"rules": merged["rules"] | rules}
    return merged


def _keywords(setting: str, table: Any) -> Any:
    """A table of keywords as they will come back from the run's settings.toml, or None."""
    if table is not None and not isinstance(table, Mapping):
        raise SettingError(
            f"{setting} must be a table, headed [{setting}], not {checks.quoted(table)}"
        )
    return _storable(setting, table) if table else None


def _storable(setting: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        for name in value:
            if not (isinstance(name, str) and name.isidentifier() and name == name.lower()):
                raise SettingError(
                    f"{setting} are named in lower case, unlike {checks.quoted(name)}"
                )
        return {name: _storable(setting, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(setting, item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float) or value != value:
        raise SettingError(
            f"{setting} are saved with the run, so they can be numbers, text, true, false "
            f"and lists of those, but not {checks.quoted(value)}"
        )
    return value


def _without_null(table: Mapping[str, Any]) -> dict[str, Any]:
    return {name: "none" if value is None else value for name, value in table.items()}
