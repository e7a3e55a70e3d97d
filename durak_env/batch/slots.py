"""`Slots`: an array of games in which each place plays one episode after another."""

from typing import Any

import numpy as np

from durak_env import checks
from durak_env.engine import many
from durak_env.engine.randomness import PURPOSES, as_key
from durak_env.game import actions, dealing
from durak_env.game.actions import Indices
from durak_env.game.array import GameArray
from durak_env.game.game import Game
from durak_env.game.positions import Starts, checked_starts
from durak_env.game.rules import Rules
from durak_env.pickling import pickled

MAX_GAMES = 1_000_000


@pickled
class Slots(GameArray):
    """Game i is the deal (`purpose`, `seed`, i, `episodes[i]`), or the start that those choose.

    Nothing restarts by itself.
    """

    def __init__(
        self,
        rules: Rules,
        size: int,
        seed: int | None,
        *,
        purpose: str,
        skip_forced: bool,
        starts: Starts | None = None,
    ) -> None:
        size = checks.integer("the number of games", size, 1, MAX_GAMES)
        self.seed = checks.seed(seed)
        self.purpose = checks.choice("purpose", purpose, PURPOSES)
        self.starts = checked_starts(starts, rules)
        super().__init__(rules, size, 32, checks.flag("skip_forced", skip_forced))
        # Until its first deal a slot holds a game all the same, so that every state is sound.
        self.episodes = np.full(size, -2)
        self._deal_next(self.all, 0, False)

    def reseed(self, seed: int) -> None:
        """Make the next deal of every game the first of `seed`."""
        self.seed = checks.seed(seed)
        self.episodes[:] = -1

    def deal(self, which: Indices) -> Indices | None:
        """Start the next episode of these games.

        With `starts`, returns who is to play in each before any forced move.
        """
        if self.starts is None:
            self._deal_next(which, self.seed, self.skip_forced)
            return None
        self.episodes[which] += 1
        dealing.begin(self, which, (self.purpose, self.seed, self.all, self.episodes), self.starts)
        movers = self.to_play(which)
        many.open_games(self.states, which, self.skip_forced)
        return movers

    def _deal_next(self, which: Indices, seed: int, skip_forced: bool) -> None:
        arrays = self.states, self.lengths, self.given, self.episodes
        many.deal_next(*arrays, which, PURPOSES[self.purpose], as_key(seed), skip_forced)
        self.forget(which)

    def place(self, i: int, game: Game) -> None:
        """Put a copy of `game` in place of game i."""
        self.put(self.all[i : i + 1], GameArray.of([game]), self.all[:1])
        many.open_games(self.states, self.all[i : i + 1], self.skip_forced)

    def previous(self, which: Indices, moves: Indices) -> GameArray:
        """The dealt games that have just ended in these slots, after so many `moves`.

        Their logs stay intact until the next step, which saves keeping their states.
        """
        games = GameArray(self.rules, len(which))
        deals = self.purpose, self.seed, which, self.episodes[which] - 1
        dealing.begin(games, games.all, deals, None)
        games.logs = self.logs[which]
        games.replay(moves, np.ones(len(which), bool))
        return games

    def as_actions(self, given: Any) -> Indices:
        """A private int64 copy of the actions, one in range for each game."""
        return actions.in_range(self.rules, actions.as_integers(given, self.size), self.all)

    def index(self, i: Any) -> int:
        return checks.integer("the index of a game", i, 0, self.size - 1)


def forfeits(on_illegal: str) -> bool:
    """Whether the setting `on_illegal` asks for a forfeit in place of an error."""
    return checks.choice("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
