"""A key-value cache that is allocated once and can shed its finished rows."""

import torch
from torch import Tensor

from hf_poet.model import PoetForCausalLM


class RowCache:
    """Has the one method of a transformers `Cache` that the attention layers call."""

    def __init__(self, model: PoetForCausalLM, rows: int, columns: int) -> None:
        config = model.config
        shape = (2 * config.n_layer, rows, config.n_head, columns, config.n_embd // config.n_head)
        self.store = torch.empty(shape, dtype=model.dtype, device=model.device)
        self.planes = self.store.unbind()
        self.filled = 0

    def update(self, keys: Tensor, values: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        start, count = self.filled, keys.shape[2]
        all_keys, all_values = self.planes[2 * layer : 2 * layer + 2]
        all_keys.narrow(2, start, count).copy_(keys)
        all_values.narrow(2, start, count).copy_(values)
        if 2 * layer + 2 == len(self.planes):
            self.filled += count
        return all_keys.narrow(2, 0, start + count), all_values.narrow(2, 0, start + count)

    def use_rows(self, count: int) -> None:
        self.planes = self.store[:, :count].unbind()

    def copy_rows(self, sources: Tensor, targets: Tensor | slice) -> None:
        self.store[:, targets, :, : self.filled] = self.store[:, sources, :, : self.filled]
