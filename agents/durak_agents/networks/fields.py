"""`FieldBackend`: a user's network, from its ONNX graph or as a torch module."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents.networks.inputs.encoder import Floats, Indices
from durak_agents.networks.model import Model
from durak_agents.networks.observed import Observed, legal_moves
from durak_agents.networks.onnx_network import OnnxNetwork
from durak_env import MissingExtraError, ModelError

_LEAST_LOG_ODDS = -30.0


class FieldBackend:
    at_once = 256  # Attention over long histories takes much memory.

    def __init__(self, model: Model, network: Any, features: Any) -> None:
        if network is None:
            self._network: Any = OnnxNetwork(model)
        else:
            try:
                from durak_agents.networks.modules.torch_network import TorchNetwork
            except ImportError as error:
                raise MissingExtraError.naming("train", "a network's own class") from error
            self._network = TorchNetwork.of(model, network, features)
            self.module = self._network.module
        outputs = {"critic": "values", "belief": "belief"}
        self.heads = frozenset(
            h for h, output in outputs.items() if output in self._network.outputs
        )

    def logits(self, observed: Observed) -> tuple[Floats, Indices, Indices]:
        rows, actions = legal_moves(observed.action_mask)
        if not len(rows):
            return np.empty(0, np.float32), rows, actions
        logits = self._network.forward(observed).get("logits")
        return _checked("logits", logits, *observed.action_mask.shape)[rows, actions], rows, actions

    def values(self, observed: Observed) -> Floats:
        shape = len(observed.action_mask), observed.layout.rules.players
        each = _checked("values", self._network.critic(observed), *shape)
        return each - each.mean(axis=1, keepdims=True)  # Rewards sum to zero.

    def belief(self, observed: Observed) -> NDArray[np.float64]:
        rules, said = observed.layout.rules, self._network.forward(observed).get("belief")
        logits = _checked("belief", said, len(observed.action_mask), rules.deck, rules.players + 1)
        # Nothing trains the observer's own column, or the cards that it has seen.
        logits = np.nan_to_num(logits).astype(np.float64)
        logits -= logits[..., 1:].max(axis=2, keepdims=True)
        logits[..., 0] = _LEAST_LOG_ODDS
        odds = np.exp(logits.clip(_LEAST_LOG_ODDS))
        return odds / odds.sum(axis=2, keepdims=True)


def _checked(name: str, output: Any, *shape: int) -> Any:
    if not (isinstance(output, np.ndarray) and output.dtype.kind == "f" and output.shape == shape):
        raise ModelError(f"the model is damaged: it gives no {name} of the shape {shape}")
    return output.astype(np.float32, copy=False)
