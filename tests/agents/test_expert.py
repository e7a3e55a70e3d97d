import pytest

from durak_agents import load
from durak_env import Game, Rules
from durak_experiments import evaluate

TALON = "6D 7D 8D 9D 10D JD QD KD AD 6C 7C 8C 9C 10C 6H 7S 8S 6S"


def choice(hands, moves="", talon="", **rules):
    game = Game.from_position(Rules(**rules), hands=hands, talon=talon, trump="S")
    for move in filter(None, moves.split(", ")):
        game.play(move)
    agent, view = load("expert"), game.view(game.to_play)
    assert agent.policy(view)[agent.act(view)] == sum(agent.policy(view).values()) == 1
    return str(agent.act(view))


def test_it_leads_from_a_pair():
    assert choice(["7H 9H 9D", "AH AD AC"]) in ("attack 9H", "attack 9D")


def test_it_leads_at_a_suit_that_it_has_counted_out():
    assert choice(["7H 9D", "8H 6D 6C"]) == "attack 9D"


def test_it_takes_rather_than_spend_a_high_trump_early():
    hands = ["7H JC QC KC AC 9S", "AS"]
    assert choice(hands, "attack 7H, pass", TALON) == "take"
    assert choice(hands, "attack 7H, pass") == "defend AS"


def test_it_takes_at_once_what_it_cannot_beat_in_full():
    assert choice(["7H 7D AC", "8H 6C"], "attack 7H, attack 7D, pass") == "take"


def test_it_beats_with_a_rank_that_cannot_be_thrown_in():
    assert choice(["7H 8D", "8H 10H"], "attack 7H, pass") == "defend 10H"


def test_it_transfers_a_cheap_card():
    hands = ["7H 9D 10D", "7C 6D"]
    assert choice(hands, "attack 7H, pass", variant="perevodnoy") == "transfer 7C"


@pytest.mark.parametrize("variant", ["podkidnoy", "perevodnoy"])
def test_it_beats_greedy(variant):
    rules = Rules(variant=variant)
    assert evaluate("expert", "greedy", rules, games=4000, purpose="validation").score > 0.62


@pytest.mark.parametrize("players", [3, 4, 6])
def test_it_is_seldom_the_durak_among_greedy_players(players):
    result = evaluate("expert", "greedy", Rules(players), games=3000, purpose="validation")
    assert result.durak_interval[1] < result.par


def test_its_batched_moves_are_its_single_ones():
    class OneAtATime:
        act = staticmethod(load("expert").act)

    rules = Rules(players=3, variant="perevodnoy")
    together, alone = (
        evaluate(a, "greedy", rules, games=90, seed=0) for a in ("expert", OneAtATime())
    )
    assert (together.wins, together.losses) == (alone.wins, alone.losses)
