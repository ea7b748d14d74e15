"""Where training runs: its device, and the other processes of an `accelerate launch`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from accelerate.utils import broadcast_object_list, gather_object
from transformers import TrainingArguments

from hf_poet.errors import PoetError

T = TypeVar("T")
U = TypeVar("U")


class Ranks:
    def __init__(self, device: str = "auto") -> None:
        # Without `use_cpu`, processes on a machine with no GPU would each train alone.
        self.on_cpu = device == "cpu" or not (torch.cuda.is_available() or torch.backends.mps.is_available())
        arguments = self.arguments(TrainingArguments)
        self.device: torch.device = arguments.device
        self.index: int = arguments.process_index
        self.count: int = arguments.world_size
        self.main = self.index == 0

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

    def by_main(self, work: Callable[[], T]) -> T:
        """Do `work` in one process, and give all of them its result or its error."""
        if self.count == 1:
            return work()
        outcome: list[Any] = [None]
        if self.main:
            try:
                outcome = [work()]
            except (PoetError, OSError) as error:
                outcome = [error]
        (result,) = broadcast_object_list(outcome)
        if isinstance(result, Exception):
            raise result
        return result

    def shared_out(self, work: Callable[[Sequence[T]], list[U]], items: Sequence[T]) -> list[U]:
        """Each process works on its part of `items`, and all get every result, in order."""
        if self.count == 1:
            return work(items)
        size = -(-len(items) // self.count)
        return gather_object(work(items[self.index * size : (self.index + 1) * size]))
