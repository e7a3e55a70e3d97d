import numpy as np
import pytest

from durak_env import Game, GameBatch, Layout, Rules, SettingError


@pytest.mark.parametrize("layout", [Layout(), Layout(Rules(players=5), 3), Layout(state=True)])
def test_the_fields_tile_the_array(layout):
    places = np.arange(layout.size)
    assert np.array_equal(np.concatenate([places[layout[name]] for name in layout]), places)


def test_a_batch_splits_into_fields_without_copies():
    batch = GameBatch(Rules(players=3), 5, seed=0)
    observations = batch.reset().observation
    fields = batch.layout.split(observations)
    assert fields["known"].shape == (5, 2, 36)
    assert fields["talon_size"].tolist() == [18] * 5
    assert all(np.shares_memory(field, observations) for field in fields.values())


def test_history_extends_the_plain_observation():
    view = Game(seed=0).view(0)
    assert np.array_equal(view.observation(8)[: Layout().size], view.observation())


def test_mistakes_are_named():
    with pytest.raises(SettingError, match="did you mean 'hand'"):
        Layout()["hands"]
    with pytest.raises(SettingError, match="rules and history"):
        Layout(history=1).decode(Game(seed=0).view(0).observation())
    with pytest.raises(SettingError, match="split"):
        Layout().decode(np.zeros((2, Layout().size)))


@pytest.mark.parametrize("history", [-1, 33, 1.0, None])
def test_a_bad_history_is_refused(history):
    with pytest.raises(SettingError, match="history"):
        Game(seed=0).view(0).observation(history)
