"""Removing what editors add to the lines of a poem: line numbers, verse numbers and footnote marks."""

import re

from hf_poet.corpus.blocks import Block, Kind, sample
from hf_poet.corpus.collection import Account
from hf_poet.corpus.tidying import tidy

_NOTE = r"\[(?i:Illustration|Footnote|Sidenote|Picture|Decoration|Pg|Page)\b(?:[^\[\]]|\[[^\[\]]{0,40}\]){0,3000}+\]"
# A note on lines of its own goes with the gap above it, so that it leaves no wider gap behind.
_NOTES = re.compile(rf"(?<!\n)\n\n?{_NOTE}(?=\n|\Z)|{_NOTE}")

_VERSE_NUMBER = r"\(?\d{1,6}(?:[.)] +|、|  +)(?=\S)"
_LIST_NUMBER = re.compile(f"^{_VERSE_NUMBER}", re.MULTILINE)

# Each with the share of blocks that must show it: a number may also be part of the verse.
_MARGINALIA = [
    ("line number", re.compile(r"(?<=\S)  +\d{1,5}$|^\d{0,4}[05]  +(?=\S)", re.MULTILINE), 0.0),
    ("footnote mark", re.compile(r"(?<=\S) ?[\[{]\d{1,3}[\]}]"), 0.0),
    ("verse number", re.compile(rf"\A{_VERSE_NUMBER}"), 0.2),
    ("verse number", re.compile(r"(?<=\S) ?\(\d{1,5}\)\Z|(?<=[।॥]) ?\d{1,5} ?[।॥]+\Z"), 0.2),
]


def without_notes(text: str, account: Account) -> str:
    """Notes such as [Footnote: ...] may stand anywhere, and run over several paragraphs."""
    return tidy(_without(_NOTES, Kind.MARKER.value, text, account)) if "[" in text else text


def without_list_numbers(text: str, lines_each: int, account: Account) -> str:
    opening = text[:5000].replace("\n\n", "\n")
    numbered = len(_LIST_NUMBER.findall(opening)) * lines_each > opening.count("\n") / 2
    return _without(_LIST_NUMBER, "verse number", text, account) if numbered else text


def _without(pattern: re.Pattern[str], reason: str, text: str, account: Account) -> str:
    def remove(mark: re.Match[str]) -> str:
        account.drop(reason, mark[0])
        return ""

    return pattern.sub(remove, text)


def clear_margins(blocks: list[Block], account: Account) -> None:
    verse = [block for block in blocks if block.kind in (Kind.VERSE, Kind.LONE_LINE)]
    seen = sample(verse)
    for reason, pattern, share in _MARGINALIA:
        if sum(bool(pattern.search(block.text)) for block in seen) <= share * len(seen):
            continue
        for block in verse:
            block.text = _without(pattern, reason, block.text, account)
