"""Faster stand-ins for a few layers, in place only while a model trains."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hf_poet.model import PoetForCausalLM


@cache
def matmul_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: emulated, it is several times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device) -> AbstractContextManager[object]:
    """A CPU gets its bfloat16 from `fast_layers` instead."""
    if device.type == "cuda" and matmul_dtype(device) == torch.bfloat16:
        return torch.autocast("cuda", torch.bfloat16)
    return nullcontext()


class MaskPool:
    """Dropout masks as slices of one long mask, since drawing random numbers is slow on a CPU."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.pools: dict[tuple[int, torch.dtype], Tensor] = {}
        self.random = np.random.default_rng(0)

    def __call__(self, x: Tensor) -> Tensor:
        size = 4 << x.numel().bit_length()
        if (size, x.dtype) not in self.pools:
            kept = torch.rand(size, generator=torch.Generator().manual_seed(size)) >= self.rate
            self.pools[size, x.dtype] = (kept / (1 - self.rate)).to(x.dtype)
        start = self.random.integers(size - x.numel())
        return x * self.pools[size, x.dtype][start : start + x.numel()].view(x.shape)


def _dropout(layer: nn.Module, masks: MaskPool, x: Tensor) -> Tensor:
    return masks(x) if layer.training and masks.rate else x


def _gelu(layer: nn.GELU, x: Tensor) -> Tensor:
    # Within 0.0005 of the tanh form, and six times faster.
    return F.gelu(x, approximate="none" if layer.training else layer.approximate)


def _linear(layer: nn.Linear, result: torch.dtype, x: Tensor) -> Tensor:
    if not layer.training:
        return F.linear(x, layer.weight, layer.bias)
    bias = None if layer.bias is None else layer.bias.bfloat16()
    return F.linear(x.bfloat16(), layer.weight.bfloat16(), bias).to(result)


@contextmanager
def fast_layers(model: PoetForCausalLM) -> Iterator[Callable[[Sequence[int]], None]]:
    """Yields a function that seeds dropout."""
    masks = MaskPool(model.config.dropout)
    forwards = {}
    for name, layer in model.named_modules() if model.device.type == "cpu" else ():
        if isinstance(layer, nn.Dropout):
            forwards[layer] = partial(_dropout, layer, masks)
        elif isinstance(layer, nn.GELU):
            forwards[layer] = partial(_gelu, layer)
        elif isinstance(layer, nn.Linear) and matmul_dtype(model.device) == torch.bfloat16:
            # Autocast would also take attention to bfloat16, where a CPU is five times slower.
            result = torch.float32 if name.endswith(("qkv", "lm_head")) else torch.bfloat16
            forwards[layer] = partial(_linear, layer, result)

    def seed(numbers: Sequence[int]) -> None:
        masks.random = np.random.default_rng(numbers)
        if not forwards:
            torch.manual_seed(masks.random.integers(2**62))

    for layer, forward in forwards.items():
        layer.forward = forward
    try:
        yield seed
    finally:
        for layer in forwards:
            del layer.forward
