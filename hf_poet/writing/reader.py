"""A batch of prompts going through the network, a token at a time."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import DynamicCache

from hf_poet.model import PoetForCausalLM
from hf_poet.model.modeling_poet import Attention
from hf_poet.writing.cache import PagedCache, RowCache

FEWEST_PAGED_ROWS = 24


class Reader:
    """`first_logits` follow the prompts; after that, each row may be given up to `more` tokens."""

    def __init__(self, model: PoetForCausalLM, prompts: Sequence[list[int]], more: int) -> None:
        self.device = model.device
        distinct: dict[tuple[int, ...], int] = {}
        sources = self._tensor([distinct.setdefault(tuple(prompt), len(distinct)) for prompt in prompts])
        longest = max(map(len, distinct))
        ids = self._tensor([[*prompt, *[0] * (longest - len(prompt))] for prompt in distinct])
        lengths = self._tensor([len(prompt) for prompt in prompts])
        body, read = model.transformer, DynamicCache() if more else None
        hidden = body.transform(body.tok_emb(ids), torch.arange(longest, device=self.device), None, read)
        self.first_logits = model.lm_head(hidden[sources, lengths - 1])
        if read is not None:
            paged = self.device.type == "cpu" and hidden.dtype == torch.float32 and len(prompts) >= FEWEST_PAGED_ROWS
            layers = [(layer.keys, layer.values) for layer in read.layers]
            self.cache = (PagedCache if paged else RowCache)(layers, sources, lengths, more)
            self._body, self._head = self._direct(body), self._direct(model.lm_head).forward

    def logits_after(self, tokens: list[int]) -> Tensor:
        embeds = self._body.tok_emb(self._tensor([[token] for token in tokens]))
        return self._head(self._body.transform(embeds, self.cache.advance()))[:, 0]

    def _direct(self, module: nn.Module) -> Any:
        """A twin that runs the module's own code on its own weights, but calls its parts as plain functions.

        In so small a network, looking up and dispatching modules is a third of the time of one token.
        """
        twins = {name: self._direct(child) for name, child in module.named_children()}
        parts = {name: twin if isinstance(twin, nn.ModuleList) else twin.forward for name, twin in twins.items()}
        twin = object.__new__(type(module))
        vars(twin).update(vars(module), **module._parameters, **parts, _modules=parts)
        if isinstance(module, Attention):
            vars(twin)["mix"] = partial(self.cache.mix, module.layer)
        return twin

    def _tensor(self, values: Sequence[int] | Sequence[Sequence[int]]) -> Tensor:
        return torch.from_numpy(np.array(values, np.int64)).to(self.device)
