import numpy as np
import pytest

from hf_poet.errors import PoetError
from hf_poet.judges import Verdict, build_panel


def judge_for(spec):
    return build_panel([spec], None).judges[0]


def from_file(tmp_path, source, function="judge"):
    path = tmp_path / "my judges.py"
    path.write_text(source, encoding="utf-8")
    return judge_for(f"{path}:{function}")


def test_a_judge_written_for_text_with_an_ending_works_from_a_file(tmp_path):
    judge = from_file(tmp_path, "def judge(out):\n    return out.split('\\n\\n')[0].endswith('।')\n")
    assert judge("दोहा।").passed
    assert judge("दोहा") == Verdict(0.0, False, "fails my judges.py:judge")
    assert [path.suffix for path in tmp_path.iterdir()] == [".py"]


def test_a_file_is_a_module_and_not_the_main_program(tmp_path):
    source = (
        "from __future__ import annotations\nfrom dataclasses import dataclass\n"
        "@dataclass\nclass Limit:\n    most: int = 3\n"
        "def judge(poem): return len(poem) <= Limit().most\n"
        "if __name__ == '__main__': raise SystemExit\n"
    )
    assert from_file(tmp_path, source)("abc").passed


@pytest.mark.parametrize(
    "function",
    [
        lambda poem, label: label == "sea",
        lambda poem, topic: topic == "sea",
        lambda poem, label="": label == "sea",
        lambda poem, *, label: label == "sea",
        lambda poem, least=3: len(poem) >= least,
        str.islower,
    ],
)
def test_the_label_goes_only_to_a_judge_that_asks_for_it(function):
    assert judge_for(function)("waves", "sea").passed


@pytest.mark.parametrize(
    ("answer", "score", "passed"),
    [
        (True, 1, True),
        (np.False_, 0, False),
        (0.5, 0.5, True),
        (np.float32(0.25), 0.25, False),
        (-40, -40, False),
        (np.int64(7), 7, True),
        (Verdict(0.1, True, "rhymes"), 0.1, True),
    ],
)
def test_a_number_is_the_score_and_passes_from_a_half(answer, score, passed):
    verdict = judge_for(lambda poem: answer)("waves")
    assert (verdict.score, verdict.passed) == (score, passed)
    assert (type(verdict.score), type(verdict.passed)) == (float, bool)


@pytest.mark.parametrize(
    "answer", [None, "yes", float("nan"), float("inf"), 10**400, [True], np.ones(2), Verdict(float("nan"), True, "")]
)
def test_any_other_answer_is_refused(answer):
    with pytest.raises(PoetError, match=r"returned .* finite number"):
        judge_for(lambda poem: answer)("waves")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def judge(poem):\n    return poem[99]", r"raised IndexError at line 2 .* on the poem 'waves'"),
        ("def judge(poem):\n    raise SystemExit", "raised SystemExit"),
        ("def judge(poem)\n", r"could not be loaded: SyntaxError.*line 1"),
        ("\n1 / 0", "could not be loaded: ZeroDivisionError at line 2"),
        ("judge = 3", "has no function 'judge'"),
        ("def judge(): pass", r"make it take \(poem\)"),
        ("def judge(a, b, c): pass", r"make it take \(poem\)"),
    ],
)
def test_a_broken_judge_is_explained(tmp_path, source, message):
    with pytest.raises(PoetError, match=message):
        from_file(tmp_path, source)("waves")


def test_a_windows_path_keeps_its_drive():
    with pytest.raises(PoetError, match=r"no file Q:\\judges\\mine\.py;"):
        judge_for(r"Q:\judges\mine.py:judge")
