"""Taking Project Gutenberg's wrapping off a book."""

import re

from hf_poet.corpus.collection import Account

REASON = "Project Gutenberg's header, credits or footer"

_START = re.compile(
    r"^[ \t]*(?:\*{3} ?START OF TH(?:IS|E) PROJECT GUTENBERG(?:[^*]{0,300}\*{3})?|\*END\*? ?THE SMALL PRINT).*",
    re.MULTILINE | re.IGNORECASE,
)
_END = re.compile(r"^[ \t]*(?:\*{3} ?)?End of (?:the |this )?Project Gutenberg", re.MULTILINE | re.IGNORECASE)
_CREDITS = re.compile(
    r"\s*(?:(?:This )?e-?(?:text|book) (?:was )?)?(?:produced|prepared|transcribed|scanned) (?:by|from) "
    r".*(?:\n.*\S.*)*",
    re.IGNORECASE,
)
_TURNED_OVER = re.compile(r"^( *)\S.{54,}+(?:\n\1 {2,}[a-zà-ÿ].*)+", re.MULTILINE)
_ITALICS = re.compile(r"_([^_]{1,500})_")


def unwrapped(text: str, account: Account) -> str:
    """The book alone, or the books where several were pasted together. Any other text is returned as it is."""
    if "Project Gutenberg" not in text and "PROJECT GUTENBERG" not in text:
        return text
    header, *books = _START.split(text)
    if books:
        account.drop(REASON, header)
    elif not _END.search(text):
        return text
    return "\n\n\n\n".join(_body(book, account) for book in books or [text])


def _body(book: str, account: Account) -> str:
    if credits := _CREDITS.match(book):
        account.drop(REASON, credits[0])
        book = book[credits.end() :]
    if end := _END.search(book):
        account.drop(REASON, book[end.start() :])
        book = book[: end.start()]
    return _ITALICS.sub(r"\1", book).strip("\n")


def with_whole_lines(book: str) -> str:
    """Project Gutenberg turns a long line of verse over, and indents the rest of it."""
    return _TURNED_OVER.sub(lambda line: " ".join(line[0].split()), book)
