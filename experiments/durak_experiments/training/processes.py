"""`Processes`: those that `torchrun` starts to train one model together; usually just one."""

import contextlib
import datetime
import os
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import torch
import torch.distributed as distributed

# The optimisers import this, and its default arguments hold any process group that exists by then.
# That group's threads would outlive `destroy_process_group`, and could abort Python as it exits.
import torch.distributed.nn
from threadpoolctl import threadpool_limits

from durak_env.errors import SettingError

Value = TypeVar("Value")

# The others wait while the leader scores and calls back, or while one of them meets slow opponents.
# Torch would give up after 10 minutes on CUDA and 30 on the CPU. If one dies, torchrun ends all.
PATIENCE = datetime.timedelta(days=7)


class Processes:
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

    @contextlib.contextmanager
    def working(self, threads: int) -> Iterator[None]:
        """Set torch up for a run, and afterwards put back its settings and random generators."""
        on_cuda = self.device.type == "cuda"
        with contextlib.ExitStack() as undo:
            # Threads wait for each other at every small product of matrices, so several collapse
            # as soon as another process takes a core from one. So does the opponents' BLAS.
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
            undo.enter_context(threadpool_limits(1, "blas"))
            if on_cuda:
                undo.enter_context(_deterministic_algorithms())
                torch.cuda.set_device(self.device)
            undo.enter_context(torch.random.fork_rng([self.device] if on_cuda else []))
            if self.size > 1:
                distributed.init_process_group("nccl" if on_cuda else "gloo", timeout=PATIENCE)
                undo.callback(distributed.destroy_process_group)
            yield

    def seed(self, seed: int) -> None:
        """Seed what torch draws from, as for first weights and dropout."""
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def follow(self, value: Value) -> Value:
        """The leader's `value`, in every process."""
        box: list[Any] = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def share_weights(self, network: torch.nn.Module) -> None:
        """Give `network` the leader's weights in every process."""
        if self.size > 1:
            for tensor in network.state_dict().values():
                distributed.broadcast(tensor, 0)

    def average_gradients(self, parameters: Iterable[torch.nn.Parameter]) -> None:
        if self.size == 1:
            return
        # A part of a network that this process's games left unused may be used in another's.
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in trained]
        joined = torch.cat([gradient.ravel() for gradient in gradients])
        distributed.all_reduce(joined)
        parts = (joined / self.size).split([gradient.numel() for gradient in gradients])
        for parameter, gradient, part in zip(trained, gradients, parts, strict=True):
            parameter.grad = gradient.copy_(part.view_as(gradient))


@contextlib.contextmanager
def _deterministic_algorithms() -> Iterator[None]:
    """By default, CUDA sums in any order in `index_add` and in the gradient of `index_select`."""
    if torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
