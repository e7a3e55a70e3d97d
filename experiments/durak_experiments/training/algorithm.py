"""An algorithm as a function `learn(trainer, *, ...)`: finding it, and reading its settings."""

import contextlib
import importlib
import inspect
import typing
from collections.abc import Callable, Collection, Mapping
from typing import Any

from durak_agents.user_code.code import import_object, is_reference
from durak_env import SettingError, checks

BUILT_IN = ("mmd", "rnad", "nfsp", "psro", "dmc", "imitate")


def is_users(algo: Any) -> bool:
    """Whether `algo` is a function, or is meant as the name of one."""
    if not isinstance(algo, str):
        return callable(algo)
    return is_reference(algo.strip()) or algo.strip().lower().endswith(".py")


def named(algo: Any) -> Callable[..., Any]:
    if algo in BUILT_IN:
        return importlib.import_module(f"durak_experiments.algorithms.{algo}").learn
    function = import_object(algo) if isinstance(algo, str) else algo
    try:
        inspect.signature(function).bind_partial("the trainer")
    except (TypeError, ValueError):
        raise SettingError(f"algo {algo} must be a function like learn(trainer, *, ...)") from None
    return function


def defaults(
    function: Callable[..., Any],
    algo: str,
    given: Mapping[str, Any],
    fields: Collection[str],
    offered: Collection[str],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The function's defaults for those `fields` of the settings that are `offered` to it; and
    its other keywords, which are as `given` in `algo_settings` or else at their defaults.
    """
    parameters = _parameters(function)
    for name, parameter in parameters.items():
        if name in fields and name not in offered:
            raise SettingError(f"the run itself uses {name}, so algo {algo} cannot; rename it")
        if parameter.default is parameter.empty:
            raise SettingError(f"algo {algo} must give its setting {name} a default")
    own = {name: parameter for name, parameter in parameters.items() if name not in fields}
    for name in sorted(given.keys() - own.keys()):
        listed = f"its algo_settings are {', '.join(own)}" if own else "it has no algo_settings"
        raise SettingError(f"algo {algo} has no use for {name}; {listed}")
    values = {name: _checked(own[name], given.get(name, own[name].default)) for name in own}
    return (
        {name: parameters[name].default for name in parameters.keys() & fields},
        {name: value for name, value in values.items() if value is not None},
    )


def keywords(function: Callable[..., Any], settings: Any) -> dict[str, Any]:
    """What to call `function` with, from complete settings."""
    shared = {
        name: getattr(settings, name) for name in _parameters(function) if hasattr(settings, name)
    }
    return shared | dict(settings.algo_settings or {})


def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    signature = inspect.signature(function)
    with contextlib.suppress(NameError):  # An annotation may name what only a type checker imports.
        signature = inspect.signature(function, eval_str=True)
    _, *rest = signature.parameters.values()
    return {p.name: p for p in rest if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)}


def _checked(parameter: inspect.Parameter, value: Any) -> Any:
    """A value must be of its default's kind, and within any `Annotated[kind, low, high]`."""
    name, default, limits = parameter.name, parameter.default, typing.get_args(parameter.annotation)
    is_limited = typing.get_origin(parameter.annotation) is typing.Annotated and len(limits) == 3
    low, high = limits[1:] if is_limited else (-(2**62), 2**62)
    if isinstance(default, bool):
        return checks.flag(name, value)
    if isinstance(default, int) and float not in (parameter.annotation, *limits):
        is_whole = isinstance(value, float) and value.is_integer()  # as in 2e5
        return checks.integer(name, int(value) if is_whole else value, low, high)
    return checks.number(name, value, low, high) if isinstance(default, int | float) else value
