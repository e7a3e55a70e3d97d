"""From a module that keeps the network contract to an ONNX graph, at one table."""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import is_concrete_int
from torch.overrides import TorchFunctionMode

from durak_agents.networks import onnx_file
from durak_agents.networks.modules import contract
from durak_agents.networks.observed import Observed
from durak_env import ModelError

OPSET = 20
FIXES_SIZES = (
    "it fixes the number of decisions or tokens, as len(x) and int(n) do; "
    "use x.shape[0] and tensors"
)


class _Call(torch.nn.Module):
    """The module on flat tensors: its critic if a `state` is among them, or else its `forward`."""

    def __init__(self, module: torch.nn.Module, like: Observed, inputs: list[str]) -> None:
        super().__init__()
        self.module, self._layout, self.inputs = module, like.layout, inputs
        self.outputs: list[str] = []

    def forward(self, tensors: tuple[Tensor, ...]) -> dict[str, Tensor]:
        given = dict(zip(self.inputs, tensors, strict=True))
        state = given.pop("state", None)
        inputs = contract.Inputs(self._layout, **given)
        if state is None:
            return contract.ask(self.module, inputs)
        hidden = contract.hidden_of(self._layout.rules, state, state.device)
        return {"values": contract.ask_critic(self.module, inputs, hidden)}


class _Obstacles(TorchFunctionMode):
    """Watches a module compute, for the usual things that no ONNX file will repeat."""

    found: str | None = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if getattr(func, "__name__", "") == "_pack_padded_sequence":
            self.found = (
                "it packs sequences; run over the padded tokens, and take each row's output at "
                "token_lengths - 1"
            )
        elif isinstance(result, Tensor) and result.dtype in (torch.float16, torch.bfloat16):
            self.found = "it computes in half precision; use float32, without half() or autocast"
        return result


def require_traceable(module: torch.nn.Module, like: Observed, critic: bool) -> None:
    """Raise what `trace` most likely would, in a fraction of its time."""
    call, example, shapes = _prepared(module, like, critic)
    with _tracing(module):
        program = torch.export.export(call, (example,), dynamic_shapes=shapes)
    given = [node.meta["val"] for node in program.graph.find_nodes(op="placeholder")]
    # The number of tokens tells nothing here: only the ONNX exporter keeps it open in an RNN.
    if any(is_concrete_int(tensor.shape[0]) for tensor in given[-len(example) :]):
        raise _refusal(module, FIXES_SIZES)


def trace(module: torch.nn.Module, like: Observed, critic: bool) -> Any:
    """The `ModelProto` of `module` or of its critic, for any number of decisions and tokens."""
    call, example, shapes = _prepared(module, like, critic)
    with _tracing(module):
        program: Any = torch.onnx.export(
            call,
            (example,),
            dynamo=True,
            dynamic_shapes=shapes,
            input_names=call.inputs,
            output_names=call.outputs,
            opset_version=OPSET,
            verbose=False,
        )
    proto = program.model_proto
    for part in onnx_file.parts_of(proto):
        for name in ("doc_string", "metadata_props"):  # They quote the author's paths and code.
            if name in part.DESCRIPTOR.fields_by_name:
                part.ClearField(name)
    return proto


def _prepared(module: torch.nn.Module, like: Observed, critic: bool) -> tuple[_Call, Any, Any]:
    """What to trace, its arguments, and which of their axes may have any size."""
    tensors = contract.tensors_of(like, torch.device("cpu"))
    if critic:
        tensors["state"] = torch.tensor(like.state, dtype=torch.float32)
    call, example = _Call(module, like, list(tensors)).eval(), tuple(tensors.values())
    with torch.no_grad(), _Obstacles() as obstacles:
        call.outputs = list(call(tuple(tensor.clone() for tensor in example)))
    if obstacles.found:
        raise _refusal(module, obstacles.found)
    any_size = torch.export.Dim.AUTO
    shapes = tuple({0: any_size} | ({1: any_size} if name == "tokens" else {}) for name in tensors)
    return call, example, (shapes,)


@contextlib.contextmanager
def _tracing(module: torch.nn.Module) -> Iterator[None]:
    """The exporter warns of its own affairs. Whether the graph is right is checked afterwards."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stderr(None),
            torch.enable_grad(),  # Without gradients, attention takes a fused path.
        ):
            yield
    except Exception as error:
        advice = "it must compute with torch alone, and not branch on the values of its inputs"
        raise _refusal(module, f"{advice} ({_first_cause(error)})") from error
    finally:
        logging.disable(level)


def _refusal(module: torch.nn.Module, reason: str) -> ModelError:
    return ModelError(f"torch cannot write {type(module).__name__} as ONNX: {reason}")


def _first_cause(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:300]}"
