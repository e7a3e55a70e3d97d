"""A user's bot learns nothing from the other games of a deal, nor from the seed."""

import json
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from durak_agents import load
from durak_env import AgentError, Game, Player, Positions, Rules
from durak_experiments import benchmark, compare, crossplay, evaluate, sprt, tournament
from durak_experiments.arena import suites
from durak_experiments.arena.playing import forks
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.schedule import Chunk
from durak_experiments.records import read_records
from tests.agents.external.programs import program
from tests.experiments.arena import bots
from tests.formats.contents import SAMPLES

# Each run of this file notes the seeds that it is handed, under a name of its own.
WITNESS = """
import os, uuid
LIFE = uuid.uuid4().hex
def note(*words):
    with open("seen.log", "a") as file:
        print(LIFE, os.getpid(), *words, file=file)
class Witness:
    def reset(self, seed):
        self.seed = seed
    def act(self, view):
        note(self.seed)
        return view.legal_moves()[0]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("witness.py").write_text(WITNESS)


@pytest.fixture
def deal_of(monkeypatch):
    """The deal in which each seed was handed out."""
    found, seeds = {}, Chunk.seeds

    def noted(chunk, hidden_from):
        handed = seeds(chunk, hidden_from)
        for number, row in zip(chunk.numbers().tolist(), handed.tolist(), strict=True):
            found.update(dict.fromkeys(row, (chunk.table.seed, number // chunk.table.sides)))
        return handed

    monkeypatch.setattr(Chunk, "seeds", noted)
    return found


def lives():
    """For each run of the witness's file, the seed of each game and seat that it played."""
    found = {}
    for line in Path("seen.log").read_text().splitlines():
        life, process, seed = line.split()
        seeds = found.setdefault((life, process), [])
        seeds += [int(seed)] * (seeds[-1:] != [int(seed)])
    return found


BOT = "witness.py:Witness"
RUNS = {
    "eval": lambda **o: evaluate("greedy", BOT, Rules(players=3), games=12, **o),
    "sprt": lambda **o: sprt(BOT, BOT, games=12, **o),
    "compare": lambda **o: compare("greedy", "random", BOT, games=10, **o),
    "crossplay": lambda **o: crossplay([BOT, "greedy"], games=2, **o),
    "tournament": lambda **o: tournament([BOT, "greedy", "random"], games=2, **o),
    "resumed": lambda **o: [
        evaluate(BOT, "greedy", games=4, out="run", resume=r, **o) for r in (False, True)
    ],
}


@pytest.mark.parametrize(
    ("run", "time_limit"), [*((run, None) for run in RUNS), ("eval", 60), ("tournament", 60)]
)
def test_no_copy_of_a_bot_plays_a_deal_twice(run, time_limit, deal_of):
    RUNS[run](time_limit=time_limit)
    played = [[deal_of[seed] for seed in seeds] for seeds in lives().values()]
    assert all(len(set(deals)) == len(deals) for deals in played)
    assert min(Counter(deal for deals in played for deal in deals).values()) >= 2
    assert len({process for _, process in lives()}) == (len(played) if time_limit else 1)


def test_copies_are_kept_from_one_deal_to_the_next(monkeypatch):
    matches = [m._replace(games=12) for m in suites.SUITES["quick-v1"][:4]]
    monkeypatch.setitem(suites.SUITES, "quick-v1", matches)
    benchmark(BOT, "quick", time_limit=None)
    assert len(lives()) == 4


def test_a_program_has_a_process_for_each_game_of_a_deal():
    Path("bot.py").write_text(
        "import json, os, sys\n"
        "for message in map(json.loads, sys.stdin):\n"
        "    if 'seed' in message: print(os.getpid(), file=open('pids.log', 'a'), flush=True)\n"
        "    print(json.dumps({'ready': True, 'move': message.get('legal', [0])[0]}), flush=True)\n"
    )
    bot = program().rpartition(" ")[0] + " bot.py"
    tournament([bot, "greedy", "random"], games=6)
    assert sorted(Counter(Path("pids.log").read_text().split()).values()) == [3] * 4


class Remembers:
    """Raises if a game has the trump card of an earlier one."""

    def __init__(self):
        self.trump_cards, self.lock = [], threading.Lock()

    def reset(self, seed):
        self.is_new = True

    def act(self, view):
        assert not (self.is_new and view.trump_card in self.trump_cards)
        self.trump_cards.append(view.trump_card)
        self.is_new = False
        return view.legal_moves()[0]


def test_an_object_is_copied_but_for_what_cannot_be_and_a_start_that_recurs_gets_new_copies():
    agent = bots.OneAtATime(Remembers())
    assert evaluate(agent, agent, games=12, starts=[Game(seed=0)]).games == 12
    assert not agent.agent.trump_cards


@pytest.mark.parametrize(
    "starts", [None, Positions.deal(Rules(players=3), 3, 0)], ids=["deals", "starts"]
)
def test_a_batched_bot_sees_one_seat_of_a_deal(starts):
    seen = []

    class Batched(bots.First):
        def act_batch(self, views):
            worlds = views.sample_positions(1, 0)
            for i, seat in enumerate(views.seats.tolist()):
                hand = worlds.game(i).rewound().hands[seat]
                seen.append((self, seat, hand))
            return views.action_mask().argmax(axis=1)

    rules = Rules(players=3)
    result = evaluate(
        "greedy", Batched(), rules, games=24, seed=1, starts=starts, records="g.jsonl"
    )
    deals = {
        hand: r.game.rewound().hands
        for r in read_records("g.jsonl")
        for hand in r.game.rewound().hands
    }
    hands = {(id(copy), deals[hand], hand) for copy, _, hand in seen}
    assert len({entry[:2] for entry in hands}) == len(hands) == 2 * 24
    plain = evaluate("greedy", bots.First(), rules, games=24, seed=1, starts=starts)
    assert (result.wins, result.losses) == (plain.wins, plain.losses)


def test_a_bot_that_is_edited_between_its_tables_stops_the_run():
    edits = """
class Edits(Witness):
    def reset(self, seed):
        self.seed = seed
        with open(__file__, "a") as file:
            file.write("#")
"""
    Path("witness.py").write_text(WITNESS + edits)
    with pytest.raises(AgentError, match=r"other files for witness\.py:Edits"):
        tournament(["witness.py:Edits", "greedy", "random"], games=2, time_limit=None)


@pytest.mark.parametrize("can_fork", [forks.CAN_FORK, False])
def test_a_bots_processes_do_not_share_their_random_numbers(can_fork, monkeypatch):
    monkeypatch.setattr(forks, "CAN_FORK", can_fork)
    Path("witness.py").write_text(
        "import numpy" + WITNESS.replace("= seed", "= numpy.random.randint(2**30)")
    )
    evaluate(BOT, "greedy", games=2, time_limit=60)
    first, second = lives().values()
    assert first != second


@pytest.mark.parametrize("run", list(RUNS)[:-1])
def test_a_users_bot_gets_a_secret_seed_that_repeats_the_run(run):
    def seed_of(result):
        stored = result.to_dict()
        return stored.get("first", stored)["seed"]

    first, second = (RUNS[run](time_limit=None) for _ in range(2))
    assert 2**24 < seed_of(first) != seed_of(second)
    assert str(seed_of(first)) in str(first)
    assert RUNS[run](time_limit=None, seed=seed_of(first)) == first


def test_our_own_agents_keep_the_public_deals_whoever_judges_the_luck():
    class Even:
        def values(self, positions):
            return np.zeros((len(positions), 2))

    assert evaluate("greedy", load("random"), games=2, critic=Even()).seed == 0
    assert evaluate("greedy", "random", games=2, seed="fresh").seed > 2**24
    assert evaluate(BOT, "random", games=2, seed="public").seed == 0


@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [
        ("champion:model=net", True),
        (SAMPLES / "selfplay-run", True),
        ("runs/mine:features=mine.py:features", False),
        ("runs/mine:network=mine.py:Network", False),
        ("champion:model=mine.py:Evaluator", False),
        ("champion:model=runs/mine,features=mine.py:features", False),
        (Player(bots.First()), False),
    ],
)
def test_an_agent_that_runs_a_users_code_is_a_users(agent, is_ours):
    assert Entrant.of(agent).is_ours == is_ours


def test_a_run_resumes_with_the_seed_that_it_drew():
    first = evaluate(BOT, "random", games=2, out="run")
    assert evaluate(BOT, "random", games=2, out="run", resume=True) == first
    assert json.loads(Path("run/plan.json").read_text())["seeds"] == [first.seed]


def test_a_failure_gives_the_seed_that_repeats_it():
    with pytest.raises(AgentError, match=r"give the seed \d{6,}$"):
        evaluate(bots.Faulty("raise"), "greedy", games=2)


def test_a_bot_is_handed_hashes_of_the_seed_which_every_release_keeps():
    evaluate(BOT, "random", games=2, seed=73_918_265)
    handed = [seed for seeds in lives().values() for seed in seeds]
    assert handed == [889707103, 1835089142]
    assert not set(handed) & set(Player.seeds(73_918_265, [0, 1], 2).ravel().tolist())
