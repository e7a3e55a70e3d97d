"""Writing a network as an ONNX graph. Needs the [train] extra."""

from typing import Any

from durak_agents.networks import onnx_file
from durak_env import MissingExtraError


def onnx_writer() -> Any:
    """The module `writing`, once all that it needs is seen to be there."""
    try:
        onnx_file.libraries()
        import onnxscript  # noqa: F401 - Torch would miss it only in the middle of its work.

        from durak_agents.networks.exporting import writing
    except ImportError as error:
        raise MissingExtraError.naming("train", "exporting") from error
    return writing
