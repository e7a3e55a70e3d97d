import pytest

from durak_env import Game
from durak_experiments import evaluate
from examples.libraries import scoring


def first_legal(observations, masks):
    return masks.int().argmax(1)


class FirstLegal:
    def act(self, view):
        return view.rules.move(view.action_mask().argmax())


def test_a_policy_plays_a_view():
    game = Game(seed=0)
    while not game.is_over:
        view = game.view(game.to_play)
        move = scoring.Player(first_legal).act(view)
        assert move == FirstLegal().act(view)
        game.play(move)


@pytest.mark.parametrize(
    ("flags", "purpose"), [([], "evaluation"), (["--purpose", "validation"], "validation")]
)
def test_the_report_is_the_arenas_score_on_deals_that_training_never_sees(flags, purpose, capsys):
    scoring.report(first_legal, 1234, scoring.parser("", 1).parse_args(["--games", "200", *flags]))
    result = evaluate(FirstLegal(), "random", games=200, seed=0, purpose=purpose)
    assert f"1,234 steps: {result.score:.1%} ({result.interval[0]:.1%}" in capsys.readouterr().out


@pytest.mark.parametrize("flag", ["--steps", "--games", "--seed"])
def test_a_negative_number_is_refused(flag, capsys):
    with pytest.raises(SystemExit):
        scoring.parser("", 1).parse_args([flag, "-1"])
    assert f"argument {flag}: must be at least" in capsys.readouterr().err
