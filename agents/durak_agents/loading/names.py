"""Settings in an agent's name, as in `runs/mine:temperature=0.5,strict=false`."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from durak_env import checks
from durak_env.errors import SettingError

_WORDS = {"true": True, "false": False, "none": None}
_ASKS_FOR_TEXT = re.compile(r"\b(str|Path|PathLike)\b|Literal\[['\"]")


class _Written(str):
    """A setting as a name spells it. Its value depends on what the constructor asks for."""


def split_settings(name: str) -> tuple[str, dict[str, Any]]:
    """The name without its settings, and the settings as text for `read_settings`."""
    start = re.search(r":\s*\w+\s*=", name)
    if start is None:
        return name.strip(), {}
    settings: dict[str, Any] = {}
    for item in filter(str.strip, name[start.start() + 1 :].split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (equals and key.isidentifier() and value):
            raise SettingError(
                f"{checks.quoted(item)} in {checks.quoted(name)} is not a setting; write name=value"
            )
        if key in settings:
            raise SettingError(f"{key} is set twice in {checks.quoted(name)}")
        settings[key] = _Written(value)
    return name[: start.start()].strip(), settings


def read_settings(settings: Mapping[str, Any], factory: Any = None) -> dict[str, Any]:
    """Those from a name as values. Where `factory` asks for text, `007` stays as it is spelled."""
    parameters = dict(inspect.signature(factory).parameters) if factory else {}
    others = next((p for p in parameters.values() if p.kind is p.VAR_KEYWORD), None)
    return {
        key: _read(str(value), parameters.get(key, others)) if type(value) is _Written else value
        for key, value in settings.items()
    }


def _read(text: str, parameter: inspect.Parameter | None) -> Any:
    value = parse_value(text)
    if parameter is None:
        return value
    # As text, since a postponed annotation may name what is imported only for type checkers.
    wanted = inspect.formatannotation(parameter.annotation)
    if value is None:
        fits = parameter.default is None or re.search(r"\b(None|Optional)\b", wanted)
    else:
        kinds = "int|float" if type(value) is int else type(value).__name__
        fits = re.search(rf"\b({kinds})\b", wanted)
    return text if _ASKS_FOR_TEXT.search(wanted) and not fits else value


def parse_value(text: str) -> Any:
    """A number, true, false or none if `text` reads as one, and otherwise the text."""
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            pass
    return _WORDS.get(text.lower(), text)
