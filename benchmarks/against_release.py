"""This checkout beside an earlier one: `python benchmarks/against_release.py OTHER_CHECKOUT`.

Each side runs in a process of its own, and they take short turns at the same work, timed by CPU.
It also says whether the two made the same moves.
"""

import argparse
import os
import subprocess
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path

AGENTS = {"random": 400, "greedy": 800, "expert": 800, "net-v2": 60, "ismcts": 2, "champion-v2": 2}


def jobs() -> dict[str, Callable[[int], object]]:
    """Each takes the number of its turn, and returns something that depends on every move."""
    import durak_env
    from durak_agents import load, solve
    from durak_env import Game, GameBatch, Rules
    from durak_experiments import evaluate
    from durak_experiments.speed.loops import Picker, aec_loop

    def match(name: str, games: int, rules: Rules) -> Callable[[int], object]:
        agent = load(name)
        return lambda turn: evaluate(agent, "greedy", rules, games=games, seed=turn).wins

    def one_at_a_time(name: str, games: int) -> Callable[[int], object]:
        def play(turn: int) -> object:
            played = [Game(Rules(players=2 + turn % 2), turn, slot=k) for k in range(games)]
            agent = load(name, turn)
            for game in played:
                while not game.is_over:
                    game.play(agent.act(game.view(game.to_play)))
            return [game.history for game in played]

        return play

    batch, pick, aec = GameBatch(size=1024, seed=0), Picker(), aec_loop(durak_env.env())
    out = batch.reset()

    def step(turn: int) -> object:
        for _ in range(200):
            batch.step(pick(out.action_mask), out=out)
        return out.observation.sum()

    def endgames(turn: int) -> object:
        rules = Rules(deck=16, hand_size=8, variant=("podkidnoy", "perevodnoy")[turn % 2])
        return [solve(Game(rules, turn, slot=k), nodes=100_000).nodes for k in range(5)]

    found = {"GameBatch": step, "AEC": lambda turn: [aec() for _ in range(100)], "solve": endgames}
    for name, games in AGENTS.items():
        if games > 2:
            found[f"{name}, in batches"] = match(name, 4 * games, Rules())
        found[f"{name}, by act"] = one_at_a_time(name, 10 if games > 2 else 1)
    return found


def serve() -> None:
    work = jobs()
    print("|".join(work), flush=True)
    for line in sys.stdin:
        turn, name = line.strip().split(" ", 1)
        start = time.process_time()
        result = work[name](int(turn))
        print(time.process_time() - start, zlib.crc32(repr(result).encode()), flush=True)


def start(checkout: Path) -> "subprocess.Popen[str]":
    paths = os.pathsep.join(str(checkout / part) for part in (".", "agents", "experiments"))
    environment = os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"}
    command, pipe = [sys.executable, __file__, "--serve"], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True)


def ask(side: "subprocess.Popen[str]", question: str) -> str:
    assert side.stdin and side.stdout
    side.stdin.write(question)
    side.stdin.flush()
    return side.stdout.readline().strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="as from `git worktree add DIR COMMIT`")
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--only", default="", help="a word in the names of the rows to measure")
    args = parser.parse_args()
    with start(Path(__file__).resolve().parents[1]) as ours, start(args.other.resolve()) as theirs:
        names = [ask(side, "").split("|") for side in (ours, theirs)][0]  # noqa: RUF015
        for name in (name for name in names if args.only in name):
            turns = [
                [ask(side, f"{turn} {name}\n").split() for side in (ours, theirs)]
                for turn in range(args.turns + 2)
            ]
            # The first turns compile.
            new, old = (sum(float(turn[k][0]) for turn in turns[2:]) for k in range(2))
            same = all(turn[0][1] == turn[1][1] for turn in turns)
            print(
                f"{name}: {old / new:.2f} times the speed; {'the same' if same else 'OTHER'} moves"
            )


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
