"""What a move does: the course of a bout, and what follows it."""

from durak_env.compiler import compiled, wide
from durak_env.engine.actions import DEFEND, FORFEIT, SHOW, TAKE, TRANSFER, action_of
from durak_env.engine.bitboards import count, lowest
from durak_env.engine.legal import attack_limit, next_defender, next_partner, same_rank
from durak_env.engine.outcome import team
from durak_env.engine.state import (
    ALL,
    ANSWERING,
    FINISHED,
    MAX_HISTORY,
    NEIGHBOURS,
    NOBODY,
    NONE,
    THROWING,
    TRUNCATED,
    State,
    next_of,
    seat_after,
    talon_size,
)


@compiled
def play(state: State, action: int) -> None:
    """Make a legal move for the seat to play, or let it FORFEIT."""
    if action == FORFEIT:
        state.durak, state.forfeited = state.to_play, True
        state.phase = FINISHED
        return
    state.recent[state.moves % MAX_HISTORY] = state.to_play * 256 + action
    state.moves += 1

    n = state.cards
    if action < action_of(n, DEFEND, 0):
        lay_attack(state, action)
        return
    if action < action_of(n, TRANSFER, 0):
        defend(state, action - action_of(n, DEFEND, 0))
        if state.unbeaten:
            return
        state.passed = 0
    elif action < action_of(n, SHOW, 0):
        lay_attack(state, action - action_of(n, TRANSFER, 0))
        attack_with(state, state.defender, next_defender(state))
        return
    elif action == action_of(n, SHOW, 0):
        state.seen |= state.table_ranks & state.trumps
        state.trump_shown = state.volley_open = True
        attack_with(state, state.defender, next_defender(state))
        return
    elif action == action_of(n, TAKE, 0):
        state.taken = True
        state.passed = 0
    else:
        state.volley_open = False
        if state.unbeaten and not state.taken:
            state.phase = ANSWERING
            state.to_play = state.defender
            state.passed = 0
            return
        state.passed |= 1 << state.to_play

    thrower = next_thrower(state)
    if thrower == NOBODY:
        end_bout(state)
    else:
        state.phase = THROWING
        state.to_play = thrower


@compiled
def lead(state: State, attacker: int) -> None:
    """Let `attacker` lead at the next opponent clockwise who is still in."""
    attack_with(state, attacker, next_of(state.still_in & ~team(state, attacker), attacker))


@compiled
def attack_with(state: State, attacker: int, defender: int) -> None:
    """Give the attack to `attacker`, to lead a bout or after a transfer."""
    state.attacker = state.to_play = attacker
    state.defender = defender
    state.limit = attack_limit(state, defender)
    state.phase = THROWING


@compiled
def lay(state: State, card: int) -> None:
    state.hands[state.to_play] ^= 1 << card
    state.seen |= 1 << card
    state.table_ranks |= same_rank(state, card)


@compiled
def lay_attack(state: State, card: int) -> None:
    lay(state, card)
    state.unbeaten |= 1 << card
    state.attacks[state.attack_count] = card
    state.attack_count += 1
    state.volley_open = True


@compiled
def defend(state: State, card: int) -> None:
    """Beat the oldest unbeaten card."""
    lay(state, card)
    oldest = 1 << state.attacks[state.beaten_count]
    state.unbeaten ^= oldest
    state.beaten |= oldest
    state.defending |= 1 << card
    state.defences[state.beaten_count] = card
    state.beaten_count += 1


@compiled
def next_thrower(state: State) -> int:
    """Who is asked next to throw in: the attacker, then the others clockwise; or NOBODY."""
    if state.attack_count == state.limit or state.throwers == NONE:
        return NOBODY
    if state.taken and not state.throw_after_take:
        return NOBODY
    throwers = 1 << state.attacker
    if state.throwers == ALL:
        throwers = state.still_in & ~team(state, state.defender)
    elif state.throwers == NEIGHBOURS:
        throwers |= 1 << next_defender(state)
    waiting = throwers & ~state.passed
    while waiting:
        from_attacker_on = waiting & -(1 << state.attacker)
        seat = lowest(from_attacker_on if from_attacker_on else waiting)
        if state.hands[seat]:
            return seat
        waiting ^= 1 << seat
    return NOBODY


@compiled
def end_bout(state: State) -> None:
    table = state.unbeaten | state.beaten | state.defending
    beaten_off = not state.taken
    if beaten_off:
        state.discards |= table
    else:
        state.hands[state.defender] |= table
    clear_table(state)
    refill(state)
    state.first_bout = False
    state.bouts += 1

    still_in = 0
    for seat in range(state.players):
        still_in |= (state.hands[seat] != 0) << seat
    state.still_in = still_in
    if not still_in or not still_in & ~team(state, lowest(still_in)):
        state.phase = FINISHED
        if still_in:
            state.durak = lowest(still_in)
        elif not state.draws:
            state.durak = state.defender
    elif state.bouts == state.max_bouts:
        state.phase = TRUNCATED
    else:
        start_next_bout(state, beaten_off and state.hands[state.defender] != 0, beaten_off)


@compiled
def start_next_bout(state: State, defender_leads: bool, beaten_off: bool) -> None:
    if not state.teams:
        attacker = state.defender if defender_leads else next_of(state.still_in, state.defender)
        defender = next_of(state.still_in, attacker)
    elif beaten_off:  # Each team takes its turns in rotation.
        attacker = state.defender if defender_leads else next_partner(state, state.defender)
        defender = next_partner(state, state.attacker)
    else:
        attacker = next_partner(state, state.attacker)
        defender = next_partner(state, state.defender)
    attack_with(state, attacker, defender)


@compiled
def clear_table(state: State) -> None:
    state.unbeaten = state.beaten = state.defending = state.table_ranks = 0
    state.attack_count = state.beaten_count = state.passed = 0
    state.volley_open = state.taken = state.trump_shown = False


@compiled
def next_to_draw(state: State, turn: int) -> int:
    """Who draws `turn`th after a bout: the attacker, then clockwise, the defender last."""
    if turn == state.players - 1:
        return state.defender
    defenders_turn = state.defender - state.attacker
    if defenders_turn < 0:
        defenders_turn += state.players
    return seat_after(state, state.attacker, turn + (turn >= defenders_turn))


@compiled
def refill(state: State) -> None:
    for turn in range(state.players if talon_size(state) else 0):
        seat = next_to_draw(state, turn)
        if state.still_in >> seat & 1:
            draw(state, seat, min(state.hand_size - count(state.hands[seat]), talon_size(state)))


@compiled
def draw(state: State, seat: int, cards: int) -> None:
    hand, drawn = state.hands[seat], wide(state.drawn)
    for _ in range(cards):
        hand |= 1 << state.deck[drawn]
        drawn += 1
    state.hands[seat], state.drawn = hand, drawn
