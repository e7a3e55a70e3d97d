"""Deals and whole games as text, so that any change of behaviour shows in a diff.

Published figures depend on these. After a change that is meant, write the files again with
`python tests/env/engine/test_golden.py`.
"""

import hashlib
import itertools
from pathlib import Path

import pytest

from durak_env import Game, Layout, Rules

GOLDEN = Path(__file__).parent / "golden"

PLAYTHROUGHS = {
    "podkidnoy": (Rules(), 0),
    "perevodnoy": (Rules(players=3, deck=24, variant="perevodnoy", show_trump=True), 12),
    "six_players": (Rules(players=6, throwers="neighbours", five_card_limit="first_bout"), 2),
}


def deals():
    cases = itertools.product(["training", "evaluation", "validation"], [0, 2**64 - 1])
    keys = [(Rules(), *case, *place) for case in cases for place in [(0, 0), (1, 0), (0, 1)]]
    others = Rules(players=6), Rules(players=8, deck=52), Rules(deck=6, suits=2, hand_size=2)
    keys += [(rules, "training", 7, 1000, 5) for rules in (*others, Rules(trump="H"))]
    keys += [(Rules(players=3, hand_size=1), "training", seed, 0, 0) for seed in range(6)]
    for rules, purpose, seed, slot, episode in keys:
        deal = Game(rules, seed, slot=slot, episode=episode, purpose=purpose).to_dict()
        yield f"{rules}, {purpose}, seed {seed}, slot {slot}, episode {episode}"
        yield f"  hands {' / '.join(deal['hands'])}"
        yield f"  talon {deal['talon'] or '-'}"
        yield f"  trump {deal['trump']}, seat {deal['attacker']} leads"


def layout():
    for described in Layout(Rules(players=3), history=2), Layout(state=True):
        yield f"version {described.version}, {described.rules}, {described.size} values"
        for name, shape in described.shapes.items():
            yield f"  {described[name].start:4} {name} {shape}"


def playthrough(rules, seed):
    game = Game(rules, seed)
    yield f"{rules}, seed {seed}. Each line: seat, observation's hash, [move] among the legal ones."
    while not game.is_over:
        if not game.table:
            yield f"\n{game}"
        moves = game.legal_moves()
        # Every seventh choice is the last one, which is often to take or to pass.
        number = len(game.history)
        transfers = [move for move in moves if move.kind in ("transfer", "show")]
        chosen = moves[-1] if number % 7 == 0 else (transfers or moves)[0]
        seen = hashlib.sha256(game.view(game.to_play).observation(4).tobytes()).hexdigest()[:6]
        listed = ", ".join(f"[{move}]" if move == chosen else str(move) for move in moves)
        yield f"  {game.to_play} {seen} {listed}"
        game.play(chosen)
    yield f"\n{game}"


def text_of(name):
    lines = playthrough(*PLAYTHROUGHS[name]) if name in PLAYTHROUGHS else TABLES[name]()
    return "\n".join(lines) + "\n"


TABLES = {"deals": deals, "layout": layout}


@pytest.mark.parametrize("name", [*TABLES, *PLAYTHROUGHS])
def test_behaviour_is_as_recorded(name):
    assert text_of(name) == (GOLDEN / f"{name}.txt").read_text(encoding="utf-8")


def test_each_part_of_a_deals_key_changes_the_deal():
    keys = list(itertools.product(["training", "evaluation", "validation"], *[range(5)] * 3))
    talons = {Game(None, s, slot=i, episode=e, purpose=purpose).talon for purpose, s, i, e in keys}
    assert len(talons) == len(keys)


if __name__ == "__main__":
    for name in [*TABLES, *PLAYTHROUGHS]:
        (GOLDEN / f"{name}.txt").write_text(text_of(name), encoding="utf-8", newline="\n")
