"""The manual leaves no page, module or agent out. `make docs` checks its links."""

import re
from pathlib import Path

import pytest

from durak_agents.loading.builtin import NEWEST

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("contents", ["README.md", "mkdocs.yml"])
def test_every_page_is_in_the_table_of_contents(contents):
    text = (ROOT / contents).read_text(encoding="utf-8")
    pages = [page.name for page in (ROOT / "docs").glob("*.md")]
    assert [page for page in pages if f"docs/{page}" not in text] == []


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
