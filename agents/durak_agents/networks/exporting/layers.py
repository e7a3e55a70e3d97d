"""One of the project's own networks as an ONNX graph, on the arrays of its encoder."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from durak_agents.networks.exporting.tracing import OPSET
from durak_agents.networks.inputs.encoder import Encoded
from durak_agents.networks.model import Model

_IR_VERSION = 10


def graph_of(model: Model) -> Any:
    """Computes the `logits` as `FlatBackend` does, and holds all weights by their names."""
    nodes: list[Any] = []

    def add(operator: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"step{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def activate(values: str) -> str:
        return add(model.activation.capitalize(), values)

    def run(stack: str, values: str) -> str:
        for layer in model.layer_names(stack):
            values = values if layer.endswith(".0") else activate(values)
            values = add("Gemm", values, f"{layer}.weight", f"{layer}.bias", transB=1)
        return values

    inputs = [_floats("positions", "decisions")]
    hidden = "positions"
    if "trunk.0.weight" in model.weights:
        hidden = activate(run("trunk", hidden))
    if "actions.0.weight" in model.weights:
        logits, rows = run("actions", hidden), "decisions"
    else:
        inputs.append(_floats("moves", "moves"))
        inputs.append(helper.make_tensor_value_info("rows", TensorProto.INT64, ["moves"]))
        joint = add("Add", add("Gather", run("context", hidden), "rows"), run("move", "moves"))
        logits, rows = run("judge", activate(joint)), "moves"
    nodes.append(helper.make_node("Identity", [logits], ["logits"]))
    # ONNX Runtime warns of a weight that no node reads, as those of the critic and the belief.
    for name in sorted(model.weights.keys() - {name for node in nodes for name in node.input}):
        add("Identity", name)
    weights = [numpy_helper.from_array(array, name) for name, array in model.weights.items()]
    graph = helper.make_graph(nodes, "network", inputs, [_floats("logits", rows)], weights)
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)


def logits_of(session: Any, decisions: Encoded) -> Any:
    """What such a graph gives for each legal move."""
    given = {each.name: getattr(decisions, each.name) for each in session.get_inputs()}
    (logits,) = session.run(["logits"], given)
    return np.ravel(logits) if "moves" in given else logits[decisions.rows, decisions.slots]


def _floats(name: str, rows: str) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, None])
