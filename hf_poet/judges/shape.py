"""A form as data: the rules for a poem's lines, in words and as JSON."""

from dataclasses import dataclass, field
from typing import Annotated, Any
from unicodedata import category

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config

from hf_poet.errors import PoetError

UNITS = ("words", "characters")


def is_punctuation(text: str) -> bool:
    return len(text) == 1 and category(text).startswith("P")


def _require_punctuation(mark: str) -> str:
    if not is_punctuation(mark):
        raise ValueError("expected one punctuation mark")
    return mark


def _require_order(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError("a range starts with its smaller end")
    return span


Count = Annotated[int, Field(ge=1, lt=10**9)]
Span = Annotated[tuple[Count, Count], AfterValidator(_require_order)]
Mark = Annotated[str, AfterValidator(_require_punctuation)]


def counted(span: Span, unit: str) -> str:
    """Such as "1 line", "14 lines" or "8 to 10 words"."""
    least, most = span
    amount = str(least) if least == most else f"{least} to {most}"
    return f"{amount} {unit.removesuffix('s') if most == 1 else unit}"


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class LineShape:
    """Words are what spaces divide. `marks` maps a character's position, from 1, to its punctuation."""

    words: Span | None = None
    characters: Span | None = None
    marks: dict[Count, Mark] = field(default_factory=dict)
    ending: Mark | None = None

    def describe(self) -> str:
        rules = [counted(getattr(self, unit), unit) for unit in UNITS if getattr(self, unit)]
        rules += [f"“{mark}” as character {position}" for position, mark in self.marks.items()]
        if self.ending:
            rules.append(f"“{self.ending}” at the end")
        return ", ".join(rules)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Shape:
    """`breaks` are the lines that a stanza break follows, or None if it may follow any.

    `each_line` has one entry a line, or a single entry for them all.
    """

    lines: Span | None = None
    breaks: tuple[Count, ...] | None = None
    each_line: tuple[LineShape, ...] = (LineShape(),)

    def __post_init__(self) -> None:
        count = len(self.each_line)
        if count != 1 and self.lines != (count, count):
            raise ValueError("each_line needs one entry, or one for each line")
        if self.breaks and not (self.lines and max(self.breaks) < self.lines[0]):
            raise ValueError("a stanza break must fall between two lines")

    def line(self, index: int) -> LineShape:
        return self.each_line[min(index, len(self.each_line) - 1)]

    def describe(self) -> str:
        parts = [counted(self.lines, "lines") if self.lines else "any number of lines"]
        if self.breaks:
            parts.append(f"a stanza break after line {', '.join(map(str, self.breaks))}")
        rules = [line.describe() for line in self.each_line]
        if len(set(rules)) > 1:
            parts += [f"line {number} has {rule}" for number, rule in enumerate(rules, 1) if rule]
        elif rules[0]:
            parts.append(f"each line has {rules[0]}")
        return "; ".join(parts)

    def to_dict(self) -> dict[str, Any]:
        return TypeAdapter(Shape).dump_python(self, mode="json", exclude_defaults=True)

    @staticmethod
    def from_dict(saved: object) -> "Shape":
        try:
            return TypeAdapter(Shape).validate_python(saved)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "form"
            raise PoetError(
                f"The saved form is damaged ({place!r}: {fault['msg']}); give the corpus to learn it again."
            ) from None
