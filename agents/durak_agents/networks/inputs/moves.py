"""The inputs that describe one legal move. The same weights then judge every card."""

from durak_agents.networks.inputs.canonical import (
    MOVE_KINDS,
    Canonical,
    Form,
    Row,
    ranks_of,
    trumps,
)
from durak_agents.networks.inputs.cards import (
    answer,
    chance_of_any,
    cheapest_beater,
    higher_in_suit,
    suit_of,
    write_numbers,
)
from durak_env.compiler import compiled_apart
from durak_env.core import DEFEND, SHOW, count, lowest

_NUMBERS = 33


def move_size(ranks: int) -> int:
    """How many columns `write_move` fills."""
    return MOVE_KINDS + ranks + _NUMBERS


@compiled_apart
def write_move(form: Form, seen: Canonical, kind: int, card: int, out: Row) -> None:
    """Fill the zeroed `out` for a move whose card is in the standard order."""
    if kind >= SHOW:
        out[kind] = 1
        return
    rank, is_trump = form.rank_of[card], card < form.ranks
    out[kind] = out[MOVE_KINDS + rank] = 1

    rest = seen.hand ^ 1 << card
    rivals, unseen, hidden = seen.rivals, seen.unseen, count(seen.unseen)
    same_rank, suit = form.lowest_rank << rank, suit_of(form, card)
    higher = higher_in_suit(form, card)
    lower = suit & ~higher
    plain = ~trumps(form)
    over_trumps = 0 if is_trump else trumps(form)
    cheaper = plain & form.lowest_rank * ((1 << rank) - 1) | (plain | lower if is_trump else 0)

    # What the bout would come to: for the rest of my hand, or for the rival's known cards.
    if kind == DEFEND:
        unanswered, trumps_spent = answer(form, rest, seen.unbeaten ^ seen.to_beat)
    else:
        unanswered, trumps_spent = answer(form, rivals, seen.unbeaten | 1 << card)
    reply = cheapest_beater(form, rivals, card)
    throwers_hidden = seen.rival_hidden + seen.others_hidden
    threats = same_rank & rivals
    unanswered_threats, _ = answer(form, rest, threats)

    the_card_and_its_rank = (
        1.0 * is_trump,
        2 * rank / form.ranks,
        2 * is_trump * rank / form.ranks,
        1.0 * (seen.exposed >> card & 1),
        1.0 * (seen.table_ranks >> rank & 1),
        1.0 * (rest == 0),
        1.0 * (rest & cheaper == 0),
        count(rest & cheaper) / 4,
        1.0 * count(rest & same_rank & plain),
        1.0 * (rest & same_rank & ~plain != 0),
        1.0 * count(threats & plain),
        1.0 * (threats & ~plain != 0),
        1.0 * count(seen.others & same_rank),
        count(unseen & same_rank) / 2,
        chance_of_any(count(unseen & same_rank), hidden, throwers_hidden),
        1.0 * (unanswered_threats > 0),
    )
    what_beats_it = (
        count(rest & higher) / 2,
        count(rest & lower) / 2,
        1.0 * (rest & suit == 0),
        count(rivals & higher) / 2,
        count(rivals & lower) / 2,
        count(unseen & higher) / 3,
        count(unseen & lower) / 3,
        count(seen.others & higher) / 2,
        1.0
        if rivals & higher
        else chance_of_any(count(unseen & higher), hidden, seen.rival_hidden),
        1.0
        if reply
        else chance_of_any(count(unseen & (higher | over_trumps)), hidden, seen.rival_hidden),
        1.0 * ((rivals | unseen | seen.others | seen.trump_card) & higher == 0),
        1.0 * (reply & ~plain != 0),
        2 * form.rank_of[lowest(reply)] / form.ranks if reply else 0.0,
        1.0 * (ranks_of(form, reply) & ranks_of(form, rest & plain) != 0),
        count(ranks_of(form, (rivals | unseen) & higher) & ranks_of(form, rest)) / 2,
        1.0 * (unanswered > 0),
        1.0 * trumps_spent,
    )
    at = write_numbers(out, MOVE_KINDS + form.ranks, the_card_and_its_rank)
    write_numbers(out, at, what_beats_it)
