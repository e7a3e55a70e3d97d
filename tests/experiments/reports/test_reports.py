import csv
import io
import json
from html.parser import HTMLParser

import pytest

from durak_agents import load
from durak_env import SettingError
from durak_experiments import crossplay
from durak_experiments.arena.tournament import tournament

NAMES = ['<script>alert("x")</script>', "=1+1", " @a,b", "Дурак|50%_\x1b[2J\n", "[a](b)"]


@pytest.fixture(scope="module")
def result():
    return tournament(dict.fromkeys(NAMES, "random"), games=4)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_is_self_contained_and_names_stay_text(result):
    page = Page(result.render("html"))
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}
    assert {"Ratings", "Head to head", "By seat", NAMES[0]} <= set(page.texts)


def test_csv_keeps_names_as_text_and_numbers_as_numbers(result):
    rows = list(csv.DictReader(io.StringIO(result.render("csv"))))
    assert {"'=1+1", "' @a,b", NAMES[0]} <= {row["agent"] for row in rows}
    assert [float(row["rating"]) for row in rows] == [row["rating"] for row in result.ratings]


def test_json_keeps_names_exactly(result):
    assert [agent["name"] for agent in json.loads(result.render("json"))["agents"]] == NAMES


def test_names_cannot_break_a_terminal_markdown_or_latex(result):
    assert "\x1b" not in str(result)
    markdown, latex = result.render("markdown"), result.render("latex")
    assert r"Дурак\|50%\_\\x1b[2J\\n" in markdown
    assert "<script" not in markdown.replace(r"\<", "")
    assert "](" not in markdown
    assert r"Дурак\textbar{}50\%\_" in latex


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_a_name_in_a_title_stays_text(format):
    reference = load("greedy")
    reference.name = "<b>[a](b)\x1b[2J\n"
    text = crossplay(["random", "greedy"], reference, games=2).render(format)
    assert "\x1b" not in text and "[2J\n" not in text
    assert format in ("table", "latex") or "<b>" not in text
    assert format != "markdown" or "](" not in text


def test_saving_writes_every_format(result, tmp_path):
    result.save(tmp_path / "new")
    names = "results.json report.html report.md report.tex ratings.csv matrix.csv by_seat.csv"
    assert {path.name for path in (tmp_path / "new").iterdir()} == set(names.split())
    assert (tmp_path / "new" / "report.html").read_text("utf-8") == result.render("html") + "\n"


def test_an_unknown_format_lists_the_known(result):
    with pytest.raises(SettingError, match="markdown"):
        result.render("pdf")
