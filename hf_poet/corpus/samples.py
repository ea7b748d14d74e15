"""The books that can be asked for by name."""

from collections.abc import Callable
from dataclasses import dataclass

from hf_poet.corpus.collection import Account
from hf_poet.corpus.decoding import decode, read_bytes
from hf_poet.corpus.plain import poems_in
from hf_poet.corpus.remote import download
from hf_poet.corpus.tidying import tidy_label
from hf_poet.errors import PoetError
from hf_poet.poem import Poem

SONNETS_URL = "https://www.gutenberg.org/cache/epub/1041/pg1041.txt"
SONNET_COUNT = 154

# An old font conversion left two unassigned code points and a digit in open-tamil's text.
_STRAYS = {"\u0ba6வ்ரு": "வெரூ", "\u0ba7": "ி", "3": ""}
# Couplets that it cuts short or spaces wrongly, by number: what it has, and what should be there.
_SLIPS = {
    42: ("துவ்வாதவர்க்கும்", "துவ்வா தவர்க்கும்"),
    74: ("நண்பு என்னும்", "நண்பென்னும்"),
    301: ("காவாக்கா", "காவாக்கால் என்"),
    330: ("உயிர் உடம்பின் நீக்கியார் என்ப செயிர் உடம்பின்", "உயிர்உடம்பின் நீக்கியார் என்ப செயிர்உடம்பின்"),
    346: ("யான் எனது என்னும் செருக்கு அறுப்பான்", "யான்எனது என்னும் செருக்கறுப்பான்"),
    689: ("வன்கணவன்", "வன்க ணவன்"),
    735: ("இல்லத", "இல்லது நாடு"),
    960: ("குலம் வேண்டின்", "குலம்வேண்டின்"),
    976: ("பேணிக் கொள் வேம் என்னும்", "பேணிக்கொள் வேம்என்னும்"),
    1105: ("வேட் ட பொழுதின் அவையவை போலுமே தோட் டார்", "வேட்ட பொழுதின் அவையவை போலுமே தோட்டார்"),
    1237: ("பாடுபெறுதியோ", "பாடு பெறுதியோ"),
}


@dataclass(frozen=True)
class Sample:
    read: Callable[[Account], list[Poem]]
    language: str
    license: str
    credit: str


def _thirukkural(account: Account) -> list[Poem]:
    from kural import Kural

    return [Poem(tidy_label(kural.adhikaram), _couplet(kural.no, kural.ta)) for kural in Kural.load_data_base()]


def _couplet(number: int, text: str) -> str:
    """Four feet, then three, then a full stop."""
    text = " ".join(text.split()).removesuffix(".")
    for wrong, right in (*_STRAYS.items(), _SLIPS.get(number, ("", ""))):
        text = text.replace(wrong, right)
    feet = text.split()
    return f"{' '.join(feet[:4])}\n{' '.join(feet[4:])}."


def _sonnets(account: Account) -> list[Poem]:
    from platformdirs import user_cache_path

    from hf_poet.files import whole_file

    cached = user_cache_path("hf-poet") / "sonnets.txt"
    if cached.is_file():
        return poems_in(decode(read_bytes(cached), None, account), "auto", account)
    data, _ = download(SONNETS_URL)
    poems = poems_in(decode(data, None, account), "auto", account)
    # A school's network may answer with a page of its own, which must not be kept as the book.
    if len(poems) < SONNET_COUNT:
        raise PoetError(f"{SONNETS_URL} did not send all the sonnets; try again later, or give a saved file.")
    try:
        with whole_file(cached) as scratch:
            scratch.write_bytes(data)
    except OSError:
        account.note("The cache folder cannot be written, so the sonnets will be downloaded again next time.")
    return poems


SAMPLES = {
    "thirukkural": Sample(_thirukkural, "ta", "public domain", "Thirukkural, by Thiruvalluvar, from open-tamil"),
    "sonnets": Sample(_sonnets, "en", "public domain", "Shakespeare's Sonnets, from Project Gutenberg (ebook 1041)"),
}
