"""Whatever the file holds, the reader gives well-formed poems or a PoetError."""

import csv
import io
import json
import unicodedata
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hf_poet.corpus import corpus_from_poems, describe, render, split_corpus
from hf_poet.errors import PoetError

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

PIECES = [
    *["\n", "\n", "\n\n", "\n\n", "\n\n\n", "\r", " ", "   ", "\t", "\u3000", "\u1680", "\u200b", "\u0301", "# ", "#"],
    *["I", "IV.", "5", "(2)", "1. ", "[", "]", "[1]", "[Illustration]", "***", "_", '"', ",", ";", "॥", "by ", "text"],
    *["The Owl", "CONTENTS", "a line of verse,", "Another line goes here.", "月光", "long words " * 6],
]
books = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=60).map("".join)
documents = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["text", "label", "x", ""]), inner),
    max_leaves=12,
)
words = st.text("abcéñжक月𠮷’", min_size=2, max_size=7)
lines = st.lists(words, min_size=3, max_size=4).map(lambda line: " ".join(line) + ",")
poems = st.lists(st.lists(lines, min_size=2, max_size=4).map("\n".join), min_size=2, max_size=6)


def assert_well_formed(corpus):
    for poem in corpus.poems:
        assert 0 < len(poem.label) <= 40
        assert poem.label.splitlines() == [poem.label.strip()]
        assert poem.text == poem.text.strip() != ""
        assert all(line == " " or line == line.strip() != "" for line in poem.text.split("\n"))
        assert unicodedata.is_normalized("NFC", poem.text)
    assert render(describe(corpus)).encode()
    split = split_corpus(corpus, 0.1)
    assert not {poem.text for poem in split.train} & {poem.text for poem in split.held_out}


@seeded
@given(books, st.sampled_from(["auto", "auto", "blank", "line", "2", "***"]))
def test_any_text(read, book, split):
    with suppress(PoetError):
        assert_well_formed(read(book, split=split))


@seeded
@given(st.binary(max_size=200) | books, st.sampled_from(["a.txt", "a.csv", "a.tsv", "a.jsonl", "a.parquet"]))
def test_any_bytes_under_any_name(read, content, name):
    with suppress(PoetError):
        assert_well_formed(read(content, name))


@seeded
@given(documents)
def test_any_json(read, document):
    with suppress(PoetError):
        assert_well_formed(read(json.dumps(document), "a.json"))


@seeded
@given(st.lists(books, min_size=1, max_size=15))
def test_tidying_twice_changes_nothing(texts_given):
    corpus = corpus_from_poems([*texts_given, "one sure poem"])
    assert corpus_from_poems(corpus.poems).poems == corpus.poems


@seeded
@given(poems, st.sampled_from(["\n", "\r\n", "\r", " \n  "]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_plain_poems_come_back_as_written(texts, poems, ending, encoding):
    assert texts(unicodedata.normalize("NFD", "\n\n".join(poems)).replace("\n", ending).encode(encoding)) == poems


@seeded
@given(poems, st.sampled_from(",;\t|"))
def test_tabled_poems_come_back_as_written(texts, poems, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([("id", "text"), *enumerate(poems)])
    assert texts(out.getvalue(), "a.csv") == poems
