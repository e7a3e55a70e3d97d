"""The notebooks run, in a shortened form, and are stored with clean outputs.

`python tests/test_notebooks.py [NAME ...]` runs them in full and stores their outputs.
"""

import importlib
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from durak_env.files import write_atomically

FOLDER = Path(__file__).parents[1] / "notebooks"
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
COMPILING = re.compile(r"durak-env: compiling .*\n")


def stored(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def store(name, notebook):
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [o for o in cell.outputs if not COMPILING.fullmatch(o.get("text", ""))]
    write_atomically(FOLDER / f"{name}.ipynb", nbformat.writes(notebook) + "\n")


def execute(name, folder, /, **shorter):
    """Run in `folder`, with `shorter` values for the cell tagged `parameters`."""
    notebook = stored(name)
    (cell,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    for key, value in shorter.items():
        cell.source, found = re.subn(rf"(?m)^{key} = .*", f"{key} = {value!r}", cell.source)
        assert found == 1, f"{name} has no parameter {key}"
    where = {"metadata": {"path": str(folder)}}
    return NotebookClient(
        notebook, resources=where, record_timing=False, coalesce_streams=True, startup_timeout=300
    ).execute()


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def text(notebook):
    kinds = ("text/plain", "text/markdown")
    shown = [o.get("data", {}).get(kind, "") for o in outputs(notebook) for kind in kinds]
    return "\n".join([*(o.get("text", "") for o in outputs(notebook)), *shown])


def pictures(notebook):
    return sum(any(k.startswith("image/") for k in o.get("data", ())) for o in outputs(notebook))


def numbers(pattern, notebook):
    return [float(group) for group in re.search(pattern, text(notebook)).groups()]


def test_the_environment_notebook_shows_an_observation_that_hides_the_other_hand(tmp_path):
    notebook = execute("1-environment", tmp_path, batch_steps=200)
    hands = re.findall(r"seat 1 holds (.*) - same observation: True", text(notebook))
    assert len(set(hands)) == 3
    assert re.search(r"known +\(\(Card\('\w+'\), Card\('\w+'\)\),\)", text(notebook))
    assert "durak: 1 rewards: {'player_0': 1.0, 'player_1': -1.0}" in text(notebook)
    assert numbers(r"games finished: (\d+)", notebook)[0] > 0
    assert pictures(notebook) == 3


def test_the_training_notebook_makes_a_player_that_beats_random(tmp_path):
    notebook = execute("2-training", tmp_path, steps=130_000, curve_points=1, games=400)
    assert numbers(r"against random: score \S+ \(95% interval ([\d.]+)%", notebook)[0] > 70
    assert "against expert: score" in text(notebook)
    assert (tmp_path / "runs" / "selfplay-1" / "model.safetensors").is_file()
    assert pictures(notebook) == 3


def test_the_comparing_notebook_finds_expert_better_and_random_last(tmp_path):
    shorter = {"lengths": [50, 800], "table_games": 20, "searcher": "ismcts:iterations=10"}
    notebook = execute("3-comparing", tmp_path, **shorter)
    assert re.search(r"(?m)^better: ahead", text(notebook))
    durak, par = numbers(r"durak in ([\d.]+)% .* par of ([\d.]+)%", notebook)
    assert durak < par
    assert re.search(r"\| +4 +\| +random +\|", text(notebook))
    assert pictures(notebook) == 2


def test_the_equilibrium_notebook_lowers_exploitability_by_both_methods(tmp_path):
    shorter = {"games": 200, "cfr_iterations": 10, "steps": 40_000}
    notebook = execute("4-equilibrium", tmp_path, name="tiny", **shorter)
    first, last = numbers(r"exploitability ([\d.]+) at first, and ([\d.]+) at last", notebook)
    assert last < first / 10
    random, learnt = numbers(r"(?s)random: ([\d.]+).*self-play: ([\d.]+)", notebook)
    assert learnt < 0.8 * random
    assert pictures(notebook) == 3


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_is_stored_as_run_from_top_to_bottom_with_pictures_and_no_noise(name):
    notebook = stored(name)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert pictures(notebook) >= 2
    assert not [
        o for o in outputs(notebook) if o.output_type == "error" or o.get("name") == "stderr"
    ]
    assert not [cell for cell in code if "execution" in cell.metadata]
    assert not re.search(r"(?<![\w.])/\w+/|[A-Z]:\\| at 0x", text(notebook))
    assert (FOLDER / f"{name}.ipynb").stat().st_size < 250_000


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_imports_only_public_names_and_links_to_files(name):
    source = "\n".join(cell.source for cell in stored(name).cells)
    for module, names in re.findall(r"(?m)^from (durak\S+) import (.*)", source):
        assert set(names.split(", ")) <= set(importlib.import_module(module).__all__)
    links = re.findall(r"\]\(([^)#]+)", source)
    assert links
    assert [link for link in links if not (FOLDER / link).exists()] == []


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        with tempfile.TemporaryDirectory() as scratch:
            store(name, execute(name, scratch))
