"""The Python examples of the README and the manual run, and their links lead somewhere."""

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


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_leaderboard_lists_the_newest_version_of_every_built_in_agent():
    leaderboard = (ROOT / "docs" / "benchmark.md").read_text(encoding="utf-8")
    overall = re.findall(r"^\| (\S+) +\| +[+-]0\.\d+ \|", leaderboard, re.MULTILINE)
    assert set(overall) >= set(NEWEST.values())
