"""The move log: each move in words, and how each bout ended. All of it is public."""

from collections.abc import Sequence
from typing import NamedTuple

from durak_env import Card, Game, Move, Rules, View
from durak_env.drawing.seats import printable, team_number

HUMAN = "human"  # the person's name in a record
_NAME_LETTERS = 40


class BoutEnding(NamedTuple):
    """The table as a bout's last move left it, which no state of the game shows."""

    table: tuple[tuple[Card, Card | None], ...]
    defender: int
    taken: bool

    def words(self, labels: Sequence[str]) -> tuple[str, str]:
        """Who, and what they did."""
        size = sum(2 if defence else 1 for _, defence in self.table)
        did = f"picked up {size} card{'s' * (size > 1)}" if self.taken else "beat off the attack"
        return labels[self.defender], did


class LogEntry(NamedTuple):
    seat: int
    move: Move
    words: str
    ending: BoutEnding | None
    ends_volley: bool  # a pass after the seat's own cards


def play_logged(game: Game, move: Move) -> LogEntry:
    """Make a move and tell it. An illegal one raises and changes nothing."""
    seat, defender, bouts = game.to_play, game.defender, game.bouts
    table, taken = list(game.table), game.taken or move.kind == "take"
    ends_volley = move.kind == "pass" and game.volley_open
    game.play(move)
    assert seat is not None and defender is not None

    words = {"take": "took", "pass": "passed"}.get(move.kind, "")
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
    ending = BoutEnding(tuple(table), defender, taken) if game.bouts > bouts else None
    return LogEntry(seat, move, words, ending, ends_volley)


def log_of(game: Game) -> list[LogEntry]:
    replayed = game.rewound()
    return [play_logged(replayed, move) for _, move in game.history]


def human_seat(names: Sequence[str]) -> int | None:
    """The seat of a record that is shown as "You"."""
    return names.index(HUMAN) if names.count(HUMAN) == 1 else None


def labels_for(names: Sequence[str], you: int | None) -> list[str]:
    """Names fit to print, with the seat's number where two are alike."""
    names = [
        "You" if seat == you else printable(name, _NAME_LETTERS).strip() or "seat"
        for seat, name in enumerate(names)
    ]
    return [f"{name} {seat}" if names.count(name) > 1 else name for seat, name in enumerate(names)]


def result_words(table: Game | View, labels: Sequence[str], you: int | None) -> str:
    """How a game that is over ended."""
    if table.truncated:
        return f"The game was stopped after {table.bouts} bouts."
    if not table.losers:
        return "A draw: nobody is left with cards."
    *others, last = (labels[seat] for seat in table.losers)
    how = " by forfeit" * table.forfeited
    if others:
        team = team_name(table.rules, table.losers[0], you)
        return f"{team.capitalize()} has lost{how}: {', '.join(others)} and {last}."
    if you in table.losers:
        return f"You have lost{how}: you are the durak."
    return f"{last} has lost{how}, and is the durak."


def team_name(rules: Rules, seat: int, you: int | None) -> str:
    if you is None:
        return f"team {team_number(rules, seat)}"
    return "your team" if you in rules.team(seat) else "the other team"


def side_words(rules: Rules, seat: int, you: int | None) -> str:
    """What a seat is in a game of teams: to `you`, or else to an onlooker."""
    if you in (None, seat):
        return team_name(rules, seat, you)
    return "partner" if you in rules.team(seat) else "opponent"
