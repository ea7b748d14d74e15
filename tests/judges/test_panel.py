import subprocess
import sys

import pytest

from hf_poet.errors import PoetError
from hf_poet.judges import Lines, Verdict, build_panel, is_builtin, public_name
from hf_poet.poem import Poem

POEMS = [Poem("", "one two three four\nfive six seven.")]


def kural(poem):
    return True


def test_a_poem_must_satisfy_every_judge_and_be_new():
    panel = build_panel(["kural", "known-words"], POEMS)
    assert panel("seven six five four\nthree two one.") == Verdict(1.0, True, "has the form; known words; new")
    assert panel(POEMS[0].text).reason == "copied from the corpus"
    verdict = panel("six ox one two four\nsix two one.")
    assert (verdict.passed, verdict.reason, verdict.fault_at) == (False, "5 + 3 words; unknown words", len("six o"))


def test_an_unfinished_poem_fails_and_keeps_only_an_earlier_fault():
    panel = build_panel(["lines:2"], None)
    assert panel("a\nb", finished=False) == Verdict(0.5, False, "never ends")
    assert panel("a", finished=False).fault_at is None
    assert panel("a\nb\nc", finished=False).fault_at == 4


def test_first_fault_asks_only_the_judges_that_can_place_one():
    panel = build_panel([Lines(2), lambda poem: 1 / 0], None)
    assert [panel.first_fault(text) for text in ("", "a", "a\nb\n", "a\nb\nc")] == [None, None, None, 4]


def test_the_scores_of_a_users_judge_rank_poems_that_all_fail():
    panel = build_panel([lambda poem: -len(poem)], None)
    assert panel("ab").score > panel("abc").score > panel("abc", finished=False).score


def test_checks_that_need_the_corpus_are_named_when_there_is_none():
    panel = build_panel(["form", "known-words"], None)
    assert panel.skipped == ["form", "known-words", "copies"]
    assert panel("la la la la la la la la").reason == "loops"


def test_a_judge_named_twice_sits_once():
    panel = build_panel(["novel", "kural", "kural"], POEMS)
    assert [description.split(":")[0] for description in panel.descriptions] == ["novel", "kural"]


@pytest.mark.parametrize(
    "spec", ["sonnet", "", "lines", "lines:0", "lines:x", "known-words:", "judge.py", "os:getcwd", 3]
)
def test_an_unknown_judge_is_refused_with_the_choices(spec):
    assert not is_builtin(spec)
    with pytest.raises(PoetError, match="choose from form, novel"):
        build_panel([spec], POEMS)


@pytest.mark.parametrize("spec", ["form", "novel", "kural", "venba", "lines:14", "known-words", "mentions-label"])
def test_a_built_in_judge_is_rebuilt_from_its_public_name(spec):
    assert is_builtin(public_name(spec))
    assert build_panel([public_name(spec)], None).descriptions == build_panel([spec], None).descriptions


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("/home/me/mine.py:judge", "mine.py:judge"),
        (r"C:\Users\me\mine.py:judge", "mine.py:judge"),
        ("known-words:/home/me/words.txt", "known-words:words.txt"),
        ("lines:3/mine.py:judge", "mine.py:judge"),
        (kural, "kural()"),
    ],
)
def test_what_runs_code_or_reads_a_path_is_never_built_in_and_shows_no_folder(spec, name):
    assert public_name(spec) == name
    assert not is_builtin(spec)
    assert not is_builtin(name)


def test_judging_needs_no_torch():
    subprocess.run([sys.executable, "-c", "import sys, hf_poet.judges; assert 'torch' not in sys.modules"], check=True)
