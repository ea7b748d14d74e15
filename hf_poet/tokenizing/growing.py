"""Making room in a trained model for characters and lengths that it has not met."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from hf_poet.model import PoetConfig, PoetForCausalLM, PoetTokenizer
from hf_poet.model.assembly import EMBEDDING, HEAD, POSITIONS, assemble, sampling_settings
from hf_poet.model.backends import backend_of, for_poems
from hf_poet.model.tokens import falls_back_on_bytes, pieces, token_settings


def grow_alphabet(
    model: PoetForCausalLM, tokenizer: PreTrainedTokenizerBase, characters: Iterable[str]
) -> tuple[PoetForCausalLM, PreTrainedTokenizerBase]:
    """A model that can also write `characters`. Word models and GPT-2 have no alphabet to grow."""
    if not (isinstance(tokenizer, PoetTokenizer) or falls_back_on_bytes(tokenizer)):
        return model, tokenizer
    old = {
        piece: index for index, piece in enumerate(pieces(tokenizer)) if index not in (model.config.never_written or ())
    }
    new = sorted(set(characters) - old.keys())
    if not new:
        return model, tokenizer
    size = model.config.vocab_size
    if isinstance(tokenizer, PoetTokenizer):
        tokenizer = PoetTokenizer.from_text([*old, *new])
        sources = [old.get(character, size) for character in tokenizer.characters]
    else:
        backend = backend_of(tokenizer)
        backend.add_tokens(new)
        tokenizer = for_poems(backend)
        sources = [*range(size), *[size] * len(new)]
    weights = model.state_dict()
    for name in (EMBEDDING, HEAD):
        # The mean row scores the mean logit, which is far below any character that the model expects.
        weights[name] = torch.cat([weights[name], weights[name].mean(dim=0, keepdim=True)])[sources]
    return _rebuilt(model, weights, token_settings(tokenizer, prose=not model.config.endings)), tokenizer


def grow_context(model: PoetForCausalLM, block_size: int) -> PoetForCausalLM:
    """A model that reads at least `block_size` tokens, and text that fitted before exactly as before."""
    size = model.config.block_size
    if block_size <= size:
        return model
    # New positions repeat the later half of the old. The first few are unlike the rest, and would restart the poem.
    sources = [*range(size), *(size // 2 + extra % (size - size // 2) for extra in range(block_size - size))]
    weights = model.state_dict()
    weights[POSITIONS] = weights[POSITIONS][sources]
    return _rebuilt(model, weights, {"block_size": block_size})


def _rebuilt(model: PoetForCausalLM, weights: dict[str, Tensor], changes: dict[str, Any]) -> PoetForCausalLM:
    grown = assemble(PoetConfig.from_dict(model.config.to_dict() | changes), weights)
    grown.generation_config.update(**sampling_settings(model.generation_config.to_dict()))
    return grown
