import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_poet.judges import Copies, Novel, copies
from hf_poet.poem import Poem

QUATRAIN = "床前明月光，疑是地上霜。\n舉頭望明月，低頭思故鄉。"
LIMERICK = (
    "There was an Old Man of the Coast,\nWho placidly sat on a post;\nBut when it was cold\n"
    "He relinquished his hold,\nAnd called for some hot buttered toast."
)


def poems(*texts):
    return [Poem("", text) for text in texts]


def test_held_out_human_poems_are_new_and_the_rest_are_copies(kurals):
    judge = Novel([poem for at, poem in enumerate(kurals) if at % 10])
    assert sum(judge(poem.text).passed for poem in kurals[::10]) >= 0.95 * len(kurals[::10])
    assert {judge(poem.text).reason for poem in kurals[1::10]} == {"copied from the corpus"}


def test_a_quatrain_with_any_one_character_changed_is_a_copy():
    copied = Copies(poems(QUATRAIN))
    assert all(copied(f"{QUATRAIN[:at]}雪{QUATRAIN[at + 1 :]}") for at in range(len(QUATRAIN)))


def test_a_stock_opening_is_no_copy_but_moved_line_breaks_are():
    judge = Novel(poems(LIMERICK))
    assert judge(
        "There was an Old Man of the Nile,\nWho sharpened his nails with a file,\nTill he cut off his thumbs"
    ).passed
    assert not judge(LIMERICK.replace(" ", "\n")).passed


def test_a_short_name_is_a_copy_only_if_it_is_there_whole():
    judge = Novel(poems("gemma", "olivia", "alexandria"))
    assert [name for name in ("gemma", "emma", "olivian", "anna", "jo") if not judge(name).passed] == ["gemma"]


@pytest.mark.parametrize("text", ["aaaaaaa", "and the sea " * 8, "the long grey road goes on\n" * 14, "月" * 24])
def test_a_loop_fails_even_without_a_corpus(text):
    verdict = Novel()(text)
    assert (verdict.passed, verdict.reason, verdict.fault_at) == (False, "loops", None)


def test_a_refrain_is_no_loop():
    assert Novel()("\n".join(f"{line}\nHey nonny nonny" for line in LIMERICK.split("\n"))).passed


def test_a_chorus_may_repeat_as_it_does_in_the_corpus():
    song = "Row the boat across the bay\n" * 3
    assert not Novel()(song).passed
    assert Novel(poems(*(f"{line}\n" * 4 for line in LIMERICK.split("\n"))))(song).passed


def test_an_empty_poem_fails():
    assert Novel()(" \n").reason == "empty"


def test_runs_are_found_across_the_blocks_of_a_large_corpus(monkeypatch):
    monkeypatch.setattr(copies, "BLOCK", 7)
    assert Copies(poems(QUATRAIN, LIMERICK)).share(LIMERICK) == 1


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("a月", min_size=1, max_size=40), min_size=1), st.text("a月", min_size=16, max_size=40))
def test_the_copied_share_is_what_a_plain_search_finds(texts, text):
    copied = Copies(poems(*texts))
    starts = [at for at in range(len(text) - copied.run + 1) if any(text[at : at + copied.run] in t for t in texts)]
    assert copied.share(text) == len({at + step for at in starts for step in range(copied.run)}) / len(text)
