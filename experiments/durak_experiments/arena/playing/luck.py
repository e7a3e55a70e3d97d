"""`Luck`: how much of each game's result came from the cards, in the manner of AIVAT.

The luck of a deal or a draw is the worth of what came, less the mean worth of what could have come.
Both are estimated in the same way, with the rest of the talon shuffled afresh. So it has a mean of
zero given the game so far, however wrong the estimates are.
"""

import itertools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from durak_agents import load
from durak_agents.internal.play import CheckedEvaluator
from durak_env import Game, Player, Positions, SettingError
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.schedule import Chunk

MAX_LUCK = 1.5  # in a game, where a win scores 1; the sequential test needs a bound

_SAMPLES = 12  # orders of the talon, for each mean
_DRAWS_AHEAD = 2
_AT_ONCE = 2**11

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Luck:
    """Judges by the `critic`, here and some draws on. To get there, the entrants that have
    `stand_ins` play for themselves, and the critic's `priors` for the others.
    """

    def __init__(self, critic: Entrant, stand_ins: Mapping[int, Player]) -> None:
        self._critic = CheckedEvaluator(_evaluator(critic), f"the critic {critic.name}")
        self._stand_ins = stand_ins

    def check(self, deals: Positions) -> None:
        """Raise if the critic cannot judge these."""
        self._critic.check(deals.rules)
        self._critic.values(deals)

    def of(self, chunk: Chunk, games: Sequence[Game]) -> NDArray[np.float32]:
        """For each deal, the luck of the table's first member, as a mean score."""
        table, seating = chunk.table, np.array(chunk.table.seated)[chunk.seating()]
        numbers = chunk.numbers()
        keys = Player.seeds(table.seed, numbers // table.sides, 1, episodes=-2)[:, 0].tolist()
        # The games of a deal have the same key, so most of the noise in its samples cancels.
        samples = [list(_samples(game, key)) for game, key in zip(games, keys, strict=True)]
        parts = list(itertools.chain(*samples))
        game_of = np.repeat(np.arange(len(games)), list(map(len, samples)))
        part_of = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        positions, worths = Positions.of(parts), np.empty(len(part_of))
        # Shuffled, so that no place in a batch is more often that of what really came.
        random = np.random.default_rng([keys[0], 1])
        for rows in np.array_split(random.permutation(len(worths)), len(worths) // _AT_ONCE + 1):
            own = game_of[part_of[rows]]
            each = self._worths(positions[rows], seating[own], int(random.integers(2**62)))
            worths[rows] = each[np.arange(len(rows)), numbers[own] % table.sides]

        win, totals = max(table.rules.rewards(0)), np.zeros(len(games))
        means = np.bincount(part_of, worths.clip(-1, win)) / np.bincount(part_of) / (1 + win)
        for game, luck in zip(game_of[::2], means[::2] - means[1::2], strict=True):
            # Cutting off the total would bias it. A weight that is fixed beforehand does not.
            totals[game] += luck * min(1, MAX_LUCK - abs(totals[game]))
        return totals.reshape(-1, table.sides).mean(axis=1).astype(np.float32)

    def _worths(self, positions: Positions, entrants: Indices, seed: int) -> Floats:
        """The mean of the values now and after each of the next draws, or at the end."""
        values, seeds = [self._critic.values(positions)], itertools.count(seed)
        present = set(np.unique(entrants).tolist())
        can_play = self._critic.has_priors or present <= self._stand_ins.keys()
        for _ in range(_DRAWS_AHEAD if can_play else 0):
            talons = positions.talon_size
            while (going := (positions.talon_size == talons) & ~positions.is_over).any():
                movers = entrants[np.arange(len(positions)), positions.to_play]
                actions = np.zeros(len(positions), np.int64)
                for entrant in np.unique(movers[going]).tolist():
                    own = going & (movers == entrant)
                    actions[own] = self._actions(positions, own, entrant, next(seeds))
                positions.step(actions, where=going)
            values.append(self._critic.values(positions))
        return np.mean(values, axis=0, dtype=np.float64)

    def _actions(self, positions: Positions, where: Any, entrant: int, seed: int) -> Indices:
        if entrant in self._stand_ins:
            return positions.choose(self._stand_ins[entrant], seed, where=where)[where]
        return self._critic.favourites(positions, where)


def _evaluator(critic: Entrant) -> Any:
    found: Any = critic.given
    if critic.kind != "program" and isinstance(found, str | os.PathLike):
        found = load(found)
    found = getattr(found, "evaluator", found)
    # An agent's `values` are those of its moves.
    is_agent = hasattr(found, "act") and not hasattr(found, "priors")
    if is_agent or isinstance(found, type) or not callable(getattr(found, "values", None)):
        raise SettingError(
            f"{critic.name} cannot be a critic; give net, a model trained by self-play, or an "
            "Evaluator with values(positions)"
        )
    return found


def _samples(game: Game, key: int) -> Iterator[Positions]:
    """For the deal and each draw in turn: what came, and then what could have come."""
    random, before = np.random.default_rng(key), Positions.along(game)
    opening = Positions.of([game.rewound()])
    yield _shuffled(opening, 0, random)
    yield Positions.deal(game.rules, _SAMPLES, key)
    hidden, history = np.append(before.talon_size, game.talon_size).clip(1) - 1, game.history
    for move in np.flatnonzero((hidden[1:] < hidden[:-1]) & (hidden[:-1] > 1)).tolist():
        for kept in (hidden[move] - hidden[move + 1], 0):
            positions = _shuffled(before[move], kept, random)
            positions.step(np.full(len(positions), game.rules.action(history[move][1])))
            yield positions


def _shuffled(position: Positions, kept: int, random: np.random.Generator) -> Positions:
    """Copies whose talons begin with the same `kept` cards, and go on in any order."""
    free = max(0, int(position.talon_size[0]) - 1 - kept)
    if math.factorial(free) <= _SAMPLES:
        orders = np.array(list(itertools.permutations(range(free))), np.int64)
    else:  # Turning a shuffle round brings each card to the top, which evens out the sample.
        turns = (np.arange(free) + np.arange(free)[:, None]) % free
        shuffles = [random.permutation(free)[turns] for _ in range(0, _SAMPLES, free)]
        orders = np.concatenate(shuffles)[:_SAMPLES]
    copies = position.repeat(len(orders))
    copies.reorder_talon(np.hstack([np.tile(np.arange(kept), (len(orders), 1)), kept + orders]))
    return copies
