"""Checksums of the files that decide how an agent plays: its code, its model, its weights."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from durak_agents.loading.modules import module_files
from durak_agents.loading.names import split_settings
from durak_agents.user_code import code
from durak_agents.user_code.neighbours import source_files
from durak_env.files import user_path

# By the text that names them: the `size` and the `sha256` of some files, one after another.
Checksums = dict[str, dict[str, Any]]

# A setting, a flag or the stem of a file, such as `log`, `move_log` or `--log-file`.
_LOG = re.compile(r"(.*[-_])?log[-_]?(s|file|path|to)?", re.IGNORECASE)
_TEXTS = (".txt", ".csv", ".tsv", ".jsonl", ".out", ".err")


def files_named(text: str) -> list[Path]:
    """The file that `text` names, the model of that run folder, or the code of `source:name`."""
    with contextlib.suppress(OSError, RuntimeError, ValueError):
        if (path := user_path(text)).is_file():
            return [path]
        if text and path.is_dir():
            from durak_agents.networks.model import FILE_NAME

            return [path / FILE_NAME] if (path / FILE_NAME).is_file() else []
        if (base := split_settings(text)[0]) != text:
            return files_named(base)
        if code.is_reference(text):
            source = text.rpartition(":")[0]
            is_file = source.lower().endswith(".py")
            return source_files(user_path(source)) if is_file else module_files(source)
    return []


def input_files(settings: Iterable[tuple[str, Any]]) -> dict[str, list[Path]]:
    """What the values of these settings name. A log is left out, and so is an empty file."""
    found = {}
    for key, value in settings:
        if isinstance(value, str | os.PathLike):
            text = str(os.fsdecode(value))
            if not (_LOG.fullmatch(key) or _is_named_as_a_log(Path(text))):
                found[text] = files_named(text)
    return {text: files for text, files in found.items() if any(map(_size, files))}


def _is_named_as_a_log(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix == ".log" or (suffix in _TEXTS and _LOG.fullmatch(path.stem) is not None)


def _size(path: Path) -> int:
    with contextlib.suppress(OSError):
        return path.stat().st_size
    return 0


def checksums(named: Mapping[str, list[Path]]) -> Checksums:
    return {
        text: {"size": sum(map(_size, files)), "sha256": sha256(files)}
        for text, files in named.items()
        if files
    }


def sha256(files: Iterable[Path]) -> str | None:
    """The SHA-256 of those `files` that can be read, one after another, if there are any."""
    digest, found = hashlib.sha256(), False
    for path in files:
        with contextlib.suppress(OSError), path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
            found = True
    return digest.hexdigest() if found else None


def changed_files(earlier: Checksums, now: Checksums) -> tuple[list[str], list[str]]:
    """The files that have changed or gone, and apart from them the texts that have only grown.

    A file that was not there at first is the agent's own output, and so may be one that grows.
    """
    changed = [text for text in earlier if earlier[text] != now.get(text)]
    grown = [text for text in changed if _has_only_grown(text, earlier[text])]
    return [text for text in changed if text not in grown], grown


def _has_only_grown(text: str, earlier: dict[str, Any]) -> bool:
    with contextlib.suppress(OSError, ValueError):
        if (path := user_path(text)).suffix.lower() in ("", *_TEXTS) and path.is_file():
            with path.open("rb") as file:
                start = file.read(min(earlier["size"], _size(path)))
            is_script = start.startswith(b"#!")
            return not is_script and hashlib.sha256(start).hexdigest() == earlier["sha256"]
    return False
