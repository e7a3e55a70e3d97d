"""Reading a position: where the cards are, the bout, and the outcome."""

from typing import NamedTuple

from durak_env import checks
from durak_env.compiler import compiled, wide
from durak_env.engine import outcome as results
from durak_env.engine.state import (
    ANSWERING,
    FINISHED,
    NOBODY,
    NONE,
    TRUNCATED,
    State,
    States,
    copy_state,
    new_states,
)
from durak_env.errors import SettingError
from durak_env.pickling import pickled

_MAX_POSITIONS = 2**26


@pickled
class Options(NamedTuple):
    """What a search may need of the `Rules`, beside the legal moves."""

    players: int
    teams: bool
    hand_size: int
    transfers: bool  # perevodnoy
    throw_in: bool  # whether cards may follow the lead volley
    throw_after_take: bool
    max_bouts: int


@pickled
class Bout(NamedTuple):
    """The bout that is being played."""

    number: int  # how many bouts came before it
    is_first: bool  # of a dealt game
    attacker: int
    defender: int
    answering: bool  # whether the defender is to play
    limit: int  # on `attacks`
    attacks: int  # how many attacking cards lie on the table
    answers: int  # how many of them are beaten
    to_beat: int  # the oldest unbeaten card, or -1
    unbeaten: int  # three sets, which make up the table
    beaten: int
    defending: int
    ranks: int  # the set of every card of a rank that lies on the table
    volley_open: bool  # whether the thrower has laid a card and not yet passed
    taken: bool


@pickled
class Outcome(NamedTuple):
    """How a game has ended."""

    is_over: bool
    truncated: bool  # by `max_bouts`
    losers: int  # a set of seats; empty before the end, in a draw, and if truncated


def empty(size: int) -> States:
    """Room for `size` positions, to be filled by `copy` or `sample_world`. For Python only."""
    return new_states(checks.integer("size", size, 0, _MAX_POSITIONS))


@compiled
def copy(source: State, target: State) -> None:
    """Make `target` the same game as `source`."""
    copy_state(source, target)


@compiled
def rules(position: State) -> Options:
    """The options that the game is played by."""
    return Options(
        wide(position.players),
        position.teams != 0,
        wide(position.hand_size),
        position.transfers != 0,
        position.throwers != NONE,
        position.throw_after_take != 0,
        wide(position.max_bouts),
    )


@compiled
def bout(position: State) -> Bout:
    """The roles and the table. Fields that are not read cost nothing."""
    return Bout(
        wide(position.bouts),
        position.first_bout != 0,
        wide(position.attacker),
        wide(position.defender),
        position.phase == ANSWERING,
        wide(position.limit),
        wide(position.attack_count),
        wide(position.beaten_count),
        wide(position.attacks[position.beaten_count]) if position.unbeaten else -1,
        position.unbeaten,
        position.beaten,
        position.defending,
        position.table_ranks,
        position.volley_open != 0,
        position.taken != 0,
    )


@compiled
def check_seat(position: State, seat: int) -> None:
    if not 0 <= seat | 0 < position.players:
        raise SettingError("no such seat: seats run from 0 to players - 1, and -1 is nobody")


@compiled
def to_play(position: State) -> int:
    """The seat that must move, or -1 once the game is over."""
    return NOBODY if position.phase >= FINISHED else wide(position.to_play)


@compiled
def still_in(position: State) -> int:
    """The set of seats that are not out."""
    return wide(position.still_in)


@compiled
def team(position: State, seat: int) -> int:
    """The set of seats that share the result of `seat`: itself, and any partners."""
    check_seat(position, seat)
    return results.team(position, seat)


@compiled
def hand(position: State, seat: int) -> int:
    """The set of cards that `seat` holds."""
    check_seat(position, seat)
    return position.hands[seat]


@compiled
def seen(position: State) -> int:
    """The set of cards that have ever been face up. Everyone knows where those are."""
    return position.seen


@compiled
def discards(position: State) -> int:
    """The set of cards that have left the game."""
    return position.discards


@compiled
def talon_size(position: State) -> int:
    """How many cards are left to draw, the face-up trump included."""
    return position.cards - position.drawn


@compiled
def talon_card(position: State, depth: int) -> int:
    """The card of the talon that has `depth` others above it."""
    if not 0 <= depth < position.cards - position.drawn:
        raise SettingError("the talon has no such card: depths run from 0 to talon_size - 1")
    return wide(position.deck[position.drawn + depth])


@compiled
def is_over(position: State) -> bool:
    """Whether the game has ended: with a durak, in a draw or by truncation."""
    return position.phase >= FINISHED


@compiled
def outcome(position: State) -> Outcome:
    """Whether the game has ended, and how."""
    phase = position.phase
    return Outcome(phase >= FINISHED, phase == TRUNCATED, results.losers(position))


@compiled
def reward(position: State, seat: int) -> float:
    """-1 for a loser, shared out among the others; 0 for all while nobody has lost."""
    check_seat(position, seat)
    return results.reward(position, seat)
