"""Prompts going through the network, a token at a time. It travels with saved models, and imports no hf_poet."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import DynamicCache

from .cache_poet import PagedCache, RowCache

MANY_ROWS = 24


def is_plain(model: nn.Module) -> bool:
    """Whether a `Reader` would compute what `forward` does: no dropout, adapter, hook or patch is in the way."""
    home = __name__.replace("reader_poet", "modeling_poet")
    return all(
        type(part).__module__.startswith((home, "torch.nn.modules."))
        and not (part.training or part._forward_hooks or part._forward_pre_hooks or "forward" in vars(part))
        for part in model.modules()
    )


def drawn(odds: Tensor, chance: Tensor) -> Tensor:
    """A token a row, from one number in [0, 1) each. `multinomial` needs one for every token of the vocabulary."""
    running = odds.cumsum(dim=-1)
    return torch.searchsorted(running, (1 - chance) * running[:, -1:]).view(-1)


class Reader:
    """`first_logits` follow the prompts; after that, each row may be given `room` more tokens."""

    @torch.inference_mode()
    def __init__(self, model: Any, prompts: Sequence[list[int]], room: int) -> None:
        self.device, self.rows, self.room = model.device, len(prompts), room
        distinct: dict[tuple[int, ...], int] = {}
        sources = self._tensor([distinct.setdefault(tuple(prompt), len(distinct)) for prompt in prompts])
        longest = max(map(len, distinct))
        ids = self._tensor([[*prompt, *[0] * (longest - len(prompt))] for prompt in distinct])
        lengths = self._tensor([len(prompt) for prompt in prompts])
        body, read = model.transformer, DynamicCache() if room else None
        hidden = body.transform(body.tok_emb(ids), torch.arange(longest, device=self.device), None, read)
        self.first_logits = model.lm_head(hidden[sources, lengths - 1])
        if read is not None:
            layers = [(layer.keys, layer.values) for layer in read.layers]
            paged = self.device.type == "cpu" and layers[0][0].dtype == torch.float32 and self.rows >= MANY_ROWS
            self.cache = (PagedCache if paged else RowCache)(layers, sources, lengths, room)
            self._body, self._head = self._direct(body), self._direct(model.lm_head).forward

    @torch.inference_mode()
    def logits_after(self, tokens: list[int]) -> Tensor:
        self.room -= 1
        embeds = self._body.tok_emb(self._tensor([[token] for token in tokens]))
        return self._head(self._body.transform(embeds, self.cache.advance()))[:, 0]

    @torch.inference_mode()
    def drop(self, done: list[int]) -> list[int]:
        """Return the rows that are left, in their new order. The last move into the gaps, so only they are copied."""
        left = self.rows - len(done)
        gaps, movers = [row for row in done if row < left], sorted(set(range(left, self.rows)) - set(done))
        kept, self.rows = list(range(left)), left
        for gap, mover in zip(gaps, movers, strict=True):
            kept[gap] = mover
        if done and left and self.room:
            self.cache.shed(movers, gaps, left)
        return kept

    def _direct(self, module: Any) -> Any:
        """A twin that runs the module's own code on its own weights, but calls its parts as plain functions.

        In so small a network, looking up and dispatching modules is a third of the time of one token.
        """
        twins = {name: self._direct(child) for name, child in module.named_children()}
        parts = {name: twin if isinstance(twin, nn.ModuleList) else twin.forward for name, twin in twins.items()}
        twin = object.__new__(type(module))
        vars(twin).update(vars(module), **module._parameters, **parts, _modules=parts)
        if hasattr(module, "mix"):
            vars(twin)["mix"] = partial(self.cache.mix, module.layer)
        return twin

    def _tensor(self, values: Sequence[int] | Sequence[Sequence[int]]) -> Tensor:
        return torch.from_numpy(np.array(values, np.int64)).to(self.device)
