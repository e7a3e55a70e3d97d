"""`Processes`: those that train one model together, started by the run itself or by `torchrun`."""

import contextlib
import datetime
import os
import pickle
import sys
from collections.abc import Iterable, Iterator
from typing import IO, Any, TypeVar

import cloudpickle
import numpy as np
import torch
import torch.distributed as distributed

# The optimisers import this, and its default arguments hold any process group that exists by then.
# That group's threads would outlive `destroy_process_group`, and could abort Python as it exits.
import torch.distributed.nn
from threadpoolctl import threadpool_limits

from durak_agents.internal.play import ChildProcess
from durak_env.errors import SettingError, TrainingError
from durak_experiments.arena.playing.transport import python_running

Value = TypeVar("Value")

# The others wait while the leader scores and calls back, or while one of them meets slow opponents.
# Torch would give up after 10 minutes on CUDA and 30 on the CPU. If one dies, torchrun ends all.
PATIENCE = datetime.timedelta(days=7)
_PIPE_BYTES = 2**20  # so that a gradient passes at once


class Link:
    """The pipes between the leader and a worker that it has started."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader, self._writer = reader, writer

    def send(self, value: Any) -> None:
        with contextlib.suppress(BrokenPipeError):  # `receive` says why.
            cloudpickle.dump(value, self._writer)
            self._writer.flush()

    def receive(self) -> Any:
        try:
            value = pickle.load(self._reader)
        except (EOFError, pickle.UnpicklingError):
            raise TrainingError(
                "one of the run's processes has died; --resume goes on from the last checkpoint"
            ) from None
        if isinstance(value, Exception):
            raise value
        return value


class Processes:
    """Each process plays its own games; gradients are averaged, and the leader keeps the files."""

    def __init__(self, device: str) -> None:
        self.size = int(os.getenv("WORLD_SIZE", "1"))
        self.rank = int(os.getenv("RANK", "0")) if self.size > 1 else 0
        self.under_torchrun = self.size > 1
        self._links: list[Link] = []
        self.device = torch.device("cpu")
        if device == "cuda":
            if not torch.cuda.is_available():
                raise SettingError("torch finds no CUDA device here; use --device cpu")
            self.device = torch.device("cuda", int(os.getenv("LOCAL_RANK", "0")))

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def start(self, size: int, task: Any) -> None:
        """Start workers on this machine, for `size` processes in all. Each is sent the `task`."""
        for rank in range(1, size):
            child = ChildProcess(python_running(f"{__package__}.worker"), pipesize=_PIPE_BYTES)
            self._undo.callback(child.close)
            self._links.append(Link(child.stdout, child.stdin))
            self._links[-1].send((rank, size, sys.path))
            self._links[-1].send(task)
        self.size = size

    def join(self, rank: int, size: int, leader: Link) -> None:
        """Be one of those workers."""
        self.rank, self.size, self._links = rank, size, [leader]

    @contextlib.contextmanager
    def working(self, threads: int) -> Iterator[None]:
        """Set torch up for a run, and afterwards put back its settings and random generators."""
        on_cuda = self.device.type == "cuda"
        with contextlib.ExitStack() as undo:
            self._undo = undo
            # Threads wait for each other at every small product of matrices, so several collapse
            # as soon as another process takes a core from one. So does the opponents' BLAS.
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
            undo.enter_context(threadpool_limits(1, "blas"))
            # Once it has freed so large a block, glibc stops giving back the memory of every pass,
            # only to fault it in again for the next. That would take a fifth of the time.
            np.empty(30 * 2**20, np.uint8)
            undo.enter_context(torch.enable_grad())
            undo.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.set_default_dtype(torch.float32)
            # By default, CUDA sums in any order in `index_add` and the gradient of `index_select`.
            if on_cuda and not torch.are_deterministic_algorithms_enabled():
                os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
                torch.use_deterministic_algorithms(True, warn_only=True)
                undo.callback(torch.use_deterministic_algorithms, False)
            if on_cuda:
                torch.cuda.set_device(self.device)
            undo.enter_context(torch.random.fork_rng([self.device] if on_cuda else []))
            if self.under_torchrun:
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
        if self.under_torchrun:
            distributed.broadcast_object_list(box)
        elif not self.leads:
            return self._links[0].receive()
        for link in self._links:
            link.send(value)
        return box[0]

    def _summed(self, own: torch.Tensor) -> torch.Tensor:
        if self.under_torchrun:
            distributed.all_reduce(own)
            return own
        if not self.leads:
            self._links[0].send(own.numpy())
        total = sum((link.receive() for link in self._links if self.leads), own.numpy())
        return torch.as_tensor(self.follow(total))

    def share_weights(self, network: torch.nn.Module) -> None:
        """Give `network` the leader's weights in every process."""
        if self.size > 1:
            weights = {name: tensor.cpu() for name, tensor in network.state_dict().items()}
            network.load_state_dict(self.follow(weights))

    def total(self, count: int) -> int:
        """The sum of every process's `count`."""
        return int(self._summed(torch.tensor(count, device=self.device)))

    def average_gradients(
        self, parameters: Iterable[torch.Tensor], max_norm: float | None
    ) -> float | None:
        """Give all processes the mean gradient, and `max_norm`, of those that have one.

        One that has made its updates for the round passes None, until all do.
        """
        if self.size == 1:
            return max_norm
        # A part of a network that this process's games left unused may be used in another's.
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        gradients = [
            torch.zeros_like(p) if p.grad is None or max_norm is None else p.grad for p in trained
        ]
        own = torch.tensor([max_norm is not None, max_norm or 0.0], device=self.device)
        joined = self._summed(torch.cat([own, *(gradient.ravel() for gradient in gradients)]))
        if not joined[0]:
            return None
        sizes = [gradient.numel() for gradient in gradients]
        _, norm, *parts = (joined / joined[0]).split([1, 1, *sizes])
        for parameter, gradient, part in zip(trained, gradients, parts, strict=True):
            parameter.grad = gradient.copy_(part.view_as(gradient))
        return float(norm)
