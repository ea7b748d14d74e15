"""Telling titles and poets' names from verse. Where a line could be either, the book's habit decides."""

import re
from collections.abc import Callable, Sequence
from statistics import median

from hf_poet.corpus import lines
from hf_poet.corpus.blocks import Block, Kind, sample, verse_in

_HAN_STOP = re.compile("[，。！？]")

Stanza = list[str]


def mark_titles(verse: list[Block]) -> None:
    """Those that stand apart, as blocks of one to three lines."""
    seen = [block.text for block in sample(verse) if "\n" in block.text]
    headings = sum(map(_is_all_headings, seen))
    # Some books have their very verse in capitals.
    stand_out = headings <= 0.6 * len(seen)
    habit = _is_habit(headings, len(seen))
    for block in verse:
        text = block.text
        if "\n" not in text:
            block.kind = Kind.TITLE if lines.could_be_title(text) else Kind.LONE_LINE
        elif stand_out and (habit or text[:4].isupper() or "\nby " in text.lower()) and _is_all_headings(text):
            block.kind = Kind.TITLE


def title_test_for_lines(seen: Sequence[str]) -> Callable[[str], bool]:
    """Among poems of one line that end in a stop, a title has none, and is short or Chinese."""
    finished = [line for line in seen if not lines.is_unpunctuated(line)]
    if len(finished) <= 0.2 * len(seen):
        return lambda line: False
    chinese = all(map(_HAN_STOP.search, finished))
    longest = median(map(len, finished)) / 2
    return lambda line: not _HAN_STOP.search(line) if chinese else len(line) < longest and lines.is_unpunctuated(line)


def detach_titles(blocks: list[Block]) -> list[Block]:
    """Those that touch the verse: a title and a name above it, or a name below."""
    for _ in ("title", "name"):
        if not (opens_with_title := _title_test(verse_in(blocks))):
            break
        blocks = [part for block in blocks for part in _without_title(block, opens_with_title)]
    seen = sample(verse_in(blocks))
    if _is_habit(sum(map(_is_signed, seen)), len(seen)):
        blocks = [part for block in blocks for part in _without_signature(block)]
    return blocks


def _is_habit(count: int, total: int) -> bool:
    return count >= max(3, 0.1 * total)


def _is_all_headings(text: str) -> bool:
    return text.count("\n") < 3 and all(map(lines.is_heading, text.split("\n")))


def _stanza(block: Block) -> Stanza:
    return block.text.split("\n", 20)[:20]


def _title_test(verse: list[Block]) -> Callable[[Stanza], bool] | None:
    seen = [_stanza(block) for block in sample(verse, 500)]
    # Where later lines look like titles too, that is how this poet writes.
    capitalised = sum(lines.is_capitalised(stanza[-1]) for stanza in seen)
    short = sum(_is_short(stanza, 2) for stanza in seen if len(stanza) > 3)
    fewest = {
        _opens_with_heading: 0.1 * len(seen) + 5 * capitalised,
        _opens_short: 0.15 * len(seen) + 3 * short,
        _opens_bare: 0.8 * len(seen),
    }
    habits = [test for test, count in fewest.items() if sum(map(test, seen)) >= max(count, 3)]
    return (lambda stanza: any(test(stanza) for test in habits)) if habits else None


def _opens_with_heading(stanza: Stanza) -> bool:
    return len(stanza) > 2 and lines.is_heading(stanza[0])


def _is_short(stanza: Stanza, place: int) -> bool:
    return len(stanza[place].lstrip("0123456789.) ")) < 0.65 * median(map(len, stanza[1:]))


def _opens_short(stanza: Stanza) -> bool:
    """Most languages do not capitalise a title's words. Three lines may be a haiku, which opens short anyway."""
    return len(stanza) > 3 and _is_short(stanza, 0) and lines.could_be_title(stanza[0])


def _opens_bare(stanza: Stanza) -> bool:
    """Over a couplet, or over Chinese verse, which has stops within its lines."""
    if not _HAN_STOP.search(stanza[0]) and any(_HAN_STOP.search(line[:-1]) for line in stanza[1:3]):
        return True
    shortest = min(map(len, stanza[1:])) if len(stanza) == 3 else 0
    return len(stanza[0]) < 0.7 * shortest and lines.could_be_title(stanza[0])


def _without_title(block: Block, opens_with_title: Callable[[Stanza], bool]) -> list[Block]:
    if block.kind is not Kind.VERSE or not opens_with_title(_stanza(block)):
        return [block]
    title, _, verse = block.text.partition("\n")
    return [Block(title, block.gap, Kind.TITLE), Block(verse, 0)]


def _is_signed(block: Block) -> bool:
    verse, _, last = block.text.rpartition("\n")
    # In dialogue, other lines open with a dash as well.
    return block.kind is Kind.VERSE and bool(verse) and lines.is_signature(last) and f"\n{last[0]}" not in f"\n{verse}"


def _without_signature(block: Block) -> list[Block]:
    if not _is_signed(block):
        return [block]
    verse, _, name = block.text.rpartition("\n")
    return [Block(verse, block.gap), Block(name, 0, Kind.TITLE)]
