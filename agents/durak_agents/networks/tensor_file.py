"""Safetensors files with a kind, a version, a description and a checksum."""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from durak_env import checks
from durak_env.errors import ModelError
from durak_env.files import write_atomically

Tensors = Mapping[str, NDArray[Any]]

# A tensor of a type that NumPy lacks, such as bfloat16, raises a TypeError or an AttributeError.
_MALFORMED = (AttributeError, KeyError, RecursionError, TypeError, ValueError)


def write(path: Path, kind: str, version: int, tensors: Tensors, about: Mapping[str, Any]) -> None:
    write_atomically(path, content(kind, version, tensors, about))


def content(kind: str, version: int, tensors: Tensors, about: Mapping[str, Any]) -> bytes:
    """A file's bytes, which are the same each time."""
    arrays = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    text = json.dumps(about)
    header = {"format": kind, "version": str(version), "about": text}
    header["sha256"] = _checksum(arrays, text)
    data = safetensors.numpy.save(arrays, header)
    # The library writes the metadata in a random order. The header's length comes first.
    end = 8 + int.from_bytes(data[:8], "little")
    table = json.loads(data[8:end]) | {"__metadata__": header}
    ordered = json.dumps(table, ensure_ascii=False, separators=(",", ":")).encode()
    return b"".join([data[:8], ordered.ljust(end - 8), memoryview(data)[end:]])


def read(
    path: Path, kind: str, version: int, max_bytes: int | None = None
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The tensors and the description, from a file of this `kind` and at most this `version`."""
    if path.suffix.lower() == ".zip":
        raise ModelError(
            f"{path} looks like a Stable-Baselines3 zip, and opening one runs the code in it; if "
            "you trust it, load it with MaskablePPO.load and convert it with "
            "durak_experiments.export_sb3"
        )
    with reading(path, f"a {kind} file", max_bytes, safetensors.SafetensorError, "train again"):
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if header.get("format") != kind:
                raise ModelError(f"{path} is not a {kind} file; give one that `durak train` wrote")
            require_version(path, header, version)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header.get("sha256") != _checksum(tensors, header.get("about", "")):
            raise ModelError(f"{path} is damaged: its checksum is wrong; restore it from a copy")
        return tensors, description(header)


@contextlib.contextmanager
def reading(
    path: Path, what: str, max_bytes: int | None, damage: type[Exception], remedy: str
) -> Iterator[None]:
    """Refuses a missing or oversized file, and words any failure to read it as a `ModelError`.

    `damage` is what the format's library raises.
    """
    try:
        if not path.is_file():
            raise ModelError(f"there is no file {path}")
        if max_bytes is not None and path.stat().st_size > max_bytes:
            raise ModelError(f"{path} is larger than {what} may be ({max_bytes:,} bytes)")
        yield
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror or error}") from None
    except (damage, *_MALFORMED) as error:
        raise ModelError(
            f"{path} is damaged or is not {what} ({error}); restore it from a copy, or {remedy}"
        ) from None


def require_version(path: Path, header: Mapping[str, str], version: int) -> None:
    if int(header["version"]) > version:
        raise ModelError(checks.unreadable_version(path, int(header["version"]), version))


def description(header: Mapping[str, str]) -> dict[str, Any]:
    if not isinstance(about := json.loads(header["about"]), dict):
        raise ValueError("its description is not a table")
    return about


def _checksum(tensors: Tensors, about: str) -> str:
    digest = hashlib.sha256(about.encode())
    for name in sorted(tensors):
        tensor = tensors[name]
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()
