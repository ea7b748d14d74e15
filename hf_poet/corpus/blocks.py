"""A book as blocks of lines, each known as verse or as one of the things that are printed round verse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from statistics import median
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
    APPARATUS = "contents, index or notes"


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
_NUMBER_ABOVE = re.compile(rf"({lines.NUMBER})\n")
_PAGE_NUMBER = re.compile(r"(?:  |\.\.|\. \.) ?(?:\d{1,4}|[ivxl]{1,6})$", re.MULTILINE)
_APPARATUS = re.compile(
    r"(?:(?:table of )?contents|(?:alphabetical )?index(?: (?:of|to) .{1,30})?|(?:list of )?illustrations|footnotes?"
    r"|glossary|errata|transcriber['’]?s?['’]? notes?|table des matières|inhalt(?:sverzeichnis)?|[íi]ndice"
    r"|содержание|оглавление|目[录錄次]|الفهرس|अनुक्रम|பொருளடக்கம்)[.:]?(?: +page)?$",
    re.IGNORECASE | re.MULTILINE,
)
_NARROWEST_PROSE = 55


def sample(items: Sequence[T], size: int = 2000) -> Sequence[T]:
    """Items from all through a book, enough to learn its habits. The stride is odd, since blocks often alternate."""
    return items[:: len(items) // size | 1]


def blocks_of(text: str) -> list[Block]:
    blocks = [Block(match[2], max(len(match[1]) - 1, 0)) for match in _BLOCK.finditer(text)]
    for block in blocks:
        if evident := _EVIDENT.fullmatch(block.text):
            block.kind = Kind[str(evident.lastgroup)]
    blocks = _detach_numbers(blocks)
    if _mostly_several_lines(_verse(blocks)):
        _find_prose(_verse(blocks))
        _find_titles(_verse(blocks))
        _find_apparatus(blocks)
        blocks = _detach_titles(blocks)
    return blocks


def _verse(blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if block.kind is Kind.VERSE]


def _mostly_several_lines(verse: list[Block]) -> bool:
    texts = [block.text for block in sample(verse)]
    return sum(len(text) for text in texts if "\n" in text) * 2 > sum(map(len, texts))


def _detach(blocks: list[Block], headed: list[Block], kind: Kind) -> list[Block]:
    """Make the first line of each of `headed` a block of its own."""
    chosen = set(map(id, headed))
    result = []
    for block in blocks:
        if id(block) in chosen:
            heading, _, block.text = block.text.partition("\n")
            result.append(Block(heading, block.gap, kind))
            block.gap = 0
        result.append(block)
    return result


def _detach_numbers(blocks: list[Block]) -> list[Block]:
    headed = [block for block in _verse(blocks) if _NUMBER_ABOVE.match(block.text)]
    # A poem may well open with the line "I", but then the book does not count on.
    if len({block.text.partition("\n")[0] for block in headed}) < 2:
        return blocks
    return _detach(blocks, headed, Kind.NUMBER)


def _detach_titles(blocks: list[Block]) -> list[Block]:
    """Titles with no blank line beneath are told from verse by being the book's habit."""
    for _ in ("title", "author"):
        verse = _verse(blocks)
        seen = [block.text.split("\n", 20)[:20] for block in sample(verse, 500)]
        inner = [line for stanza in seen for line in stanza[1:]]
        if not inner:
            break
        opening_rate = sum(_opens_capitalised(stanza) for stanza in seen) / len(seen)
        closing_rate = sum(_is_heading(stanza[-1]) for stanza in seen) / len(seen)
        if opening_rate * len(seen) >= 3 and opening_rate > 0.1 + 5 * closing_rate:
            opens_with_title = _opens_capitalised
        elif len(seen) >= 5 and sum(map(_opens_short, seen)) >= 0.8 * len(seen):
            opens_with_title = _opens_short
        else:
            break
        blocks = _detach(blocks, [b for b in verse if opens_with_title(b.text.split("\n", 20)[:20])], Kind.TITLE)
    return blocks


def _is_heading(line: str) -> bool:
    return lines.is_capitalised(line) or lines.is_byline(line)


def _opens_capitalised(stanza: list[str]) -> bool:
    return len(stanza) > 2 and _is_heading(stanza[0])


def _opens_short(stanza: list[str]) -> bool:
    """For scripts with no capitals. A haiku's first line is short too, but no shorter than its last."""
    if len(stanza) < 3 or not lines.is_unpunctuated(stanza[0]):
        return False
    return len(stanza[0]) < 0.7 * min(len(stanza[-1]), len(stanza[-2]))


def _find_titles(verse: list[Block]) -> None:
    seen = sample(verse)
    shouts = sum(block.text.isupper() for block in seen if "\n" in block.text) * 4 > len(seen)
    for block in verse:
        text = block.text
        if "\n" not in text:
            block.kind = Kind.TITLE if lines.could_be_title(text) else Kind.LONE_LINE
        elif not shouts and (text[:4].isupper() or "\nby " in text or "\nBy " in text):
            parts = text.split("\n", 3)
            if len(parts) <= 3 and all(map(_is_heading, parts)):
                block.kind = Kind.TITLE


def _is_wrapped(text: str) -> bool:
    """Whether lines end where the next word would not fit, and in the middle of sentences."""
    if text.find("\n") < _NARROWEST_PROSE - 15:
        return False
    rows = text.split("\n")
    width = max(map(len, rows))
    if width < _NARROWEST_PROSE:
        return False
    full = sum(len(row) + len(below.partition(" ")[0]) + 6 > width for row, below in pairwise(rows))
    run_on = sum(row[0].islower() for row in rows[1:])
    return full >= 0.8 * (len(rows) - 1) and run_on >= 0.3 * (len(rows) - 1)


def _find_prose(verse: list[Block]) -> None:
    """Paragraphs, wrapped or not, whose lines are much longer than the verse's."""
    seen = [block.text for block in sample(verse) if "\n" in block.text]
    ragged = [text for text in seen if not _is_wrapped(text)]
    if len(ragged) * 3 <= len(seen):
        return
    usual = median(len(text) / (text.count("\n") + 1) for text in ragged)
    for block in verse:
        text = block.text
        if "\n" not in text:
            if len(text) > max(100, 4 * usual):
                block.kind = Kind.PROSE
        elif _is_wrapped(text) and max(map(len, text.split("\n", 3)[:3])) > 1.3 * usual:
            block.kind = Kind.PROSE


def _bare(title: str) -> str:
    return title.casefold().strip(" .")


def _find_apparatus(blocks: list[Block]) -> None:
    """Lists of titles or page numbers, and whatever a heading such as "Contents" or "Footnotes" stands over."""
    titles = {_bare(block.text) for block in blocks if block.kind is Kind.TITLE}
    for index, block in enumerate(blocks):
        if _APPARATUS.match(block.text):
            for part in _section(blocks, index):
                part.kind = Kind.APPARATUS
        elif block.kind is Kind.VERSE and _lists(block.text, titles):
            block.kind = Kind.APPARATUS


def _section(blocks: list[Block], start: int, longest: int = 60) -> list[Block]:
    """A heading and the blocks under it: up to the next wide gap or number, or just one in an evenly spaced book."""
    first = start + 1 if "\n" in blocks[start].text else start + 2
    for end in range(first, min(start + longest, len(blocks))):
        if blocks[end].gap > 1 or blocks[end].kind is Kind.APPARATUS:
            return blocks[start:end]
        if blocks[end].kind in (Kind.NUMBER, Kind.TITLE, Kind.LABEL):
            break
    return blocks[start:first]


def _lists(text: str, titles: set[str]) -> bool:
    if text[-1].isdigit() and len(_PAGE_NUMBER.findall(text)) >= max(2, 0.6 * (text.count("\n") + 1)):
        return True
    if _bare(text.rpartition("\n")[2]) not in titles:
        return False
    rows = set(text.split("\n"))
    return sum(_bare(row) in titles for row in rows) >= max(3, 0.7 * len(rows))
