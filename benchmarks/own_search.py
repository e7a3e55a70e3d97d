"""The two examples of "Write your own search" beside `ismcts`.

Run `python benchmarks/own_search.py`. All figures are CPU time on one core, taken in turns.
"""

import time
from collections.abc import Callable
from pathlib import Path

from durak_agents import load
from durak_env import Game, View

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


if __name__ == "__main__":
    searches()
