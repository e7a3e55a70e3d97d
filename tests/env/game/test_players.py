"""`Player`: which of an agent's methods are used."""

import pytest

from durak_agents import load
from durak_env import Player, Positions
from durak_experiments import evaluate, exploitability

Expert, Random = type(load("expert")), type(load("random"))


def give_up(view):
    return view.legal_moves()[-1]


class Subclass(Expert):
    def act(self, view):
        return give_up(view)


class Wrapper:
    def __init__(self):
        self.inner = load("expert")

    def act(self, view):
        return give_up(view)

    def __getattr__(self, name):
        return getattr(vars(self).get("inner"), name)


class Plain:
    def act(self, view):
        return give_up(view)


def patched():
    agent = load("expert")
    agent.act = give_up
    return agent


@pytest.mark.parametrize("make", [Subclass, Wrapper, patched])
def test_an_overridden_act_is_what_plays(make):
    assert evaluate(make(), "greedy", games=20).score == evaluate(Plain(), "greedy", games=20).score
    deals = Positions.deal(slots=5, seed=0)
    assert (deals.choose(make()) == deals.choose(Plain())).all()


def test_an_overridden_act_is_what_is_exploited():
    class Changed(Random):
        def act(self, view):
            return give_up(view)

    assert exploitability(Changed(), "small").values == exploitability(Plain(), "small").values


def test_a_subclass_that_keeps_act_keeps_the_batched_path():
    assert Player(type("Renamed", (Expert,), {})()).batched
    assert all(Player(name).offers("policy") for name in ("expert", "ismcts", "champion", "net"))
