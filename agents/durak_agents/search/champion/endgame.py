"""`Endgame`: the solver at the memo, once two players can name every card."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from durak_agents.search.solver.proof import UNLIMITED
from durak_agents.search.solver.prover import Answer, Prover, UndecidedError, play, result
from durak_env import IllegalMoveError, View, core
from durak_env.pickling import pickled

# What is proved is followed up whatever the budget. The proof is in the memo, so that is quick.
_FOLLOW_UP_NODES = 50_000_000


def is_open(view: View) -> bool:
    """Whether two players are left, and no card of the talon lies face down."""
    return view.talon_size <= 1 and len(view.still_in) == 2


@pickled
class Endgame:
    """What can be proved about an open view. `won` is the latest that the agent proved won."""

    def __init__(
        self, view: View, nodes: int, seconds: float | None, won: "Endgame | None"
    ) -> None:
        self._view, self._positions = view, view.sample_game(0).to_core()
        (self._other,) = set(view.still_in) - {view.seat}
        self._budget = max(nodes // 4, 1), seconds  # for `first_safe`
        self._is_drawn = False
        self._win: Answer | None = None  # by either seat
        if won and (proof := won.proof_for(view)):
            self._prover: Prover = proof[0]
            self._prover.allow(_FOLLOW_UP_NODES, None)
            # Holding to the bout that was promised keeps the winner from going in circles.
            self._find_win([view.seat], proof[1])
        if not self._win:
            self._prover = Prover(nodes, seconds)
            is_decided = self._find_win([view.seat, self._other], view.rules.max_bouts)
            self._is_drawn = is_decided and not self._win

    @property
    def winning_action(self) -> int | None:
        return self._win.action if self._win and self._win.seat == self._view.seat else None

    def first_safe(self, actions: Sequence[int]) -> int:
        """The first of `actions` that is not proved to lose; or the very first, if all are."""
        if self._win:
            return actions[0]
        self._prover.allow(*self._budget)
        for action in actions:
            try:
                if not self._loses(action):
                    return action
            except UndecidedError:
                return self._drawing_action(action) if self._is_drawn else action
        return actions[0]

    def _drawing_action(self, otherwise: int) -> int:
        self._prover.allow(_FOLLOW_UP_NODES, None)
        with suppress(UndecidedError):
            last_bout = self._view.rules.max_bouts
            return self._prover.can_win(self._positions, self._other, last_bout, UNLIMITED).action
        return otherwise

    def _loses(self, action: int) -> bool:
        after = core.empty(1)
        core.copy(self._positions[0], after[0])
        if play(after, action) < 0:
            return result(after, self._view.seat) < 0
        return self._prover.find_win(after, [self._other], self._view.rules.max_bouts) is not None

    def _find_win(self, seats: list[int], by_bout: int) -> bool:
        """Return whether the search came to an answer."""
        try:
            self._win = self._prover.find_win(self._positions, seats, by_bout)
        except UndecidedError:
            return False
        return True

    def proof_for(self, view: View) -> tuple[Prover, int] | None:
        """If `view` comes later in this game: the prover of its win, and the bout it promised."""
        before = self._view
        if not self._win or view.seat != before.seat or view.bouts >= self._win.bout:
            return None
        game = before.sample_game(0)
        try:
            for _, move in view.history[before.moves_made :]:
                game.play(move)
        except IllegalMoveError:
            return None
        is_same = game.view(view.seat).to_core().tobytes() == view.to_core().tobytes()
        return (self._prover, self._win.bout) if is_same else None

    def __setstate__(self, stored: dict[str, Any]) -> None:
        # The position may be another engine's.
        vars(self).update(stored, _positions=stored["_view"].sample_game(0).to_core())
