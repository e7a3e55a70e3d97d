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
    """One of those networks. It warns of house rules that it was not trained on."""

    def __init__(self, version: str, /, temperature: float | None = None) -> None:
        super().__init__(pretrained(version), temperature, strict=False)
