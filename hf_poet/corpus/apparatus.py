"""Finding what editors and printers put among the poems: prefaces, imprints, contents and notes."""

import re
from itertools import pairwise
from statistics import median

from hf_poet.corpus import lines
from hf_poet.corpus.blocks import Block, Kind, sample

_PAGE_NUMBER = re.compile(r"(?:  |\.\.|\. \.) ?(?:\d{1,4}|[ivxl]{1,6})$", re.MULTILINE)
_APPARATUS = re.compile(
    r"(?:(?:table of )?contents|(?:alphabetical )?index(?: (?:of|to) .{1,30})?|(?:list of )?illustrations|footnotes?"
    r"|glossary|errata|transcriber['’]?s?['’]? notes?|table des matières|inhalt(?:sverzeichnis)?|[íi]ndice"
    r"|содержание|оглавление|目[录錄次]|الفهرس|अनुक्रम|பொருளடக்கம்)[.:]?(?: +page)?$",
    re.IGNORECASE | re.MULTILINE,
)
_NOTE = re.compile(r"(?:NOTES?\b|Notes?(?::|\. ?[-–—]))")
_IMPRINT = re.compile(r"©|\bISBN\b|(?i:\b(?:copyright|published|printed|edition)\b(?s:.{0,200})\b[12]\d{3}\b)")
_YEAR = re.compile(r"\b[12]\d{3}\b")
_FRONT_AND_BACK = 20
_LONGEST_SECTION = 60
_NARROWEST_PROSE = 55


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


def is_mostly_prose(verse: list[Block]) -> bool:
    seen = [block.text for block in sample(verse) if "\n" in block.text]
    return sum(map(_is_wrapped, seen)) * 3 >= len(seen) * 2


def mark_prose(verse: list[Block]) -> None:
    """Paragraphs, wrapped or not, whose lines are much longer than the verse's."""
    ragged = [block.text for block in sample(verse) if "\n" in block.text and not _is_wrapped(block.text)]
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


def mark_apparatus(blocks: list[Block]) -> None:
    """Lists of titles or page numbers, and whatever a heading such as "Contents" or "Footnotes" stands over."""
    titles = {_bare(block.text) for block in blocks if block.kind is Kind.TITLE}
    for index, block in enumerate(blocks):
        if _APPARATUS.match(block.text):
            for part in _section(blocks, index):
                part.kind = Kind.APPARATUS
            for part in blocks[index : index + _LONGEST_SECTION]:
                if part.kind is Kind.VERSE and _is_mostly_headings(part.text):
                    part.kind = Kind.APPARATUS
        elif block.kind is Kind.VERSE and (_NOTE.match(block.text) or _lists(block.text, titles)):
            block.kind = Kind.APPARATUS
    for block in blocks[:_FRONT_AND_BACK] + blocks[-_FRONT_AND_BACK:]:
        if block.kind in (Kind.VERSE, Kind.LONE_LINE) and _is_imprint(block.text):
            block.kind = Kind.APPARATUS


def _is_mostly_headings(text: str) -> bool:
    rows = text.split("\n")
    return len(rows) > 3 and sum(map(lines.is_capitalised, rows)) >= 0.8 * len(rows)


def _is_imprint(text: str) -> bool:
    return text.count("\n") < 8 and bool(_IMPRINT.search(text) or (text.isupper() and _YEAR.search(text)))


def _section(blocks: list[Block], start: int) -> list[Block]:
    """A heading and the blocks under it: up to the next wide gap or number, or just one in an evenly spaced book."""
    first = start + 1 if "\n" in blocks[start].text else start + 2
    for end in range(first, min(start + _LONGEST_SECTION, len(blocks))):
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
