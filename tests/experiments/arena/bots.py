"""Python agents for the arena's tests, most of them faulty."""

import os
import random
import sys
import time
from pathlib import Path

import cloudpickle

from durak_env import AgentError

# Other processes cannot import this module by name where a package has installed its own `tests`.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def named(name, **settings):
    written = ",".join(f"{key}={value}" for key, value in settings.items())
    return f"{__file__}:{name}" + (written and f":{written}")


class First:
    def act(self, view):
        return view.legal_moves()[0]


class Seeded:
    def reset(self, seed):
        self.random = random.Random(seed)

    def act(self, view):
        return self.random.choice(view.sample_game(self.random.randrange(99)).legal_moves())


class OneAtATime:
    """A batched agent without its batched path."""

    def __init__(self, agent):
        self.agent = agent

    def reset(self, seed):
        self.agent.reset(seed)

    def act(self, view):
        return self.agent.act(view)


class InBatches(OneAtATime):
    def act(self, view):
        return self.agent.act(view)

    def act_batch(self, views):
        return self.agent.act_batch(views)


class Chatty(First):
    def act(self, view):
        print("hello")
        return super().act(view)


class TwoPlayersOnly(First):
    def check(self, rules):
        if rules.players != 2:
            raise AgentError("two players only")

    def act_batch(self, views):
        return views.action_mask().argmax(axis=1)


class Faulty:
    """Commits one of `faults` in each game, in turn, and notes the id of its process."""

    def __init__(self, faults, notes=None):
        self.faults, self.notes = faults.split("+"), notes

    def act(self, view):
        turn = 0
        if self.notes:
            with Path(self.notes).open("a") as file:
                print(os.getpid(), file=file)
            turn = len(Path(self.notes).read_text().split()) - 1
        fault = self.faults[turn % len(self.faults)]
        if fault == "hang":
            time.sleep(600)
        while fault == "flood":
            print("x" * 10_000)
        if fault in ("quit", "crash"):
            (sys.exit if fault == "quit" else os._exit)(1)
        if fault == "raise":
            raise KeyError("no idea")
        return {"illegal": "show", "nothing": None}[fault]


class BadReset(First):
    def reset(self, seed):
        raise KeyError("no idea")


class BadWithAnAce(First):
    """Moves illegally when the trump card is an ace, in a batch too."""

    def act(self, view):
        return "show" if view.trump_card.rank == 14 else super().act(view)

    def act_batch(self, views):
        return [views.rules.action("show")] * len(views)


class DiesOnce(Seeded):
    """Takes its process with it in mid-game, the first time only."""

    def __init__(self, marker):
        self.marker = Path(marker)

    def act(self, view):
        if view.bouts > 3 and not self.marker.exists():
            self.marker.touch()
            os._exit(1)
        return super().act(view)


class Stalls(Seeded):
    """While the file `gate` exists, writes its process id there and hangs after `games` games."""

    def __init__(self, gate, games):
        self.gate, self.games = Path(gate), games

    def reset(self, seed):
        super().reset(seed)
        self.games -= 1
        if self.games < 0 and self.gate.exists():
            with self.gate.open("a") as file:
                print(os.getpid(), file=file)
            time.sleep(600)
