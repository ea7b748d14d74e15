"""A book as blocks of lines, each known as verse or as one of the things that are printed round verse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import median_low
from typing import TypeVar

from hf_poet.corpus import lines

T = TypeVar("T")


class Kind(StrEnum):
    """The value is the reason given for dropping a block."""

    VERSE = "verse"
    LABEL = "label"
    NUMBER = "number or numeral"
    TITLE = "title or byline"
    LONE_LINE = "lone line among longer poems"
    ORNAMENT = "ornament"
    MARKER = "marker or note in brackets"
    PROSE = "prose among verse"
    APPARATUS = "contents, imprint or notes"


@dataclass(slots=True)
class Block:
    text: str
    gap: int  # Blank lines above it.
    kind: Kind = Kind.VERSE


_BLOCK = re.compile(r"(\n*)(.+(?:\n.+)*+)")
_EVIDENT = re.compile(
    rf"(?P<NUMBER>{lines.NUMBER})|(?P<LABEL>{lines.LABEL})|(?P<ORNAMENT>{lines.ORNAMENT})"
    r"|(?P<MARKER>\[[^\[\]]*\]\.?|\[\d{1,3}\] (?s:.*))"
)
# Inside a block, a bare "I" is more likely the word.
_NUMBER_LINE = re.compile(rf"^(?:\A|(?!I$))({lines.NUMBER})$", re.MULTILINE)
_ORNAMENT_LINE = re.compile(rf"^({lines.ORNAMENT})$", re.MULTILINE)


def sample(items: Sequence[T], size: int = 2000) -> Sequence[T]:
    """Items from all through a book, enough to learn its habits. The stride is odd, since blocks often alternate."""
    return items[:: len(items) // size | 1]


def verse_in(blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if block.kind is Kind.VERSE]


def blocks_of(text: str) -> list[Block]:
    """With the kinds that a block shows by itself: labels, numbers, ornaments and markers."""
    blocks = [Block(match[2], max(len(match[1]) - 1, 0)) for match in _BLOCK.finditer(text)]
    for block in blocks:
        if evident := _EVIDENT.fullmatch(block.text):
            block.kind = Kind[str(evident.lastgroup)]
    blocks = _detach(blocks, _ORNAMENT_LINE, Kind.ORNAMENT)
    numbers = {block.text for block in blocks if block.kind is Kind.NUMBER}
    numbers.update(found[0] for block in verse_in(blocks) if (found := _NUMBER_LINE.match(block.text)))
    # A poem may well open with a number, but then the book does not count on.
    return _detach(blocks, _NUMBER_LINE, Kind.NUMBER) if len(numbers) > 1 else blocks


def _detach(blocks: list[Block], line: re.Pattern[str], kind: Kind) -> list[Block]:
    """Make a block of each such `line` that no blank line sets apart."""
    usual_gap = median_low([block.gap for block in blocks if block.kind is kind] or [1])
    result = []
    for block in blocks:
        if block.kind is not Kind.VERSE or not line.search(block.text):
            result.append(block)
            continue
        first, *rest = line.split(block.text)
        if first:
            result.append(Block(first.strip(), block.gap))
        for index, (divider, verse) in enumerate(zip(rest[::2], rest[1::2], strict=True)):
            result.append(Block(divider, usual_gap if first or index else block.gap, kind))
            if verse.strip():
                result.append(Block(verse.strip(), 0))
    return result
