"""`Rules` as OpenSpiel's parameters, which have one type each and no None."""

from collections.abc import Mapping
from typing import Any

from durak_env.game.presets import preset
from durak_env.game.rules import Rules, resolve_rules

_NONE = {"preset": "none", "trump": "none", "max_attacks": -1, "first_attacker": -1}
# OpenSpiel fills in defaults before the game sees its parameters. Those that a preset sets
# therefore default to a value that means "not given".
_NOT_GIVEN = {"deck": -2, "suits": -2, "hand_size": -2, "first_attacker": -2, "trump": "default"}


def to_parameters(rules: Rules) -> dict[str, Any]:
    fields = {"preset": None} | rules.to_dict()
    return {name: _NONE[name] if value is None else value for name, value in fields.items()}


def from_parameters(parameters: Mapping[str, Any]) -> Rules:
    given = {
        name: None if name in _NONE and value == _NONE[name] else value
        for name, value in parameters.items()
        if name not in DEFAULTS or value != DEFAULTS[name]
    }
    name = given.pop("preset", None)
    return resolve_rules(None if name is None else preset(name), given)


DEFAULTS = to_parameters(Rules()) | _NOT_GIVEN | {"teams": False}
