"""`net`: the network that comes with the package."""

import functools
from pathlib import Path

from durak_agents.loading import builtin
from durak_agents.networks.agent import NetworkAgent
from durak_agents.networks.model import Model
from durak_env.files import user_path

WEIGHTS = Path(__file__).with_name("weights")


@functools.cache
def pretrained(name: str) -> Model:
    """The model of a built-in network, by its versioned name."""
    return Model.read(WEIGHTS / f"{name}.safetensors")


def model_named(name: str) -> Model:
    """The model of a built-in network, such as `net`, or else the one at this path."""
    full_name = builtin.versioned(name) or ""
    return pretrained(full_name) if full_name.startswith("net-") else Model.read(user_path(name))


class NetAgent(NetworkAgent):
    """Plays 36 cards at any table, and warns of house rules that it was not trained on."""

    def __init__(self, temperature: float = 0.0) -> None:
        super().__init__(pretrained("net-v1"), temperature, strict=False)
