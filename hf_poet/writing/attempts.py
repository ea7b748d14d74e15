"""Raw poems from a model, as text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from transformers import PreTrainedTokenizerBase

from hf_poet.corpus.limits import MAX_LABEL
from hf_poet.model import PoetForCausalLM
from hf_poet.model.tokens import decode, encode, unknown_characters
from hf_poet.poem import ENDING, prompt_for
from hf_poet.writing.sampling import Draft, Sampler

LABELS_RECALLED = 64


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


def recalled_labels(model: PoetForCausalLM, tokenizer: PreTrainedTokenizerBase) -> dict[str, int]:
    """The notebook's models learn the label lines too, so they can tell theirs. Ours write a poem with no label."""
    if not model.config.labelled or unknown_characters(tokenizer, ENDING + "# "):
        return {}
    ending, heading = encode(tokenizer, [ENDING, ENDING + "# "])
    if Sampler(model, temperature=0)([ending], 1)[0].written != heading[len(ending) :][:1]:
        return {}
    drafts = Sampler(model, seed=0, temperature=0.5)([heading] * LABELS_RECALLED, MAX_LABEL + 1)
    lines = (text.partition("\n") for text in decode(tokenizer, [draft.written for draft in drafts]))
    return dict(Counter(label for label, ended, _ in lines if label and ended).most_common())


def attempt(
    sampler: Sampler,
    tokenizer: PreTrainedTokenizerBase,
    labels: Sequence[str],
    most: int,
    opening: str | None = "",
    slide: bool = True,
) -> list[Attempt]:
    """One attempt for each label, which begins with `opening`, or if that is None with the label itself.

    A model that was never taught labels is not shown them.
    """
    config = sampler.model.config
    labels = [label if config.labelled else "" for label in labels]
    openings = {label: label if opening is None else opening for label in labels}
    start = [] if opening and not config.endings else [config.start_id]
    parts = encode(tokenizer, [part for label in openings for part in (label and prompt_for(label), openings[label])])
    ids = {label: (parts[2 * at] or start) + parts[2 * at + 1] for at, label in enumerate(openings)}
    drafts = sampler([ids[label] for label in labels], most, slide)
    # The opening is not decoded, since a word model would lose the words that it does not know.
    written = decode(tokenizer, [draft.written for draft in drafts])
    texts = [openings[label] + text for label, text in zip(labels, written, strict=True)]
    if config.endings:
        texts = [text.partition(ENDING)[0].removesuffix("\n") for text in texts]
    return [Attempt(*parts) for parts in zip(labels, texts, drafts, strict=True)]
