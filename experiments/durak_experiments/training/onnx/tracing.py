"""From a module that keeps the network contract to an ONNX graph, at one table."""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from durak_agents.networks import onnx_file
from durak_agents.networks.modules import contract
from durak_agents.networks.observed import Observed
from durak_env import ModelError

OPSET = 20


class _Call(torch.nn.Module):
    """The module on flat tensors: its critic if a `state` is among them, or else its `forward`."""

    def __init__(self, module: torch.nn.Module, like: Observed, inputs: list[str]) -> None:
        super().__init__()
        self.module, self._layout, self._names = module, like.layout, inputs

    def forward(self, tensors: tuple[Tensor, ...]) -> dict[str, Tensor]:
        given = dict(zip(self._names, tensors, strict=True))
        state = given.pop("state", None)
        inputs = contract.Inputs(self._layout, **given)
        if state is None:
            return contract.ask(self.module, inputs)
        hidden = contract.hidden_of(self._layout.rules, state, state.device)
        return {"values": contract.ask_critic(self.module, inputs, hidden)}


def trace(module: torch.nn.Module, like: Observed, critic: bool) -> Any:
    """The `ModelProto` of `module` or of its critic, for any number of decisions and tokens."""
    tensors = contract.tensors_of(like, torch.device("cpu"))
    if critic:
        tensors["state"] = torch.tensor(like.state, dtype=torch.float32)
    call, example = _Call(module, like, list(tensors)).eval(), tuple(tensors.values())
    any_size = torch.export.Dim.AUTO
    shapes = tuple({0: any_size} | ({1: any_size} if name == "tokens" else {}) for name in tensors)
    with torch.no_grad():
        outputs = list(call(tuple(tensor.clone() for tensor in example)))
    try:
        with _quietly(), torch.enable_grad():  # Without gradients, attention takes a fused path.
            program: Any = torch.onnx.export(
                call,
                (example,),
                dynamo=True,
                dynamic_shapes=(shapes,),
                input_names=list(tensors),
                output_names=outputs,
                opset_version=OPSET,
                verbose=False,
            )
    except Exception as error:
        raise ModelError(
            f"torch cannot write {type(module).__name__} as ONNX ({_first_cause(error)}); it must "
            "compute with torch alone, and not branch on the values of its inputs"
        ) from error
    proto = program.model_proto
    for part in onnx_file.parts_of(proto):
        for name in ("doc_string", "metadata_props"):  # They quote the author's paths and code.
            if name in part.DESCRIPTOR.fields_by_name:
                part.ClearField(name)
    return proto


def _first_cause(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:300]}"


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own affairs. Whether the graph is right is checked afterwards."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(None):
            yield
    finally:
        logging.disable(level)
