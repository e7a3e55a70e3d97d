"""The agents that come with the package.

A versioned name keeps its moves for good, so that published figures can be reproduced. To change
how an agent plays, add a version below the old one: a bare name means the last that is listed.
"""

# A class is imported only when it is asked for. Its keyword arguments are the agent's settings.
BUILT_IN = {
    "random-v1": "durak_agents.baselines.uniform:RandomAgent",
    "greedy-v1": "durak_agents.baselines.greedy:GreedyAgent",
    "expert-v1": "durak_agents.baselines.expert:ExpertAgent",
    "net-v1": "durak_agents.networks.pretrained:NetAgent",
    "net-v2": "durak_agents.networks.pretrained:NetAgentV2",
    "net-v3": "durak_agents.networks.pretrained:NetAgentV3",
    "ismcts-v1": "durak_agents.search.ismcts:IsmctsAgent",
    "champion-v1": "durak_agents.search.champion.agent:ChampionAgent",
    "champion-v2": "durak_agents.search.champion.agent:ChampionAgentV2",
    "champion-v3": "durak_agents.search.champion.agent:ChampionAgentV3",
}

NEWEST = {name.rpartition("-v")[0]: name for name in BUILT_IN}


def versioned(name: str) -> str | None:
    """The full name of a built-in agent, such as `greedy-v1`, or None if `name` is not one."""
    name = name.strip().lower()
    return name if name in BUILT_IN else NEWEST.get(name)


def pinned(name: str) -> str:
    """`name`, with the version written out if it is a built-in agent. Its settings are kept."""
    base, colon, settings = name.partition(":")
    return (versioned(base) or base) + colon + settings
