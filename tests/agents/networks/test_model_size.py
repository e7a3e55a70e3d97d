import numpy as np
import pytest

from durak_agents.networks.model import MAX_BYTES, Model
from durak_env import ModelError, Rules


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "model").open("wb") as file:
        file.truncate(MAX_BYTES + 1)  # a hole, which takes no room
    with pytest.raises(ModelError, match="larger than"):
        Model.read(tmp_path / "model")


def test_a_model_too_large_to_read_is_not_written(tmp_path):
    weights = {"trunk.0.bias": np.broadcast_to(np.float32(0), MAX_BYTES // 4 + 1)}
    with pytest.raises(ModelError, match="lower width or depth"):
        Model(weights, (Rules(),)).write(tmp_path / "model")
    assert not any(tmp_path.iterdir())
