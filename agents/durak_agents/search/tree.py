"""Single-observer information-set MCTS (Cowling, Powley and Whitehouse, 2012), compiled.

One tree serves every sampled world. A node stands for a sequence of moves, and is judged only
against the iterations in whose world its move was legal.
"""

import math
from typing import Any

import numpy as np

from durak_agents.baselines.expert import expert_action
from durak_agents.baselines.rule_agent import Position
from durak_env import core
from durak_env.compiler import compiled, compiled_apart, kernel
from durak_env.core import is_legal, is_over, legal_count, nth_legal, roll

NODE = np.dtype(
    [
        ("rewards", "f8"),  # their sum, for the seat that made the move
        ("visits", "i4"),
        ("available", "i4"),  # how often the move could have been chosen
        ("parent", "i4"),
        ("child", "i4"),  # the newest
        ("sibling", "i4"),  # the next older
        ("action", "i2"),
        ("seat", "i2"),
    ],
    align=True,
)
Tree = Any  # An array of NODE.
Sampler = Any  # One item of `view.sampler()`.

ROOT = NO_NODE = 0  # The root is nobody's child.
# Playouts can go round in circles, so one that lasts this many bouts counts as a draw.
PLAYOUT_BOUTS = 100
_RANDOM_PERCENT = 5
_EXPLORATION = 0.7
# A bonus for the expert's move, which fades with visits. Without it, young nodes play at random
# and make the moves above them look worse than they are.
_TRUST = 1.0


@compiled_apart
def play_out(world: Position, sampler: Sampler) -> None:
    """Finish the game with the expert's moves, and now and then a random one."""
    last_bout = core.bout(world).number + PLAYOUT_BOUTS
    while not is_over(world) and core.bout(world).number < last_bout:
        if roll(sampler, 100) < _RANDOM_PERCENT:
            action = nth_legal(world, roll(sampler, legal_count(world)))
        else:
            action = expert_action(world)
        core.play_unchecked(world, action)
        core.skip_forced(world)


@compiled
def find_child(tree: Tree, node: int, action: int) -> int:
    child = tree[node].child
    while child != NO_NODE and tree[child].action != action:
        child = tree[child].sibling
    return child


@compiled
def untried_action(tree: Tree, node: int, world: Position, sampler: Sampler, advice: int) -> int:
    """A legal action that `node` has no child for: the `advice` first, then any."""
    action, moves = advice, legal_count(world)
    turn = roll(sampler, moves)
    while find_child(tree, node, action) != NO_NODE:
        turn += 1
        action = nth_legal(world, turn % moves)
    return action


@compiled
def add_child(tree: Tree, node: int, child: int, action: int, seat: int) -> None:
    new = tree[child]
    new.rewards, new.visits, new.available = 0.0, 0, 1
    new.parent, new.child, new.sibling = node, NO_NODE, tree[node].child
    new.action, new.seat = action, seat
    tree[node].child = child


@compiled
def best_child(tree: Tree, node: int, world: Position, advice: int) -> tuple[int, int]:
    """The legal child with the highest upper confidence bound, and how many are legal."""
    best, highest, legal = NO_NODE, -np.inf, 0
    child = tree[node].child
    while child != NO_NODE:
        move = tree[child]
        if is_legal(world, move.action):
            legal += 1
            move.available += 1
            bonus = _EXPLORATION * math.sqrt(math.log(move.available))
            bonus += _TRUST * (move.action == advice)
            bound = move.rewards / move.visits + bonus / math.sqrt(move.visits)
            if bound > highest:
                best, highest = child, bound
        child = move.sibling
    return best, legal


@kernel
def grow(tree: Tree, size: int, samplers: Any, worlds: Any, iterations: int) -> int:
    """Run `iterations` on a tree of `size` nodes; return its new size. A full tree only learns."""
    sampler, world = samplers[0], worlds[0]
    for _ in range(iterations):
        core.sample_world(sampler, world)
        node = ROOT
        while not is_over(world):
            moves, advice = legal_count(world), expert_action(world)
            child, tried = best_child(tree, node, world, advice)
            if tried < moves:
                if size == len(tree):
                    break
                action = untried_action(tree, node, world, sampler, advice)
                add_child(tree, node, size, action, core.to_play(world))
                child, size = size, size + 1
            node = child
            # Forced moves have nodes too, since another world may offer a choice there.
            core.play(world, tree[node].action)
            if tried < moves and moves > 1:
                break
        play_out(world, sampler)
        while node != ROOT:
            tree[node].visits += 1
            tree[node].rewards += core.reward(world, tree[node].seat)
            node = tree[node].parent
    return size
