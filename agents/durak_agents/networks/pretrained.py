"""`net`: the networks that come with the package."""

import dataclasses
import functools
from pathlib import Path

from durak_agents.networks.agent import NetworkAgent
from durak_agents.networks.model import Model
from durak_env.pickling import pickled

WEIGHTS = Path(__file__).with_name("weights")


@functools.cache
def pretrained(name: str) -> Model:
    """The model of a built-in network, by its versioned name."""
    return dataclasses.replace(Model.read(WEIGHTS / f"{name}.safetensors"), name=name)


@pickled
class NetAgent(NetworkAgent):
    """Plays 36 cards at any table, and warns of house rules that it was not trained on."""

    _model_name = "net-v1"

    def __init__(self, temperature: float | None = None) -> None:
        super().__init__(pretrained(self._model_name), temperature, strict=False)


@pickled
class NetAgentV2(NetAgent):
    """The same network after longer training."""

    _model_name = "net-v2"


@pickled
class NetAgentV3(NetAgent):
    """The network over cards. It plays every deck at every table, and in teams."""

    _model_name = "net-v3"
