"""What `generate` does for a poet. This file travels with saved models, so it imports nothing of hf_poet."""

from typing import Any

import torch
from torch import Tensor
from transformers import (
    DynamicCache,
    EosTokenCriteria,
    GenerationConfig,
    GenerationMixin,
    LogitsProcessorList,
    MaxLengthCriteria,
    StoppingCriteria,
    StoppingCriteriaList,
)

from .reader_poet import MANY_ROWS, Reader, drawn, is_plain


class PoemEnded(StoppingCriteria):
    """Stops a row whose last ids are one of `endings`, once it is `min_length` long."""

    def __init__(self, endings: list[list[int]], min_length: int = 0) -> None:
        self.endings, self.min_length = endings, min_length

    def __call__(self, input_ids: Tensor, scores: Tensor | None = None, **kwargs: Any) -> Tensor:
        ended = torch.zeros(len(input_ids), dtype=torch.bool, device=input_ids.device)
        for ending in self.endings:
            if input_ids.shape[1] >= max(len(ending), self.min_length):
                ended |= (input_ids[:, -len(ending) :] == input_ids.new_tensor(ending)).all(dim=1)
        return ended


class PaddingSafeProcessors(LogitsProcessorList):
    """Processors such as the repetition penalty index the scores by id, and padding has no score."""

    def __call__(self, input_ids: Tensor, scores: Tensor, **kwargs: Any) -> Tensor:
        return super().__call__(input_ids.masked_fill(input_ids == scores.shape[-1], 0), scores, **kwargs)


class PoetGenerationMixin(GenerationMixin):
    """Stops at a poem's blank line, slides past the context, and spends nothing on rows that have ended."""

    def generate(self, inputs: Tensor | None = None, *args: Any, **kwargs: Any) -> Any:
        ids = kwargs.pop("input_ids", inputs)
        if kwargs.get("inputs_embeds") is None and (ids is None or ids.shape[1] == 0):
            ids = torch.full((1 if ids is None else len(ids), 1), self.config.start_id, device=self.device)
            kwargs["attention_mask"] = torch.ones_like(ids)
        elif ids is not None and (mask := kwargs.get("attention_mask")) is not None and not mask.any(dim=1).all():
            ids, kwargs["attention_mask"], empty = ids.clone(), mask.clone(), ~mask.bool().any(dim=1)
            ids[empty, -1], kwargs["attention_mask"][empty, -1] = self.config.start_id, 1
        return super().generate(ids, *args, **kwargs)

    def prepare_inputs_for_generation(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        **kwargs: Any,
    ) -> dict[str, Any]:
        size = self.config.block_size
        if input_ids.shape[1] <= size:
            return super().prepare_inputs_for_generation(
                input_ids, attention_mask=attention_mask, inputs_embeds=inputs_embeds, **kwargs
            )
        # Sliding moves every token to a new position, so nothing cached still holds. That is too dear to spend on
        # rows that have ended, which are being padded.
        live = input_ids[:, -1] != self.config.vocab_size
        live[0] |= ~live.any()
        mask = None if attention_mask is None else attention_mask[live, -size:]
        window = {"input_ids": input_ids[live, -size:], "attention_mask": mask, "live_rows": live}
        return window | {"use_cache": False, "logits_to_keep": 1}

    def _get_stopping_criteria(self, generation_config: Any, *args: Any, **kwargs: Any) -> Any:
        criteria = super()._get_stopping_criteria(generation_config, *args, **kwargs)
        if self.config.endings:
            criteria.append(PoemEnded(self.config.endings, generation_config.min_length or 0))
        return criteria

    def _get_logits_processor(self, *args: Any, **kwargs: Any) -> LogitsProcessorList:
        processors = super()._get_logits_processor(*args, **kwargs)
        return PaddingSafeProcessors(processors) if processors else processors

    def _sample(
        self,
        input_ids: Tensor,
        logits_processor: LogitsProcessorList,
        stopping_criteria: StoppingCriteriaList,
        generation_config: GenerationConfig,
        synced_gpus: bool = False,
        streamer: Any = None,
        **inputs: Any,
    ) -> Any:
        """In so small a network the stock loop is most of a token's time, so it serves only what ours cannot."""
        if synced_gpus or not (_wants_only_ids(generation_config) and _only_prompts(inputs) and is_plain(self)):
            return super()._sample(
                input_ids, logits_processor, stopping_criteria, generation_config, synced_gpus, streamer, **inputs
            )
        mask = inputs["attention_mask"]
        starts = [0] * len(input_ids) if mask is None else (mask == 0).sum(dim=1).tolist()
        return _continued(self, input_ids, starts, logits_processor, stopping_criteria, generation_config, streamer)


def _wants_only_ids(settings: GenerationConfig) -> bool:
    pads = settings.eos_token_id is not None
    return settings.use_cache and pads and not settings.return_dict_in_generate


def _only_prompts(inputs: dict[str, Any]) -> bool:
    """Ids that are padded on the left, if at all, with no cache or positions of the caller's own."""
    if inputs.keys() != {"attention_mask", "position_ids", "cache", "use_cache", "logits_to_keep"}:
        return False
    cache, mask, positions = inputs["cache"], inputs["attention_mask"], inputs["position_ids"]
    if type(cache) is not DynamicCache or getattr(cache, "_is_user_defined", False):
        return False
    mask = torch.ones_like(positions) if mask is None else mask.long()
    return bool((mask.diff() >= 0).all() and (positions == (mask.cumsum(-1) - 1).clamp(min=0)).all())


def _continued(
    model: Any,
    ids: Tensor,
    starts: list[int],
    processors: LogitsProcessorList,
    criteria: StoppingCriteriaList,
    settings: GenerationConfig,
    streamer: Any,
) -> Tensor:
    """`starts` are the columns where the rows' prompts begin. `live` are the unended rows, in the reader's order."""
    rows, size, longest = len(ids), model.config.block_size, criteria.max_length or settings.max_length
    live, last_ids = torch.arange(rows, device=ids.device), _last_ids(criteria)
    padding = settings._pad_token_tensor.to(ids.device).expand(rows)
    reader: Reader | None = None
    tokens: list[int] = []
    while len(live):
        if reader and reader.room:
            logits = reader.logits_after(tokens)
        else:
            texts = ids.masked_fill(ids == model.config.vocab_size, 0)
            windows = [texts[row, starts[row] :][-size:].tolist() for row in live.tolist()]
            reader = Reader(model, windows, max(0, min(size - max(map(len, windows)), longest - ids.shape[1] - 1)))
            logits = reader.first_logits
        scores = logits.to(ids.device, torch.float32, copy=True)
        if len(live) < rows:
            scores = scores.new_zeros(rows, scores.shape[1]).index_copy_(0, live, scores)
        column = _chosen(processors(ids, scores) if processors else scores, settings.do_sample)
        tokens = column.tolist()
        if len(live) < rows:
            tokens, column = column[live].tolist(), padding.index_copy(0, live, column[live])
        ids = torch.cat([ids, column[:, None]], dim=1)
        if streamer is not None:
            streamer.put(column.cpu())
        if last_ids is None or ids.shape[1] >= longest or not last_ids.isdisjoint(tokens):
            kept = reader.drop(criteria(ids, None)[live].nonzero()[:, 0].tolist())
            live, tokens = live[kept], [tokens[row] for row in kept]
    if streamer is not None:
        streamer.end()
    return ids


def _last_ids(criteria: StoppingCriteriaList) -> set[int] | None:
    """The only ids after which a row can end early, unless there is a criterion that we cannot see into."""
    ids: set[int] = set()
    for criterion in criteria:
        if type(criterion) is PoemEnded:
            ids.update(ending[-1] for ending in criterion.endings)
        elif type(criterion) is EosTokenCriteria:
            ids.update(criterion.eos_token_id.view(-1).tolist())
        elif type(criterion) is not MaxLengthCriteria:
            return None
    return ids


def _chosen(scores: Tensor, by_chance: bool) -> Tensor:
    """A few rows are drawn exactly as the stock loop draws them. It also has the error for odds that are NaN."""
    if not by_chance:
        return scores.argmax(dim=-1)
    odds = scores.softmax(dim=-1)
    if len(odds) < MANY_ROWS or odds[:, 0].isnan().any():
        return torch.multinomial(odds, 1)[:, 0]
    return drawn(odds, torch.rand(len(odds), 1, device=odds.device))
