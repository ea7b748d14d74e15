"""Steering a sampler so that it writes only known words."""

from functools import cache

from transformers import PreTrainedTokenizerBase

from hf_poet.judges import Lexicon
from hf_poet.model.tokens import decode, pieces


class RealWords:
    """A `Guide` that vetoes any token after which the word in hand could not become a known one."""

    def __init__(self, lexicon: Lexicon, tokenizer: PreTrainedTokenizerBase) -> None:
        self.lexicon, self.tokenizer = lexicon, tokenizer
        self.spaced = [any(map(str.isspace, piece)) for piece in pieces(tokenizer)]
        self.allows = cache(self._allows)

    def __call__(self, ids: list[int], token: int) -> bool:
        start = len(ids) - 1
        while start and not self.spaced[ids[start]]:
            start -= 1
        return self.allows((*ids[start:], token))

    def _allows(self, ids: tuple[int, ...]) -> bool:
        return self.lexicon.allows(decode(self.tokenizer, [ids])[0])

    def all_known(self, text: str, finished: bool) -> bool:
        """The sampler gives up after many vetoes, so its poems are checked again."""
        return self.lexicon.allows(text + "\n" * finished)
