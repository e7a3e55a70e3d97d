"""The move log: each move in words, and how each bout ended. All of it is public."""

from collections.abc import Sequence
from typing import NamedTuple

from durak_env import Card, Game, Move
from durak_env.drawing.seats import printable
from durak_env.game.public import PublicState

_NAME_LETTERS = 40


class Ending(NamedTuple):
    """The table as a bout's last move left it, which no state of the game shows."""

    table: tuple[tuple[Card, Card | None], ...]
    defender: int
    taken: bool

    def words(self, labels: Sequence[str]) -> tuple[str, str]:
        """Who, and what they did."""
        size = sum(2 if defence else 1 for _, defence in self.table)
        did = f"picked up {size} card{'s' * (size > 1)}" if self.taken else "beat off the attack"
        return labels[self.defender], did


class Entry(NamedTuple):
    seat: int
    move: Move
    words: str
    ending: Ending | None


def play_told(game: Game, move: Move) -> Entry:
    """Make a move and tell it. An illegal one raises and changes nothing."""
    seat, defender, bouts = game.to_play, game.defender, game.bouts
    table, taken = list(game.table), game.taken or move.kind == "take"
    passed = "ended the volley" if game._fields["volley_open"] else "passed"
    game.play(move)
    assert seat is not None and defender is not None

    words = {"take": "took", "pass": passed}.get(move.kind, "")
    if move.kind == "show":
        words = f"transferred by showing {Card(table[0][0].rank, game.trump)}"
    elif move.kind == "defend":
        oldest = [defence for _, defence in table].index(None)
        table[oldest] = table[oldest][0], move.card
        words = f"beat {table[oldest][0]} with {move.card}"
    elif move.card:
        verb = "transferred with" if move.kind == "transfer" else "added" if table else "led"
        words = f"{verb} {move.card}"
        table.append((move.card, None))
    ending = Ending(tuple(table), defender, taken) if game.bouts > bouts else None
    return Entry(seat, move, words, ending)


def story_of(game: Game) -> list[Entry]:
    replayed = game.rewound()
    return [play_told(replayed, move) for _, move in game.history]


def labels_for(names: Sequence[str]) -> list[str]:
    """Names fit to print, with the seat's number where two are alike."""
    names = [printable(name, _NAME_LETTERS).strip() or "seat" for name in names]
    return [f"{name} {seat}" if names.count(name) > 1 else name for seat, name in enumerate(names)]


def result_words(table: PublicState, labels: Sequence[str], you: int | None = None) -> str:
    """How a game that is over ended."""
    if table.truncated:
        return f"The game was stopped after {table.bouts} bouts."
    if table.durak is None:
        return "A draw: nobody is left with cards."
    who = "You are" if table.durak == you else f"{labels[table.durak]} is"
    return f"{who} the durak{' by forfeit' * table.forfeited}."
