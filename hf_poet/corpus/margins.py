"""Removing what editors add to the lines of a poem: line numbers, verse numbers and footnote marks."""

import re

from hf_poet.corpus.blocks import Block, Kind, sample
from hf_poet.corpus.collection import Account
from hf_poet.corpus.tidying import tidy

_NOTE = r"\[(?i:Illustration|Footnote|Sidenote|Picture|Decoration|Pg|Page)\b(?:[^\[\]]|\[[^\[\]]{0,40}\]){0,3000}+\]"
# A note on lines of its own goes with the gap above it, so that it leaves no wider gap behind.
_NOTES = re.compile(rf"(?<!\n)\n\n?{_NOTE}(?=\n|\Z)|{_NOTE}")

# Each with the share of blocks that must show it: a number may also be part of the verse.
_MARGINALIA = [
    ("line number", re.compile(r"(?<=\S)  +\d{1,5}$|^\d{0,4}[05]  +(?=\S)", re.MULTILINE), 0.0),
    ("footnote mark", re.compile(r"(?<=\S) ?[\[{]\d{1,3}[\]}]"), 0.0),
    ("verse number", re.compile(r"\A\(?\d{1,6}(?:[.)] +|、|  +)(?=\S)"), 0.2),
    ("verse number", re.compile(r"(?<=\S) ?\(\d{1,5}\)\Z|(?<=[।॥]) ?\d{1,5} ?[।॥]+\Z"), 0.2),
]


def without_notes(text: str, account: Account) -> str:
    """Notes such as [Footnote: ...] may stand anywhere, and run over several paragraphs."""

    def remove(note: re.Match[str]) -> str:
        account.drop(Kind.MARKER.value, note[0])
        return ""

    return tidy(_NOTES.sub(remove, text)) if "[" in text else text


def clear_margins(blocks: list[Block], account: Account) -> None:
    verse = [block for block in blocks if block.kind in (Kind.VERSE, Kind.LONE_LINE)]
    seen = sample(verse)
    for reason, pattern, share in _MARGINALIA:
        if sum(bool(pattern.search(block.text)) for block in seen) <= share * len(seen):
            continue
        for block in verse:
            if marks := pattern.findall(block.text):
                block.text = pattern.sub("", block.text)
                for mark in marks:
                    account.drop(reason, mark)
