"""The source files of a user's module, found without running any of them."""

import ast
import contextlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path

from durak_agents.user_code.neighbours import is_installed, source_files
from durak_env.secrecy import OUR_PACKAGES


def module_files(name: str) -> list[Path]:
    """The file of the module `name`, and those of its own package that it imports at any depth.

    Ours have none, since they are known by their versions.
    """
    package = name.partition(".")[0]
    if package in OUR_PACKAGES or package in sys.stdlib_module_names:
        return []
    try:
        spec = importlib.util.find_spec(package)  # For a dotted name it would run the parents.
    except (ImportError, ValueError):
        return []
    if spec is None or not spec.submodule_search_locations:
        if spec is None or spec.origin is None or not spec.has_location:
            return []
        file = Path(spec.origin)
        return [file] if is_installed(file) or file.suffix != ".py" else source_files(file)
    names, files = [name], []
    for module in names:
        if found := _file_of(module, list(spec.submodule_search_locations)):
            files.append(found)
            for imported in _imports(module, found):
                if imported.partition(".")[0] == package and imported not in names:
                    names.append(imported)
    return files


def _file_of(module: str, folders: list[str]) -> Path | None:
    places = [Path(folder, *module.split(".")[1:]) for folder in folders]
    files = [place / "__init__.py" for place in places]
    if "." in module:
        files += [place.with_suffix(".py") for place in places]
    return next(filter(Path.is_file, files), None)


def _imports(module: str, file: Path) -> Iterator[str]:
    """Every name in `file` that might be that of an imported module."""
    parent = module if file.name == "__init__.py" else module.rpartition(".")[0]
    with contextlib.suppress(ImportError, SyntaxError, ValueError):  # Loading it will say so.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), parent)
                yield from (source, *(f"{source}.{alias.name}" for alias in node.names))
