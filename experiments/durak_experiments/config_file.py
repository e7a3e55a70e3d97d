"""Reading a TOML file as people really save it."""

import io
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from durak_env import checks
from durak_env.errors import SettingError
from durak_env.files import as_text, user_path

MAX_BYTES = 1_000_000
_MAX_DEPTH, _MAX_BITS = 20, 128  # Far beyond any setting, and within what Python can print.

# TOML has no null, and other editors' quotes and Python's capitals are not TOML either.
_CURLY_QUOTES = re.compile("[\u201c\u201d]")
_LOOSE_WORD = re.compile(r"(?im)^([^#\n\"']*=[ \t]*)(true|false|none)(?=[ \t]*(#.*)?$)")


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The tables of a TOML file, with keys in lower case and `_` for `-`.

    The text may have a byte order mark, be UTF-16, and end its lines in any way. `True`, `False`
    and a bare `none` are read as they are meant.
    """
    text = _read_text(user_path(path))
    try:
        try:
            tables = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            tables = tomllib.loads(_mend(text))
        return _plain_keys(tables, path)
    except SettingError:
        raise
    except (ValueError, RecursionError) as error:
        raise SettingError(
            f'{path} is not valid TOML: {error}; write name = value, with "quotes" around text'
        ) from None


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise SettingError(f"{path} is larger than a settings file may be ({MAX_BYTES:,} bytes)")
    try:
        return as_text(io.BufferedReader(io.BytesIO(data))).read().rstrip("\x1a")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SettingError(f"{path}, line {line}, is not UTF-8; save the file as UTF-8") from None


def _mend(text: str) -> str:
    text = _CURLY_QUOTES.sub('"', text).replace("\u00a0", " ")
    return _LOOSE_WORD.sub(lambda m: m[1] + m[2].lower().replace("none", '"none"'), text)


def _plain_keys(table: Any, path: object, depth: int = 0) -> Any:
    if depth > _MAX_DEPTH:
        raise SettingError(f"{path} nests tables or lists more than {_MAX_DEPTH} deep")
    if isinstance(table, int) and table.bit_length() > _MAX_BITS:
        raise SettingError(f"{path} holds a number that is too large for any setting")
    if isinstance(table, list):
        return [_plain_keys(item, path, depth + 1) for item in table]
    if not isinstance(table, dict):
        return table
    plain: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name in plain:
            raise SettingError(f"{path} sets {checks.quoted(name)} twice")
        plain[name] = _plain_keys(value, path, depth + 1)
    return plain


def is_none(value: object) -> bool:
    """Whether `value` is the text that stands for None."""
    return isinstance(value, str) and value.strip().lower() == "none"


def rule_fields(table: Any) -> dict[str, Any]:
    """A config's `[rules]` table as fields of `Rules`: the text "none" stands for None."""
    if not isinstance(table, dict):
        raise SettingError(f"rules must be a table, headed [rules], not {checks.quoted(table)}")
    return {
        name: None if name != "throwers" and is_none(value) else value
        for name, value in table.items()
    }
