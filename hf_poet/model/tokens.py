"""What the rest of the package needs of any tokenizer: ids in bulk, and the ids that frame a poem."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerBase

from hf_poet.poem import ENDING

from .tokenization_poet import PoetTokenizer

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def encode_joined(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The ids of all the texts end to end, and the length of each."""
    if not isinstance(tokenizer, PoetTokenizer):
        rows = tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"] if texts else []
        return np.fromiter((i for row in rows for i in row), np.int32), np.array([len(row) for row in rows], int)
    # A table look-up is some hundred times faster than the tokenizer's own loop.
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    known = [ord(character) for character in tokenizer.characters]
    table = np.full(max([*known, int(points.max(initial=0))]) + 1, -1, np.int32)
    table[known] = np.arange(len(known))
    ids = table[points]
    if ids.min(initial=0) < 0:
        tokenizer.encode(chr(points[ids.argmin()]))  # Raises the error that names it.
    return ids, np.array([len(text) for text in texts], int)


def encode(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[list[int]]:
    ids, lengths = encode_joined(tokenizer, texts)
    flat, ends = ids.tolist(), lengths.cumsum().tolist()
    return [flat[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def decode(tokenizer: PreTrainedTokenizerBase, rows: Sequence[Sequence[int]]) -> list[str]:
    if not isinstance(tokenizer, PoetTokenizer):
        return tokenizer.backend_tokenizer.decode_batch([list(row) for row in rows], skip_special_tokens=False)
    return ["".join(map(tokenizer.characters.__getitem__, row)) for row in rows]


def pieces(tokenizer: PreTrainedTokenizerBase) -> list[str]:
    """The text of each id that a model predicts."""
    return decode(tokenizer, [[index] for index in range(rows_needed(tokenizer))])


def rows_needed(tokenizer: PreTrainedTokenizerBase) -> int:
    """The blank line that pads is the last id and has no row, so it cannot be sampled."""
    return len(tokenizer) - (tokenizer.pad_token == ENDING)


def falls_back_on_bytes(tokenizer: PreTrainedTokenizerBase) -> bool:
    return tokenizer.is_fast and getattr(tokenizer.backend_tokenizer.model, "byte_fallback", False)


def never_written(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """Ids with a row but no place in a poem: special tokens, and the bytes that spell unknown characters."""
    ids = [index for index, token in tokenizer.added_tokens_decoder.items() if token.special]
    if falls_back_on_bytes(tokenizer):
        ids += map(tokenizer.backend_tokenizer.token_to_id, BYTE_TOKENS)
    rows = rows_needed(tokenizer)
    return sorted(index for index in ids if index is not None and index < rows)


def unknown_characters(tokenizer: PreTrainedTokenizerBase, text: str) -> set[str]:
    """Other tokenizers than ours have bytes or an unknown-word token to fall back on."""
    return set(text) - tokenizer.encoder.keys() if isinstance(tokenizer, PoetTokenizer) else set()


def token_settings(tokenizer: PreTrainedTokenizerBase, prose: bool = False) -> dict[str, Any]:
    """The fields of `PoetConfig` that follow from the tokenizer."""
    newline = 0 if unknown_characters(tokenizer, "\n") else encode(tokenizer, ["\n"])[0][0]
    merged = [[index] for index, piece in enumerate(pieces(tokenizer)) if ENDING in piece]
    return {
        "vocab_size": rows_needed(tokenizer),
        "start_id": newline,
        "endings": None if prose else [[newline, newline], *merged],
        "never_written": never_written(tokenizer) or None,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
