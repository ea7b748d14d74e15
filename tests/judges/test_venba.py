import random

import pytest

from hf_poet.judges import Venba

judge = Venba()


def test_real_kurals_scan(kurals):
    assert sum(judge(poem.text).passed for poem in kurals) >= 0.93 * len(kurals)


def test_kurals_with_their_words_shuffled_do_not(kurals):
    pick, passed = random.Random(0), 0
    for poem in kurals:
        *first, last = poem.text.split()
        pick.shuffle(first)
        passed += judge(f"{' '.join(first[:4])}\n{' '.join(first[4:])} {last}").passed
    assert passed <= 0.1 * len(kurals)


@pytest.mark.parametrize(
    ("sound", "rest", "reason"),
    [
        # After a foot that ends in ner comes nirai, which no long letter opens.
        ("அகர ம", "ாதல எழுத்தெல்லாம் ஆதி\nபகவன் முதற்றே உலகு.", "foot 2 does not link to foot 1"),
        ("அகர முதல எழுத்தெல்லாம் ஆதி\n", "ஆதி முதற்றே உலகு.", "foot 5 does not link to foot 4"),
        ("அக", " முதல எழுத்தெல்லாம் ஆதி\nபகவன் முதற்றே உலகு.", "foot 1 is not a venba foot"),
        ("அகர முதல எழுத்தெல்லாம்", "ஆ ஆதி\nபகவன் முதற்றே உலகு.", "foot 3 is not a venba foot"),
        ("அகர முதல எழுத்தெல்லாம் ஆதி\nபகவன் முதற்றே உலக", "ே.", "foot 7 is not a closing foot"),
        ("அகர முதல எழுத்தெல்லாம்", "\nஆதி பகவன் முதற்றே உலகு.", "3 + 4 words"),
        ("", "one two three four\nfive six seven.", "foot 1 is not a venba foot"),
    ],
)
def test_the_foot_that_fails_is_named_and_its_letter_found(sound, rest, reason):
    verdict = judge(sound + rest)
    assert (verdict.reason, verdict.fault_at) == (reason, len(sound))


def test_a_final_u_is_elided_only_before_a_vowel():
    assert judge("தேமாங்காய்க்கு ஆதி").fault_at == len("தேமாங்காய்க்கு ஆதி")
    assert judge("தேமாங்காய்க்கு மாதி").fault_at == len("தேமாங்காய்க்கு ")


def test_more_sound_feet_score_higher():
    one_slip = judge("அகர மாதல் எழுத்தெல்லாம் ஆதி\nபகவன் முதற்றே உலகு.")
    assert 1 > one_slip.score > judge("ஆதி ஆதி ஆதி ஆதி\nஆதி ஆதி ஆதி.").score > judge("a b c d\ne f g.").score


def test_a_word_of_nothing_but_licences_is_judged():
    assert not judge("அ" + "அஃ" * 500).passed
