import random

import pytest

from hf_poet.corpus import corpus_from_poems, split_corpus
from hf_poet.errors import PoetError


def held_texts(poems, share=0.1):
    return {poem.text for poem in split_corpus(corpus_from_poems(poems), share).held_out}


def test_the_share_is_held_out_whatever_the_order(verse):
    poems = verse(200)
    split = split_corpus(corpus_from_poems(poems), 0.1)
    assert len(split.held_out) == 20
    assert sorted(poem.text for poem in split.train + split.held_out) == sorted(poems)
    assert held_texts(poems[::-1]) == held_texts(poems)


def test_there_is_a_floor_and_a_ceiling(verse):
    assert len(held_texts(verse(10), 0.01)) == 3
    assert len(held_texts([f"name{number}" for number in range(9000)], 0.5)) == 2000
    assert 190_000 < sum(map(len, held_texts(verse(1000, 14), 0.5))) <= 200_000


@pytest.mark.parametrize(
    "repeat",
    [
        lambda poem: poem + " ",
        lambda poem: poem.upper().replace(",", ";").replace("\n", " "),
        lambda poem: "Zebras " + poem.partition(" ")[2],
        lambda poem: poem.rpartition("\n")[0],
        lambda poem: poem + "\nAnd one line more.",
        lambda poem: "\n".join(poem.split("\n")[::-1]),
    ],
    ids=["exact", "case and punctuation", "a word", "a line fewer", "a line more", "lines reordered"],
)
def test_a_poem_and_its_repeat_stay_together(verse, repeat):
    poems = verse(300)
    held = held_texts([*poems, *map(repeat, poems)], 0.3)
    assert len(held) >= 80
    assert [poem in held for poem in poems] == [repeat(poem).strip() in held for poem in poems]


def test_chinese_poems_two_characters_apart_stay_together():
    chance = random.Random(0)
    poems = ["".join(chr(0x4E00 + chance.randrange(2000)) for _ in range(20)) for _ in range(300)]
    variants = [f"{poem[:4]}月{poem[5:12]}風{poem[13:]}" for poem in poems]
    held = held_texts(poems + variants, 0.3)
    assert [poem in held for poem in poems] == [variant in held for variant in variants]


def test_a_book_written_to_a_formula_can_still_be_split():
    assert len(held_texts([f"The same long line as ever,\nand then the number {n}." for n in range(50)])) >= 3


def test_prose_holds_out_its_last_tenth(read):
    split = split_corpus(read("a" * 900 + "b" * 101, split="none"), 0.5)
    assert (split.train[0].text, split.held_out[0].text) == ("a" * 900, "b" * 101)


@pytest.mark.parametrize(("count", "copies"), [(1, 1), (9, 1), (1, 50), (2, 50)])
def test_too_little_text_is_refused(read, verse, count, copies):
    with pytest.raises(PoetError, match=r"book\.txt has too little text"):
        split_corpus(read("\n\n".join(verse(count) * copies)), 0.1)
