"""Builds the manual's site in build/site, and fails on a broken link. `make docs` runs it.

The pages link to each other and to source files by their places in the repository, so that they
read as plain Markdown. They are copied to build/manual at those same places, with every file that
they link to, and the site is made from that folder.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE, SITE = ROOT / "build" / "manual", ROOT / "build" / "site"
LINK = re.compile(r"\]\((?![a-z]+:|#)([^)#]+)(#[^)]*)?\)")
MODULE_ROW = re.compile(r"^\| \[`([\w.]+)`\]\([^)]+\)", re.MULTILINE)


def copy_with_links(path: Path) -> list[str]:
    """Copy a file and all that it links to. Return the links that lead nowhere."""
    copy = SOURCE / path.relative_to(ROOT)
    if copy.exists():
        return []
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, copy)
    links = LINK.findall(path.read_text(encoding="utf-8")) if path.suffix == ".md" else []
    broken = []
    for link, anchor in links:
        target = (path.parent / link).resolve()
        # Zensical checks the anchors of pages, and no other file has any.
        if (
            target.is_file()
            and target.is_relative_to(ROOT)
            and (target.suffix == ".md" or not anchor)
        ):
            broken += copy_with_links(target)
        else:
            broken.append(f"{path.relative_to(ROOT)}: broken link to {link}{anchor}")
    return broken


def reference(module: str, surface: str) -> str:
    """A module's page, with the names that the list of public names gives it."""
    only_docstring = "{members: false, show_root_heading: false, show_root_toc_entry: false}"
    blocks = [f"# {module}", f"::: {module}\n    options: {only_docstring}"]
    for name, bracket in re.findall(rf"^({re.escape(module)}\.\w+)(\(|$| )", surface, re.MULTILINE):
        if not re.search(rf"^{re.escape(name)}\.\w+\.", surface, re.MULTILINE):  # not a module
            # The list gives a class a signature only if users may call its constructor.
            blocks.append(f"::: {name}\n    options: {{merge_init_into_class: {bracket == '('}}}")
    return "\n\n".join(blocks) + "\n"


def write_references() -> None:
    """Write a page for each module of api.md, and link to that page in place of the source."""
    surface = (ROOT / "tests" / "public_surface.txt").read_text(encoding="utf-8")
    index, folder = SOURCE / "docs" / "api.md", SOURCE / "docs" / "api"
    text = index.read_text(encoding="utf-8")
    folder.mkdir()
    for module in MODULE_ROW.findall(text):
        (folder / f"{module}.md").write_text(reference(module, surface), encoding="utf-8")
    index.write_text(MODULE_ROW.sub(r"| [`\1`](api/\1.md)", text), encoding="utf-8")


def main() -> int:
    for folder in (SOURCE, SITE):
        shutil.rmtree(folder, ignore_errors=True)
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if broken := [link for page in pages for link in copy_with_links(page)]:
        print(*broken, sep="\n", file=sys.stderr)
        return 1
    write_references()
    command = [sys.executable, "-m", "zensical", "build", "--strict", "--clean"]
    return subprocess.run(command, cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
