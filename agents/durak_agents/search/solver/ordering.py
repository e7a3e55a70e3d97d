"""Which moves the solver tries first: those of the lowest cost. This affects only its speed.

The weights were fitted to the size of the search that follows each move, in endgames from training
deals. Each has a value for every kind of choice, in the order of the constants below.
"""

from durak_agents.baselines.rule_agent import Position
from durak_env import core
from durak_env.compiler import compiled
from durak_env.core import beaters, count, same_rank, suit_cards

LEAD, THROW_IN, ADD_AFTER_TAKE, BEAT, PASS_ON = range(5)

# The mover's hand, the other's, every card of the mover's ranks, the mover's cards that the other
# cannot beat, those that it cannot beat without a trump, and the other's that the mover can beat.
Survey = tuple[int, int, int, int, int, int]


@compiled
def weight(kind: int, a: int, b: int, c: int, d: int, e: int) -> int:
    """The `kind`th of five constants, from -128 to 127. Indexing a tuple would branch."""
    packed = (a & 255) | (b & 255) << 8 | (c & 255) << 16 | (d & 255) << 24 | (e & 255) << 32
    return (packed << (56 - 8 * kind)) >> 56


@compiled
def kind_of_choice(position: Position) -> int:
    bout = core.bout(position)
    if bout.answering:
        return BEAT
    return ADD_AFTER_TAKE if bout.taken else THROW_IN if bout.attacks else LEAD


@compiled
def unbeatable(deck: core.Deck, cards: int, hand: int) -> int:
    """Those of `cards` that no card of `hand` beats."""
    # Each card of the hand spreads down its suit, in steps that double.
    inner = ~(deck.lowest_rank << deck.ranks - 1)
    below = hand >> 1 & inner
    for step in (1, 2, 4, 8):
        below |= below >> step & inner
        inner &= inner >> step
    return cards & ~below & (deck.trumps if hand & deck.trumps else -1)


@compiled
def survey(position: Position) -> Survey:
    deck, bout, seat = core.deck(position), core.bout(position), core.to_play(position)
    mine = core.hand(position, seat)
    theirs = core.hand(position, bout.attacker + bout.defender - seat)
    ranks = 0
    for suit in range(deck.suits):
        ranks |= mine >> suit * deck.ranks & (1 << deck.ranks) - 1
    winners = unbeatable(deck, mine, theirs)
    masters = unbeatable(deck, mine & ~deck.trumps, theirs & ~deck.trumps)
    answered = theirs ^ unbeatable(deck, theirs, mine)
    return mine, theirs, ranks * deck.lowest_rank, winners, masters, answered


@compiled
def card_cost(position: Position, hands: Survey, card: int, kind: int) -> int:
    mine, theirs, my_ranks, winners, masters, answered = hands
    deck = core.deck(position)
    rank, suit = same_rank(position, card), suit_cards(position, core.suit_of(position, card))
    lower, answers = suit & (1 << card) - 1, theirs & beaters(position, card)
    mates = mine & rank ^ 1 << card
    is_only_guard = mine & suit & -(2 << card) == 0 and theirs & lower != 0
    return (
        weight(kind, 0, 0, 0, 0, 9)
        # What the card is good for later.
        + weight(kind, 109, 28, 34, 23, 20) * (deck.trumps >> card & 1)
        + weight(kind, -2, 21, -6, -6, -26) * count(theirs & lower)
        + weight(kind, 71, 30, -39, 0, 30) * count(mine & lower)
        + weight(kind, 18, 34, -19, 3, 10) * is_only_guard
        + weight(kind, -4, 5, 27, 15, 9) * count(unbeatable(deck, answered, mine ^ 1 << card))
        # Who holds the rest of its rank.
        + weight(kind, 17, -2, 2, -62, -26) * (mates == 0)
        + weight(kind, -28, -32, 9, -19, -28) * count(mates & ~deck.trumps)
        + weight(kind, 74, 3, -21, 29, 22) * (mates & deck.trumps != 0)
        + weight(kind, 21, 33, 28, -72, 40) * (mates & winners != 0)
        + weight(kind, 38, 37, 9, 4, 9) * count(mates & masters)
        + weight(kind, 48, -49, -11, 32, 13) * (theirs & rank & deck.trumps != 0)
        + weight(kind, 2, 0, 0, 93, 0) * (theirs & rank & ~core.bout(position).ranks != 0)
        # How it could be beaten.
        + weight(kind, 16, -1, -29, -69, -22) * count(answers)
        + weight(kind, -21, -24, -28, -1, -29) * (answers & suit == 0)
        + weight(kind, -85, -27, -5, 13, 38) * (answers & ~my_ranks == 0)
    )


@compiled
def stop_cost(position: Position, hands: Survey, kind: int) -> int:
    """The cost of passing or taking."""
    mine, theirs, deck = hands[0], hands[1], core.deck(position)
    more_trumps = count(mine & deck.trumps) - count(theirs & deck.trumps)
    return (
        weight(kind, 0, 52, 12, 51, 0)
        + weight(kind, 0, -21, 12, -15, 0) * min(count(mine), 6)
        + weight(kind, 0, 26, 24, 47, 0) * min(count(theirs), 6)
        + weight(kind, 0, -17, 1, 23, 0) * more_trumps
    )
