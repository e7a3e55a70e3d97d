"""`Setting`: a keyword of a function, or a field of a dataclass, as users set it.

Flags, config files, an algorithm's settings and those in an agent's name are all converted, checked
and described here. A setting is declared by its annotation and its default, as in
`rate: Annotated[float, 0, 1, "what it means"] = 0.5`. The range and the meaning are optional.
"""

import builtins
import contextlib
import inspect
import json
import os
import pathlib
import sys
import typing
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal

from durak_env import checks
from durak_env.errors import SettingError

Names = tuple[str, ...]  # as a setting's kind: one name or path, or several

_WORDS = {"true": True, "false": False, "none": None}
_TEXTS = {str, pathlib.Path, os.PathLike}
_WIDEST = 2**62
# A postponed annotation may use these though only a type checker imports them.
_USUAL_NAMES = vars(builtins) | vars(typing)
_USUAL_NAMES |= {"os": os, "pathlib": pathlib, "Path": pathlib.Path, "PathLike": os.PathLike}


class Typed(str):
    """A value as a user typed it. What it means depends on the setting that it is for."""


def parse_value(text: str) -> Any:
    """A number, a list, true, false or none if `text` reads as one, and otherwise the text."""
    for parse in (json.loads,) if text.startswith("[") else (int, float):
        with contextlib.suppress(ValueError, RecursionError):
            return parse(text)
    return _WORDS.get(text.lower(), str(text))


@dataclass(frozen=True)
class Setting:
    name: str
    default: Any = inspect.Parameter.empty
    kinds: frozenset[Any] = frozenset()  # the types that its annotation allows
    choices: tuple[str, ...] = ()
    low: float = -_WIDEST
    high: float = _WIDEST
    meaning: str = ""

    def read(self, value: Any) -> Any:
        """What a `Typed` value stands for. Where text is asked for, `007` stays as it is."""
        if type(value) is not Typed:
            return value
        parsed, kinds = parse_value(value), self.kinds | ({type(self.default)} & {NoneType})
        fits = type(parsed) in kinds or (type(parsed) is int and float in kinds)
        return str(value) if kinds & {*_TEXTS, Names} and not fits else parsed

    def checked(self, value: Any) -> Any:
        """`value` as its kind, or a `SettingError`. Without a declared kind, the default's."""
        name, value = self.name, self.read(value)
        kinds = self.kinds - {NoneType} or {type(self.default)}
        is_none = value is None or (type(value) is str and value == "none")  # as TOML holds it
        if is_none and (NoneType in self.kinds or self.default is None):
            return None
        if self.choices and (kinds == {str} or isinstance(value, str)):
            return checks.choice(name, value, self.choices)
        if self.choices:  # They are words that may stand in place of a number.
            kinds -= {str}
        if kinds == {bool}:
            return checks.flag(name, value)
        if kinds == {int}:
            is_whole = isinstance(value, float) and value.is_integer()  # as in 2e6
            value = int(value) if is_whole else value
            return checks.integer(name, value, int(self.low), int(self.high))
        if kinds <= {int, float}:
            return checks.number(name, value, self.low, self.high)
        if kinds == {Names}:
            return tuple(map(self._text, value if isinstance(value, list | tuple) else [value]))
        if os.PathLike in kinds and not (Callable in kinds and callable(value)):
            return self._text(value)
        return value

    def _text(self, value: Any) -> str:
        if not isinstance(value, str | os.PathLike):
            raise SettingError(f"{self.name} must be a name or a path, not {checks.quoted(value)}")
        return str(os.fspath(value))

    def __str__(self) -> str:
        """Its meaning and its default, for a help text."""
        default = " ".join(self.default) if Names in self.kinds and self.default else self.default
        return self.meaning if default in (None, ()) else f"{self.meaning} (default: {default})"


def settings_of(function: Callable[..., Any], skip: int = 0) -> dict[str, Setting]:
    """The keywords of a function or a class after its first `skip`. Any `**others` are at "**"."""
    module = sys.modules.get(getattr(getattr(function, "func", function), "__module__", ""))
    found = {}
    for parameter in list(inspect.signature(function).parameters.values())[skip:]:
        if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            name = "**" if parameter.kind is parameter.VAR_KEYWORD else parameter.name
            found[name] = _declared(parameter, getattr(module, "__dict__", {}))
    return found


def read_settings(given: dict[str, Any], function: Any = None) -> dict[str, Any]:
    """The `given` keywords of `function`, with those that are `Typed` converted."""
    declared = settings_of(function) if function and given else {}
    others = declared.get("**", Setting("**"))
    return {name: declared.get(name, others).read(value) for name, value in given.items()}


def _declared(parameter: inspect.Parameter, names: dict[str, Any]) -> Setting:
    kind = parameter.annotation
    if isinstance(kind, str):
        with contextlib.suppress(Exception):  # Then it declares nothing.
            kind = eval(kind, {}, defaultdict(lambda: Any, _USUAL_NAMES | names))
    kind, *notes = typing.get_args(kind) if typing.get_origin(kind) is Annotated else (kind,)
    limits = [note for note in notes if isinstance(note, int | float)]
    limits = [min(max(limit, -_WIDEST), _WIDEST) for limit in limits]
    low, high = limits if len(limits) == 2 else (-_WIDEST, _WIDEST)
    words = _words(kind)
    return Setting(
        parameter.name,
        parameter.default,
        frozenset(_kinds(kind)),
        words if all(isinstance(word, str) and word.islower() for word in words) else (),
        low,
        high,
        " ".join(note for note in notes if isinstance(note, str)),
    )


def _words(kind: Any) -> tuple[Any, ...]:
    """Those of a `Literal`, alone or as in `int | Literal["all"]`."""
    parts = typing.get_args(kind)
    if typing.get_origin(kind) is typing.Union and len(parts) == 2 and int in parts:
        return _words(parts[parts[0] is int])
    return parts if typing.get_origin(kind) is Literal else ()


def _kinds(kind: Any) -> set[Any]:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, UnionType):
        return set().union(*map(_kinds, parts))
    if origin is Annotated:
        return _kinds(parts[0])
    if origin is Literal:
        return set(map(type, parts))
    if kind == Names:
        return {Names}
    is_type = isinstance(origin or kind, type) and kind not in (Any, inspect.Parameter.empty)
    return {origin or kind} if is_type else set()
