"""The agents that come with the package.

A versioned name keeps its moves for good, so that published figures can be reproduced. To change
how an agent plays, add a version below the old one: a bare name means the last that is listed.
"""

import functools
import inspect
import pkgutil
from collections.abc import Iterable
from typing import Any

# A class is imported only when it is asked for. Its keyword arguments are the agent's settings.
# One that has several versions is given the name of one first, as `version`.
BUILT_IN = {
    "random-v1": "durak_agents.baselines.uniform:RandomAgent",
    "greedy-v1": "durak_agents.baselines.greedy:GreedyAgent",
    "expert-v1": "durak_agents.baselines.expert:ExpertAgent",
    "net-v1": "durak_agents.networks.pretrained:NetAgent",
    "net-v2": "durak_agents.networks.pretrained:NetAgent",
    "net-v3": "durak_agents.networks.pretrained:NetAgent",
    "net-v4": "durak_agents.networks.pretrained:NetAgent",
    "ismcts-v1": "durak_agents.search.ismcts:IsmctsAgent",
    "champion-v1": "durak_agents.search.champion.agent:ChampionAgent",
    "champion-v2": "durak_agents.search.champion.agent:ChampionAgent",
    "champion-v3": "durak_agents.search.champion.agent:ChampionAgent",
    "champion-v4": "durak_agents.search.champion.agent:ChampionAgent",
}

NEWEST = {name.rpartition("-v")[0]: name for name in BUILT_IN}


def factory(full_name: str) -> Any:
    """What makes this version of an agent, given its settings."""
    kind = pkgutil.resolve_name(BUILT_IN[full_name])
    has_versions = "version" in inspect.signature(kind).parameters
    return functools.partial(kind, full_name) if has_versions else kind


def versioned(name: str) -> str | None:
    """The full name of a built-in agent, such as `greedy-v1`, or None if `name` is not one."""
    name = name.strip().lower()
    return name if name in BUILT_IN else NEWEST.get(name)


def pinned(name: str, begun: Iterable[str] = ()) -> str:
    """`name`, with the version written out if it is a built-in agent. Its settings are kept.

    A bare name is the newest version, or the newest of those that a resumed run has `begun` with.
    """
    base, colon, settings = name.partition(":")
    known = {each.partition(":")[0] for each in begun}
    earlier = {each.rpartition("-v")[0]: each for each in BUILT_IN if each in known}
    return (earlier.get(base.strip().lower()) or versioned(base) or base) + colon + settings
