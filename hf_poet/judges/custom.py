"""A judge that the user wrote: a callable, or a function in a Python file."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from reprlib import repr as brief
from traceback import extract_tb
from types import ModuleType
from typing import Any

from hf_poet.errors import PoetError
from hf_poet.judges.verdict import Judge, Verdict

PASS_MARK = 0.5

# From a poem and its label to the positional and named arguments of a call.
Arguments = Callable[[str, str], tuple[tuple[str, ...], dict[str, str]]]


def _told(error: BaseException) -> str:
    """The error, and the user's own line that led to it; the frame before that one is ours."""
    frames = extract_tb(error.__traceback__)[1:]
    place = f" at line {frames[0].lineno}" if frames else ""
    return f"{type(error).__name__}{place}" + (f" ({error})" if str(error) else "")


def load_function(path: Path, name: str) -> Callable[..., Any]:
    """Run the file, and take one function from it."""
    if not path.is_file():
        raise PoetError(f"There is no file {path}; give the judge as path/to/file.py:function.")
    module = ModuleType(f"hf_poet_judge_{path.stem}")
    module.__file__ = str(path)
    # Dataclasses look their module up by name.
    sys.modules[module.__name__] = module
    try:
        # Not imported: cached bytecode can outlive a quick edit, and would litter the user's folder.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise PoetError(f"{path} could not be loaded: {_told(error)}; fix the file and try again.") from error
    function = getattr(module, name, None)
    if not callable(function):
        raise PoetError(f"{path} has no function {name!r}; define `def {name}(poem):` there, or name another.")
    return function


def _taking_label(function: Callable[..., Any], name: str) -> Arguments:
    """How to pass a poem and its label. A second parameter with a default is a setting, unless it is `label`."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions have no signature.
        return lambda poem, label: ((poem,), {})
    ways: tuple[Arguments, ...] = (
        lambda poem, label: ((poem,), {"label": label}),
        lambda poem, label: ((poem,), {}),
        lambda poem, label: ((poem, label), {}),
    )
    for arguments in ways:
        positional, named = arguments("", "")
        if named.keys() <= signature.parameters.keys():
            try:
                signature.bind(*positional, **named)
            except TypeError:
                continue
            return arguments
    raise PoetError(f"The judge {name} takes {signature}; make it take (poem) or (poem, label).")


class Custom(Judge):
    """True passes, and so does a number from `PASS_MARK` up; the number itself is the score."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self._name = function, name
        self._arguments = _taking_label(function, name)
        self.description = "your own judge"

    def assess(self, text: str, label: str) -> Verdict:
        positional, named = self._arguments(text, label)
        try:
            answer = self._function(*positional, **named)
        except (Exception, SystemExit) as error:
            raise PoetError(
                f"The judge {self._name} raised {_told(error)} on the poem {brief(text)}; "
                "make it answer for any text, however short or odd."
            ) from error
        if isinstance(answer, Verdict):
            placed = not answer.passed and answer.fault_at in range(len(text) + 1)
            fault_at = answer.fault_at if placed else None
            return replace(answer, score=self._score(answer.score), passed=bool(answer.passed), fault_at=fault_at)
        score = self._score(answer)
        passed = score >= PASS_MARK
        return Verdict(score, passed, f"{'passes' if passed else 'fails'} {self._name}")

    def _score(self, answer: Any) -> float:
        # Scalars of numpy and torch, whose bools are not numbers to Python.
        number = answer.item() if getattr(answer, "shape", None) == () else answer
        if not isinstance(number, int | float | Fraction) or not -sys.float_info.max <= number <= sys.float_info.max:
            raise PoetError(
                f"The judge {self._name} returned {brief(answer)}; make it return True, False or a finite number."
            )
        return float(number)
