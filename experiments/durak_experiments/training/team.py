"""`Team`: the processes that `torchrun` starts to train one model together; usually just one."""

import os
from collections.abc import Iterable
from typing import Any, TypeVar

import torch
import torch.distributed as distributed

# The optimisers import this, and its default arguments hold any process group that exists by then.
# That group's threads would outlive `destroy_process_group`, and could abort Python as it exits.
import torch.distributed.nn

from durak_env.errors import SettingError

Value = TypeVar("Value")


class Team:
    """Each process plays its own games; gradients are averaged, and the leader keeps the files."""

    def __init__(self, device: str) -> None:
        self.size = int(os.getenv("WORLD_SIZE", "1"))
        self.rank = int(os.getenv("RANK", "0")) if self.size > 1 else 0
        self.leads = self.rank == 0
        self.device = torch.device("cpu")
        if device == "cuda":
            if not torch.cuda.is_available():
                raise SettingError("torch finds no CUDA device here; use --device cpu")
            self.device = torch.device("cuda", int(os.getenv("LOCAL_RANK", "0")))
            torch.cuda.set_device(self.device)

    def __enter__(self) -> "Team":
        if self.size > 1:
            distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        return self

    def __exit__(self, *raised: object) -> None:
        if self.size > 1:
            distributed.destroy_process_group()

    def follow(self, value: Value) -> Value:
        """The leader's `value`, in every process."""
        box: list[Any] = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def average_gradients(self, parameters: Iterable[torch.nn.Parameter]) -> None:
        if self.size == 1:
            return
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        joined = torch.cat([gradient.ravel() for gradient in gradients])
        distributed.all_reduce(joined)
        parts = (joined / self.size).split([gradient.numel() for gradient in gradients])
        for gradient, part in zip(gradients, parts, strict=True):
            gradient.copy_(part.view_as(gradient))
