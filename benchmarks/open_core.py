"""The two examples of "Write your own search" beside `ismcts`, and the cost of tokens and views.

Run `python benchmarks/open_core.py`. All figures are CPU time on one core, taken in turns.
"""

import time
from collections.abc import Callable
from pathlib import Path

from durak_agents import load
from durak_env import Game, GameBatch, Rules, View
from durak_experiments.speed.loops import Picker

EXAMPLES = Path(__file__).parents[1] / "examples" / "search"
WORLDS, ITERATIONS = 64, 1000


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def choices(games: int) -> list[View]:
    """Every decision with a choice in some games of `expert`."""
    views, expert = [], load("expert")
    for slot in range(games):
        game = Game(seed=0, slot=slot, purpose="validation")
        while not game.is_over:
            view = game.view(game.to_play)
            views += [view] * (len(view.legal_moves()) > 1)
            game.play(expert.act(view))
    return views


def searches() -> None:
    views = choices(4)
    agents = {
        "ismcts": load("ismcts", 0, iterations=ITERATIONS),
        "flat.py": load(f"{EXAMPLES}/flat.py:FlatMonteCarlo", 0, worlds=WORLDS),
        "tree.py": load(f"{EXAMPLES}/tree.py:TreeSearch", 0, iterations=ITERATIONS),
    }
    spent = dict.fromkeys(agents, 0.0)
    for k, view in enumerate([views[-1], *views]):  # The first only compiles.
        for name, agent in agents.items():
            spent[name] += seconds(agent.act, view) * (k > 0)
    playouts = dict.fromkeys(agents, ITERATIONS * len(views))
    playouts["flat.py"] = WORLDS * sum(len(view.legal_moves()) for view in views)
    pace = {name: playouts[name] / spent[name] for name in agents}
    print(f"ismcts: {pace['ismcts']:,.0f} playouts a second")
    for name, target in (("flat.py", 0.5), ("tree.py", 0.8)):
        print(f"{name}: {pace[name] / pace['ismcts']:.2f} of that (target {target})")


def tokens() -> None:
    batches, pick = [GameBatch(size=1024, seed=0) for _ in range(3)], Picker()
    outs = [batch.reset() for batch in batches]

    def step(k: int) -> None:
        batches[k].step(pick(outs[k].action_mask), out=outs[k])
        if k:
            batches[k].tokens(None if k == 1 else 64)

    spent = [0.0] * 3
    for turn in range(30):
        for k in range(3):
            spent[k] += sum(seconds(step, k) for _ in range(20)) * (turn >= 10)
    print(
        f"a batch's step with the whole history as tokens: {spent[0] / spent[1]:.2f} of the pace "
        f"without (target 0.5); with the last 64 tokens: {spent[0] / spent[2]:.2f}"
    )


def endless(max_bouts: int) -> None:
    """Three players who always make their last legal move, with a view at each."""
    game = Game(Rules(players=3, max_bouts=max_bouts), seed=0)
    while not game.is_over:
        game.play(game.view(game.to_play).legal_moves()[-1])
    assert game.truncated


if __name__ == "__main__":
    searches()
    tokens()
    for bouts in (2000, 4000, 8000, 64000):
        print(f"a view at every move of {bouts:,} bouts: {seconds(endless, bouts):.2f} s")
