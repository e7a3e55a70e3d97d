"""Several ONNX graphs as one, which runs only the part that it is asked for."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from durak_agents.networks.onnx_file import parts_of


def join(policies: Sequence[Any], critics: Sequence[Any]) -> Any:
    """One `ModelProto` from those of each table, with a single copy of the weights.

    The optional input `table` picks the table, and a `state` picks its critic over its policy.
    """
    parts = [*policies, *critics]
    if len(parts) == 1:
        return parts[0]
    defaults = {"state": np.zeros((0, 0), np.float32)}
    inputs = _of_any_size([each for part in parts for each in part.graph.input])
    if len(policies) > 1:
        defaults["table"] = np.array(0)
        inputs.append(helper.make_tensor_value_info("table", onnx.TensorProto.INT64, []))
    constants = {"zero": np.array(0), "nothing": np.zeros(0, np.float32)}
    weights = {name: numpy_helper.from_array(array, name) for name, array in constants.items()}
    nodes = []
    for each in inputs:
        if each.name in defaults:
            nodes += _make_optional(each, defaults[each.name])
    nodes += [
        helper.make_node("Size", ["given state" if critics else "nothing"], ["state_size"]),
        helper.make_node("Equal", ["state_size", "zero"], ["policy"]),
        helper.make_node("Not", ["policy"], ["critic"]),
    ]

    # Each part either computes its outputs, or hands on those of the parts before it.
    so_far: dict[str, str] = {}
    for number, part in enumerate(parts):
        prefix, wanted = f"part{number}/", "policy" if number < len(policies) else "critic"
        if len(policies) > 1:
            table = np.array(number % len(policies))
            weights[f"{prefix}#"] = numpy_helper.from_array(table, f"{prefix}#")
            nodes.append(helper.make_node("Equal", ["given table", f"{prefix}#"], [f"{prefix}?"]))
            nodes.append(helper.make_node("And", [f"{prefix}?", wanted], [f"{prefix}!"]))
            wanted = f"{prefix}!"
        names = [output.name for output in part.graph.output]
        earlier = {f"{prefix}earlier {name}": so_far.get(name, "nothing") for name in names}
        handing_on = [helper.make_node("Identity", [old], [new]) for new, old in earlier.items()]
        so_far |= {name: f"{prefix}chosen {name}" for name in names}
        nodes.append(
            helper.make_node(
                "If",
                [wanted],
                [so_far[name] for name in names],
                then_branch=_as_branch(part.graph, prefix, weights),
                else_branch=helper.make_graph(handing_on, prefix, [], list(map(_floats, earlier))),
            )
        )
    nodes += [helper.make_node("Identity", [last], [name]) for name, last in so_far.items()]
    outputs = _of_any_size([each for part in parts for each in part.graph.output])
    graph = helper.make_graph(nodes, "network", inputs, outputs, list(weights.values()))
    return helper.make_model(
        graph, opset_imports=parts[0].opset_import, ir_version=parts[0].ir_version
    )


def _make_optional(value: Any, default: Any) -> list[Any]:
    """Let the input `value` be left out. The nodes give it, or else `default`, as `given NAME`.

    An initializer of the same name would do so too, but ONNX Runtime warns of those.
    """
    name, kind = value.name, value.type.tensor_type.elem_type
    value.type.CopyFrom(helper.make_optional_type_proto(value.type))
    steps = {
        "then_branch": helper.make_node("OptionalGetElement", [name], [f"fed {name}"]),
        "else_branch": helper.make_node(
            "Constant", [], [f"default {name}"], value=numpy_helper.from_array(default)
        ),
    }
    branches: dict[str, Any] = {
        key: helper.make_graph(
            [step], key, [], [helper.make_tensor_value_info(step.output[0], kind, None)]
        )
        for key, step in steps.items()
    }
    return [
        helper.make_node("OptionalHasElement", [name], [f"has {name}"]),
        helper.make_node("If", [f"has {name}"], [f"given {name}"], **branches),
    ]


def _as_branch(graph: Any, prefix: str, weights: dict[str, Any]) -> Any:
    """`graph` with names of its own, reading the outer inputs. Its weights move to `weights`."""
    shared = {"": ""} | {each.name: each.name for each in graph.input}
    shared["state"] = "given state"
    for tensor in graph.initializer:
        own, tensor.name = tensor.name, ""
        shared[own] = tensor.name = hashlib.sha256(tensor.SerializeToString()).hexdigest()[:24]
        weights[tensor.name] = tensor
    outputs = [_floats(output.name) for output in graph.output]
    branch = helper.make_graph(graph.node, prefix, [], outputs)
    for part in parts_of(branch):
        if isinstance(part, onnx.NodeProto):
            for names in (part.input, part.output):
                names[:] = [shared.get(name, prefix + name) for name in names]
        if isinstance(part, onnx.NodeProto | onnx.ValueInfoProto | onnx.TensorProto) and part.name:
            part.name = shared.get(part.name, prefix + part.name)
    return branch


def _of_any_size(values: Sequence[Any]) -> list[Any]:
    """One description for each name among `values`, with only its type and number of axes."""
    types = {value.name: value.type.tensor_type for value in values}
    return [
        helper.make_tensor_value_info(name, kind.elem_type, [None] * len(kind.shape.dim))
        for name, kind in types.items()
    ]


def _floats(name: str) -> Any:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
