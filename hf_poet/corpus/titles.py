"""Telling titles and poets' names from verse. Where a line could be either, the book's habit decides."""

import re
from collections.abc import Callable

from hf_poet.corpus import lines
from hf_poet.corpus.blocks import Block, Kind, sample, verse_in

_HAN_STOP = re.compile("[，。！？]")

Stanza = list[str]


def mark_titles(verse: list[Block]) -> None:
    """Those that stand apart, as blocks of one to three lines."""
    seen = [block.text for block in sample(verse) if "\n" in block.text]
    headings = [text for text in seen if _is_all_headings(text)]
    # Some books have their very verse in capitals.
    stand_out = sum(map(len, headings)) * 3 < sum(map(len, seen))
    habit = _is_habit(len(headings), len(seen))
    for block in verse:
        text = block.text
        if "\n" not in text:
            block.kind = Kind.TITLE if lines.could_be_title(text) else Kind.LONE_LINE
        elif stand_out and (habit or text[:4].isupper() or "\nby " in text.lower()) and _is_all_headings(text):
            block.kind = Kind.TITLE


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
    # Where last lines look like headings too, that is how this poet writes.
    by_chance = sum(lines.is_capitalised(stanza[-1]) for stanza in seen)
    if _is_habit(sum(map(_opens_with_heading, seen)) - 5 * by_chance, len(seen)):
        return _opens_with_heading
    return _opens_bare if len(seen) >= 5 and sum(map(_opens_bare, seen)) >= 0.8 * len(seen) else None


def _opens_with_heading(stanza: Stanza) -> bool:
    return len(stanza) > 2 and lines.is_heading(stanza[0])


def _opens_bare(stanza: Stanza) -> bool:
    """For scripts with no capitals. A haiku's or tanka's first line is short too, but no shorter than its third."""
    if len(stanza) < 2:
        return False
    if _HAN_STOP.search(stanza[-1], 0, len(stanza[-1]) - 1) and not _HAN_STOP.search(stanza[0]):
        return True
    if len(stanza) < 3 or not lines.is_unpunctuated(stanza[0]):
        return False
    return len(stanza[0]) < 0.7 * min(map(len, [stanza[-2], *stanza[2:]]))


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
