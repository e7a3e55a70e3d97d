"""Writing a path into a command that the user may paste."""

import os
import re
import shlex
import sys


def shell_word(path: str | os.PathLike[str]) -> str:
    """`path` as one word for this system's shell. `cmd.exe` would keep single quotes."""
    text = os.fspath(path)
    if sys.platform == "win32":
        return text if re.fullmatch(r"[\w.:\\/-]+", text) else f'"{text}"'
    return shlex.quote(text)
