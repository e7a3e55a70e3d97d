"""Actions: their numbers, which are legal, and playing them."""

from durak_env.compiler import compiled, compiled_apart
from durak_env.core.cards import check_card
from durak_env.engine import actions, bout, legal
from durak_env.engine.actions import ATTACK, PASS, SHOW
from durak_env.engine.forced import advance
from durak_env.engine.legal import Moves
from durak_env.engine.state import State
from durak_env.errors import IllegalMoveError


@compiled
def action(position: State, kind: int, card: int = -1) -> int:
    """The action for ATTACK, DEFEND or TRANSFER with a card, or for SHOW, TAKE or PASS."""
    if not ATTACK <= kind | 0 <= PASS:
        raise IllegalMoveError("no such kind of move: use core.ATTACK to core.PASS")
    if kind < SHOW:
        check_card(position, card)
    return actions.action_of(position.cards, kind, card)


@compiled
def check_action(position: State, action: int) -> None:
    if not 0 <= action | 0 <= actions.action_of(position.cards, PASS, 0):
        raise IllegalMoveError("no such action: actions run from 0 to rules.num_actions - 1")


@compiled
def kind_of(position: State, action: int) -> int:
    """ATTACK, DEFEND, TRANSFER, SHOW, TAKE or PASS."""
    check_action(position, action)
    return actions.kind_of(position.cards, action)


@compiled
def card_of(position: State, action: int) -> int:
    """The card that an action lays, or -1."""
    check_action(position, action)
    return actions.card_of(position.cards, action)


@compiled
def legal_moves(position: State) -> Moves:
    """The legal moves as sets. All are empty once the game is over."""
    return legal.legal_moves(position)


@compiled
def legal_count(position: State) -> int:
    """How many actions are legal."""
    return legal.legal_count(position)


@compiled
def nth_legal(position: State, n: int) -> int:
    """The legal action that has `n` lower ones."""
    if not 0 <= n | 0 < legal.legal_count(position):
        raise IllegalMoveError("no such legal action: n runs from 0 to legal_count - 1")
    return legal.nth_legal(position, n)


@compiled
def is_legal(position: State, action: int) -> bool:
    """Whether the seat to play may choose `action`, which may be any integer."""
    return legal.is_legal(position, action)


@compiled_apart
def play(position: State, action: int) -> None:
    """Make a move for the seat to play. An illegal one raises and changes nothing."""
    if not legal.is_legal(position, action):
        raise IllegalMoveError("that action is not legal in this position; see legal_moves")
    advance(position, action, False)


@compiled
def play_unchecked(position: State, action: int) -> None:
    """`play`, a little faster. An illegal action ruins the position, and may crash Python."""
    bout.play(position, action)


@compiled
def skip_forced(position: State) -> None:
    """Make every move that has no alternative, up to the next choice or the end."""
    advance(position, legal.forced_action(position), True)
