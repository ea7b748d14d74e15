"""Where training runs: its device, and the other processes of an `accelerate launch`."""

import atexit
import gc
import os
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from accelerate.utils import broadcast_object_list, gather_object, parse_flag_from_env
from torch import distributed
from transformers import TrainingArguments

from hf_poet.errors import PoetError

T = TypeVar("T")
U = TypeVar("U")


def _part() -> None:
    """Gloo's threads abort the process if they outlive Python, and they live as long as any trainer's garbage."""
    gc.collect()
    if distributed.is_initialized():
        distributed.destroy_process_group()


class Ranks:
    def __init__(self, device: str = "auto") -> None:
        here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        # Processes cannot share a device, and unless they are told to use the CPU each would train alone.
        devices = torch.cuda.device_count() if torch.cuda.is_available() else int(torch.backends.mps.is_available())
        self.on_cpu = device == "cpu" or parse_flag_from_env("ACCELERATE_USE_CPU") or devices < here
        if here > 1 and str(here) == os.environ.get("WORLD_SIZE") and os.name == "posix":
            # On one machine they need only loopback, which is the first interface.
            os.environ.setdefault("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))
        joined = distributed.is_available() and distributed.is_initialized()
        arguments = self.arguments(TrainingArguments)
        self.device: torch.device = arguments.device
        self.index: int = arguments.process_index
        self.count: int = arguments.world_size
        self.main = self.index == 0
        if self.count > 1 and not joined:
            atexit.register(_part)

    def __str__(self) -> str:
        return self.device.type.upper() + (f", in {self.count} processes" if self.count > 1 else "")

    def arguments(self, kind: type[TrainingArguments], **values: Any) -> Any:
        """Arguments for a trainer that only takes steps: we log, evaluate and save, without pickles."""
        arguments = kind(
            output_dir=".",
            use_cpu=self.on_cpu,
            bf16=False,
            activation_checkpointing=False,
            max_grad_norm=0.0,
            logging_nan_inf_filter=False,
            logging_strategy="no",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            ddp_find_unused_parameters=False,
            **values,
        )
        # One process with several GPUs in sight would otherwise use DataParallel, which DPOTrainer refuses.
        arguments._n_gpu = min(arguments.n_gpu, 1)
        return arguments

    @contextmanager
    def together(self) -> Iterator[None]:
        """All wait at the end of the block, and fail if one did: it would otherwise leave the others waiting."""
        if self.count == 1:
            yield
            return
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, PoetError) else f"Process {self.index} failed with {error!r}."
            gather_object([error if isinstance(error, OSError) else PoetError(cause)])
            raise
        if errors := gather_object([]):
            raise errors[0]

    def by_main(self, work: Callable[[], T]) -> T:
        """Do `work` in one process, and give all of them its result."""
        with self.together():
            result = work() if self.main else None
        return broadcast_object_list([result])[0]

    def shared_out(self, work: Callable[[Sequence[T]], list[U]], items: Sequence[T]) -> list[U]:
        """Each process works on its part of `items`, and all get every result, in order."""
        size = -(-len(items) // self.count)
        with self.together():
            results = work(items[self.index * size : (self.index + 1) * size])
        return gather_object(results)
