"""Several processes; and what a run asks of CUDA, with stand-ins for the calls that need a GPU."""

import datetime
import os
from unittest import mock

import numpy as np
import psutil
import pytest
import torch

from durak_env import SettingError, TrainingError
from durak_experiments import TrainSettings, train
from durak_experiments.training.processes import Processes
from tests.experiments.training.runs import tiny, weights


def test_a_run_on_cuda_is_deterministic_and_patient_and_leaves_torch_as_it_was(monkeypatch):
    cuda, distributed = mock.Mock(), mock.Mock()
    for name in ("is_available", "set_device", "get_rng_state", "set_rng_state"):
        monkeypatch.setattr(torch.cuda, name, getattr(cuda, name))
    for name in ("init_process_group", "destroy_process_group"):
        monkeypatch.setattr(torch.distributed, name, getattr(distributed, name))
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cuda"))
    monkeypatch.setattr(os, "environ", {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"})

    with Processes("cuda").working(threads=1):
        assert torch.are_deterministic_algorithms_enabled()
        assert "CUBLAS_WORKSPACE_CONFIG" in os.environ
    assert not torch.are_deterministic_algorithms_enabled()
    cuda.set_rng_state.assert_called_once_with(cuda.get_rng_state(), torch.device("cuda", 1))
    (backend,), options = distributed.init_process_group.call_args
    assert backend == "nccl" and options["timeout"] > datetime.timedelta(days=1)
    distributed.destroy_process_group.assert_called_once()


def test_two_processes_train_the_same_weights_from_the_same_seed_and_resume(tmp_path):
    others = psutil.Process().children()
    for name in "ab":
        assert train(tiny(processes=2, steps=1000), tmp_path / name).steps == 1024
    assert np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "b"))
    assert train(tiny(processes=2, steps=1025), tmp_path / "a", resume=True).steps == 1536
    assert set(psutil.Process().children()) <= set(others)


def test_a_failure_in_the_second_process_is_reported_and_leaves_the_folder_free(tmp_path):
    leader = os.getpid()

    def reward(before, after, result):
        return result if os.getpid() == leader else 1 / 0

    with pytest.raises(SettingError, match="reward function failed: ZeroDivisionError"):
        train(tiny(processes=2, reward=reward), tmp_path)
    assert train(tiny(), tmp_path).steps == 512


@pytest.mark.parametrize(
    ("changes", "size"),
    [
        ({}, 2),
        ({"steps": 1000}, 1),
        ({"threads": 1}, 1),
        ({"algo": "dmc"}, 1),
        ({"processes": 3}, 3),
    ],
)
def test_a_long_run_of_self_play_takes_two_processes(changes, size, monkeypatch, tmp_path):
    def start(processes, count, task):
        raise TrainingError(f"{count} processes")

    monkeypatch.setattr(Processes, "start", start)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2, 3}, raising=False)
    with pytest.raises(TrainingError, match=f"{size} processes"):
        train(TrainSettings(width=8, **changes), tmp_path)
