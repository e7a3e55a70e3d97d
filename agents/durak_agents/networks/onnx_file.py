"""ONNX files with a version, a description and a checksum. They may come from strangers."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from durak_agents.networks import tensor_file
from durak_env import checks
from durak_env.errors import MissingExtraError, ModelError

FORMAT, VERSION = "durak-onnx", 1
SUFFIX = ".onnx"
MAX_BYTES = 2**30

# The checksum is that of the file's bytes with this in its own place.
_BLANK = "<the checksum of this file>".ljust(64)


def libraries() -> tuple[Any, Any]:
    """The modules `onnx` and `onnxruntime`."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It would report its use over the network.
    try:
        import onnx
        import onnxruntime
    except ImportError as error:
        raise MissingExtraError.naming("onnx", "an ONNX model") from error
    return onnx, onnxruntime


def seal(proto: Any, about: Mapping[str, Any]) -> bytes:
    """The bytes of a `ModelProto`, with this description as its metadata."""
    header = {"format": FORMAT, "version": str(VERSION), "about": json.dumps(about)}
    libraries()[0].helper.set_model_props(proto, header | {"sha256": _BLANK})
    if (size := proto.ByteSize()) > MAX_BYTES:
        raise ModelError(f"the network takes {size:,} bytes, and a file may have {MAX_BYTES:,}")
    data = proto.SerializeToString()
    return data.replace(_BLANK.encode(), hashlib.sha256(data).hexdigest().encode())


def read(path: Path) -> tuple[bytes, dict[str, Any]]:
    """The bytes and the description of a file that is safe to hand to ONNX Runtime."""
    onnx, _ = libraries()
    from google.protobuf.message import DecodeError

    with tensor_file.reading(path, "an ONNX file", MAX_BYTES, DecodeError, "export it again"):
        data = path.read_bytes()
        proto = onnx.ModelProto.FromString(data)
        _require_self_contained(path, proto)
        header = {entry.key: entry.value for entry in proto.metadata_props}
        _check_header(path, header, data)
        return data, tensor_file.description(header)


def weights_in(data: bytes) -> dict[str, NDArray[Any]]:
    """The constants of a graph, by name."""
    onnx, _ = libraries()
    tensors = onnx.ModelProto.FromString(data).graph.initializer
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def parts_of(message: Any) -> Iterator[Any]:
    """A protobuf message, and all within it at any depth."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for item in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(item)


def _require_self_contained(path: Path, proto: Any) -> None:
    onnx, _ = libraries()
    for part in parts_of(proto):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise ModelError(
                f"{path} names external data, so playing it would read other files; "
                "export it again with durak_experiments.export_onnx, which writes one file"
            )
        # ONNX Runtime has operators of its own that open files.
        if isinstance(part, onnx.NodeProto) and part.domain not in ("", "ai.onnx"):
            operator = checks.quoted(f"{part.domain}.{part.op_type}")
            raise ModelError(
                f"{path} uses the operator {operator}, which is not standard ONNX; "
                "export it with `durak export` or durak_experiments.export_onnx"
            )


def _check_header(path: Path, header: Mapping[str, str], data: bytes) -> None:
    if header.get("format") != FORMAT:
        raise ModelError(
            f"{path} does not say which rules and inputs it is for, so it is cut short or "
            "foreign; write it with `durak export` or durak_experiments.export_onnx"
        )
    tensor_file.require_version(path, header, VERSION)
    stated = header["sha256"].encode()
    if len(stated) != len(_BLANK) or (
        hashlib.sha256(data.replace(stated, _BLANK.encode())).hexdigest().encode() != stated
    ):
        raise ModelError(
            f"{path} is damaged or was edited: its checksum is wrong; "
            "restore it from a copy, or export it again"
        )
