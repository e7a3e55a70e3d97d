"""`DurakState`: OpenSpiel's interface to a game in progress."""

from collections.abc import Callable
from typing import Any

import pyspiel

from durak_env.errors import PositionError
from durak_env.game.game import Game
from durak_env.openspiel import dealing
from durak_env.openspiel.course import CHANCE, TERMINAL, Course
from durak_env.pickling import pickled


@pickled
class DurakState(pyspiel.State):
    """Actions are numbered as everywhere in durak-env. Forced moves are still moves."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._course = Course(game.rules)

    def to_game(self) -> Game:
        """A copy of this state as a `Game`, whose `view(seat)` our agents act on."""
        if self._course.game is None:
            raise PositionError("the cards are still being dealt; apply the chance outcomes first")
        return self._course.game.copy()

    def current_player(self) -> int:
        return self._course.player

    def is_terminal(self) -> bool:
        return self._course.player == TERMINAL

    # OpenSpiel's own forms of the next four go to C++, which calls back here several times. These
    # spare a caller in Python that journey in the usual case.

    def is_chance_node(self) -> bool:
        return self._course.player == CHANCE

    def legal_actions(self, *player: int, **named: int) -> list[int]:
        if named or player not in ((), (self._course.player,)):
            return super().legal_actions(*player, **named)
        return self._course.legal().copy()

    def legal_actions_mask(self, *player: int, **named: int) -> list[int]:
        course = self._course
        if named or course.player < 0 or player not in ((), (course.player,)):
            return super().legal_actions_mask(*player, **named)
        mask = [0] * course.rules.num_actions
        for action in course.legal():
            mask[action] = 1
        return mask

    def observation_tensor(self, *player: int, **named: int) -> list[float]:
        course = self._course
        if named or course.player < 0 or player not in ((), (course.player,)):
            return super().observation_tensor(*player, **named)
        return course.observation(course.player).astype(float).tolist()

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
        return self._course.legal().copy() if self._course.game else []

    def _apply_action(self, action: int) -> None:
        if self._course.game is None:
            self._course.deal(action)
        else:
            self._course.play(self._course.game, action)

    def _action_to_string(self, player: int, action: int) -> str:
        rules = self._course.rules
        return dealing.describe(rules, action) if player == CHANCE else str(rules.move(action))

    def __str__(self) -> str:
        # Some of OpenSpiel's algorithms tell histories apart by this text.
        course = self._course
        steps = [dealing.describe(course.rules, outcome) for outcome in course.dealt]
        if course.game is None:
            return "; ".join(steps)
        steps += [str(move) for _, move in course.game.history]
        return f"{course.game}\n{'; '.join(steps)}"
