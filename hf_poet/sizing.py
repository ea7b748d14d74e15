"""The settings that follow from the corpus: the model's size, its regularisation and how long it trains."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from hf_poet.corpus import Corpus
from hf_poet.poem import ENDING, prompt_for
from hf_poet.settings import Settings


@dataclass(frozen=True)
class Material:
    """What there is to learn from, in tokens. `inherited` is the shape of a model that is given with --from."""

    lengths: np.ndarray
    vocabulary: int
    prose: bool
    extra_tokens: int = 0
    inherited: Mapping[str, int] = field(default_factory=dict)
    gpu: bool = False

    @classmethod
    def in_characters(cls, corpus: Corpus) -> Self:
        lengths = (len(prompt_for(poem.label)) + len(poem.text) + len(ENDING) for poem in corpus.poems)
        return cls(np.fromiter(lengths, int, len(corpus.poems)), len(corpus.vocabulary), corpus.prose)


@dataclass(frozen=True)
class Sized:
    """The settings of the same names, none of them left open."""

    block_size: int
    n_embd: int
    n_layer: int
    n_head: int
    dropout: float
    input_noise: float
    optimizer: str
    weight_decay: float
    embedding_decay: float
    batch_tokens: int
    base_steps: int
    learning_rate: float
    sft_steps: int
    sft_learning_rate: float
    attempts: int
    dpo_learning_rate: float


def weight_count(vocabulary: int, block_size: int, n_embd: int, n_layer: int) -> int:
    return (2 * vocabulary + block_size + 2 + n_layer * (12 * n_embd + 13)) * n_embd


def size_for(settings: Settings, material: Material) -> Sized:
    block = 8 * math.ceil(np.quantile(material.lengths, 0.98) * 1.25 / 8)
    chosen: dict[str, Any] = dict(
        block_size=64 if material.prose else min(1024, block),
        n_embd=64,
        n_layer=3,
        n_head=4,
        dropout=0.1,
        input_noise=0.0,
        optimizer="muon",
        weight_decay=0.4,
        embedding_decay=0.0,
        batch_tokens=1400,
        base_steps=900,
        learning_rate=0.02,
        sft_steps=1700,
        sft_learning_rate=0.02,
        attempts=512,
        dpo_learning_rate=0.002,
    )
    chosen |= {f.name: getattr(settings, f.name) for f in fields(Sized) if getattr(settings, f.name) is not None}
    return Sized(**chosen)


def described(sized: Sized, material: Material) -> str:
    weights = weight_count(material.vocabulary, sized.block_size, sized.n_embd, sized.n_layer)
    steps = f"{sized.base_steps:,}" + ("" if material.prose else f" + {sized.sft_steps:,}")
    return (
        f"Model: {sized.n_layer} layers of width {sized.n_embd}, a context of {sized.block_size}, "
        f"{weights:,} weights; {steps} steps of {sized.batch_tokens:,} tokens."
    )
