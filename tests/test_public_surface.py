"""Every public name, signature, flag, route and agent, against the list that releases keep.

A line of `public_surface.txt` may be added, or gain optional arguments; none may go. To write the
list anew after an addition: `python tests/test_public_surface.py`.
"""

import importlib
import inspect
import typing
from pathlib import Path

from durak_agents.loading.builtin import BUILT_IN
from durak_agents.networks.agent import NetworkAgent
from durak_agents.user_code.code import import_object
from durak_env import GameBatch, Layout, Observer, Player, Rules, env, preset
from durak_env.batch.learner import LearnerBatch
from durak_env.game.presets import PRESETS
from durak_experiments.arena.suites import NAMES as SUITES
from durak_experiments.cli.main import COMMANDS, build_parser
from durak_experiments.table.web.routes import api

LIST = Path(__file__).with_name("public_surface.txt")
MODULES = [
    "durak_env",
    "durak_env.core",
    "durak_env.drawing",
    "durak_env.openspiel",
    "durak_agents",
    "durak_agents.openspiel",
    "durak_experiments",
    "durak_experiments.algorithms",
    "durak_experiments.analysis",
    "durak_experiments.records",
    "durak_experiments.table",
]
# The package hands these out. Their constructors are not public, so that they can gain fields.
ONLY_READ = {
    *(
        "Positions",
        "View",
        "ViewBatch",
        "Solution",
        "Analysis",
        "MoveValue",
        "Verdict",
        "TrainResult",
        "Speeds",
        "Study",
        "Games",
        "Network",
        "Trainer",
    ),
    *(
        "Benchmark",
        "Comparison",
        "CrossPlay",
        "Evaluation",
        "Exploitability",
        "Exploiter",
        "SearchExploiter",
        "SprtResult",
        "Tournament",
    ),
}
EXAMPLES = {
    type(example): example
    for example in (
        env(),
        GameBatch(size=1),
        Layout(),
        Player("greedy"),
        Observer(Rules(), 0, None),
    )
}


def signature(function):
    """Names, kinds and defaults, without the annotations, which callers do not depend on."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return str(inspect.Signature(parameters))


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("durak_")


def members(owner):
    names = {name for base in owner.__mro__ if is_ours(base) for name in vars(base)}
    names |= inspect.get_annotations(owner).keys()
    if owner in EXAMPLES:
        names |= vars(EXAMPLES[owner]).keys()
    for name in sorted(name for name in names if not name.startswith("_")):
        member = getattr(owner, name, None)
        yield name + (signature(member) if callable(member) and is_ours(member) else "")


def describe(name, thing):
    if inspect.ismodule(thing) or not callable(thing) or typing.get_origin(thing):
        yield name
    elif not inspect.isclass(thing):
        yield name + signature(thing)
    elif issubclass(thing, BaseException):
        yield f"{name} < {', '.join(base.__name__ for base in thing.__bases__)}"
    else:
        is_built_by_users = is_ours(thing.__init__) and thing.__name__ not in ONLY_READ
        yield name + (signature(thing.__init__) if is_built_by_users else "")
        yield from (f"{name}.{member}" for member in members(thing))


def flags(prefix, parser):
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for name, command in action.choices.items():
                yield from flags(f"{prefix} {name}", command)
        elif action.dest != "help":
            yield f"{prefix} {' '.join(action.option_strings) or action.dest.upper()}"


def surface():
    for name in MODULES:
        module = importlib.import_module(name)
        for public in sorted(module.__all__ + ["DurakVecEnv"] * (name == "durak_env")):
            yield from describe(f"{name}.{public}", getattr(module, public))
    yield f"settings of the single-agent environments {signature(LearnerBatch)}"
    agents = {name: import_object(home) for name, home in BUILT_IN.items()}
    for name, agent in (agents | {"MODEL": NetworkAgent}).items():
        yield from describe(f"agent {name}", agent)
    yield from (f"suite {name}" for name in SUITES)
    yield from (f"preset {name} {preset(name)}" for name in PRESETS)
    yield from (f"route {' '.join(route.methods)} {route.path}" for route in api.routes)
    yield f"rules {Rules().to_dict()}"
    yield from dict.fromkeys(
        line for name in COMMANDS for line in flags("durak", build_parser(name))
    )


def test_the_public_surface_is_the_listed_one():
    assert list(surface()) == LIST.read_text(encoding="utf-8").splitlines()


def test_no_other_module_declares_public_names():
    root = LIST.parents[1]
    sources = [root / "durak_env", root / "agents", root / "experiments"]
    files = [path for folder in sources for path in folder.rglob("*.py")]
    assert sum("\n__all__ = " in path.read_text(encoding="utf-8") for path in files) == len(MODULES)


if __name__ == "__main__":
    LIST.write_text("\n".join(surface()) + "\n", encoding="utf-8")
