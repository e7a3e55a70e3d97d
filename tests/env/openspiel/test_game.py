import collections
import pickle
import subprocess
import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python import observation, rl_environment
from open_spiel.python.algorithms import get_all_states

from durak_env import Game, IllegalMoveError, PositionError, Rules, RulesError, SettingError
from durak_env.game.presets import PRESETS
from durak_env.openspiel import load_game, state_of

TABLES = [
    *PRESETS.values(),
    Rules(),
    Rules(players=3, variant="perevodnoy", show_trump=True, deck=24, max_attacks=None),
    Rules(players=6, throwers="neighbours", five_card_limit="first_bout", max_bouts=6),
    Rules(players=3, deck=8, hand_size=1, draws=False, trump="H", throw_after_take=False),
    Rules(deck=4, suits=1, hand_size=2),
    Rules(players=4, teams=True, deck=12, hand_size=2),
]
BY_LOT = Rules(deck=6, suits=3, hand_size=2)


def random_states(rules, seed):
    """Each state after the deal of one random game, with the `Game` that made the same moves."""
    random, game = np.random.default_rng(seed), Game(rules, seed)
    state = state_of(game)
    while not game.is_over:
        yield state, game
        move = random.choice(game.legal_moves())
        game.play(move)
        state.apply_action(rules.action(move))
    yield state, game


def deals(state, chance=1.0):
    if not state.is_chance_node():
        yield state, chance
        return
    for outcome, probability in state.chance_outcomes():
        yield from deals(state.child(outcome), chance * probability)


def opening(game):
    game = game.rewound()
    return game.hands, game.talon, game.trump_card, game.attacker


def assert_drawn_from(chances, draws):
    counts = collections.Counter(draws)
    assert counts.keys() == chances.keys()
    expected = {key: chance * len(draws) for key, chance in chances.items()}
    chi_squared = sum((counts[key] - mean) ** 2 / mean for key, mean in expected.items())
    assert chi_squared < len(chances) + 5 * (2 * len(chances)) ** 0.5


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_openspiels_own_simulation_test_passes(rules):
    games = 1 if rules.deck > 8 else 8
    pyspiel.random_sim_test(load_game(rules), games, serialize=True, verbose=False)


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_a_state_shows_what_the_game_and_its_views_show(rules):
    for seed in range(1 if rules.deck > 8 else 10):
        for number, (state, game) in enumerate(random_states(rules, seed)):
            assert state.legal_actions() == [rules.action(move) for move in game.legal_moves()]
            if number % 7 == 0 or game.is_over or rules.deck <= 8:
                view = game.view(number % rules.players)
                assert state.information_state_string(view.seat) == view.information_state()
                assert state.observation_tensor(view.seat) == view.observation().tolist()
        assert state.is_terminal()
        assert opening(state.to_game()) == opening(game)
        assert [reward == -1 for reward in state.returns()] == [
            seat in game.losers for seat in range(rules.players)
        ]


@pytest.mark.parametrize(
    "rules", [BY_LOT, Rules(deck=6, suits=2, hand_size=2, players=3, trump="H")], ids=str
)
def test_chance_deals_each_game_once_and_as_often_as_the_engine(rules):
    dealt = list(deals(load_game(rules).new_initial_state()))
    chances = {opening(state.to_game()): chance for state, chance in dealt}
    assert len(chances) == len(dealt)
    assert sum(chances.values()) == pytest.approx(1)
    assert_drawn_from(chances, [opening(Game(rules, seed)) for seed in range(8000)])


def test_resampling_weighs_deals_as_chance_does_given_who_led():
    by_information = collections.defaultdict(dict)
    for state, chance in deals(load_game(BY_LOT).new_initial_state()):
        by_information[state.information_state_string(1)][state.history_str()] = state, chance
    # Holding no trump and leading means a lot; not leading means a lot or the other's trump.
    unequal = next(s for s in by_information.values() if len({c for _, c in s.values()}) > 1)
    state, total = next(iter(unequal.values()))[0], sum(c for _, c in unequal.values())
    sampler = pyspiel.UniformProbabilitySampler(1, 0.0, 1.0)
    draws = [state.resample_from_infostate(1, sampler).history_str() for _ in range(600)]
    assert_drawn_from({key: chance / total for key, (_, chance) in unequal.items()}, draws)


def test_resampling_keeps_all_that_the_seat_knows_and_changes_the_rest():
    rules, sampler = Rules(players=3), pyspiel.UniformProbabilitySampler(0, 0.0, 1.0)
    for number, (state, game) in zip(range(60), random_states(rules, 3), strict=False):
        if number % 6 == 0:
            other = state.resample_from_infostate(2, sampler)
            assert other.information_state_string(2) == state.information_state_string(2)
            assert other.history() != state.history()
            first = other.to_game().rewound()
            trumps = [(c, s) for s, h in enumerate(first.hands) for c in h if c.suit == game.trump]
            assert not trumps or min(trumps)[1] == game.rewound().attacker


@pytest.mark.parametrize(
    "rules",
    [PRESETS["tiny"], Rules(deck=4, suits=2, hand_size=2, variant="perevodnoy", max_bouts=2)],
    ids=str,
)
def test_no_history_is_longer_than_declared_and_each_has_its_own_text(rules):
    game = load_game(rules)
    states = get_all_states.get_all_states(game, include_chance_states=True).values()
    assert max(len(state.history()) for state in states) <= game.max_move_number()
    ends = [state.to_game() for state in states if state.is_terminal()]
    assert max(len(end.history) for end in ends) <= game.max_game_length()
    assert len({str(state) for state in states}) == len(states)


def test_every_rule_is_a_parameter_that_survives_text_and_pickle():
    rules = Rules(
        3, "perevodnoy", 24, 3, 4, None, "first_bout", "none", False, False, True, False, 2, "D", 9
    )
    assert all(value != Rules().to_dict()[name] for name, value in rules.to_dict().items())
    for game in (load_game(rules), load_game(), pyspiel.load_game("durak(preset=small)")):
        assert pyspiel.load_game(str(game)).rules == game.rules
        assert pickle.loads(pickle.dumps(game)).rules == game.rules
    assert load_game(rules).rules == rules
    assert pyspiel.load_game("durak").rules == Rules()


@pytest.mark.parametrize("name", PRESETS)
def test_parameters_change_a_preset_even_to_the_full_games_values(name):
    assert pyspiel.load_game("durak", {"preset": name}).rules == PRESETS[name]
    full = {"deck": 36, "suits": 4, "hand_size": 6, "first_attacker": -1, "trump": "none"}
    assert pyspiel.load_game("durak", {"preset": name} | full).rules == Rules()


@pytest.mark.parametrize("rules", [Rules(), BY_LOT, TABLES[-1]], ids=str)
def test_python_callers_get_what_openspiels_own_methods_give(rules):
    random, state = np.random.default_rng(0), load_game(rules).new_initial_state()
    while True:
        seats = [(seat,) for seat in range(rules.players)]
        assert state.is_chance_node() == pyspiel.State.is_chance_node(state)
        for name in ("legal_actions", "legal_actions_mask", "observation_tensor"):
            needs_a_seat = name == "observation_tensor" and state.current_player() < 0
            for given in seats if needs_a_seat else [(), *seats]:
                assert getattr(state, name)(*given) == getattr(pyspiel.State, name)(state, *given)
        if state.is_terminal():
            break
        state.legal_actions().clear()  # The list is the caller's own.
        state.apply_action(random.choice(state.legal_actions()))


def test_an_information_state_is_the_same_however_late_it_is_asked_for():
    for state, game in random_states(Rules(players=3, deck=24), 0):
        if game.moves_made % 17 == 16 or game.is_over:
            for seat in range(3):
                expected = game.view(seat).information_state()
                assert state.clone().information_state_string(seat) == expected
                assert state.information_state_string(seat) == expected


def test_a_pickled_state_plays_on():
    state = state_of(Game(seed=1))
    state.apply_action(state.legal_actions()[0])
    twin = pickle.loads(pickle.dumps(state))
    action = state.legal_actions()[-1]
    assert str(twin.child(action)) == str(state.child(action))
    assert twin.history() == state.history()


def test_the_learning_environment_plays_a_game_on_observations():
    environment = rl_environment.Environment(load_game(PRESETS["small"]))
    environment.seed(0)
    step = environment.reset()
    while not step.last():
        seat = step.observations["current_player"]
        step = environment.step([step.observations["legal_actions"][seat][0]])
    assert step.rewards == environment.get_state.returns()


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"preset": "tinny"}, "did you mean 'tiny'"),
        ({"players": 7}, "cannot deal"),
        ({"players": 3, "max_bouts": 2**31 - 1}, "keep max_bouts to"),
    ],
)
def test_bad_parameters_are_named(parameters, words):
    with pytest.raises(RulesError, match=words):
        pyspiel.load_game("durak", parameters)


def test_an_illegal_action_or_outcome_changes_nothing():
    dealing = load_game().new_initial_state().child(5)
    for state, actions in ((dealing, (5, 35, 99)), (state_of(Game(seed=0)), (110, 999))):
        before = str(state), state.history()
        for action in actions:
            with pytest.raises(IllegalMoveError):
                state.apply_action(action)
        assert (str(state), state.history()) == before


def test_what_openspiel_cannot_hold_is_refused():
    with pytest.raises(PositionError, match="begin with a deal"):
        state_of(Game.from_position(hands=["7H", "8H"], trump="S"))
    forfeited = Game(seed=0)
    forfeited.forfeit()
    with pytest.raises(PositionError, match="no forfeit"):
        state_of(forfeited)
    with pytest.raises(PositionError, match="still being dealt"):
        load_game().new_initial_state().to_game()
    public = pyspiel.IIGObservationType(True, False, pyspiel.PrivateInfoType.NONE)
    with pytest.raises(SettingError, match="one seat's own cards"):
        observation.make_observation(load_game(), public)


def test_without_openspiel_exact_methods_work_and_the_game_names_the_extra():
    code = (
        "import sys; sys.modules['pyspiel'] = None\n"
        "from durak_experiments.cli.main import main\n"
        "main(['exploit', 'greedy', '--preset', 'tiny'])\n"
        "import durak_agents.openspiel"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "NashConv" in run.stdout
    assert 'pip install ".[openspiel]"' in run.stderr.splitlines()[-1]
