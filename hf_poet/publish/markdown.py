"""Putting anyone's text into Markdown so that it stays text."""

import re
from collections.abc import Iterable, Sequence

# Markup, the Hub's formulas, whatever would turn into a link or an emoji, and what opens a list.
_ACTIVE = re.compile(r"[\\`*_\[\]<>&|#~$@]|:(?=\S)|(?<=www)\.|^[-+=]|^\d+[.)]", re.IGNORECASE)


def one_line(text: str) -> str:
    return " ".join(text.split())


def plain(text: str) -> str:
    """Entities are used because a backslash may itself open a formula on the Hub."""
    return _ACTIVE.sub(lambda match: f"{match[0][:-1]}&#{ord(match[0][-1])};", one_line(text))


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
