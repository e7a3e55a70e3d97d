"""`Player`: which of an agent's methods are used."""

import numba
import numpy as np
import pytest

from durak_agents import load
from durak_env import AgentError, Player, Positions, SettingError, core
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
    assert (
        evaluate(make(), "greedy", games=20, seed=0).score
        == evaluate(Plain(), "greedy", games=20, seed=0).score
    )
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


class Spy:
    """Plays by a compiled rule, however it is asked."""

    def __init__(self, rule):
        self.act_compiled = rule

    def act(self, view):
        return view.rules.move(self.act_compiled(view.to_core()[0]))

    def act_batch(self, views):
        return [self.act_compiled(position) for position in views.to_core()]


@numba.njit
def by_the_defenders_hand(position):
    peeked = core.hand(position, core.bout(position).defender)
    return core.nth_legal(position, peeked % core.legal_count(position))


def test_a_compiled_agent_sees_only_its_view():
    compiled, batched = Spy(by_the_defenders_hand), Spy(by_the_defenders_hand)
    games = Positions.deal(slots=5, seed=0)
    stepped = games.copy()
    games.play_out(compiled)
    while not stepped.is_over.all():
        stepped.step(stepped.choose(batched))
    assert all(games.game(i).history == stepped.game(i).history for i in range(5))


def test_a_compiled_agent_gets_the_keys_of_the_batched_path():
    class Batched(Spy):
        def act_batch(self, views):
            counts = views.action_mask().sum(axis=1).tolist()
            choices = map(core.below, views.keys, counts)
            return list(map(core.nth_legal, views.to_core(), choices))

    @numba.njit
    def by_the_key(position):
        n = core.below(core.decision_key(position), core.legal_count(position))
        return core.nth_legal(position, n)

    games = [Positions.deal(slots=5, seed=0) for _ in range(2)]
    games[0].play_out(Spy(by_the_key), seed=1), games[1].play_out(Batched(None), seed=1)
    assert all(games[0].game(i).history == games[1].game(i).history for i in range(5))


def test_a_compiled_agents_faults_are_reported():
    with pytest.raises(AgentError, match="illegal move"):
        Positions.deal(seed=0).play_out(Spy(numba.njit(lambda position: 500)))
    with pytest.raises(SettingError, match="no such seat"):
        Positions.deal(seed=0).play_out(Spy(numba.njit(lambda position: core.hand(position, 9))))
    with pytest.raises(AgentError, match="must be a Numba function"):
        Positions.deal(seed=0).play_out(Spy(lambda position: 0))


def test_an_overridden_act_batch_is_not_bypassed():
    class Changed(Expert):
        def act_batch(self, views):
            return [np.flatnonzero(mask)[-1] for mask in views.action_mask()]

    games = [Positions.deal(slots=5, seed=0) for _ in range(2)]
    games[0].play_out([Changed(), "greedy"]), games[1].play_out([Plain(), "greedy"])
    assert (games[0].state() == games[1].state()).all()
