"""Dividing plain text into poems."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from hf_poet.corpus import lines
from hf_poet.corpus.apparatus import is_mostly_prose, mark_apparatus, mark_prose
from hf_poet.corpus.blocks import Block, Kind, blocks_of, sample, verse_in
from hf_poet.corpus.collection import Account
from hf_poet.corpus.grouping import poems_of
from hf_poet.corpus.gutenberg import unwrapped, with_whole_lines
from hf_poet.corpus.limits import MIN_POEMS
from hf_poet.corpus.margins import clear_margins, without_list_numbers, without_notes
from hf_poet.corpus.tidying import labelled, tidy, tidy_label, with_stanza_breaks
from hf_poet.corpus.titles import detach_titles, mark_titles, title_test_for_lines
from hf_poet.errors import PoetError
from hf_poet.poem import Poem

LONGEST_SHORT_LINE = 200

_PROSE = "This looks like prose, and each paragraph is taken for a poem; --split none reads it as prose."
_LINE = re.compile(".+")
_LONE_LINE = re.compile(r"(?:\A|(?<=\n\n)).+(?=\n\n)")
_GAP = re.compile(r"\n\n+")
_LABEL = re.compile(lines.LABEL)
# Without its space a label must open a block, or a hashtag at a poem's end would be one.
_LABEL_LINE = re.compile(rf"(\n+|\A)((?:(?<=\n\n)|\A|(?=#+ )){lines.LABEL})(?=(\n\n)?)", re.MULTILINE)
_DIVIDER = re.compile(rf"^(?:{lines.NUMBER}|{lines.ORNAMENT})$", re.MULTILINE)
_NOT_AN_EXAMPLE = re.compile(rf"{lines.ORNAMENT}|{lines.MARKER}")


def poems_in(text: str, split: str, account: Account) -> list[Poem]:
    if (book := unwrapped(text, account)) != text:
        text = with_whole_lines(book)
    text = without_notes(tidy(text), account)
    if split == "line" or split.isdecimal():
        return list(_every(1 if split == "line" else int(split), text, account))
    if split not in ("auto", "blank"):
        return _separated(text, split, account)
    if "#" in text:
        text = _LABEL_LINE.sub(_set_apart, text)
    if split == "auto":
        text = _single_spaced(text, account)
        if _is_unbroken(text):
            text = _with_dividers_set_apart(text)
        if _is_unbroken(text):
            return _one_a_line(text, account)
        if "\n" not in _GAP.sub("", text) and not _DIVIDER.search(text):
            return _paragraphs(text, account)
    return poems_of(_sorted_blocks(text, account), account, join_stanzas=split == "auto")


def poem_in(text: str, account: Account) -> list[Poem]:
    """The whole of `text` as one poem, less its headings. Empty if it has only those."""
    blocks = _sorted_blocks(_LABEL_LINE.sub(_set_apart, without_notes(tidy(text), account)), account)
    label = ""
    stanzas: list[str] = []
    for block in blocks:
        if block.kind is Kind.LABEL:
            label = label or tidy_label(block.text.lstrip("#"))
        elif block.kind is Kind.VERSE or (block.kind is Kind.LONE_LINE and stanzas):
            stanzas.append(block.text)
        else:
            account.drop(block.kind.value, block.text)
    return [labelled(with_stanza_breaks("\n\n".join(stanzas)), label)] if stanzas else []


def _sorted_blocks(text: str, account: Account) -> list[Block]:
    blocks = blocks_of(text)
    seen = [block.text for block in sample(verse_in(blocks))]
    if sum(len(text) for text in seen if "\n" in text) * 2 > sum(map(len, seen)):
        if is_mostly_prose(verse_in(blocks)):
            account.note(_PROSE)
        else:
            mark_prose(verse_in(blocks))
        mark_titles(verse_in(blocks))
        mark_apparatus(blocks)
        blocks = detach_titles(blocks)
    else:
        is_title = title_test_for_lines(seen)
        for block in verse_in(blocks):
            if all(map(is_title, block.text.split("\n"))):
                block.kind = Kind.TITLE
    _keep_labelled_lines(blocks)
    clear_margins(blocks, account)
    return blocks


def _keep_labelled_lines(blocks: list[Block]) -> None:
    """Whatever has a label to itself is a poem, even one line."""
    for index, (above, block) in enumerate(pairwise(blocks), 1):
        opens = above.kind is Kind.LABEL and block.kind in (Kind.TITLE, Kind.LONE_LINE, Kind.PROSE)
        if opens and all(below.kind is Kind.LABEL for below in blocks[index + 1 : index + 2]):
            block.kind = Kind.VERSE


def _set_apart(label: re.Match[str]) -> str:
    above = "\n\n" if label[1] == "\n" else label[1]
    return above + label[2] + ("" if label[3] else "\n")


def _single_spaced(text: str, account: Account) -> str:
    """Text pasted from a web page has a blank line after every line, and more between poems."""
    gaps = Counter(gap.end() - gap.start() for gap in _GAP.finditer(text, 0, 200_000))
    unspaced = text.count("\n", 0, 200_000) - sum(size * count for size, count in gaps.items())
    if unspaced > 1 or len(gaps) < 2 or not 0.45 < gaps[2] / gaps.total() < 0.98:
        return text
    account.note("Every line has a blank line after it, so only the wider gaps count; --split line would undo that.")
    return _GAP.sub(lambda gap: "\n" * ((len(gap[0]) + 1) // 2), text)


def _is_unbroken(text: str) -> bool:
    """No blank line, or only a stray few in a long list. A list of bare words needs fewer lines to show itself."""
    gaps = sum(1 for _ in _GAP.finditer(text))
    opening = text[:5000]
    if opening.count(" ") * 2 < opening.count("\n") and "".join(opening.split()).isalpha():
        return not gaps or text.count("\n") > (gaps + 1) * 20
    return not gaps or text.count("\n") > (gaps + 1) * (50 if gaps + 1 < MIN_POEMS else 300)


def _with_dividers_set_apart(text: str) -> str:
    """Numbers or rows of stars may divide poems with no blank line. A list that has the name LI in it has none."""
    found = _DIVIDER.findall(text)
    counts_or_rules = len(set(found)) > 1 or (len(found) > 1 and not found[0].isalnum())
    if counts_or_rules and 1 / 60 < len(found) / (text.count("\n") + 1) <= 0.5:
        return _DIVIDER.sub(r"\n\g<0>\n", text).strip()
    return text


def _has_long_lines(text: str) -> bool:
    return len(text) > LONGEST_SHORT_LINE * (text.count("\n") - text.count("\n\n") + 1)


def _one_a_line(text: str, account: Account) -> list[Poem]:
    if _has_long_lines(text):
        raise PoetError(
            f"{account.source} has long lines and no blank lines between poems; "
            "give --split none if it is prose, or --split line if each line is a poem."
        )
    account.note("No blank lines divide it, so it is read as one example a line; --split N would take N lines each.")
    return list(_every(1, text, account))


def _paragraphs(text: str, account: Account) -> list[Poem]:
    """Every block is one line: names, paragraphs, or Chinese poems that are not set out in lines."""
    if _has_long_lines(text):
        account.note(_PROSE)
    poems = list(_every(1, text, account))
    if text.count("\n#") * 2 > len(poems):
        return poems
    is_title = title_test_for_lines([poem.text for poem in sample(poems)])
    kept = []
    for poem in poems:
        if is_title(poem.text):
            account.drop(Kind.TITLE.value, poem.text)
        else:
            kept.append(poem)
    return kept


def _without_lone_titles(text: str, account: Account) -> str:
    """One title among the lines would put every later poem out of step."""

    def remove(lone: re.Match[str]) -> str:
        if not lone[0][0].isalpha() or not lines.could_be_title(lone[0]):
            return lone[0]
        account.drop(Kind.TITLE.value, lone[0])
        return ""

    return _LONE_LINE.sub(remove, text) if 0 < text.count("\n\n") * 5 < text.count("\n") else text


def _every(count: int, text: str, account: Account) -> Iterator[Poem]:
    label = ""
    held: list[str] = []
    for match in _LINE.finditer(without_list_numbers(_without_lone_titles(text, account), count, account)):
        line = match[0]
        if not line[0].isalpha():
            if _LABEL.fullmatch(line):
                label = tidy_label(line.lstrip("#"))
                continue
            if _NOT_AN_EXAMPLE.fullmatch(line):
                account.drop((Kind.MARKER if line[0] == "[" else Kind.ORNAMENT).value, line)
                continue
        if count == 1:
            yield labelled(line, label)
        elif _DIVIDER.fullmatch(line) and not held:
            account.drop(Kind.NUMBER.value, line)
        else:
            held.append(line)
            if len(held) == count:
                yield labelled("\n".join(held), label)
                held = []
    if held:
        account.drop(f"fewer than {count} lines left at the end", held[0])


def _separated(text: str, separator: str, account: Account) -> list[Poem]:
    typed = separator.replace("\\n", "\n")
    mark = tidy(typed) or typed
    if mark not in text:
        raise PoetError(
            f"{account.source} does not contain the separator {separator!r}; "
            "give --split auto, blank, line, none, a number of lines, or a separator that is in the file."
        )
    # Where "--" stands on lines of its own, a dash inside a line is not a separator.
    parts = re.split(rf"^{re.escape(mark)}+$", text, flags=re.MULTILINE) if mark.strip() else []
    poems = []
    for part in filter(None, map(str.strip, parts if len(parts) > 1 else text.split(mark))):
        simple = "\n\n" not in part and "#" not in part
        poems += [labelled(part)] if simple else poem_in(part, account)
    return poems
