import dataclasses
import json

import pytest
from PIL import Image

from benchmarks.convergence.__main__ import PICTURE, RESULTS, main, read
from benchmarks.convergence.measure import Examiner, Plan
from benchmarks.convergence.report import by_method, table
from durak_agents.networks.model import Model
from durak_env import preset
from durak_experiments import TrainSettings, exploitability, train


def test_the_smoke_form_learns_by_every_method_and_can_be_redrawn(tmp_path, capsys):
    main(["--smoke", "--out", str(tmp_path)])
    methods = by_method(read(tmp_path / RESULTS.name))
    ends = {label: figures["exploitability"][:, -1] for label, figures in methods.items()}
    even = exploitability("random", "tiny").exploitability
    assert ends["CFR+"].max() < 1e-4
    assert ends["MCCFR"].max() < 0.01
    assert ends["PPO, entropy 0.03"].max() < even / 2 < ends["PPO, entropy 10"].min()
    assert [len(set(seeds)) for seeds in ends.values()] == [1, 2, 2, 2]
    for figures in methods.values():
        assert (figures["seconds"][:, 1:] >= figures["seconds"][:, :-1]).all()

    picture = tmp_path / PICTURE.name
    drawn, printed = picture.read_bytes(), capsys.readouterr().out
    picture.unlink()
    main(["--redraw", "--out", str(tmp_path)])
    assert picture.read_bytes() == drawn
    assert printed.endswith(capsys.readouterr().out)
    with Image.open(picture) as image:
        assert (0x00, 0x9E, 0x73, 0xFF) in [colour for _, colour in image.getcolors(2**24)]


@pytest.mark.parametrize("temperature", [0, 1])
def test_asking_a_model_in_one_batch_gives_what_durak_exploit_does(temperature, model):
    rules, path = model
    examiner = Examiner(rules)
    batched = examiner.exploitability(examiner.strategy(Model.read(path), temperature))
    singly = exploitability(f"{path}:temperature={temperature}", rules).exploitability
    assert batched == pytest.approx(singly, abs=1e-6)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """With hearts as trump and three suits, its order of moves is not that of their actions."""
    rules = dataclasses.replace(preset("small"), trump="H", max_bouts=1)
    small = {"steps": 4096, "games": 32, "width": 16, "curve_points": 1, "curve_games": 2}
    settings = TrainSettings(algo="selfplay", rules=rules, eval_against=(), **small)
    return rules, train(settings, tmp_path_factory.mktemp("run")).folder / "model.safetensors"


def test_the_page_has_the_table_of_the_stored_figures_which_follow_the_plan():
    study = read(RESULTS)
    assert study["plan"] == json.loads(json.dumps(dataclasses.asdict(Plan())))
    assert table(study) in (PICTURE.parents[1] / "study.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("content", [None, "", "[]", '{"version": 2}', '{"version": 1}'])
def test_redrawing_without_good_figures_names_the_file(content, tmp_path):
    if content is not None:
        (tmp_path / RESULTS.name).write_text(content)
    with pytest.raises(SystemExit, match=RESULTS.name):
        main(["--redraw", "--out", str(tmp_path)])


def test_the_smoke_form_will_not_replace_the_published_figures(capsys):
    with pytest.raises(SystemExit):
        main(["--smoke"])
    assert "--smoke needs --out" in capsys.readouterr().err
