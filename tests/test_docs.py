"""The Python examples of the README and the manual run, and no page is left out.

`make docs` checks their links.
"""

import doctest
import re
from pathlib import Path

import pytest

from durak_agents.loading.builtin import NEWEST

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name(page):
    return page.name


def examples(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    """A block that starts `# name.py` is saved as that file; one with `>>>` is also checked."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        if file := re.match(r"# (\w+\.py)\n", example):
            (tmp_path / file[1]).write_text(example, encoding="utf-8")
        if example.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(example, namespace, page.name, None, 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            namespace.update(test.globs)
        else:
            exec(compile(example, page.name, "exec"), namespace)


@pytest.mark.parametrize("contents", ["README.md", "mkdocs.yml"])
def test_every_page_is_in_the_table_of_contents(contents):
    text = (ROOT / contents).read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text] == []


def test_the_api_reference_has_every_public_module():
    surface = (ROOT / "tests" / "public_surface.txt").read_text(encoding="utf-8")
    modules = set(re.findall(r"^(durak_[a-z_.]+)\.\w+(?:[( ]|$)", surface, re.MULTILINE))
    index = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| \[`(.+?)`", index, re.MULTILINE)) == modules
    site = (ROOT / "mkdocs.yml").read_text(encoding="utf-8")
    assert set(re.findall(r"docs/api/(.+)\.md", site)) == modules


def test_the_leaderboard_lists_the_newest_version_of_every_built_in_agent():
    leaderboard = (ROOT / "docs" / "benchmark.md").read_text(encoding="utf-8")
    overall = re.findall(r"^\| (\S+) +\| +[+-]0\.\d+ \|", leaderboard, re.MULTILINE)
    assert set(overall) >= set(NEWEST.values())
