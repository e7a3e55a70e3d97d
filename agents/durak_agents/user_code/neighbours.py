"""The modules that lie beside a user's file, which it may import as a script would."""

import ast
import contextlib
import importlib.machinery
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from durak_env.secrecy import OUR_PACKAGES

_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)

# By the name of a module: the folder of the first file that imports it inside a function.
_awaited: dict[str, Path] = {}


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
    # An earlier file may yet import its module of such a name, inside a function.
    awaited = {name for name in own if _awaited.get(name, folder) != folder}
    late = _imported_late(path)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # for what it imports later
        for name in [name for name in sys.modules if name.partition(".")[0] in awaited]:
            del sys.modules[name]
        sys.modules.update(set_aside)
    for name in late:
        _require_own(name, folder)
        _awaited.setdefault(name, folder)


def _imported_late(path: Path) -> list[str]:
    """The neighbours that are imported only when some function of `path`, or of theirs, runs."""
    folder, names = path.parent, set[str]()
    for file in source_files(path):
        with contextlib.suppress(SyntaxError, ValueError):  # Loading it will say so.
            for function in ast.walk(ast.parse(file.read_bytes())):
                for node in ast.walk(function) if isinstance(function, ast.FunctionDef) else ():
                    if isinstance(node, ast.Import):
                        names.update(alias.name for alias in node.names)
                    elif isinstance(node, ast.ImportFrom) and not node.level:
                        names.add(str(node.module))
    files = [file for name in names for file in _files_of(folder, name.partition(".")[0])]
    files += [each for file in files if file.parent == folder for each in source_files(file)]
    return sorted({file.relative_to(folder).parts[0].removesuffix(".py") for file in files})


def _require_own(name: str, folder: Path) -> None:
    """Refuse if `import name` would now give another user's module, with other code."""
    module = sys.modules.get(name)
    spec = module.__spec__ if module else importlib.machinery.PathFinder.find_spec(name)
    place = spec and next(iter(spec.submodule_search_locations or []), spec.origin)
    if place and not is_installed(Path(place)):
        own, found = (
            [file.read_bytes() for file in _files_of(home, name)]
            for home in (folder, Path(place).parent)
        )
        if own != found:
            raise ImportError(
                f"it imports {name} inside a function, and would get {place}; import it at the "
                "top of the file"
            )


def _is_anothers(module: ModuleType, folder: Path) -> bool:
    """Whether `module` is a user's own, from outside `folder`."""
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", [])), None)
    if place is None:
        return False
    file = Path(place).resolve()
    beside = folder / module.__name__.partition(".")[0]
    is_beside = file == beside.with_suffix(".py") or file.is_relative_to(beside)
    return not (is_beside or is_installed(file))
