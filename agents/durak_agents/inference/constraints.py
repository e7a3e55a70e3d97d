"""`DealConstraints`: what a view tells of the deal.

A *deck* is a row of card indices, as `Positions.decks` gives it. Everyone sees which seat draws
each *place* of that row, and when. What is hidden is the card at some of the places.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_env import Game, Positions, View, core
from durak_env.compiler import compiled, kernel

Indices = NDArray[np.int64]
Floats = NDArray[np.float64]

_TALON, _NEVER = -1, 2**62
_RECENCY = 0.1  # A repair favours the places that were drawn late, which changes fewer moves.
_RARELY = 0.25  # as often, two cards that have been shown are swapped: that changes no hand now
# Zobrist keys, by card and by the first place of the draw that brought it.
_KEYS = np.random.default_rng(0).integers(2**56, size=(core.MAX_CARDS, core.MAX_CARDS))


class DealConstraints:
    """The moves so far, and the decks in which they could have been made."""

    def __init__(self, view: View) -> None:
        self._rules = rules = view.rules
        game, history = view.sample_game(0), view.history
        self.actions = np.array([rules.action(move) for _, move in history], np.int64)
        self._movers = np.array([seat for seat, _ in history], np.int64)
        self.their_moves = np.flatnonzero(self._movers != view.seat)
        self._opening = game.rewound().to_dict()

        along = Positions.along(game, np.arange(len(history) + 1))
        deck, drawers = along.decks[0].astype(np.int64), np.full(rules.deck, _TALON)
        drawn_at, shown_at = np.full((2, rules.deck), _NEVER)
        _follow(along.to_core(), deck, drawers, drawn_at, shown_at)
        self._drawers, self._drawn_at = drawers, drawn_at
        is_open, is_shown = (drawers != view.seat) & (shown_at > 0), shown_at != _NEVER

        # By card and place. A card that another seat has shown is one that it had drawn by then.
        same_drawer = drawers == drawers[:, None]
        in_time = same_drawer & (drawn_at < shown_at[:, None])
        may_lie = is_open & (in_time | ~is_shown[:, None])
        may_lie[~is_open] = np.eye(rules.deck, dtype=bool)[~is_open]
        self._may_lie, self._is_shown = may_lie[deck.argsort()], is_shown[deck.argsort()]
        # Cards with the fewest places come first, so that those which follow still find room.
        known = np.flatnonzero(~is_open | is_shown)
        self._known = deck[known[np.where(is_open, shown_at, -1)[known].argsort(kind="stable")]]

        same_draw = same_drawer & (drawn_at == drawn_at[:, None])
        self._draws = same_draw.argmax(axis=1)
        self._pairs = np.argwhere(np.triu(is_open & is_open[:, None] & ~same_draw)).copy()

    def lead_chances(self, decks: Indices) -> Floats:
        """The chance, in each deck, that the first lead goes to the seat that had it."""
        rules, leader = self._rules, self._opening["attacker"]
        if rules.first_attacker is not None or not self._opening["dealt"]:
            return np.ones(len(decks))
        lots = np.repeat([leader, (leader + 1) % rules.players], len(decks))
        leads = Positions.from_decks(rules, np.vstack([decks, decks]), lots).to_play == leader
        with_the_lot, without = leads.reshape(2, -1)
        return np.where(without, 1, with_the_lot / rules.players)

    def replayed(self, decks: Indices, moves: Indices | int) -> Positions:
        """Each deck's game after so many `moves`, and any forced ones that follow."""
        worlds = self._openings(decks)
        while (is_behind := (made := worlds.moves_made) < moves).any():
            worlds.step(self.actions.take(made, mode="clip"), where=is_behind)
        return worlds

    def questions(self, decks: Indices, moves: Indices, recalls: bool) -> Indices:
        """(decks, moves): a hash of each move's number and the cards that its seat had drawn.

        For a player that `recalls` the game, it also matters when each card came.
        """
        drawers, drawn_at = self._drawers[:, None], self._drawn_at[:, None]
        had = (drawers == self._movers[moves]) & (drawn_at <= moves)
        return _KEYS[decks, self._draws * recalls] @ had.astype(np.int64) + moves

    def repaired(self, decks: Indices, random: np.random.Generator) -> Indices:
        """`decks` from earlier in the game, with each card seen since swapped into place."""
        decks, is_settled = decks.copy(), np.zeros(self._rules.deck, bool)
        lateness = _RECENCY * np.where(self._drawers == _TALON, 0, self._drawn_at)
        for card in self._known.tolist():
            allowed = self._may_lie[card]
            rows, places = np.nonzero((decks == card) & ~allowed)
            if len(rows):
                free = allowed & ~is_settled[decks[rows]]
                lots = random.gumbel(size=free.shape) + lateness
                homes = np.where(free, lots, -np.inf).argmax(axis=1)
                decks[rows, places], decks[rows, homes] = decks[rows, homes], card
            is_settled[card] = True
        return decks

    def swapped(self, decks: Indices, random: np.random.Generator) -> tuple[Indices, Floats]:
        """Each deck with two cards swapped as the view allows, and that swap's Hastings ratio."""
        decks, ratios, lots = decks.copy(), np.ones(len(decks)), random.random(len(decks))
        _swap_each(decks, self._pairs, self._may_lie, self._is_shown, lots, ratios)
        return decks, ratios

    def worlds(self, decks: Indices) -> Positions:
        """The game as it now stands, with each of the `decks`."""
        worlds = self.replayed(decks, now := len(self.actions))
        if (worlds.moves_made > now).any():
            return Positions.of(Positions.along(worlds.game(i), [now]) for i in range(len(worlds)))
        return worlds

    def _openings(self, decks: Indices) -> Positions:
        """The game as it began, with each of the `decks`."""
        rules, stored = self._rules, self._opening
        if stored["dealt"]:
            return Positions.from_decks(rules, decks, stored["attacker"])
        sizes = [len(part.split()) for part in (*stored["hands"], stored["talon"])]
        firsts = rules.deck - np.cumsum(sizes[::-1])[::-1]
        names = np.array([*map(str, rules.cards)])
        distinct, rows = np.unique(decks, axis=0, return_inverse=True)
        games = []
        for deck in distinct:
            _, *hands, talon = map(" ".join, np.split(names[deck], firsts))
            games.append(Game.from_dict(stored | {"hands": hands, "talon": talon}))
        return Positions.of(games)[rows.ravel()]


@kernel
def _follow(positions: Any, deck: Any, drawers: Any, drawn_at: Any, shown_at: Any) -> None:
    """Write who draws each place, and the first positions in which it is held and its card seen."""
    for i in range(len(positions) - 1, -1, -1):
        for seat in range(core.rules(positions[i]).players):
            hand = core.hand(positions[i], seat)
            for place in range(len(deck)):
                if hand >> deck[place] & 1:
                    drawers[place], drawn_at[place] = seat, i
        for place in range(len(deck)):
            if core.seen(positions[i]) >> deck[place] & 1:
                shown_at[place] = i


@kernel
def _swap_each(decks: Any, pairs: Any, may_lie: Any, is_shown: Any, lots: Any, ratios: Any) -> None:
    for i in range(len(decks)):
        deck = decks[i]
        total = _all_swaps(deck, pairs, may_lie, is_shown)
        left = lots[i] * total
        for k in range(len(pairs)):
            p, q = pairs[k, 0], pairs[k, 1]
            left -= _swap_weight(deck, p, q, may_lie, is_shown)
            if left < 0:
                deck[p], deck[q] = deck[q], deck[p]
                ratios[i] = total / _all_swaps(deck, pairs, may_lie, is_shown)
                break


@compiled
def _all_swaps(deck: Any, pairs: Any, may_lie: Any, is_shown: Any) -> float:
    total = 0.0
    for k in range(len(pairs)):
        total += _swap_weight(deck, pairs[k, 0], pairs[k, 1], may_lie, is_shown)
    return total


@compiled
def _swap_weight(deck: Any, p: int, q: int, may_lie: Any, is_shown: Any) -> float:
    """How often to offer a swap of the cards at two places. The swap back has the same weight."""
    is_allowed = may_lie[deck[p], q] & may_lie[deck[q], p]
    return is_allowed * (_RARELY if is_shown[deck[p]] & is_shown[deck[q]] else 1.0)
