"""From a file to its text, refusing what is not text."""

import re
from pathlib import Path

from hf_poet.corpus.collection import Account
from hf_poet.corpus.limits import MAX_BYTES, check_size
from hf_poet.corpus.tidying import unix_lines
from hf_poet.errors import PoetError

# What editors have saved text in. Among all of Python's codecs, a DOS or Mac page often wins by chance.
ENCODINGS = (
    "ascii utf_8 utf_16 utf_16_le utf_16_be utf_32 cp1252 cp1250 cp1251 koi8_r cp1253 cp1254 cp1255 cp1256 cp874 "
    "gb18030 cp950 cp932 euc_jp cp949"
)

_DOCUMENT = "a word-processor file; open it and save it as plain text (.txt)"
_WEB_PAGE = "a web page (HTML) or XML; copy the poems into a plain text (.txt) file"
_PDF = "a PDF or an e-book; copy the poems into a plain text (.txt) file"
_ARCHIVE = "a compressed archive; unpack it and give the text file or folder inside"
_REFUSED_SUFFIXES = {
    **dict.fromkeys([".doc", ".docx", ".odt", ".pages", ".rtf", ".wpd"], _DOCUMENT),
    **dict.fromkeys([".htm", ".html", ".xhtml", ".mhtml", ".xml"], _WEB_PAGE),
    **dict.fromkeys([".pdf", ".epub", ".mobi"], _PDF),
    **dict.fromkeys([".xls", ".xlsx", ".ods", ".numbers"], "a spreadsheet; open it and save it as CSV"),
    **dict.fromkeys([".zip", ".gz", ".bz2", ".xz", ".7z", ".tar", ".zst"], _ARCHIVE),
}
_REFUSED_OPENINGS = {
    b"{\\rtf": _DOCUMENT,
    b"\xd0\xcf\x11\xe0": _DOCUMENT,
    b"PK\x03\x04": "a word-processor file or a zip archive; save or unpack it as plain text (.txt)",
    b"%PDF-": _PDF,
    b"\x1f\x8b": _ARCHIVE,
}
_MARKUP = re.compile(r"\s*<(!doctype|!--|\?xml|(html|head|body|meta|div|p|pre|h1)[\s>])", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The text of a plain text file, with Unix line endings and no BOM."""
    return decode(read_bytes(Path(path)), encoding, Account(str(path)))


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, str(path))
        refuse_by_suffix(path.suffix, str(path))
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # A pipe has no size to check beforehand.
    except FileNotFoundError:
        raise PoetError(f"{path}: no such file; check the name and the folder that you are in.") from None
    except OSError as error:
        raise PoetError(f"{path} cannot be read ({error.strerror}); give a file that you can open.") from None
    check_size(len(data), str(path))
    return data


def refuse_by_suffix(suffix: str, source: str) -> None:
    if kind := _REFUSED_SUFFIXES.get(suffix.lower()):
        raise PoetError(f"{source} is {kind}.")


def decode(data: bytes, encoding: str | None, account: Account) -> str:
    for opening, kind in _REFUSED_OPENINGS.items():
        if data.startswith(opening):
            raise PoetError(f"{account.source} is {kind}.")
    text = _decode_as(data, encoding, account.source) if encoding else _detect(data, account)
    text = unix_lines(text.removeprefix("\ufeff"))
    if len(_CONTROL.findall(text, 0, 10_000)) > min(len(text), 10_000) / 50:
        raise _binary(account.source)
    if not text or text.isspace():
        raise PoetError(f"{account.source} is empty; put some text in it and save it.")
    if _MARKUP.match(text):
        raise PoetError(f"{account.source} is {_WEB_PAGE}.")
    return text


def _decode_as(data: bytes, encoding: str, source: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError:
        raise PoetError(f"{source} is not {encoding} text; give another --encoding, or none to detect it.") from None


def _detect(data: bytes, account: Account) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=ENCODINGS.split(), preemptive_behaviour=False).best()
    if match is None:
        raise _binary(account.source)
    if match.encoding not in ("ascii", "utf_8") and not match.bom:
        account.note(f"The encoding was guessed to be {match.encoding}; if letters look wrong, give --encoding.")
    return str(match)


def _binary(source: str) -> PoetError:
    return PoetError(f"{source} is binary, or text in an unknown encoding; save it as UTF-8 text, or give --encoding.")
