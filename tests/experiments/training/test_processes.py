"""What a run asks of torch on CUDA, with stand-ins for the calls that need a GPU."""

import datetime
import os
from unittest import mock

import torch

from durak_experiments.training.processes import Processes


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
