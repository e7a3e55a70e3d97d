import gzip
import io
import json

import pytest

from durak_env import Game, Rules
from durak_experiments.records import (
    Record,
    RecordError,
    RecordWarning,
    read_records,
    write_records,
)
from tests.experiments.records.games import played

LINES = [played(seed=seed).to_line() for seed in range(3)]
TEXT = "".join(LINES)


def lines_of(source, **options):
    return [record.to_line() for record in read_records(source, **options)]


def edited(change):
    stored = json.loads(LINES[1])
    change(stored)
    return (LINES[0] + json.dumps(stored) + "\n").encode()


@pytest.mark.parametrize("name", ["games.jsonl", "games.jsonl.gz"])
def test_every_kind_of_game_reads_back_as_it_was_written(name, tmp_path):
    forfeited = played(moves=5)
    forfeited.game.forfeit()
    drawn = Game.from_position(hands=["7H", "8H"], trump="S")
    while not drawn.is_over:
        drawn.play(drawn.legal_moves()[0])
    records = [
        played(Rules(players=6, variant="perevodnoy", show_trump=True)),
        played(Rules(max_bouts=2)),
        played(moves=7),
        forfeited,
        Record(drawn, ["a", "b"]),
    ]
    assert write_records(tmp_path / name, iter(records)) == 5
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b" if ".gz" in name else b"{")
    assert lines_of(tmp_path / name) == [record.to_line() for record in records]
    assert [r.game.history for r in read_records(tmp_path / name)] == [
        record.game.history for record in records
    ]
    ends = [record.result["end"] for record in read_records(tmp_path / name)]
    assert ends == ["durak", "truncated", "unfinished", "forfeit", "draw"]


def test_a_record_of_version_1_stays_readable():
    line = """{"version": 1, "agents": ["a", "b"], "result": {"end": "durak", "durak": 1}, "game":
        {"version": 1, "rules": {}, "dealt": false, "hands": ["7h", "6♣"], "talon": "",
        "trump": "S", "attacker": 0, "moves": ["Attack 7H", "pass", "take"], "forfeited": false}}"""
    assert Record.from_line(line).game.durak == 1


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.rstrip().encode(),
        ("# My games\n\n" + TEXT.replace("\n", " \n\n") + "\x1a").encode(),
        b"".join(line.encode("utf-8-sig") for line in LINES),
        b"".join(gzip.compress(line.encode()) for line in LINES),
        "\n".join(json.dumps(json.loads(x), ensure_ascii=False) for x in LINES).encode(),
        ("```json\n[\n" + ",".join(LINES).replace("\n,", ",\n") + "]\n```").encode(),
    ],
    ids=range(10),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    assert lines_of(data) == lines_of(io.BytesIO(data)) == LINES


def test_reading_is_streamed():
    stream = io.BytesIO(TEXT.encode() * 1000)
    next(read_records(stream))
    assert stream.tell() < 200_000


def test_a_file_cut_anywhere_yields_its_whole_games_and_a_warning():
    start, end = len(LINES[0]), len(LINES[0] + LINES[1])
    for size in [*range(start + 1, start + 120), *range(end - 30, end - 1)]:
        with pytest.warns(RecordWarning, match="cut short in line 2"):
            assert lines_of(TEXT.encode()[:size]) == LINES[:1]


def test_a_cut_gzip_yields_its_whole_games_and_a_warning():
    packed = gzip.compress(TEXT.encode())
    for missing, games in ((3, 3), (40, 2), (len(packed) - 5, 0)):
        with pytest.warns(RecordWarning, match="cut short"):
            assert lines_of(packed[:-missing]) == LINES[:games]


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (edited(lambda s: s["game"]["moves"].insert(4, "show")), "move 5: .*cannot show"),
        (edited(lambda s: s["game"]["moves"].insert(0, ["x"])), "move 1"),
        (edited(lambda s: s["game"]["moves"].append("pass")), "the game is over"),
        (edited(lambda s: s["game"]["moves"].clear()), "after move 0 it is .*unfinished"),
        (edited(lambda s: s["result"].update(durak=7)), "the result is given as"),
        (edited(lambda s: s["game"].update(talon="6S 6S")), "6S is listed"),
        (edited(lambda s: s["game"].update(hands=[1, 2])), "cards must be"),
        (edited(lambda s: s["game"]["rules"].update(players=99)), "players"),
        (edited(lambda s: s.update(agents=["a"])), "2 names"),
        (edited(lambda s: s.update(version=2)), "upgrade"),
        (edited(lambda s: s.pop("game")), "no 'game'"),
        ((LINES[0] + LINES[1][:50] + "\n" + LINES[2]).encode(), "not JSON"),
        ((LINES[0] + '{"a": 1, "a": 2}').encode(), "twice"),
        ((LINES[0] + "[" * 100_000).encode(), "not a record"),
        (LINES[0].encode() + b"\xff\xfe\x00", "not UTF-8"),
        (LINES[0].encode() + b"{" * 3_000_000, "longer than a record may be"),
    ],
    ids=range(16),
)
def test_a_wrong_record_names_the_file_the_line_and_the_fault(data, says, tmp_path):
    (tmp_path / "bad.jsonl").write_bytes(data)
    with pytest.raises(RecordError, match=rf"bad\.jsonl, line 2: .*{says}"):
        lines_of(tmp_path / "bad.jsonl")


def test_a_value_of_any_type_anywhere_gives_a_record_or_a_record_error():
    stored, refused = json.loads(played(moves=2).to_line()), 0
    for table in (stored, stored["game"], stored["game"]["rules"]):
        for key, kept in list(table.items()):
            for table[key] in (None, True, -1, 1e99, "x", [], [[]], {}, {"a": 1}):
                try:
                    Record.from_line(json.dumps(stored))
                except RecordError:
                    refused += 1
            table[key] = kept
    assert refused > 200


def test_limits_hold_for_what_a_gzip_expands_to():
    with pytest.raises(RecordError, match="more than 500 times"):
        lines_of(gzip.compress((b" " * 10**5 + b"\n") * 300))
    with pytest.raises(RecordError, match="upload holds more than 1,000 bytes"):
        lines_of(gzip.compress(TEXT.encode()), name="upload", max_bytes=1000)


def test_a_damaged_gzip_and_a_missing_file_are_named(tmp_path):
    with pytest.raises(RecordError, match="damaged gzip"):
        lines_of(gzip.compress(TEXT.encode())[:-8] + bytes(8))
    with pytest.raises(RecordError, match=r"cannot read .*absent"):
        lines_of(tmp_path / "absent")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_records(tmp_path / "games", [played()])
    with pytest.raises(RecordError, match="fit for JSON"):
        write_records(tmp_path / "games", [Record(Game(), ["a", "b"], {"x": object()})])
    assert [path.read_text() for path in tmp_path.iterdir()] == LINES[:1]


def test_a_gzip_of_blank_lines_is_refused_before_it_is_unpacked():
    with pytest.raises(RecordError, match="line 100001: no game"):
        list(read_records(gzip.compress(b"\n" * 10**6)))


def test_a_line_is_read_up_to_the_limit_with_or_without_its_line_break():
    line = LINES[0].rstrip().rjust(2_000_000)
    assert Record.from_line(line).to_line() == Record.from_line(line + "\n").to_line() == LINES[0]
    with pytest.raises(RecordError, match="longer than"):
        Record.from_line(" " + line)


@pytest.mark.parametrize(
    "content", [b'{"version": "1.0.0"}', b'{\n"version": 2\n}', b"a,b", b"[1]", b"\x89PNG\xff"]
)
def test_another_kind_of_file_is_first_of_all_called_no_record(content):
    with pytest.raises(RecordError, match=r"^this is not a Durak record: x, line 1") as refusal:
        list(read_records(content, name="x"))
    assert "upgrade" not in str(refusal.value)
    with pytest.raises(RecordError, match=r"^x, line 2"):
        list(read_records(LINES[0].encode() + content, name="x"))
