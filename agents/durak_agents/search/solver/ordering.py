"""Which moves the solver tries first: those of the lowest cost. This affects only its speed.

The weights were fitted to the size of the search that follows each move, in endgames from training
deals. Each has a value for every kind of choice, in the order of the constants below.
"""

from durak_env.compiler import compiled
from durak_env.engine.bitboards import Cards, count
from durak_env.engine.legal import beaters, same_rank, suit_cards
from durak_env.engine.state import ANSWERING, State

LEAD, THROW_IN, ADD_AFTER_TAKE, BEAT, PASS_ON = range(5)

# The mover's hand, the other's, every card of the mover's ranks, the mover's cards that the other
# cannot beat, those that it cannot beat without a trump, and the other's that the mover can beat.
Survey = tuple[Cards, Cards, Cards, Cards, Cards, Cards]


@compiled
def kind_of_choice(state: State) -> int:
    if state.phase == ANSWERING:
        return BEAT
    return ADD_AFTER_TAKE if state.taken else THROW_IN if state.attack_count else LEAD


@compiled
def unbeatable(state: State, cards: Cards, hand: Cards) -> Cards:
    """Those of `cards` that no card of `hand` beats."""
    # Each card of the hand spreads down its suit, in steps that double.
    inner = ~(state.lowest_rank << state.ranks - 1)
    below = hand >> 1 & inner
    for step in (1, 2, 4, 8):
        below |= below >> step & inner
        inner &= inner >> step
    return cards & ~below & (state.trumps if hand & state.trumps else -1)


@compiled
def survey(state: State) -> Survey:
    mine = state.hands[state.to_play]
    theirs = state.hands[state.attacker + state.defender - state.to_play]
    ranks = 0
    for suit in range(state.suits):
        ranks |= mine >> suit * state.ranks & (1 << state.ranks) - 1
    winners = unbeatable(state, mine, theirs)
    masters = unbeatable(state, mine & ~state.trumps, theirs & ~state.trumps)
    answered = theirs ^ unbeatable(state, theirs, mine)
    return mine, theirs, ranks * state.lowest_rank, winners, masters, answered


@compiled
def card_cost(state: State, hands: Survey, card: int, kind: int) -> int:
    mine, theirs, my_ranks, winners, masters, answered = hands
    rank, suit = same_rank(state, card), suit_cards(state, card // state.ranks)
    lower, answers = suit & (1 << card) - 1, theirs & beaters(state, card)
    mates = mine & rank ^ 1 << card
    is_only_guard = mine & suit & -(2 << card) == 0 and theirs & lower != 0
    return (
        (0, 0, 0, 0, 9)[kind]
        # What the card is good for later.
        + (109, 28, 34, 23, 20)[kind] * (state.trumps >> card & 1)
        + (-2, 21, -6, -6, -26)[kind] * count(theirs & lower)
        + (71, 30, -39, 0, 30)[kind] * count(mine & lower)
        + (18, 34, -19, 3, 10)[kind] * is_only_guard
        + (-4, 5, 27, 15, 9)[kind] * count(unbeatable(state, answered, mine ^ 1 << card))
        # Who holds the rest of its rank.
        + (17, -2, 2, -62, -26)[kind] * (mates == 0)
        + (-28, -32, 9, -19, -28)[kind] * count(mates & ~state.trumps)
        + (74, 3, -21, 29, 22)[kind] * (mates & state.trumps != 0)
        + (21, 33, 28, -72, 40)[kind] * (mates & winners != 0)
        + (38, 37, 9, 4, 9)[kind] * count(mates & masters)
        + (48, -49, -11, 32, 13)[kind] * (theirs & rank & state.trumps != 0)
        + (2, 0, 0, 93, 0)[kind] * (theirs & rank & ~state.table_ranks != 0)
        # How it could be beaten.
        + (16, -1, -29, -69, -22)[kind] * count(answers)
        + (-21, -24, -28, -1, -29)[kind] * (answers & suit == 0)
        + (-85, -27, -5, 13, 38)[kind] * (answers & ~my_ranks == 0)
    )


@compiled
def stop_cost(state: State, hands: Survey, kind: int) -> int:
    """The cost of passing or taking."""
    mine, theirs = hands[0], hands[1]
    more_trumps = count(mine & state.trumps) - count(theirs & state.trumps)
    return (
        (0, 52, 12, 51)[kind]
        + (0, -21, 12, -15)[kind] * min(count(mine), 6)
        + (0, 26, 24, 47)[kind] * min(count(theirs), 6)
        + (0, -17, 1, 23)[kind] * more_trumps
    )
