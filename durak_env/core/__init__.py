"""The game as compiled functions, for searches written with a plain `@numba.njit`.

A *position* is a whole game without its history. `to_core()` of a game, a view or `Positions`
gives an array of them, and the functions take one item of it. Cards and seats are numbers, as in
`rules.cards`; a *set* of either is an integer with that bit on. Every function also works from
Python, more slowly, and raises on a bad argument unless its name ends in `unchecked`.

>>> from durak_env import Game, core
>>> position = Game.from_position(hands=["7H", "6C"], trump="S").to_core()[0]
>>> core.play(position, core.nth_legal(position, 0))
>>> core.skip_forced(position)
>>> core.is_over(position), core.reward(position, 0)
(True, 1.0)
"""

from durak_env.core.cards import (
    Deck,
    beaters,
    count,
    deck,
    lowest,
    rank_of,
    same_rank,
    suit_cards,
    suit_of,
)
from durak_env.core.moves import (
    action,
    card_of,
    is_legal,
    kind_of,
    legal_count,
    legal_moves,
    nth_legal,
    play,
    play_unchecked,
    skip_forced,
)
from durak_env.core.position import (
    Bout,
    Options,
    Outcome,
    bout,
    copy,
    discards,
    empty,
    hand,
    is_over,
    outcome,
    reward,
    rules,
    seen,
    still_in,
    talon_card,
    talon_size,
    team,
    to_play,
)
from durak_env.core.worlds import below, decision_key, derive, roll, sample_world
from durak_env.engine.actions import ATTACK, DEFEND, PASS, SHOW, TAKE, TRANSFER
from durak_env.engine.legal import Moves
from durak_env.engine.state import MAX_CARDS, MAX_PLAYERS

__all__ = [
    "ATTACK",
    "DEFEND",
    "MAX_CARDS",
    "MAX_PLAYERS",
    "PASS",
    "SHOW",
    "TAKE",
    "TRANSFER",
    "Bout",
    "Deck",
    "Moves",
    "Options",
    "Outcome",
    "action",
    "beaters",
    "below",
    "bout",
    "card_of",
    "copy",
    "count",
    "decision_key",
    "deck",
    "derive",
    "discards",
    "empty",
    "hand",
    "is_legal",
    "is_over",
    "kind_of",
    "legal_count",
    "legal_moves",
    "lowest",
    "nth_legal",
    "outcome",
    "play",
    "play_unchecked",
    "rank_of",
    "reward",
    "roll",
    "rules",
    "same_rank",
    "sample_world",
    "seen",
    "skip_forced",
    "still_in",
    "suit_cards",
    "suit_of",
    "talon_card",
    "talon_size",
    "team",
    "to_play",
]
