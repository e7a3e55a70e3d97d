"""The modules that lie beside a user's file, which it may import as a script would."""

import contextlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

OUR_PACKAGES = ("durak_env", "durak_agents", "durak_experiments")

_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)


def source_files(path: Path) -> list[Path]:
    """`path`, and the files beside it that it imports at any depth."""
    found = [path]
    for source in found:
        for origin, listed in _IMPORT.findall(source.read_bytes()):
            for name in re.findall(r"(?:^|,)\s*(\w+)", (origin or listed).decode()):
                found += [file for file in _files_of(path.parent, name) if file not in found]
    return found


def _files_of(folder: Path, name: str) -> list[Path]:
    module = folder / f"{name}.py"
    if module.is_file():
        return [module]
    return [] if name in OUR_PACKAGES else sorted((folder / name).rglob("*.py"))


def is_installed(file: Path) -> bool:
    """Whether `file` belongs to Python or to a package that was installed into it."""
    homes = (Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix))
    return any(map(file.resolve().is_relative_to, homes))


@contextlib.contextmanager
def importing_beside(path: Path) -> Iterator[None]:
    """Let `path` import its own neighbours, though another user's file has some of the same names.

    Two copies of a bot's folder would otherwise share whichever modules were imported first.
    """
    folder = path.parent
    own = {file.relative_to(folder).parts[0].removesuffix(".py") for file in source_files(path)[1:]}
    set_aside = {
        name: sys.modules.pop(name)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in own and _is_anothers(module, folder)
    }
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # for what it imports later
        sys.modules.update(set_aside)


def _is_anothers(module: ModuleType, folder: Path) -> bool:
    """Whether `module` is a user's own, from outside `folder`."""
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", [])), None)
    if place is None:
        return False
    file = Path(place).resolve()
    beside = folder / module.__name__.partition(".")[0]
    is_beside = file == beside.with_suffix(".py") or file.is_relative_to(beside)
    return not (is_beside or is_installed(file))
