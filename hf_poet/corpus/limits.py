"""How much and how little text can be trained on."""

from hf_poet.errors import PoetError

MAX_BYTES = 100_000_000
MAX_ALPHABET = 20_000
MAX_LABEL = 40
MIN_POEMS = 10
MIN_CHARACTERS = 500


def check_size(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise PoetError(f"{source} is larger than the limit of {MAX_BYTES // 10**6} MB; train on a part of it.")
