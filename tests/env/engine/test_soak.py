"""Random games under random rules, checked after every move. `make soak` plays ten million.

Numba compiles these asserts, so pytest must leave them as they are: PYTEST_DONT_REWRITE.
"""

import os
import random

import numpy as np

from durak_env import Layout
from durak_env.compiler import compiled_apart, kernel
from durak_env.engine import knowledge
from durak_env.engine.actions import TAKE, action_of
from durak_env.engine.bitboards import count
from durak_env.engine.bout import play
from durak_env.engine.deal import deal
from durak_env.engine.legal import is_legal, legal_count, nth_legal
from durak_env.engine.observation import write_mask, write_observation, write_state
from durak_env.engine.outcome import losers, reward, team
from durak_env.engine.randomness import derive, roll
from durak_env.engine.state import FINISHED, NOBODY, is_over, snapshot, talon_size
from durak_env.game.rules import blank_states
from tests.env.playing import random_rules

GAMES = int(os.getenv("DURAK_SOAK_GAMES", "20000"))
GAMES_PER_RULES = 200
HISTORY, UNTOUCHED = 3, 99


@compiled_apart
def check_cards(state):
    everywhere = state.discards | state.unbeaten | state.beaten | state.defending
    total = count(state.discards) + count(state.unbeaten) + 2 * count(state.beaten)
    assert everywhere & ~state.seen == 0, "a card was played unseen"
    for seat in range(state.players):
        everywhere |= state.hands[seat]
        total += count(state.hands[seat])
        assert state.still_in >> seat & 1 or not state.hands[seat], "a seat is out with cards"
    for place in range(state.drawn, state.cards):
        everywhere |= 1 << state.deck[place]
    assert everywhere == (1 << state.cards) - 1, "a card is lost"
    assert total + talon_size(state) == state.cards, "a card is in two places"


@compiled_apart
def check_bout(state):
    attackers = team(state, state.attacker)
    assert not attackers >> state.defender & 1, "a team attacks itself"
    if state.teams and state.to_play != state.defender:
        assert attackers >> state.to_play & 1, "a defender's partner throws in"
    assert state.still_in >> state.to_play & state.still_in >> state.defender & 1, "a seat is out"
    assert state.attack_count == count(state.unbeaten | state.beaten), "attacks are miscounted"
    assert state.beaten_count == count(state.defending), "defences are miscounted"
    assert state.attack_count <= state.limit <= state.max_attacks, "too many attacks"
    assert count(state.unbeaten) <= count(state.hands[state.defender]), "too many to beat"
    assert legal_count(state) > 0, "no move"


@compiled_apart
def check_end(state):
    total = 0.0
    for seat in range(state.players):
        total += reward(state, seat)
    assert abs(total) < 1e-9, "rewards do not sum to zero"
    if state.phase == FINISHED:
        assert not state.still_in & ~losers(state) and not talon_size(state), "ended early"
        assert (state.durak == NOBODY) == (state.draws != 0 and not state.still_in), "wrong draw"
    else:
        assert state.bouts == state.max_bouts and state.durak == NOBODY, "cut off wrongly"


@compiled_apart
def check_writing(state, observation, whole, mask):
    """Vector stores escape Numba's bounds checks, so each row has a spare byte to watch."""
    observation[-2] = UNTOUCHED
    write_observation(state, state.to_play, HISTORY, observation)
    write_state(state, state.to_play, whole)
    write_mask(state, mask)
    assert observation[-2] != UNTOUCHED, "the layout has another size"
    assert observation[-1] == whole[-1] == mask[-1] == UNTOUCHED, "wrote past the end"
    for action in range(len(mask) - 1):
        assert mask[action] == is_legal(state, action), "the mask is wrong"


@compiled_apart
def check_redeal(opening, actions, seat, trail, clues):
    knowledge.start_trail(opening, trail)
    for action in actions:
        knowledge.extend_trail(trail, action)
    knowledge.gather_clues(trail, seat, clues)
    world = snapshot(trail.state)
    own = world.hands[seat]
    knowledge.redact(world, seat)
    knowledge.redeal(world, clues)
    check_cards(world)
    assert world.hands[seat] == own, "a redeal changed the seat's own hand"


@kernel
def soak(states, key, rows, log, trails, clues):
    state, moves = states[0], 0
    for game in range(len(clues)):
        deal(state, derive(key, game))
        opening, thorough = snapshot(state), game % 50 == 0
        while not is_over(state):
            check_bout(state)
            if thorough:
                check_writing(state, *rows)
            action = nth_legal(state, roll(state, legal_count(state)))
            if game % 2 and action == action_of(
                state.cards, TAKE, 0
            ):  # Uniform play seldom beats all.
                action = nth_legal(state, roll(state, legal_count(state)))
            if state.moves < len(log):
                log[state.moves] = action
            play(state, action)
            check_cards(state)
        check_end(state)
        moves += state.moves
        if thorough:
            so_far = log[: roll(state, min(state.moves, len(log)))]
            check_redeal(opening, so_far, roll(state, state.players), trails[0], clues[game])
    return moves


def test_random_games_under_any_rules_keep_every_invariant():
    moves = in_teams = 0
    for seed in range(GAMES // GAMES_PER_RULES):
        rules = random_rules(random.Random(seed))
        in_teams += GAMES_PER_RULES * rules.teams
        sizes = Layout(rules, HISTORY).size, Layout(rules, state=True).size, rules.num_actions
        rows = tuple(np.full(size + 1, UNTOUCHED, np.int8) for size in sizes)
        log, clues = np.zeros(200, np.uint8), np.zeros(GAMES_PER_RULES, knowledge.CLUES)
        try:
            moves += soak(blank_states(rules), seed, rows, log, np.zeros(1, knowledge.TRAIL), clues)
        except (AssertionError, IndexError) as error:
            error.add_note(f"seed {seed}, {rules}")
            raise
    print(f"{GAMES:,} games, {in_teams:,} of them in teams, {moves:,} moves")
    assert moves > 10 * GAMES and in_teams
