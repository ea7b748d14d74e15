"""However an editor saved the file, the poems are the same."""

import unicodedata

import pytest

from hf_poet.corpus import read_text
from hf_poet.errors import PoetError

FRENCH = [
    "L’été s’achève près de la rivière,\nOù le vieux moulin tourne à regret.",
    "Une fenêtre s’éclaire derrière les chênes,\nEt déjà la fumée monte vers les étoiles.",
    "Ma mère répète que l’hiver sera très long,\nMais le café est chaud et le cœur léger.",
]
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "crlf converted twice": lambda text: text.replace("\n", "\r\r\n"),
    "line separator": lambda text: text.replace("\n", "\u2028"),
    "bom": lambda text: "\ufeff" + text,
    "nfd": lambda text: unicodedata.normalize("NFD", text),
    "indented": lambda text: "\t" + text.replace("\n", "\n    "),
    "trailing spaces": lambda text: text.replace("\n", " \xa0\n"),
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "direction marks": lambda text: text.replace("\n", "\u200e\n"),
    "colour codes": lambda text: f"\x1b[32m{text}\x1b[0m",
    "wide gaps": lambda text: "\n\n" + text.replace("\n\n", "\n\n\n\n") + "\n\n\n",
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    **{name: lambda text, name=name: text.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_forms_give_the_clean_poems(texts, form):
    assert texts(SAVED_AS[form]("\n\n".join(FRENCH))) == FRENCH


@pytest.mark.parametrize(
    ("encoding", "poem"),
    [
        ("cp1252", "\n".join(FRENCH)),
        ("latin-1", "The learnèd owl has left the barn at last,\nAnd all the mice are dancing in the hay."),
        ("cp1250", "Świeci księżyc nad cichą łąką,\nŻółte liście płyną rzeką, a ja wciąż czekam na ciebie."),
        ("cp1251", "Над тихой рекою поднялся туман,\nИ ветер уносит последние листья."),
        ("cp1256", "في الليل يمشي القمر فوق المدينة\nوالنهر يحمل أسرار الناس إلى البحر"),
        ("gbk", "床前明月光，疑是地上霜。\n举头望明月，低头思故乡。"),
        ("big5", "白日依山盡，黃河入海流。\n欲窮千里目，更上一層樓。"),
        ("shift_jis", "古池や\n蛙飛びこむ\n水の音"),
    ],
)
def test_legacy_encodings_are_detected_and_told(read, encoding, poem):
    corpus = read("\n\n".join([poem] * 10).encode(encoding))
    assert [found.text for found in corpus.poems] == [poem] * 10
    assert "--encoding" in corpus.notes[0]


def test_one_accent_far_into_the_file_is_decoded_and_shown(read, verse):
    corpus = read("\n\n".join([*verse(1500), "We met at the café\nand talked."]).encode("cp1252"))
    assert corpus.poems[-1].text == "We met at the café\nand talked."
    assert "'café'" in corpus.notes[0]


def test_a_given_encoding_is_obeyed(texts):
    assert texts(b"one \xe8 two\nthree", encoding="cp1250", split="blank") == ["one č two\nthree"]
    with pytest.raises(PoetError, match=r"book\.txt is not utf-8.*--encoding"):
        texts(b"one \xe8 two", encoding="utf-8")


def test_joiners_and_rare_characters_are_kept(texts):
    poems = ["می\u200cروم به خانه\nक्\u200dष 👩\u200d👩\u200d👧", "𠮷野の 山\n古池や\u3000蛙"]
    assert texts("\n\n".join(poems)) == poems


def test_prose_keeps_its_white_space(read):
    corpus = read("\ufeff  One  line \r\n\r\n\r\n\t# and\xa0cafe\u0301\r\n", split="none")
    assert corpus.prose
    assert [(poem.label, poem.text) for poem in corpus.poems] == [("", "  One  line \n\n\n\t# and\xa0café\n")]


def test_read_text_decodes_any_text_file(tmp_path):
    (tmp_path / "words").write_bytes("un\r\n thé\r\n".encode("utf-16"))
    assert read_text(tmp_path / "words") == "un\n thé\n"
