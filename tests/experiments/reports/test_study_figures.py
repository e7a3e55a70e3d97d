"""A study's table and curves are fit for print."""

import re
from pathlib import Path

import pytest

from durak_env import preset
from durak_experiments import Study
from durak_experiments.reports.curves import curves_figure, pictures

EXACT, SCORE = "exploitability", "score/greedy-v1"


def row(method, mean, interval=None, measure=EXACT, **others):
    key = {"task": "small", "method": method, "measure": measure, "runs": 3, "failed": 0}
    spent = {"steps": 1000, "seconds": 2, "played_as": "drawing from its policy"}
    return key | spent | {"mean": mean, "interval": interval} | others


def study_of(*rows):
    run = {"seed": 0, "settings": {"eval_games": 2000}, "rules": preset("small").to_dict()}
    return Study(Path(), "evaluation", list(rows), [], [run | row for row in rows])


def curve(method, *means, axes=("steps", "seconds")):
    return [
        row(method, mean, (0, 2 * mean), axis=axis, at=at)
        for axis in axes
        for at, mean in enumerate(means, 1)
    ]


@pytest.mark.parametrize(
    ("other", "figures"),
    [
        (row("B", 0.13, (0.069, 0.18)), ["0.30 [0.11, 0.49]", "0.13 [0.07, 0.18]"]),
        (row("B", 0.0048, (0, 0.015)), ["0.3000 [0.1100, 0.4900]", "0.0048 [0.0000, 0.0150]"]),
        (row("B", 7e-7), ["0.3000 [0.1100, 0.4900]", "<0.0001"]),
        (row("B", -1e-17), ["0.30 [0.11, 0.49]", "0.00"]),
    ],
)
def test_a_column_has_one_number_of_decimals(other, figures):
    text = str(study_of(row("A", 0.3, (0.11, 0.49)), other))
    assert re.findall(r"\S*\d\.\d+(?: \[.*\])?", text) == figures


def test_the_caption_says_all_that_a_reader_of_the_table_needs():
    dmc = row("DMC_1", 0.5, measure=SCORE, played_as="at its highest Q-value")
    latex = study_of(row("PPO", 0.3, (0.11, 0.49)), dmc).render("latex")
    caption = re.search(r"\\caption\{(.*)\}", latex)[1]
    facts = "task small", "deck=6", r"95\% intervals", "exact", "2,000 games", r"Q-value: DMC\_1"
    assert [fact for fact in facts if fact not in caption] == []
    assert "0.30 & [0.11, 0.49]" in latex and "Played" not in latex


@pytest.mark.parametrize(
    ("measure", "means", "said"),
    [
        (EXACT, (0.1, 0.2, 0.3), ["0.001, the lowest tried"]),
        (SCORE, (0.1, 0.2, 0.3), ["0.01, the highest tried"]),
        (EXACT, (0.2, 0.1, 0.3), []),
        (EXACT, (0.1, 0.1, 0.3), []),
    ],
)
def test_a_best_value_at_the_edge_of_its_grid_is_pointed_out(measure, means, said):
    rows = [
        row(f"M {rate}", mean, None, measure, varied={"method": "M", "values": values})
        for rate, mean in zip((0.001, 0.003, 0.01), means, strict=True)
        for values in [{"learning_rate": rate, "network": str(rate)}]
    ]
    assert re.findall(r"\S+, the \w+ tried", str(study_of(*rows))) == said


def test_an_axis_fits_the_means():
    axes = curves_figure(curve("A", 0.5, 0.13), [row("A", 0.13)]).axes[0]
    assert axes.get_yscale() == "linear" and axes.get_ylim()[1] < 1.1
    axes = curves_figure(curve("A", 0.5, 0.004), [row("A", 0.004)]).axes[0]
    low, high = axes.get_ylim()
    assert axes.get_yscale() == "log" and 0.002 < low < 0.004 and 0.5 < high < 1


def test_a_mean_of_0_stays_in_sight_on_a_log_axis():
    axes = curves_figure(curve("A", 0.5, 0.004, 0), [row("A", 0)]).axes[0]
    assert 0.001 < axes.get_ylim()[0] < axes.lines[0].get_ydata()[-1] < 0.004
    assert "0 is drawn at the foot" in axes.get_ylabel()


def test_a_band_that_reaches_0_ends_at_the_mean_on_a_log_axis():
    points = [point | {"interval": (0, 0.6)} for point in curve("A", 0.5, 0.004)]
    axes = curves_figure(points, [row("A", 0.004)]).axes[0]
    heights = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (0.004, 0.6)
    assert "ends at the mean" in axes.get_ylabel()


def test_finished_agents_are_a_level_line_and_every_name_is_in_the_legend():
    rows = [row("_A $x$", 0.13), row("Theirs", 0.9, (0.8, 1), steps=None, seconds=None)]
    figure = curves_figure(curve("_A $x$", 0.5, 0.13, axes=["seconds"]), rows)
    (axes,) = figure.axes
    assert list(axes.lines[-1].get_ydata()) == [0.9, 0.9] and axes.get_ylim()[1] >= 1
    assert [text.get_text() for text in figure.legends[0].texts] == [r"_A \$x\$", "Theirs"]


def test_the_pdf_has_no_date_and_no_fonts_that_publishers_refuse():
    pdf = pictures(curve("A", 0.5, 0.13, axes=["steps"]), [row("A", 0.13)])["pdf"]
    assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf
    assert b"/Type3" not in pdf and b"CreationDate" not in pdf
