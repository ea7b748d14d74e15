"""Keys and values for sampling: allocated once, attended to by one new token a row, and able to shed rows.

This file travels with saved models, so it imports nothing of hf_poet.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

PAGE = 32

# The keys and values of the distinct prompts, padded on the right: each is (prompts, heads, columns, head size).
# `sources` gives each row's prompt.
Layers = Sequence[tuple[Tensor, Tensor]]


class SamplingCache(ABC):
    """All rows write to the same column, so a short prompt leaves a gap, which `mask` hides."""

    def __init__(self, layers: Layers, lengths: Tensor, columns: int) -> None:
        keys = layers[0][0]
        self.filled = keys.shape[2]
        self.positions = lengths[:, None] - 1
        column = torch.arange(columns, device=keys.device)
        gap = (column >= lengths[:, None]) & (column < self.filled)
        self.mask = torch.zeros_like(gap, dtype=keys.dtype).masked_fill(gap, -torch.inf)[:, None, None]

    def advance(self) -> Tensor:
        """Make room for one more token a row, and return their positions."""
        self.filled += 1
        return self.positions.add_(1)

    @abstractmethod
    def mix(self, layer: int, q: Tensor, k: Tensor, v: Tensor, _: None) -> Tensor:
        """Stands in for `Attention.mix`."""

    def shed(self, movers: list[int], gaps: list[int], left: int) -> None:
        """Move rows into the gaps, then keep the first `left`."""
        self.positions, self.mask = (_shed(rows, movers, gaps, left) for rows in (self.positions, self.mask))


def _shed(rows: Tensor, movers: list[int], gaps: list[int], left: int) -> Tensor:
    if gaps:
        rows[gaps] = rows[movers]
    return rows[:left]


class RowCache(SamplingCache):
    """For a GPU, and for a few rows."""

    def __init__(self, layers: Layers, sources: Tensor, lengths: Tensor, more: int) -> None:
        _, heads, filled, size = layers[0][0].shape
        super().__init__(layers, lengths, filled + more)
        self.store = layers[0][0].new_empty(len(sources), 2 * len(layers), heads, filled + more, size)
        self.store[..., :filled, :] = torch.stack([part for layer in layers for part in layer], dim=1)[sources]

    def advance(self) -> Tensor:
        self._new = self.store.narrow(3, self.filled, 1).unbind(1)
        self._all = self.store.narrow(3, 0, self.filled + 1).unbind(1)
        self._mask = self.mask.narrow(3, 0, self.filled + 1)
        return super().advance()

    def mix(self, layer: int, q: Tensor, k: Tensor, v: Tensor, _: None) -> Tensor:
        self._new[2 * layer].copy_(k)
        self._new[2 * layer + 1].copy_(v)
        return F.scaled_dot_product_attention(q, self._all[2 * layer], self._all[2 * layer + 1], self._mask)

    def shed(self, movers: list[int], gaps: list[int], left: int) -> None:
        super().shed(movers, gaps, left)
        _shed(self.store.narrow(3, 0, self.filled), movers, gaps, left)
        self.store = self.store[:left]


class PagedCache(SamplingCache):
    """For many rows on a CPU, where the attention kernel spends its time setting up thousands of tiny products.

    Both products are weighted sums of short vectors, which `embedding_bag` adds up as fast as memory delivers them:
    a page of scores sums that page's transposed keys, weighted by the query, and the result sums the values,
    weighted by the scores. Pages are found by index, so shedding a row moves no keys or values, and rows with one
    prompt share its full pages.
    """

    def __init__(self, layers: Layers, sources: Tensor, lengths: Tensor, more: int) -> None:
        prompts, self.heads, filled, self.size = layers[0][0].shape
        rows, pages = len(sources), -(-(filled + more) // PAGE)
        super().__init__(layers, lengths, pages * PAGE)
        self.mask[..., filled:] = -torch.inf
        self.slots, self.sources, self.shared = torch.arange(rows), sources.clone(), filled // PAGE
        # numpy's zeros cost nothing until they are touched, and come in huge pages.
        store = torch.from_numpy(np.zeros((2, len(layers), pages, rows, self.heads, self.size * PAGE), np.float32))
        self.keys = store[0].unflatten(-1, (self.size, PAGE)).unbind()
        self.values = store[1].unflatten(-1, (PAGE, self.size)).unbind()
        for keys, values, read in zip(self.keys, self.values, layers, strict=True):
            for page, (k, v) in enumerate(zip(*(part.split(PAGE, dim=2) for part in read), strict=True)):
                if page < self.shared:
                    keys[page, :prompts], values[page, :prompts] = k.mT, v
                else:
                    keys[page, ..., : k.shape[2]], values[page, :, :, : v.shape[2]] = k.mT[sources], v[sources]
        self._index(-(-filled // PAGE))

    def _index(self, pages: int) -> None:
        """Where each row's vectors lie in the pages in use: (rows, heads, pages, vectors)."""
        page, rows = torch.arange(pages), self.keys[0].shape[1]
        owners = page * rows + torch.where(page < self.shared, self.sources[:, None], self.slots[:, None])
        blocks = (owners[:, None] * self.heads + torch.arange(self.heads)[:, None]).int()[..., None]
        self.key_ids, self.value_ids = (blocks * n + torch.arange(n, dtype=torch.int32) for n in (self.size, PAGE))

    def advance(self) -> Tensor:
        self._page, self._column = divmod(self.filled, PAGE)
        if not self._column:
            self._index(self._page + 1)
        self.mask[..., self.filled] = 0
        self._mask = self.mask[..., : (self._page + 1) * PAGE]
        return super().advance()

    def mix(self, layer: int, q: Tensor, k: Tensor, v: Tensor, _: None) -> Tensor:
        keys, values = self.keys[layer], self.values[layer]
        keys[self._page, ..., self._column].index_copy_(0, self.slots, k[:, :, 0])
        values[self._page, :, :, self._column].index_copy_(0, self.slots, v[:, :, 0])
        scores = _weighted_sums(keys, self.key_ids, q.expand(self.key_ids.shape), self.size)
        scores = torch.add(self._mask, scores.view(len(q), self.heads, 1, -1), alpha=self.size**-0.5)
        return _weighted_sums(values, self.value_ids, scores.softmax(-1), scores.shape[-1]).view(q.shape)

    def shed(self, movers: list[int], gaps: list[int], left: int) -> None:
        super().shed(movers, gaps, left)
        indexes = self.slots, self.sources, self.key_ids, self.value_ids
        self.slots, self.sources, self.key_ids, self.value_ids = (_shed(ids, movers, gaps, left) for ids in indexes)


def _weighted_sums(vectors: Tensor, ids: Tensor, weights: Tensor, each: int) -> Tensor:
    """The sum of every `each` vectors that `ids` name, in order."""
    starts = torch.arange(0, ids.numel() + 1, each, dtype=ids.dtype)
    return F.embedding_bag(
        ids.view(-1),
        vectors.flatten(0, -2),
        starts,
        mode="sum",
        per_sample_weights=weights.reshape(-1),
        include_last_offset=True,
    )
