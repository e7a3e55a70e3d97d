"""Model files, and the arrays that networks read. None of it needs torch."""

# ruff: noqa: F401 - It only hands these names on.
from durak_agents.networks import onnx_file, tensor_file
from durak_agents.networks.agent import NetworkAgent
from durak_agents.networks.evaluator import built_in_backend
from durak_agents.networks.exporting import onnx_writer
from durak_agents.networks.feature_probe import changed_features, feature_probe
from durak_agents.networks.flat import FlatBackend
from durak_agents.networks.inputs.encoder import RAW, RECALL, Encoder, Floats
from durak_agents.networks.model import (
    CARD_NETWORK,
    CARDS,
    FIELDS,
    FILE_NAME,
    GRAPH_NAME,
    HEADS,
    POLICY,
    Q_VALUES,
    Model,
    checked_tokens,
    recalls_alike,
)
from durak_agents.networks.observed import Observed, sample, state_layout, tokens_of
