import pytest

from hf_poet.errors import PoetError
from hf_poet.tokenizing import show_tokens, token_report, train_tokenizer


def test_the_report_counts_with_and_without_white_space():
    assert token_report(train_tokenizer("word", ["a rose a"]), "a rose is\na lily") == {
        "pieces": ["a", " ", "rose", " ", "is", "\n", "a", " ", "lily"],
        "ids": [4, 3, 5, 3, 0, 2, 4, 3, 0],
        "characters": 16,
        "tokens": 9,
        "distinct": 6,
        "tokens_without_space": 5,
        "distinct_without_space": 4,
        "unknown": 2,
    }


def test_part_of_a_character_is_shown_by_its_name():
    assert token_report(train_tokenizer("bpe", ["a"]), "aé")["pieces"] == ["a", "<0xC3>", "<0xA9>"]


def test_unrolling_shows_each_context_and_its_target():
    tokenizer = train_tokenizer("char", ["hi\n"])
    plain, unrolled = (show_tokens(tokenizer, "hi\n", unroll) for unroll in (False, True))
    assert plain.splitlines()[:3] == [
        'Pieces: ["h", "i", "\\n"]',
        "Ids: [1, 2, 0]",
        "3 tokens, 3 distinct, for 3 characters",
    ]
    assert unrolled.startswith(plain) and "->" not in plain
    assert unrolled.splitlines()[-2:] == ['"h" -> "i"    [1] -> 2', '"hi" -> "\\n"    [1, 2] -> 0']


def test_a_long_text_is_counted_in_full_and_shown_in_part():
    shown = show_tokens(train_tokenizer("char", ["hi "]), "hi " * 100_000, unroll=True)
    assert "300,000 tokens" in shown and "200,000 tokens" in shown and "299,800 more" in shown
    assert len(shown) < 10_000


@pytest.mark.parametrize(("kind", "text", "cause"), [("char", "hé", "'é'"), ("bpe", "h\udce9", "not characters")])
def test_text_that_cannot_be_read_is_refused(kind, text, cause):
    with pytest.raises(PoetError, match=cause):
        token_report(train_tokenizer(kind, ["hi"]), text)
