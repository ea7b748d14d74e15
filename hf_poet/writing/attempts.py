"""Raw poems from a model, as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from transformers import PreTrainedTokenizerBase

from hf_poet.model.tokens import decode, encode
from hf_poet.poem import ENDING, prompt_for
from hf_poet.writing.sampling import Draft, Sampler


@dataclass(frozen=True)
class Attempt:
    """`text` is as a poem is stored: with the opening that it was given, and without its ending."""

    label: str
    text: str
    draft: Draft

    @property
    def finished(self) -> bool:
        return self.draft.finished


def pick_labels(counts: Mapping[str, int], number: int, random: np.random.Generator) -> list[str]:
    """Labels as often as the corpus has them."""
    names, weights = list(counts) or [""], np.array(list(counts.values()) or [1], float)
    return [names[index] for index in random.choice(len(names), number, p=weights / weights.sum())]


def attempt(
    sampler: Sampler,
    tokenizer: PreTrainedTokenizerBase,
    labels: Sequence[str],
    most: int,
    opening: str = "",
    slide: bool = True,
) -> list[Attempt]:
    """One attempt for each label. A model that was never taught labels is not shown them."""
    config = sampler.model.config
    labels = [label if config.labelled else "" for label in labels]
    distinct = list(dict.fromkeys(labels))
    *prompts, begun = encode(tokenizer, [*(prompt_for(label) for label in distinct if label), opening])
    start = [] if begun and not config.endings else [config.start_id]
    ids = dict(zip(filter(None, distinct), prompts, strict=True)) | {"": start}
    drafts = sampler([ids[label] + begun for label in labels], most, slide)
    texts = decode(tokenizer, [begun + draft.written for draft in drafts])
    if config.endings:
        texts = [text.partition(ENDING)[0].removesuffix("\n") for text in texts]
    return [Attempt(*parts) for parts in zip(labels, texts, drafts, strict=True)]
