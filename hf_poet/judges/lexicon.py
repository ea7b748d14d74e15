"""What a word is, and which words are known."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

import regex

from hf_poet.corpus import read_text
from hf_poet.errors import PoetError
from hf_poet.poem import Poem

APOSTROPHES = ("'", "’")
# Chinese and Japanese mark no word's end, so each of their characters stands alone.
_ALONE = r"[[\p{Han}\p{Hiragana}\p{Katakana}]&&[\p{L}\p{N}]]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_ALONE}]"
# The zero-width joiners are part of the spelling in Persian and in Indic scripts.
_LETTERS = rf"{_LETTER}[{_LETTER}\u200c\u200d]*"
WORD = regex.compile(rf"{_LETTERS}(?:[{''.join(APOSTROPHES)}]{_LETTERS})*|{_ALONE}\p{{M}}*", regex.VERSION1)


def _folded(text: str) -> str:
    return text.casefold().replace("’", "'")


def words(text: str) -> list[str]:
    """The words of `text`, case-folded and in NFC, without the punctuation around them."""
    return WORD.findall(_folded(normalize("NFC", text)))


class Lexicon:
    """The words of some poems, of a plain-text word list, or of both."""

    def __init__(self, poems: Sequence[Poem] | None = None, word_list: str | Path | None = None) -> None:
        self._texts = [poem.text for poem in poems or ()]
        if word_list is not None:
            listed = read_text(word_list)
            if not WORD.search(listed):
                raise PoetError(f"{word_list} holds no words; give a text file with one word a line.")
            self._texts.append(listed)

    @cached_property
    def _words(self) -> set[str]:
        # Splitting at spaces is much faster than the pattern, which then sees each spelling once.
        spellings = {spelling for text in self._texts for spelling in text.split()}
        return {word for spelling in spellings for word in words(spelling)}

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self._words)

    def __contains__(self, word: str) -> bool:
        return _folded(normalize("NFC", word)) in self._words

    def share_known(self, text: str) -> float:
        """The share of the words of `text` that are known; 0 if it has none."""
        found = words(text)
        return sum(word in self._words for word in found) / max(1, len(found))

    def allows(self, text: str) -> bool:
        """Whether every finished word of `text` is known, and an unfinished last one begins a known word."""
        text = normalize("NFC", text)
        return self.first_unknown(text) in (None, len(text))

    def first_unknown(self, text: str) -> int | None:
        """Where NFC `text` leaves the known words: None if it never does, its length if it stops inside one."""
        for match in WORD.finditer(text):
            if _folded(match[0]) not in self._words:
                start, end = match.span()
                # An apostrophe after the word may be the middle of a longer one.
                end += text.startswith(APOSTROPHES, end)
                if self._begins_word(text[start:end]):
                    return end
                return start + bisect_left(
                    range(start, end), True, key=lambda at: not self._can_go_on(text[start : at + 1])
                )
        return None

    def _begins_word(self, beginning: str) -> bool:
        beginning = _folded(beginning)
        at = bisect_left(self._in_order, beginning)
        return at < len(self._in_order) and self._in_order[at].startswith(beginning)

    def _can_go_on(self, beginning: str) -> bool:
        closes_quotation = beginning.endswith(APOSTROPHES) and _folded(beginning[:-1]) in self._words
        return closes_quotation or self._begins_word(beginning)
