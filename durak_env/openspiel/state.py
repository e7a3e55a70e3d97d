"""`DurakState`: a deal in progress, and then a `Game`."""

from collections.abc import Callable
from typing import Any

import pyspiel

from durak_env.errors import IllegalMoveError, PositionError
from durak_env.game.game import Game
from durak_env.game.notation import write_cards
from durak_env.game.rules import Rules
from durak_env.openspiel import dealing

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class _Course:
    """All of a state. OpenSpiel clones by `deepcopy`, and only the `game` needs copying."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.dealt: tuple[int, ...] = ()
        self.game: Game | None = None
        self.player = _CHANCE
        # Each seat's `View.information_state`, extended move by move: a view replays the game.
        self.recalled: tuple[str, ...] = ()

    def deal(self, outcome: int) -> None:
        possible = dict(dealing.outcomes(self.rules, self.dealt))
        if outcome not in possible:
            raise IllegalMoveError(
                f"chance cannot {dealing.describe(self.rules, outcome)} now; "
                f"its outcomes are {', '.join(map(str, possible))}"
            )
        self.dealt += (outcome,)
        if not dealing.outcomes(self.rules, self.dealt):
            game = self.game = dealing.game_from(self.rules, self.dealt)
            seats = range(self.rules.players)
            self.recalled = tuple(game.view(seat).information_state() for seat in seats)
            self.player = game.to_play or 0

    def play(self, game: Game, action: int) -> None:
        move, drawn = self.rules.move(action), game._fields["drawn"]
        game.play(move)
        recalled = [f"{text}; {self.player} {move}" for text in self.recalled]
        if len(cards := game._fields["deck"][drawn : game._fields["drawn"]]):
            drawn_cards = {self.rules.cards[card] for card in cards}
            for seat, hand in enumerate(game.hands):
                if own := [card for card in hand if card in drawn_cards]:
                    recalled[seat] += f"; draws {write_cards(own)}"
        self.recalled, seat_to_play = tuple(recalled), game.to_play
        self.player = _TERMINAL if seat_to_play is None else seat_to_play

    def __deepcopy__(self, memo: object) -> "_Course":
        twin = _Course(self.rules)
        vars(twin).update(vars(self), game=self.game and self.game.copy())
        return twin


class DurakState(pyspiel.State):
    """Actions are numbered as everywhere in durak-env. Forced moves are still moves."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._course = _Course(game.rules)

    def to_game(self) -> Game:
        """A copy of this state as a `Game`, whose `view(seat)` our agents act on."""
        if self._course.game is None:
            raise PositionError("the cards are still being dealt; apply the chance outcomes first")
        return self._course.game.copy()

    def current_player(self) -> int:
        return self._course.player

    def is_terminal(self) -> bool:
        return self._course.player == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return dealing.outcomes(self._course.rules, self._course.dealt)

    def returns(self) -> list[float]:
        game = self._course.game
        return list(self._course.rules.rewards(None if game is None else game.durak))

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "DurakState":
        """A state that `player` cannot tell from this one, each as likely as chance makes it."""
        game = self.to_game().view(player).sample_game(int(sampler() * 2**53))
        return self.get_game().new_initial_state()._follow(game)

    def _follow(self, game: Game) -> "DurakState":
        for action in (*dealing.deal_of(game), *game._log.since()[:, 1].tolist()):
            self.apply_action(action)
        return self

    def _legal_actions(self, player: int) -> list[int]:
        course = self._course
        return list(map(course.rules.action, course.game.legal_moves() if course.game else ()))

    def _apply_action(self, action: int) -> None:
        if self._course.game is None:
            self._course.deal(action)
        else:
            self._course.play(self._course.game, action)

    def _action_to_string(self, player: int, action: int) -> str:
        rules = self._course.rules
        return dealing.describe(rules, action) if player == _CHANCE else str(rules.move(action))

    def __str__(self) -> str:
        # Some of OpenSpiel's algorithms tell histories apart by this text.
        course = self._course
        steps = [dealing.describe(course.rules, outcome) for outcome in course.dealt]
        if course.game is None:
            return "; ".join(steps)
        steps += [str(move) for _, move in course.game.history]
        return f"{course.game}\n{'; '.join(steps)}"
