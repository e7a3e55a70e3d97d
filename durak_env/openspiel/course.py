"""`Course`: all that an OpenSpiel state holds. It is a deal in progress, and then a `Game`."""

from typing import Any

import numpy as np
import pyspiel
from numpy.typing import NDArray

from durak_env.engine import single
from durak_env.errors import IllegalMoveError
from durak_env.game.game import Game
from durak_env.game.layout import observation_size
from durak_env.game.notation import write_cards
from durak_env.game.rules import Rules, numbering
from durak_env.openspiel import dealing
from durak_env.pickling import pickled

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


@pickled
class Course:
    """OpenSpiel clones by `deepcopy`, and only the `game` needs copying: the rest is replaced,
    never changed."""

    _legal: list[int] | None = None  # once they are asked for
    # The moves that `recalled` lacks: the seat, the action, and the cards that each seat drew.
    _unwritten: tuple[tuple[int, int, tuple[int, ...]], ...] = ()

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.dealt: tuple[int, ...] = ()
        self.game: Game | None = None
        self.player = CHANCE
        self.recalled: tuple[str, ...] = ()

    def legal(self) -> list[int]:
        """The actions of the seat to play, or of chance. The list must not be changed."""
        if self._legal is None:
            game = self.game
            self._legal = game._legal_actions() if game else dealing.choices(self.rules, self.dealt)
        return self._legal

    def deal(self, outcome: int) -> None:
        if outcome not in self.legal():
            raise IllegalMoveError(
                f"chance cannot {dealing.describe(self.rules, outcome)} now; "
                f"its outcomes are {', '.join(map(str, self.legal()))}"
            )
        self.dealt, self._legal = (*self.dealt, outcome), None
        if not self.legal():
            self.game, self._legal = dealing.game_from(self.rules, self.dealt), None
            self.player = self.game.to_play or 0

    def play(self, game: Game, action: int) -> None:
        if not 0 <= action < self.rules.num_actions:
            self.rules.move(action)  # It raises.
        seat, fields = self.player, game._fields
        before = fields["drawn"]
        following = game._play_action(seat, action)
        draws: tuple[int, ...] = ()
        if (after := fields["drawn"]) != before:
            cards = sum(1 << card for card in fields["deck"][before:after].tolist())
            draws = tuple(hand & cards for hand in game._hands())
        self._unwritten += ((seat, action, draws),)
        self.player, self._legal = TERMINAL if following == single.OVER else following, None

    def observation(self, seat: int) -> NDArray[np.int8]:
        """All zeros while the cards are being dealt."""
        observation = np.zeros(observation_size(self.rules, 0), np.int8)
        if self.game:
            mask = np.empty(self.rules.num_actions, np.int8)
            single.observe(self.game._now, seat, 0, observation, mask)
        return observation

    def recall(self, seat: int) -> str:
        """`View.information_state`, extended move by move, since a view replays the game."""
        assert self.game is not None
        if not self.recalled:
            opening, seats = self.game.rewound(), range(self.rules.players)
            self.recalled = tuple(opening.view(each).information_state() for each in seats)
        if self._unwritten:
            recalled = tuple(text + self._news(each) for each, text in enumerate(self.recalled))
            self.recalled, self._unwritten = recalled, ()
        return self.recalled[seat]

    def _news(self, seat: int) -> str:
        deck, news = numbering(self.rules), ""
        for mover, action, draws in self._unwritten:
            news += f"; {mover} {deck.moves[action]}"
            if draws and draws[seat]:
                news += f"; draws {write_cards(deck.cards_in(draws[seat]))}"
        return news

    def __deepcopy__(self, memo: Any) -> "Course":
        twin = Course.__new__(Course)
        vars(twin).update(vars(self), game=self.game and self.game.copy())
        return twin
