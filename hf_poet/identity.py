"""Telling whether a folder holds the run that is asked for, or another."""

import hashlib
import inspect
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hf_poet.errors import PoetError
from hf_poet.judges import Spec, public_name
from hf_poet.options import flag_for
from hf_poet.poem import Poem
from hf_poet.record import Report
from hf_poet.run import Run
from hf_poet.settings import STAGES, Settings, Stage, stage_of

# Settings that name a file or a function. A run never supplies these: they count only when the user gives them.
OUTSIDE = ("start_from", "pretrain_on", "judge", "pairs")


def digest_of(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update((part.encode(errors="replace") if isinstance(part, str) else part) + b"\0")
    return digest.hexdigest()[:16]


def digest_of_poems(poems: Iterable[Poem]) -> str:
    return digest_of(f"{poem.label}\n{poem.text}" for poem in poems)


def judge_identity(spec: Spec) -> str:
    """An edited judge is another judge."""
    content: str | bytes = ""
    if isinstance(spec, str):
        for name in (spec.rpartition(":")[0], spec.partition(":")[2]):
            if os.path.isfile(path := os.path.expanduser(name)):  # noqa: PTH111, PTH113 (pathlib raises on odd names)
                content = Path(path).read_bytes()
    elif code := getattr(spec, "__code__", None):
        content = code.co_code + repr([c for c in code.co_consts if not inspect.iscode(c)]).encode()
        with suppress(OSError):
            content = inspect.getsource(spec)
    else:
        content = getattr(spec, "description", "")
    return public_name(spec) + (f"#{digest_of([content])}" if content else "")


def _among(setting: str, stages: list[Stage]) -> bool:
    """Whether any of `stages` depends on the setting."""
    first = stage_of(setting)
    return first is not None and any(STAGES.index(first) <= STAGES.index(stage) for stage in stages)


def inherited(settings: Settings, run: Run) -> Settings:
    """For a recipe, which goes on from earlier stages: what they were asked, unless the user now says otherwise."""
    earlier = [stage for stage in run.finished() if STAGES.index(stage) < STAGES.index(settings.stages[-1])]
    asked = {name: value for name, value in run.report().asked.items() if name in Settings.model_fields}
    kept = {name: value for name, value in asked.items() if _among(name, earlier) and name not in OUTSIDE}
    return Settings(**kept | {name: getattr(settings, name) for name in settings.model_fields_set})


def reconciled(new: Report, run: Run, target: Stage | None = None) -> Report:
    """The report of the run in the folder, carried on with `new`. A recipe gives the stage that it is for.

    What was chosen for the run stays, even if a later release would choose otherwise.
    """
    old, begun = run.report(), run.begun()
    if not begun:
        return new
    earlier = [stage for stage in run.finished() if target and STAGES.index(stage) < STAGES.index(target)]
    way_out = "give --overwrite to replace it, or choose another --out"
    if old.digest != new.digest:
        raise PoetError(f"{run.path} holds a run on other text ({old.corpus.name}); {way_out}.")
    asked, settings = dict(new.asked), dict(new.settings)
    for name, was in old.settings.items():
        if name not in settings or (not _among(name, begun) and name in asked | old.asked):
            continue
        differs = was != settings[name] and (name in asked or (name in old.asked and not _among(name, earlier)))
        if differs:
            raise PoetError(f"{run.path} holds a run with {_told(name, was, settings[name])}; {way_out}.")
        settings[name] = was
        asked |= {name: was} if name in old.asked else {}
    return new.model_copy(update={"asked": asked, "settings": settings})


def _told(setting: str, was: Any, now: Any) -> str:
    def name(value: Any) -> str:
        parts = value if isinstance(value, list) else ["none" if value is None else value]
        return ",".join(str(part).rsplit("#", 1)[0] for part in parts)

    if name(was) == name(now):
        return f"an earlier version of {flag_for(setting)} {name(was)}"
    return f"other settings ({flag_for(setting)} {name(was)}, not {name(now)})"
