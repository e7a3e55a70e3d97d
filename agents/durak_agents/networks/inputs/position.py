"""The inputs that describe a position: for the policy, and what the critic sees besides."""

from durak_agents.networks.inputs.canonical import (
    MOVE_KINDS,
    Canonical,
    Form,
    Row,
    read_cards,
    reorder,
)
from durak_agents.networks.inputs.cards import (
    SUMMARY,
    answer,
    write_numbers,
    write_plane,
    write_summary,
)
from durak_env.compiler import compiled_apart
from durak_env.core import MAX_PLAYERS, count

_TALON_STEPS = (0, 1, 2, 4, 6, 9, 12, 18)
_HAND_STEPS = (0, 1, 2, 3, 4, 6)
_PER_SEAT = 5
_NUMBERS = 16


def position_size(cards: int, ranks: int, history: int) -> int:
    """How many columns `write_position` fills. It is the same for any number of players."""
    steps = len(_TALON_STEPS) + 2 * len(_HAND_STEPS)
    seats = (MAX_PLAYERS - 1) * _PER_SEAT
    recent = history * (2 + MOVE_KINDS + cards)
    return 8 * cards + 3 * ranks + 4 * SUMMARY + steps + seats + _NUMBERS + recent


def secrets_size(cards: int) -> int:
    """How many columns `write_secrets` fills."""
    return 3 * cards + (MAX_PLAYERS + 2) * SUMMARY + 4


@compiled_apart
def write_position(form: Form, row: Row, seen: Canonical, out: Row) -> None:
    """Fill the zeroed `out`."""
    n, ranks, table = form.cards, form.ranks, seen.unbeaten | seen.answered
    at = 0
    for cards in (seen.hand, seen.exposed, seen.to_beat, seen.unbeaten, table):
        at = write_plane(out, at, cards, n)
    for cards in (seen.rivals, seen.others, seen.unseen):
        at = write_plane(out, at, cards, n)
    at = write_plane(out, at, seen.trump_card, ranks)
    at = write_plane(out, at, seen.table_ranks, ranks)
    for rank in range(ranks):
        out[at + rank] = count(seen.hand & form.lowest_rank << rank) / 2
    at += ranks
    for cards in (seen.hand, seen.rivals, seen.unseen, table):
        at = write_summary(form, out, at, cards)

    talon, held = row[form.talon_size], row[form.hand_sizes]
    rival_holds = row[form.hand_sizes + seen.rival]
    for step in _TALON_STEPS:
        out[at] = talon <= step
        at += 1
    for step in _HAND_STEPS:
        out[at], out[at + 1] = held <= step, rival_holds <= step
        at += 2

    still_in = next_holds = 0
    for seat in range(form.players - 1, 0, -1):
        here = at + (seat - 1) * _PER_SEAT
        is_partner = form.teams and seat % 2 == 0  # The observation does not tell of teams.
        out[here] = -1 - row[form.still_in + seat] if is_partner else row[form.still_in + seat]
        out[here + 1] = row[form.hand_sizes + seat] / 6
        out[here + 2] = row[form.attacker + seat]
        out[here + 3] = row[form.defender + seat]
        out[here + 4] = row[form.passed + seat]
        if row[form.still_in + seat]:
            still_in += 1
            next_holds = row[form.hand_sizes + seat]
    at += (MAX_PLAYERS - 1) * _PER_SEAT

    defending = row[form.defender]
    unanswered, trumps_spent = answer(form, seen.hand if defending else seen.rivals, seen.unbeaten)
    numbers = (
        talon / 12,
        rival_holds / 6,
        next_holds / 6,
        (still_in - 1) / 2,
        1.0 * (still_in == 1),
        1.0 * form.transfers,
        1.0 * defending,
        1.0 * row[form.attacker],
        row[form.room] / 3,
        1.0 * row[form.volley_open],
        1.0 * row[form.taken],
        1.0 * row[form.trump_shown],
        1.0 * row[form.first_bout],
        count(seen.unbeaten) / 2,
        1.0 * (unanswered > 0),
        1.0 * trumps_spent,
    )
    at = write_numbers(out, at, numbers)

    for age in range(form.history):
        seats = form.history_seat + age * form.players
        out[at], out[at + 1] = row[seats], row[seats + seen.rival]
        for kind in range(MOVE_KINDS):
            out[at + 2 + kind] = row[form.history_kind + age * MOVE_KINDS + kind]
        card = reorder(form, seen, read_cards(form, row, form.history_card + age * n))
        at = write_plane(out, at + 2 + MOVE_KINDS, card, n)


@compiled_apart
def write_secrets(form: Form, row: Row, seen: Canonical, out: Row) -> None:
    """Fill the zeroed `out` from a `row` of the state, whose layout `form` describes."""
    n = form.cards
    rivals = others = next_three = next_hand = 0
    for seat in range(1, form.players):
        hand = reorder(form, seen, read_cards(form, row, form.other_hands + (seat - 1) * n))
        write_summary(form, out, seat * SUMMARY, hand)
        if seat == seen.rival:
            rivals = hand
        else:
            others |= hand
    for card in range(n):
        depth = row[form.talon_order + card]
        next_three |= (0 < depth <= 3) << card
        next_hand |= (0 < depth <= form.hand_size) << card
    next_hand = reorder(form, seen, next_hand)

    write_summary(form, out, 0, rivals)
    at = write_summary(form, out, MAX_PLAYERS * SUMMARY, reorder(form, seen, next_three))
    at = write_summary(form, out, at, next_hand)
    for cards in (rivals, others, next_hand):
        at = write_plane(out, at, cards, n)
    unanswered, trumps_spent = answer(form, rivals, seen.unbeaten)
    out[at], out[at + 1] = unanswered > 0, trumps_spent
    out[at + 2] = count(rivals & seen.table_ranks * form.lowest_rank) / 2
    out[at + 3] = count(others & seen.table_ranks * form.lowest_rank) / 2
