"""A model as it trains: with the loss on a batch, and a side task that teaches it to count."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from hf_poet.examples import IGNORED
from hf_poet.model import PoetForCausalLM
from hf_poet.model.tokens import pieces
from hf_poet.training.ranks import Ranks
from hf_poet.training.speed import autocast

MOST_COUNTED = 32
COUNTING_WEIGHT = 0.1


class Student(nn.Module):
    """A form is mostly counts, yet only the rare line end depends on them. So with `counting`, every token is also
    asked which line and which word of that line it is in. The head that answers is thrown away.
    """

    def __init__(
        self, poet: PoetForCausalLM, tokenizer: PreTrainedTokenizerBase, ranks: Ranks, counting: bool = False
    ) -> None:
        super().__init__()
        self.poet, self.ranks = poet, ranks
        self.counter = None
        if counting:
            self.counter = nn.Linear(poet.config.n_embd, 2 * MOST_COUNTED, bias=False, device=poet.device)
            nn.init.zeros_(self.counter.weight)
            self.newlines, self.spaces = np.array([[p.count(mark) for p in pieces(tokenizer)] for mark in "\n "])

    def tensors(self, batch: dict[str, np.ndarray]) -> dict[str, Any]:
        """This process's share of a batch, as the arguments of `forward`."""
        rows = np.arange(len(batch["inputs"]))[self.ranks.index :: self.ranks.count]
        weight = self.ranks.count / max(1, int((batch["targets"] != IGNORED).sum()))
        if not len(rows):
            rows, weight = np.arange(1), 0.0  # Every process must take part in every step.
        batch = {name: array[rows] for name, array in batch.items()}
        scored = np.flatnonzero(batch["targets"] != IGNORED)
        arrays = {"inputs": batch["inputs"], "positions": batch["positions"], "scored": scored}
        arrays["targets"] = batch["targets"].ravel()[scored]
        if self.counter is not None:
            arrays["counts"] = self._counts(batch).reshape(-1, 2)[scored].ravel()
        return {name: torch.from_numpy(array) for name, array in arrays.items()} | {"weight": weight}

    def _counts(self, batch: dict[str, np.ndarray]) -> np.ndarray:
        """Each token's line and word, where the window shows enough to tell."""
        newlines, in_poem = self.newlines[batch["clean"]], batch["targets"] != IGNORED
        lines, spaces = (newlines * in_poem).cumsum(axis=1), self.spaces[batch["clean"]].cumsum(axis=1)
        words = spaces - np.maximum.accumulate(np.where(newlines, spaces, 0), axis=1)
        known = np.stack([np.broadcast_to(batch["from_start"][:, None], lines.shape), lines > 0], axis=-1)
        return np.where(known, np.stack([lines, words], axis=-1).clip(max=MOST_COUNTED - 1), IGNORED)

    def forward(
        self,
        inputs: Tensor,
        positions: Tensor,
        scored: Tensor,
        targets: Tensor,
        weight: float,
        counts: Tensor | None = None,
    ) -> dict[str, Tensor]:
        body = self.poet.transformer
        with autocast(inputs.device):
            hidden = body.transform(body.tok_emb(inputs), positions).flatten(0, 1).index_select(0, scored)
            loss = nats = F.cross_entropy(self.poet.lm_head(hidden), targets, reduction="sum") * weight
            if self.counter is not None and counts is not None:
                guesses = self.counter(hidden).view(-1, MOST_COUNTED)
                loss = nats + F.cross_entropy(guesses, counts, reduction="sum") * (weight * COUNTING_WEIGHT)
        return {"loss": loss, "nats": nats.detach()}
