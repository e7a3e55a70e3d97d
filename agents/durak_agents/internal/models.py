"""Model files, and the arrays that networks read. None of it needs torch."""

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

__all__ = [
    "CARDS",
    "CARD_NETWORK",
    "FIELDS",
    "FILE_NAME",
    "GRAPH_NAME",
    "HEADS",
    "POLICY",
    "Q_VALUES",
    "RAW",
    "RECALL",
    "Encoder",
    "FlatBackend",
    "Floats",
    "Model",
    "NetworkAgent",
    "Observed",
    "built_in_backend",
    "changed_features",
    "checked_tokens",
    "feature_probe",
    "onnx_file",
    "onnx_writer",
    "recalls_alike",
    "sample",
    "state_layout",
    "tensor_file",
    "tokens_of",
]
