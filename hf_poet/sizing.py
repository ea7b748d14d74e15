"""The settings that follow from the corpus: the model's size, its regularisation and how long it trains."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np

from hf_poet.corpus import Corpus
from hf_poet.poem import ENDING, prompt_for
from hf_poet.settings import Settings


class Effort(NamedTuple):
    """A run ends after `epochs`, or when it has done its `work`, which is weights times tokens."""

    epochs: int
    work: float
    weights_a_token: float
    attempts: int


EFFORTS = {
    "quick": Effort(7, 1.1e11, 1, 256),
    "default": Effort(28, 4e12, 2, 768),
    "best": Effort(110, 1.6e13, 4, 2048),
}
# A GPU does this much more in the time that `best` may take.
GPU_WORK = 25
# Layers, width and heads.
SHAPES = ((3, 64, 4), (3, 96, 4), (3, 128, 4), (4, 160, 4), (4, 192, 6), (6, 256, 8), (6, 384, 6))
# A given amount of work goes furthest when each weight sees about this many tokens.
TOKENS_A_WEIGHT = 11
LONGEST_CONTEXT = 1024
LONG_POEM = 256
SMALL_CORPUS = 30_000
# Above this, a model given with --from was not one of ours, and has far more to lose than to learn.
LARGE_MODEL = 2e7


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


def _between(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def _weights(material: Material, n_layer: int, n_embd: int) -> int:
    """Those that every token is multiplied by."""
    return (12 * n_layer * n_embd + material.vocabulary) * n_embd


def size_for(settings: Settings, material: Material) -> Sized:
    chosen: dict[str, Any] = {f.name: value for f in fields(Sized) if (value := getattr(settings, f.name)) is not None}
    choose, effort = chosen.setdefault, EFFORTS[settings.preset]
    work = effort.work * (GPU_WORK if material.gpu and settings.preset == "best" else 1)
    own = int(material.lengths.sum())
    tokens = own + material.extra_tokens

    _choose_shape(chosen, material, min(effort.weights_a_token * tokens, math.sqrt(work / TOKENS_A_WEIGHT)))
    weights = _weights(material, chosen["n_layer"], chosen["n_embd"])
    context = choose("block_size", _context(material, chosen["n_embd"]))
    long = not material.prose and context > LONG_POEM
    large = bool(material.inherited) and weights > LARGE_MODEL

    # A small corpus is soon read, but a model needs some hundreds of steps to learn anything.
    seen = min(effort.epochs * (2 if long else 1) * max(tokens, SMALL_CORPUS), work / weights)
    if large:
        seen = min(effort.epochs / 9 * tokens, 3 * work / weights)
    batch = choose(
        "batch_tokens",
        128 * round(_between(max(0.9 * math.sqrt(seen), weights / 400), 512, 16_384) / 128) if not large else 1024,
    )
    steps, epochs = seen / batch, seen / tokens

    base_share = 1 if material.prose else 0.7 if long else 0.35
    sft_steps = steps if large else steps * (1 - base_share)
    if material.extra_tokens:
        # Most of the time goes to the larger text, and the poems alone would soon be learned by heart.
        sft_steps = min(sft_steps, effort.epochs / 3 * own / batch)
        base_share = 1 - sft_steps / steps * (not material.prose)
    choose("base_steps", max(20, round(steps * base_share)))
    choose("sft_steps", max(20, round(sft_steps)))

    # The more often the text is read, the more it takes to keep it from being memorised.
    repetition = _between(math.log(epochs / 5, 6), 0, 2)
    choose("dropout", 0.1 if large else round(0.1 * repetition, 2))
    choose("input_noise", round(0.05 * max(0, repetition - 1), 2))
    choose("weight_decay", 0.01 if large else round(0.05 + (0.08 if long else 0.15) * min(repetition, 1), 2))
    choose("embedding_decay", 0.01 if large else round(0.1 + 0.4 * min(repetition, 1), 2))

    muon = choose("optimizer", "adamw" if large else "muon") == "muon"
    rate = choose(
        "learning_rate",
        1e-4 if large else round((0.02 if muon else 0.003) * min(1, (128 / chosen["n_embd"]) ** 0.5), 5),
    )
    gently = long or material.extra_tokens or material.inherited
    choose("sft_learning_rate", rate / 2 if gently and not large else rate)
    choose("dpo_learning_rate", rate / (10 if large else 12.5))
    choose("attempts", 4 * int(_between(effort.attempts * 4e7 / (weights * context), 32, effort.attempts) / 4))
    return Sized(**chosen)


def _choose_shape(chosen: dict[str, Any], material: Material, most_weights: float) -> None:
    if material.inherited:
        chosen |= {name: material.inherited[name] for name in ("n_layer", "n_embd", "n_head")}
    fitting = [shape for shape in SHAPES if _weights(material, *shape[:2]) <= most_weights]
    layers, width, heads = fitting[-1] if fitting else SHAPES[0]
    chosen.setdefault("n_layer", layers)
    multiple = chosen.get("n_head", 1)
    width = chosen.setdefault("n_embd", math.ceil(width / multiple) * multiple)
    chosen.setdefault("n_head", math.gcd(width, max(heads, width // 64)))


def _context(material: Material, width: int) -> int:
    if material.prose:
        return min(material.inherited.get("block_size", width), 256)
    # Room to spare for all but the longest few poems; where lengths vary widely, for all but the longest tenth.
    usual, longest = np.quantile(material.lengths, [0.9, 0.98], method="lower")
    return int(_between(8 * math.ceil(min(longest, 1.5 * usual) * 1.25 / 8), 32, LONGEST_CONTEXT))


def described(sized: Sized, material: Material) -> str:
    unmultiplied = material.vocabulary + sized.block_size + 13 * sized.n_layer + 2
    weights = _weights(material, sized.n_layer, sized.n_embd) + unmultiplied * sized.n_embd
    steps = f"{sized.base_steps:,}" + ("" if material.prose else f" + {sized.sft_steps:,}")
    return (
        f"Model: {sized.n_layer} layers of width {sized.n_embd}, a context of {sized.block_size}, "
        f"{weights:,} weights; {steps} steps of {sized.batch_tokens:,} tokens."
    )
