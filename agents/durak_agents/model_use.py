"""How an agent uses its model, for results to state. Any agent may be given; most have no model."""

from typing import Any

from durak_agents.networks.agent import NetworkAgent
from durak_agents.networks.model import Q_VALUES
from durak_agents.seeded import SeededAgent
from durak_env import Rules


def as_trained(agent: Any) -> Any:
    """The player that training made: a policy draws its moves, and Q-values take their maximum.

    An agent that was given a `temperature` keeps it.
    """
    return agent.as_trained() if isinstance(agent, NetworkAgent) else agent


def played_as(agent: Any) -> str | None:
    """How a model chooses its moves, in words that follow "it played"."""
    if not isinstance(agent, NetworkAgent):
        return None
    heat = f" at temperature {agent.temperature:g}"
    if agent.evaluator.model.output == Q_VALUES:
        drawing = f"drawing from a softmax of its Q-values{heat}"
        return drawing if agent.temperature else "at its highest Q-value"
    drawing = "drawing from its policy" + heat * (agent.temperature != 1)
    return drawing if agent.temperature else "at its likeliest move"


def outside_rules(agent: Any, rules: Rules) -> str | None:
    """If the agent's model was not trained on `rules`, a sentence that names it and says how."""
    has_model = isinstance(agent, SeededAgent) and hasattr(agent, "outside_rules")
    return agent.outside_rules(rules) if has_model else None
