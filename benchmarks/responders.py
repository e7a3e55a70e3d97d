"""How much of the exact best response's gain the searching responder finds, on the presets.

Run `python benchmarks/responders.py`.
Every deal and every move of the agent is walked, so the figures have no luck of the cards in them.
"""

import functools
import itertools
from typing import Any

from durak_agents import load
from durak_env import Game, Move, Positions, Rules, View, preset
from durak_experiments import exploitability, search_exploiter


def deals(rules: Rules) -> list[Game]:
    """Each deal once, whatever the order of the cards in a hand."""
    size = rules.hand_size
    decks = [
        deck
        for deck in itertools.permutations(range(rules.deck))
        if rules.cards[deck[-1]].suit == rules.trump
        and all(sorted(deck[at : at + size]) == list(deck[at : at + size]) for at in (0, size))
    ]
    dealt = Positions.from_decks(rules, decks)
    return [dealt.game(i) for i in range(len(dealt))]


def gain(name: str, rules: Rules) -> float:
    """The responder's mean reward against the agent, summed over the seats."""
    agent: Any = load(name)
    responder: Any = search_exploiter(name, rules, games=2).responder
    seeds = itertools.count()

    @functools.cache
    def response(view: View) -> Move | str:
        responder.reset(next(seeds))
        return responder.act(view)

    def value(game: Game, seat: int) -> float:
        if game.is_over:
            return game.rewards[seat]
        view, total = game.view(game.to_play), 0.0
        chances = {response(view): 1} if view.seat == seat else agent.policy(view)
        for move in filter(chances.get, chances):
            after = game.copy()
            after.play(move)
            total += chances[move] * value(after, seat)
        return total

    games = deals(rules)
    return sum(value(game, seat) for game in games for seat in (0, 1)) / len(games)


if __name__ == "__main__":
    for small, name in itertools.product(("small", "large"), ("random", "greedy", "expert")):
        found, exact = gain(name, preset(small)), exploitability(name, small).nash_conv
        print(f"{name} on {small}: {found:.4f} of {exact:.4f}, {found / exact:.1%}", flush=True)
