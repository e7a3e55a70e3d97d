"""Redealing what a seat cannot see changes nothing that the seat is given.

Each test replays one public history over two deals that the seat cannot tell apart.
"""

import numpy as np
import pytest

from durak_env import DurakEnv, Game, Rules, env, parallel_env
from tests.env.playing import cards_shed, hand_size_feature, play_on, varied_game
from tests.env.twins import redealt

RESEARCH = {"history": 32, "features": hand_size_feature, "reward": cards_shed}


def twins(count):
    """Pairs of games that stop at a real choice of `seat`, the seat to play."""
    for seed in range(count):
        game, rng = varied_game(seed)
        if seed % 2:
            game = Game(Rules(players=rng.randint(2, 5), variant=game.rules.variant), seed)
        play_on(game, rng, rng.randrange(8, 40), "peaceful")
        while len(game.legal_moves()) == 1:
            play_on(game, rng, 1)
        if not game.is_over:
            yield game, redealt(game, game.to_play, rng), game.to_play


def given_by_aec(game, seat, skip_forced):
    """All that `seat` gets at its decisions, and the seats that were called on."""
    aec, given, called = env(game.rules, skip_forced=skip_forced, **RESEARCH), [], []
    aec.reset(options={"game": game.rewound()})
    while True:
        called.append(aec.agent_selection)
        if aec.agent_selection == f"player_{seat}":
            seen, *rest = aec.last()
            view = aec.view()
            arrays = seen["observation"].tobytes(), seen["action_mask"].tobytes()
            given.append((*arrays, *rest, view.history, str(view)))
        made = len(aec.game.history)
        if made == len(game.history):
            return given, called
        aec.step(game.history[made][1])


@pytest.mark.parametrize("skip_forced", [True, False])
def test_the_aec_environment_gives_the_same_whether_or_not_a_pass_was_forced(skip_forced):
    forced_in_only_one = 0
    for game, twin, seat in twins(80):
        given, called = given_by_aec(game, seat, skip_forced)
        given_in_twin, called_in_twin = given_by_aec(twin, seat, skip_forced)
        assert given == given_in_twin
        forced_in_only_one += called != called_in_twin
    assert forced_in_only_one >= 10 if skip_forced else forced_in_only_one == 0


def test_skipping_forced_moves_does_not_change_what_is_seen_at_a_real_choice():
    for game, _, seat in twins(30):
        skipping, asking = (given_by_aec(game, seat, skip)[0] for skip in (True, False))
        choices = [given[:2] for given in asking if sum(given[1]) > 1]
        assert [given[:2] for given in skipping] == choices


def given_in_parallel(game, seat):
    """All that `seat` gets, at every step, and which of the moves were forced."""
    table, agent, forced = parallel_env(game.rules, **RESEARCH), f"player_{seat}", []
    steps = [table.reset(options={"game": game.rewound()})]
    for mover, move in game.history:
        forced.append(steps[-1][0][f"player_{mover}"]["action_mask"].sum() == 1)
        steps.append(table.step({f"player_{mover}": move}))
    return [[part[agent] for part in step] for step in steps], forced


def test_a_waiting_seat_of_the_parallel_environment_cannot_tell_that_a_move_was_forced():
    forced_in_only_one = 0
    for game, twin, seat in twins(50):
        given, forced = given_in_parallel(game, seat)
        given_in_twin, forced_in_twin = given_in_parallel(twin, seat)
        np.testing.assert_equal(given, given_in_twin)
        forced_in_only_one += forced != forced_in_twin
    assert forced_in_only_one >= 10


class Script:
    """Makes the moves of a game that was already played."""

    def __init__(self, game):
        self.moves = [move for _, move in game.history]

    def act(self, view):
        return self.moves[len(view.history)]


def given_by_gymnasium(game, seat):
    script = Script(game)
    gym = DurakEnv(rules=game.rules, seat=seat, opponents=script, render_mode="ansi", **RESEARCH)
    observation, info = gym.reset(seed=0, options={"game": game.rewound()})
    given, rest = [], ()
    while True:
        listed = {name: np.asarray(value).tolist() for name, value in info.items()}
        given.append((observation.tobytes(), listed, rest, gym.render()))
        if len(gym.view().history) == len(game.history):
            return given
        observation, *rest, info = gym.step(script.act(gym.view()))


def test_the_gymnasium_environment_gives_the_same():
    for game, twin, seat in twins(50):
        assert given_by_gymnasium(game, seat) == given_by_gymnasium(twin, seat)


class Spy:
    """Keeps every byte of the first `ViewBatch` that it is given."""

    def __init__(self):
        self.batches = []

    def act(self, view):
        raise AssertionError("the batched path should be used")

    def act_batch(self, views):
        arrays = [value for value in vars(views).values() if isinstance(value, np.ndarray)]
        self.batches.append((views.observation(32), views.action_mask(), *arrays))
        return views.action_mask().argmax(axis=1)


def test_a_view_batch_holds_the_same_bytes_wherever_the_hidden_cards_lie():
    for game, twin, seat in twins(60):
        spies = Spy(), Spy()
        for spy, start in zip(spies, (game, twin), strict=True):
            gym = DurakEnv(rules=game.rules, seat=(seat + 1) % game.rules.players, opponents=spy)
            gym.reset(seed=0, options={"game": start})
        first, second = (spy.batches[0] for spy in spies)
        assert [array.tobytes() for array in first] == [array.tobytes() for array in second]
        assert np.array_equal(first[0][0], game.view(seat).observation(32))
