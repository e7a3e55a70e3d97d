"""`net`: the networks that come with the package."""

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


def versioned_network(name: str) -> str | None:
    """The full name of a built-in network, or None if `name` is not one."""
    full_name = builtin.versioned(name) or ""
    return full_name if full_name.startswith("net-") else None


def model_named(name: str) -> Model:
    """The model of a built-in network, such as `net`, or else the one at this path."""
    full_name = versioned_network(name)
    return pretrained(full_name) if full_name else Model.read(user_path(name))


class NetAgent(NetworkAgent):
    """Plays 36 cards at any table, and warns of house rules that it was not trained on."""

    _model_name = "net-v1"

    def __init__(self, temperature: float = 0.0) -> None:
        super().__init__(pretrained(self._model_name), temperature, strict=False)


class NetAgentV2(NetAgent):
    """The same network after longer training."""

    _model_name = "net-v2"
