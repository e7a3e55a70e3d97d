"""What `reset` makes of a missing seed and of its options, in every environment."""

import copy
import pickle

import pytest

from durak_env import (
    DurakEnv,
    DurakVectorEnv,
    Game,
    GameBatch,
    PositionError,
    SettingError,
    env,
    parallel_env,
)


def vector():
    return DurakVectorEnv(2)


def deal(games):
    game = games.game if isinstance(games.game, Game) else games.game(1)
    return game.rewound().hands


def next_deal(games):
    games.reset()
    return deal(games)


everywhere = pytest.mark.parametrize("make", [env, parallel_env, DurakEnv, vector])
by_every_means = pytest.mark.parametrize(
    "clone",
    [copy.copy, copy.deepcopy, lambda games: pickle.loads(pickle.dumps(games))],
    ids=["copy", "deepcopy", "pickle"],
)


@everywhere
@by_every_means
def test_copies_of_a_new_environment_deal_their_own_games(make, clone):
    new = make()
    assert len({next_deal(games) for games in [*(clone(new) for _ in range(7)), new]}) == 8


@everywhere
@by_every_means
@pytest.mark.parametrize("seed", [None, 3])
def test_a_copy_of_a_game_in_progress_also_has_its_next_deals(make, clone, seed):
    games = make()
    games.reset(seed=seed)
    twin = clone(games)
    assert (deal(twin), next_deal(twin)) == (deal(games), next_deal(games))


@by_every_means
def test_copies_of_a_new_batch_have_their_own_seeds_unless_it_was_given_one(clone):
    new, seeded = GameBatch(size=2), GameBatch(size=2, seed=3)
    first = new.seed
    assert len({next_deal(clone(new)) for _ in range(8)}) == 8
    twin = clone(new)
    told = twin.seed
    assert first != told
    assert next_deal(twin) == Game(seed=told, slot=1).hands
    assert next_deal(new) == Game(seed=first, slot=1).hands
    assert next_deal(clone(new)) == Game(seed=first, slot=1, episode=1).hands
    assert next_deal(clone(seeded)) == Game(seed=3, slot=1).hands


def test_supersuits_copies_deal_their_own_games():
    supersuit = pytest.importorskip("supersuit")
    tables = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(parallel_env()), 8)
    assert len({row.tobytes() for row in tables.reset()[0]["observation"][::2]}) == 8


@everywhere
@pytest.mark.parametrize("name", ["Game", "games", "game ", "start"])
def test_a_game_under_another_name_is_refused(make, name):
    with pytest.raises(SettingError, match=f"no option '{name}'.*'game': game"):
        make().reset(options={name: Game(seed=0)})


@everywhere
def test_a_bare_game_and_a_misspelt_name_are_refused_and_other_options_are_not(make):
    for options in (Game(seed=0), {"GAME": "7H 8H"}):
        with pytest.raises(SettingError, match="'game': game"):
            make().reset(options=options)
    make().reset(options={"gamma": 0.9, "name": "mine", 3: None, "game": None})


def test_each_game_of_a_vector_environment_can_have_its_own_start():
    games, given = DurakVectorEnv(3), [Game(seed=8), None, Game(seed=9)]
    games.reset(seed=0, options={"game": given})
    expected = [given[0].hands, Game(seed=0, slot=1).hands, given[2].hands]
    assert [games.game(i).rewound().hands for i in range(3)] == expected
    for bad, words in [(given[:2], "2 games for 3"), ([None, None, 5], "must be a Game")]:
        with pytest.raises(PositionError, match=words):
            games.reset(seed=1, options={"game": bad})
    assert [games.game(i).rewound().hands for i in range(3)] == expected
