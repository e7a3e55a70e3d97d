"""`OnnxNetwork`: a user's network as a graph, run without torch or its author's code."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from durak_agents.networks import onnx_file
from durak_agents.networks.inputs.encoder import Floats
from durak_agents.networks.model import Model
from durak_agents.networks.observed import TYPES, Observed
from durak_env import DurakError, ModelError

_SILENT = 4  # ONNX Runtime would print each error as well as raise it.


class OnnxNetwork:
    """The graph gives `logits`, and perhaps `value` and `belief`. Only when it is fed a `state`
    does it run its critic, and give `values`. If it has several sets of rules, `table` picks one.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        with _reporting():
            self.outputs = frozenset(each.name for each in session_of(model.graph).get_outputs())

    def forward(self, observed: Observed) -> dict[str, Floats]:
        return self._run(sorted(self.outputs - {"values"}), observed._replace(state=None))

    def critic(self, observed: Observed) -> Floats:
        return self._run(["values"], observed)["values"]

    def _run(self, wanted: list[str], observed: Observed) -> dict[str, Floats]:
        given = {
            name: array.astype(dtype)
            for name, dtype in TYPES.items()
            if (array := getattr(observed, name)) is not None
        }
        if len(self._model.rules) > 1:
            given["table"] = np.array(self._model.table_for(observed.layout.rules), np.int64)
        with _reporting():
            return dict(zip(wanted, session_of(self._model.graph).run(wanted, given), strict=True))


@functools.lru_cache(maxsize=16)
def session_of(graph: bytes) -> Any:
    """Kept apart from the agent, which is copied for each seat and pickled for each worker."""
    _, runtime = onnx_file.libraries()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _SILENT
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return runtime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except DurakError:
        raise
    except Exception as error:  # Its errors share no other base.
        reason = " ".join(str(error).split())[:500]
        raise ModelError(f"ONNX Runtime cannot run the model: {reason}") from None
