"""`TrainSettings`: everything that decides a run. Each field is also a flag and a TOML key."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from durak_agents.loading.builtin import pinned
from durak_agents.loading.models import start_named
from durak_agents.networks.model import CARDS, FIELDS, Model
from durak_agents.user_code.code import function_name
from durak_env import Layout, Positions, Rules, checks
from durak_env.errors import SettingError
from durak_experiments.config_file import rule_fields
from durak_experiments.training import algorithm

FORMAT_VERSION = 1
STARTS_NAME = "starts.jsonl.gz"  # a run's copy of its starts
CARD_NETWORK = "cards"  # as the `network`: the one over cards

_SIZES = {"games": 512, "minibatch": 1024, "epochs": 1}
_PPO = {**_SIZES, "gamma": 1.0, "clip": 0.2, "reward": None, "starts": None}

# The settings that each of these uses, of those that not all do, and what None comes to. Any other
# algorithm says so by the keywords of its function.
BY_ALGO: dict[str, dict[str, Any]] = {
    "sb3": {
        **_PPO,
        "opponents": ("greedy",),
        "rollout": 32,
        "learning_rate": 1e-3,
        "gae_lambda": 0.85,
        "entropy": 0.02,
    },
    "selfplay": {
        **_PPO,
        "opponents": (),
        "rollout": 16,
        "learning_rate": 2e-3,
        "gae_lambda": 0.7,
        "entropy": 0.12,
    },
    "lookahead": {
        **_SIZES,
        "starts": None,
        "teacher": None,
        "network": CARD_NETWORK,
        "replay": 1_000_000,
        "rollout": 16,
        "learning_rate": 3e-3,
        "gae_lambda": 0.8,
        "entropy": 0.05,
    },
}
_NOT_FOR_ALL = (
    *_PPO,
    *("opponents", "teacher", "records", "replay"),
    *("rollout", "learning_rate", "gae_lambda", "entropy"),
)
ALGOS = (*BY_ALGO, *algorithm.BUILT_IN)
_KEYWORDS = ("algo_settings", "network_settings")
DEFAULT_STEPS = 2_000_000
MAX_ROLLOUT_DECISIONS = 2**21


def _setting(default: Any, kind: Any, text: str, low: float = 0, high: float = 0) -> Any:
    """A field, with what the checks and the command line need to know of it."""
    return field(default=default, metadata={"kind": kind, "help": text, "range": (low, high)})


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """The settings of `train`. Those left at None get the default of the `algo`.

    >>> TrainSettings(algo="selfplay", minutes=5).rollout
    16
    """

    # A built-in algorithm's name, or your own function `learn(trainer)` or its "FILE.py:NAME".
    algo: Any = _setting("sb3", Callable, f"{', '.join(ALGOS)}, or your own")
    # Settings that only this algorithm has: the keywords of its function that are not fields here.
    algo_settings: Mapping[str, Any] | None = field(default=None, hash=False)
    rules: Rules = field(default_factory=Rules)  # of the games to learn from
    # Self-play only: changes to `rules`, each with its `share` of the games, to learn at once.
    tables: Sequence[Mapping[str, Any]] = ()
    opponents: tuple[str, ...] = _setting(None, list, "an agent for each other seat, or a pool")
    starts: Any = _setting(None, Positions, "games to begin from, in place of deals")
    starts_talon: int | None = _setting(None, int, "take them as the talon falls to N cards", 0, 52)
    seed: int = _setting(0, int, "of the deals and the first weights", 0, 2**32 - 1)

    steps: int | None = _setting(None, int, "stop at this many decisions in all", 1, 10**15)
    minutes: float | None = _setting(None, float, "stop at this much time in all", 1e-4, 1e6)

    history: int = _setting(0, int, "public moves in the observation", 0, Layout.max_history)
    features: str | Callable[..., Any] | None = _setting(None, Callable, "your own features")
    reward: str | Callable[..., Any] | None = _setting(None, Callable, "your own shaped reward")
    network: Any = _setting(None, type, "your own network, or cards; not for sb3")
    # Keyword arguments of the `network`, after the layout.
    network_settings: Mapping[str, Any] | None = field(default=None, hash=False)
    init: str | None = _setting(None, str, "a model whose weights to start from, or net")
    teacher: str | None = _setting(None, str, "whom to imitate, or in lookahead to follow")
    records: str | None = _setting(None, str, "for imitate: a record file to learn from")

    games: int = _setting(None, int, "games played at once", 1, 2**16)
    rollout: int = _setting(None, int, "decisions in each game between updates", 2, 2**12)
    minibatch: int = _setting(None, int, "decisions in one gradient step", 2, 2**21)
    epochs: int = _setting(None, int, "passes over each rollout", 1, 100)
    replay: int = _setting(None, int, "decisions kept to learn from again", 1, 10**8)
    learning_rate: float = _setting(None, float, "at the start; it falls to 0", 1e-9, 1e3)
    gamma: float = _setting(None, float, "the discount for each of a seat's decisions", 0, 1)
    gae_lambda: float = _setting(None, float, "trust in later results over the critic", 0, 1)
    clip: float = _setting(None, float, "PPO's limit on a change of probability", 1e-3, 10)
    entropy: float = _setting(None, float, "weight of exploring; it falls to a fifth", 0, 10)
    width: int = _setting(128, int, "units in a layer", 1, 4096)
    depth: int = _setting(2, int, "hidden layers", 1, 16)

    device: str = _setting("cpu", ("cpu", "cuda"), "where the networks train")
    threads: int | None = _setting(None, int, "for torch: 1, or more on an idle machine", 1, 1024)

    eval_against: tuple[str, ...] = _setting(("random", "greedy"), list, "agents to score against")
    eval_games: int = _setting(4000, int, "games against each, at the end", 1, 10**7)
    curve_points: int = _setting(10, int, "points on the learning curve", 1, 1000)
    curve_games: int = _setting(1000, int, "games against each, at such a point", 1, 10**7)

    def __post_init__(self) -> None:
        object.__setattr__(self, "algo_settings", _keywords("algo_settings", self.algo_settings))
        if not algorithm.is_users(self.algo):
            object.__setattr__(self, "algo", checks.choice("algo", self.algo, ALGOS))
        # A user's function is not imported before it is to train: see `completed`.
        defaults = {} if algorithm.is_users(self.algo) else _defaults(self)
        object.__setattr__(self, "algo_settings", defaults.get("algo_settings", self.algo_settings))
        if self.steps is None and self.minutes is None:
            defaults = defaults | {"steps": DEFAULT_STEPS}
        for setting in dataclasses.fields(self):
            value = getattr(self, setting.name)
            if value is None:
                value = defaults.get(setting.name)
            if setting.metadata and not (value is None and setting.default is None):
                object.__setattr__(self, setting.name, _checked(setting, value))
        # A run outlives the meaning of a bare `net`, and must resume against the same opponents.
        object.__setattr__(self, "opponents", tuple(map(pinned, self.opponents or ())))
        over_cards = self.network == CARD_NETWORK
        object.__setattr__(self, "init", self.init and start_named(self.init, over_cards))
        object.__setattr__(self, "teacher", self.teacher and pinned(self.teacher))
        object.__setattr__(self, "rules", Rules.of(self.rules))
        if not isinstance(self.tables, list | tuple):
            raise SettingError(
                f"tables must be a list, each headed [[tables]], not {self.tables!r}"
            )
        object.__setattr__(self, "tables", tuple(map(rule_fields, self.tables)))
        keywords = _keywords("network_settings", self.network_settings)
        object.__setattr__(self, "network_settings", keywords)
        self._check_together()
        self._check_network()

    def _check_together(self) -> None:
        if self.algo == "sb3" and not self.opponents:
            raise SettingError("algo sb3 needs at least one opponent, such as greedy")
        if self.algo == "sb3" and self.tables:
            raise SettingError("only self-play trains on several tables; use algo selfplay")
        if self.starts_talon is not None and not isinstance(self.starts, str):
            raise SettingError("starts_talon needs a record file to take games from; add --starts")
        if self.starts is not None and self.tables:
            raise SettingError("starts are played by one set of rules; leave out the tables")
        if self.algo == "selfplay" and self.minibatch < self.games:
            raise SettingError(f"in self-play, minibatch must be at least games ({self.games})")
        if (self.games or 1) * (self.rollout or 1) > MAX_ROLLOUT_DECISIONS:
            raise SettingError(f"games times rollout may be at most {MAX_ROLLOUT_DECISIONS:,}")

    def _check_network(self) -> None:
        decks = {(rules.deck, rules.suits) for rules, _ in games_by_rules(self)}
        if self.network is None:
            if self.network_settings:
                raise SettingError("network_settings need a network; give --network FILE.py:CLASS")
            if decks != {(self.rules.deck, self.rules.suits)}:
                raise SettingError(
                    "the built-in network plays one deck: set deck and suits under [rules], "
                    "or give a network that plays any, such as cards"
                )
        elif self.algo == "sb3":
            raise SettingError("algo sb3 takes no network of your own; use algo selfplay")
        elif self.network == CARD_NETWORK and (self.history or self.features):
            raise SettingError("the network over cards reads no history and no features of yours")
        elif (self.width, self.depth) != (TrainSettings.width, TrainSettings.depth):
            raise SettingError(
                "width and depth shape the default network; give others theirs as network_settings"
            )
        elif self.network_settings and hasattr(self.network, "training"):
            raise SettingError("a network that is built already takes no network_settings")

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
        for setting in dataclasses.fields(self):
            value = getattr(self, setting.name)
            if setting.metadata and value is not None:
                value = STARTS_NAME if isinstance(value, Positions) else value
                value = function_name(value) if callable(value) else value
                table[setting.name] = list(value) if isinstance(value, tuple) else value
        table |= {name: dict(own) for name in _KEYWORDS if (own := getattr(self, name))}
        table["rules"] = _without_null(self.rules.to_dict())
        tables = list(map(_without_null, self.tables))
        if not self.rules.teams:  # Then a run without teams stays readable by earlier releases.
            tables = [{k: v for k, v in own.items() if k != "teams" or v} for own in tables]
        return table | ({"tables": tables} if tables else {})


def _defaults(settings: TrainSettings) -> dict[str, Any]:
    """What the algorithm's settings come to. Any that it has no use for is refused."""
    given, name = settings.algo_settings or {}, function_name(settings.algo)
    fields = [setting.name for setting in dataclasses.fields(settings)]
    for key in given.keys() & fields:
        raise SettingError(f"{key} is a setting by itself; move it out of algo_settings")
    if settings.algo in BY_ALGO:
        defaults, unused = BY_ALGO[settings.algo], [*given]
    else:
        function = algorithm.named(settings.algo)
        defaults, own = algorithm.defaults(function, name, given, fields, _NOT_FOR_ALL)
        defaults["algo_settings"] = _keywords("algo_settings", own)
        unused = ["tables"] if settings.tables else []
    refused = [key for key in _NOT_FOR_ALL if key not in defaults]
    unused += [key for key in refused if not _is_unset(getattr(settings, key))]
    if settings.algo == "lookahead":
        unused += [key for key in ("history", "features") if getattr(settings, key)]
    for key in unused:
        raise SettingError(f"algo {name} has no use for {key}; leave it out")
    return defaults


def completed(settings: TrainSettings) -> TrainSettings:
    """The settings with the defaults of a user's algorithm, whose file this runs."""
    defaults = _defaults(settings)
    unset = {key: own for key, own in defaults.items() if _is_unset(getattr(settings, key))}
    unset["algo_settings"] = defaults.get("algo_settings")
    return dataclasses.replace(settings, **unset)


def games_by_rules(settings: TrainSettings, games: int | None = None) -> list[tuple[Rules, int]]:
    """Each set of rules to train on, and how many of the `games` it gets."""
    games = games or settings.games or 1
    tables = [dict(table) for table in settings.tables] or [{}]
    shares = [checks.number("share", table.pop("share", 1), 1e-6, 1e6) for table in tables]
    return [
        (Rules.of(settings.rules, **table), max(1, round(games * share / sum(shares))))
        for table, share in zip(tables, shares, strict=True)
    ]


def shape_of(model: Model) -> dict[str, Any]:
    """The settings that a run needs if it is to start from `model`."""
    shape = {FIELDS: ["network_settings"], CARDS: ["network", "network_settings"]}
    names = ["algo", *shape.get(model.encoding, ["width", "depth"])]
    found = {name: model.training[name] for name in names if name in model.training}
    # A clone is made to go on by self-play, and a model never imports code by itself.
    if found.get("algo") == "imitate" or algorithm.is_users(found.get("algo")):
        found["algo"] = "selfplay"
    return found | {"history": model.history}


def overlay(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Tables of settings as one, the later winning. A budget of either kind replaces the last."""
    merged: dict[str, Any] = {"rules": {}}
    for layer in layers:
        given = dict(layer)
        version = given.pop("version", FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise SettingError(
                f"the settings have version {version!r}, and this release reads "
                f"{FORMAT_VERSION}; if they are newer, upgrade durak-env"
            )
        rules = rule_fields(given.pop("rules", {}))
        for name in given.keys() & dataclasses.asdict(Rules()):
            if name in rules:
                raise SettingError(f"{name} is set twice: under [rules] and above it")
            rules |= rule_fields({name: given.pop(name)})
        if given.keys() & {"steps", "minutes"}:
            merged |= {"steps": None, "minutes": None}
        for name in _KEYWORDS:
            if isinstance(merged.get(name), dict) and isinstance(given.get(name), dict):
                given[name] = merged[name] | given[name]
        merged |= given | {"rules": merged["rules"] | rules}
    return merged


def _checked(setting: dataclasses.Field[Any], value: Any) -> Any:
    name, kind, (low, high) = setting.name, setting.metadata["kind"], setting.metadata["range"]
    if kind is int:
        whole = isinstance(value, float) and value.is_integer()  # as in steps = 2e6
        return checks.integer(name, int(value) if whole else value, low, high)
    if kind is float:
        return checks.number(name, value, low, high)
    if isinstance(kind, tuple):
        return checks.choice(name, value, kind)
    if kind is Positions and not isinstance(value, str | os.PathLike):
        return Positions.of(value)
    if kind is list:
        listed = value if isinstance(value, list | tuple) else [value]
        return tuple(_text(name, item) for item in listed)
    return value if kind in (Callable, type) and callable(value) else _text(name, value)


def _is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, tuple | list) and not value)


def _keywords(setting: str, table: Any) -> dict[str, Any] | None:
    """A table of keywords as they will come back from the run's settings.toml."""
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


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise SettingError(f"{name} must be a name or a path, not {value!r}")
    return os.fspath(value)


def _without_null(table: Mapping[str, Any]) -> dict[str, Any]:
    return {name: "none" if value is None else value for name, value in table.items()}
