"""`Endgame`: the solver at the table, once two players can name every card."""

from collections.abc import Sequence
from contextlib import suppress

from durak_agents.search.solver.proof import UNLIMITED
from durak_agents.search.solver.prover import Answer, Prover, UndecidedError
from durak_agents.search.worlds import first_world
from durak_env import View
from durak_env.engine import single
from durak_env.engine.state import copy_states

# What is proved is followed up whatever the budget. The proof is in the table, so that is quick.
_FOLLOW_UP_NODES = 50_000_000


def is_open(view: View) -> bool:
    """Whether two players are left, and no card of the talon lies face down."""
    return view.talon_size <= 1 and view._players_in() == 2


class Endgame:
    """What can be proved about an open view. `won` is the latest that the agent proved won."""

    def __init__(
        self, view: View, nodes: int, seconds: float | None, won: "Endgame | None"
    ) -> None:
        self._view, self._states = view, first_world(view, 0)
        self._other = (int(view._fields["still_in"]) ^ 1 << view.seat).bit_length() - 1
        self._budget = max(nodes // 4, 1), seconds  # for `first_safe`
        self._is_drawn = False
        self._win: Answer | None = None  # by either seat
        if won and won._win and won._leads_to(view) and view.bouts < won._win.bout:
            self._prover: Prover = won._prover
            self._prover.allow(_FOLLOW_UP_NODES, None)
            # Holding to the bout that was promised keeps the winner from going in circles.
            self._find_win([view.seat], won._win.bout)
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
            return self._prover.can_win(self._states, self._other, last_bout, UNLIMITED).action
        return otherwise

    def _loses(self, action: int) -> bool:
        after = copy_states(self._states)
        if single.step(after, action, False) == single.OVER:
            return bool(after["durak"][0] == self._view.seat)
        return self._prover.find_win(after, [self._other], self._view.rules.max_bouts) is not None

    def _find_win(self, seats: list[int], by_bout: int) -> bool:
        """Return whether the search came to an answer."""
        try:
            self._win = self._prover.find_win(self._states, seats, by_bout)
        except UndecidedError:
            return False
        return True

    def _leads_to(self, view: View) -> bool:
        before = self._view
        return (
            view.seat == before.seat
            and view._states[0].tobytes() == before._states[0].tobytes()
            and view._actions.startswith(before._actions)
        )
