"""Batched sampling. It draws from the same distribution as `generate`, without its per-token costs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from transformers import TopKLogitsWarper, TopPLogitsWarper

from hf_poet.model import PoetForCausalLM
from hf_poet.writing.cache import RowCache

# On a CPU a batch is fastest while its keys and values stay near the processor.
CACHED_NUMBERS = {"cpu": 2**25, "mps": 2**27, "cuda": 2**29}
MOST_ROWS = {"cpu": 1024, "mps": 2048, "cuda": 8192}
MOST_VETOES = 100

Guide = Callable[[list[int], int], bool]


@dataclass
class Draft:
    prompt: list[int]
    room: int
    written: list[int] = field(default_factory=list)
    finished: bool = False


@dataclass
class Sampler:
    """`guide(ids so far, next id)` may veto a token, which is then drawn again, up to `MOST_VETOES` times."""

    model: PoetForCausalLM
    seed: int | Sequence[int] | None = None
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    guide: Guide | None = None

    def __post_init__(self) -> None:
        self.random = np.random.default_rng(self.seed)
        endings = self.model.config.endings or []
        self.endings = {tuple(ending) for ending in endings}
        self.last_ids = {ending[-1] for ending in endings}
        self.never_written = self.model.config.never_written or []

    @torch.inference_mode()
    def __call__(self, prompts: Sequence[list[int]], most: int, slide: bool = True) -> list[Draft]:
        """Continue each prompt to its ending, or for `most` tokens. Without `slide`, stop where the page would."""
        config, device = self.model.config, self.model.device.type
        self.model.eval()
        drafts = [Draft(prompt, most if slide else min(most, config.block_size - len(prompt))) for prompt in prompts]
        fitting = sorted((d for d in drafts if d.room > 0 and self._fits(d)), key=lambda d: len(d.prompt))
        a_row = 2 * config.n_layer * config.n_embd * config.block_size
        rows = min(MOST_ROWS[device], max(32, CACHED_NUMBERS[device] // a_row))
        for start in range(0, len(fitting), rows):
            self._write_cached(fitting[start : start + rows])
        overflowing = [draft for draft in drafts if not draft.finished and len(draft.written) < draft.room]
        for start in range(0, len(overflowing), rows):
            self._write_sliding(overflowing[start : start + rows])
        return drafts

    def _fits(self, draft: Draft) -> bool:
        return len(draft.prompt) + len(draft.written) <= self.model.config.block_size

    def _write_cached(self, drafts: list[Draft]) -> None:
        model, body, size = self.model, self.model.transformer, self.model.config.block_size
        cache, mask = self._read_prompts(drafts)
        tokens = [draft.prompt[-1] for draft in drafts]
        positions = self._tensor([[len(draft.prompt) - 1] for draft in drafts])
        limits = [min(draft.room, size + 1 - len(draft.prompt)) for draft in drafts]
        while drafts:
            seen = None if mask is None else mask[: len(drafts), :, :, : cache.filled + 1]
            hidden = body.transform(body.tok_emb(self._tensor(tokens)[:, None]), positions, seen, cache)
            tokens = self._extend(drafts, model.lm_head(hidden[:, 0]))
            positions += 1
            step = len(drafts[0].written)
            done = [row for row, draft in enumerate(drafts) if draft.finished or step >= limits[row]]
            if done:
                # The last rows move into the gaps, so that only they are copied.
                left = len(drafts) - len(done)
                gaps = [row for row in done if row < left]
                movers = sorted(set(range(left, len(drafts))) - set(done))
                for gap, mover in zip(gaps, movers, strict=True):
                    drafts[gap], tokens[gap], limits[gap] = drafts[mover], tokens[mover], limits[mover]
                if gaps:
                    sources, targets = self._tensor(movers), self._tensor(gaps)
                    cache.copy_rows(sources, targets)
                    positions[targets] = positions[sources]
                    if mask is not None:
                        mask[targets] = mask[sources]
                drafts, tokens, positions = drafts[:left], tokens[:left], positions[:left]
                cache.use_rows(left)

    def _read_prompts(self, drafts: list[Draft]) -> tuple[RowCache, Tensor | None]:
        """Cache all but the last token of each prompt, padded on the right, and mask that padding."""
        body = self.model.transformer
        lengths = [len(draft.prompt) - 1 for draft in drafts]
        longest = max(lengths)
        columns = longest + min(max(draft.room for draft in drafts), self.model.config.block_size - min(lengths))
        cache = RowCache(self.model, len(drafts), columns)
        if longest:
            distinct: dict[tuple[int, ...], int] = {}
            sources = [distinct.setdefault(tuple(draft.prompt[:-1]), len(distinct)) for draft in drafts]
            ids = self._tensor([[*prompt, *[0] * (longest - len(prompt))] for prompt in distinct])
            cache.use_rows(len(distinct))
            body.transform(body.tok_emb(ids), torch.arange(longest, device=ids.device), None, cache)
            cache.copy_rows(self._tensor(sources), slice(None))
            cache.use_rows(len(drafts))
        if min(lengths) == longest:
            return cache, None
        column = torch.arange(columns, device=self.model.device)
        padding = (column >= self._tensor(lengths)[:, None]) & (column < longest)
        mask = torch.zeros_like(padding, dtype=self.model.dtype).masked_fill(padding, -torch.inf)
        return cache, mask[:, None, None]

    def _write_sliding(self, drafts: list[Draft]) -> None:
        size = self.model.config.block_size
        while drafts:
            windows = self._tensor([(draft.prompt[-size:] + draft.written[-size:])[-size:] for draft in drafts])
            self._extend(drafts, self.model(windows, use_cache=False, logits_to_keep=1).logits[:, 0])
            drafts = [draft for draft in drafts if not draft.finished and len(draft.written) < draft.room]

    def _extend(self, drafts: list[Draft], logits: Tensor) -> list[int]:
        if self.never_written:
            logits[:, self.never_written] = -torch.inf
        tokens = self._draw(logits)
        if self.guide:
            self._redraw_vetoed(self.guide, drafts, logits, tokens)
        for draft, token in zip(drafts, tokens, strict=True):
            if token in self.last_ids:
                before = (draft.written or draft.prompt)[-1]
                draft.finished = (before, token) in self.endings or (token,) in self.endings
            draft.written.append(token)
        return tokens

    def _redraw_vetoed(self, guide: Guide, drafts: list[Draft], logits: Tensor, tokens: list[int]) -> None:
        rows: Sequence[int] = range(len(drafts))
        for _ in range(min(MOST_VETOES, logits.shape[1] - len(self.never_written) - 1)):
            rows = [row for row in rows if not guide(drafts[row].prompt + drafts[row].written, tokens[row])]
            if not rows:
                return
            logits[rows, [tokens[row] for row in rows]] = -torch.inf
            for row, token in zip(rows, self._draw(logits[rows]), strict=True):
                tokens[row] = token

    def _draw(self, logits: Tensor) -> list[int]:
        if self.temperature == 0:
            return logits.argmax(dim=-1).tolist()
        if self.temperature != 1:
            logits = (logits - logits.amax(dim=-1, keepdim=True)) / max(self.temperature, 1e-6)
        if self.top_k:
            logits = TopKLogitsWarper(self.top_k)(None, logits)
        if self.top_p is not None and self.top_p < 1:
            logits = TopPLogitsWarper(self.top_p)(None, logits)
        # One random number a row, where `multinomial` draws one for every token of the vocabulary.
        running = logits.softmax(dim=-1, dtype=torch.float32).cumsum(dim=-1)
        chance = torch.from_numpy(1 - self.random.random((len(logits), 1), np.float32)).to(logits.device)
        return torch.searchsorted(running, chance * running[:, -1:]).view(-1).tolist()

    def _tensor(self, values: Sequence[int] | Sequence[Sequence[int]]) -> Tensor:
        return torch.from_numpy(np.array(values, np.int64)).to(self.model.device)
