from unicodedata import normalize

import pytest

from hf_poet.errors import PoetError
from hf_poet.judges import KnownWords, Lexicon, MentionsLabel, build_panel, words
from hf_poet.poem import Poem

LEXICON = Lexicon([Poem("unlisted", "The rose, o’er the Straße;\nlov'd café")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'Tis O’er—the well-worn ROAD.", ["tis", "o'er", "the", "well", "worn", "road"]),
        ("அகர முதல, எழுத்தெல்லாம்.", ["அகர", "முதல", "எழுத்தெல்லாம்"]),
        ("साईं इतना दीजिए।", ["साईं", "इतना", "दीजिए"]),
        ("می\u200cروم، دل", ["می\u200cروم", "دل"]),
        ("അവന്\u200d വന്നു", ["അവന്\u200d", "വന്നു"]),
        ("明月，光", ["明", "月", "光"]),
        (normalize("NFD", "Café"), ["café"]),
        ("… — !", []),
    ],
)
def test_words_are_found_in_any_script(text, expected):
    assert words(text) == expected


def test_a_lexicon_ignores_case_and_knows_nothing_of_labels():
    assert all(word in LEXICON for word in ("ROSE", "o'er", "strasse", normalize("NFD", "café")))
    assert "unlisted" not in LEXICON
    assert LEXICON.share_known("the rose, the tulip") == 0.75


@pytest.mark.parametrize("text", ["", " ", "ro", "The ro", "rose,\n", "o'", "lov’", "'rose'", "Straß", "caf"])
def test_guided_writing_may_go_on(text):
    assert LEXICON.allows(text)


@pytest.mark.parametrize(
    ("sound", "rest"),
    [("the ro", " the"), ("ro", "xe"), ("rose", "s"), ("ro", "'"), ("lov'", " "), ("rose'", "s"), ("Straße ", "x")],
)
def test_a_word_is_lost_at_the_first_letter_that_no_known_word_has(sound, rest):
    assert not LEXICON.allows(sound + rest)
    assert KnownWords(LEXICON)(sound + rest).fault_at == len(sound)


def test_known_words_wants_whole_words_and_at_least_one():
    judge = KnownWords(LEXICON)
    assert judge("The rose.").passed
    assert (judge("the ro").score, judge("the ro").fault_at) == (0.5, 6)
    assert judge("...").reason == "no words"


def test_a_word_list_takes_the_place_of_the_corpus(tmp_path):
    (tmp_path / "words.txt").write_text("Tulip\r\nlily\r\n", encoding="utf-16")
    panel = build_panel([f"known-words:{tmp_path / 'words.txt'}"], [Poem("", "a rose")])
    assert panel("lily, tulip").passed
    assert not panel("rose").passed
    assert str(tmp_path) not in panel.description


def test_a_missing_or_wordless_list_is_refused(tmp_path):
    with pytest.raises(PoetError, match="no such file"):
        Lexicon(word_list=tmp_path / "words.txt")
    (tmp_path / "words.txt").write_text("---")
    with pytest.raises(PoetError, match="holds no words"):
        Lexicon(word_list=tmp_path / "words.txt")


@pytest.mark.parametrize(
    ("poem", "label", "passed"),
    [
        ("O Love, be kind", "love", True),
        ("a glove", "love", False),
        ("the winter\nsun", "Winter Sun", True),
        ("sun in winter", "winter sun", False),
        ("床前明月光", "明月", True),
        ("anything", "", True),
    ],
)
def test_a_label_is_mentioned_whole(poem, label, passed):
    assert MentionsLabel()(poem, label).passed == passed


def test_mentions_label_is_refused_for_a_corpus_without_labels():
    with pytest.raises(PoetError, match="needs labels"):
        build_panel(["mentions-label"], [Poem("", "a rose")])
