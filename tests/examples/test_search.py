"""The guide shows the examples of a search whole, and they play well."""

from pathlib import Path

import pytest

from durak_experiments import evaluate

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "name", ["flat.py:FlatMonteCarlo:worlds=8", "tree.py:TreeSearch:iterations=100"]
)
def test_an_example_is_the_guides_and_beats_random(name):
    source = (ROOT / "examples" / "search" / name.partition(":")[0]).read_text()
    assert source.split("\n", 2)[2] in (ROOT / "docs" / "own-search.md").read_text(encoding="utf-8")
    assert evaluate(f"{ROOT}/examples/search/{name}", "random", games=10, seed=0).score >= 0.8
