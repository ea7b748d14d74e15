"""From a corpus to a finished run. Whatever can be refused without torch is refused here, before it is imported."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_poet.console import Console
from hf_poet.corpus import Corpus, corpus_from_poems, describe, read_corpus, render, split_corpus
from hf_poet.errors import PoetError
from hf_poet.identity import digest_of_poems, inherited
from hf_poet.judges import build_panel
from hf_poet.poem import Poem
from hf_poet.preferences import read_preferences
from hf_poet.run import Run
from hf_poet.settings import Settings

if TYPE_CHECKING:
    from hf_poet.poet import Poet

DEFAULT_CORPUS = "thirukkural"

Source = str | Path | Corpus | Iterable[Poem | str]


def train(corpus: Source = DEFAULT_CORPUS, **settings: Any) -> "Poet":
    """Train a poet, or carry on with an unfinished one, and return its last stage.

    `corpus` is whatever `hf-poet train` takes, or a list of poems. The keywords are its flags, as in `seed=1`.
    """
    return run_stages(corpus, Settings(**settings))


def run_stages(source: Source | None, settings: Settings, recipe: bool = False) -> "Poet":
    """A `recipe` takes the corpus and settings that it is not given from the earlier stages in its folder."""
    console = Console(settings.quiet or os.environ.get("RANK", "0") != "0")
    if recipe and source is None and settings.out and (run := Run(Path(settings.out).expanduser())).finished():
        corpus = run.corpus()
    else:
        corpus = _corpus(DEFAULT_CORPUS if source is None else source, settings)
    run = Run(Path(settings.out).expanduser() if settings.out else Path("runs", corpus.name))
    carries_on = run.exists() and not settings.overwrite and bool(run.begun())
    if recipe and carries_on:
        settings = inherited(settings, run)
    console.say(render(describe(corpus), short=True))

    digest = digest_of_poems(corpus.poems)
    saved = run.split() if carries_on and run.report().digest == digest else None
    split = saved or split_corpus(corpus, settings.held_out)
    _refuse_contradictions(settings, corpus, run)
    panel = None if corpus.prose else build_panel(settings.judge, split.train)
    if panel:
        panel(split.train[0].text, split.train[0].label)  # A user's judge that raises should do it now.
        console.say("\n".join(f"Judge {description}" for description in panel.descriptions))
    preferences = read_preferences(settings.pairs) if settings.pairs else []

    from hf_poet.stages import Plan, carry_out

    return carry_out(Plan(settings, corpus, digest, split, panel, preferences, run, recipe), console)


def _corpus(source: Source, settings: Settings) -> Corpus:
    if isinstance(source, Corpus):
        return source
    return read_corpus(source, settings) if isinstance(source, str | Path) else corpus_from_poems(source)


def _refuse_contradictions(settings: Settings, corpus: Corpus, run: Run) -> None:
    if corpus.prose and settings.asked().keys() & {"judge", "pairs"}:
        raise PoetError("Prose (--split none) is only pretrained, so it takes no --judge or --pairs; leave them out.")
    if settings.start_from and not corpus.prose and settings.stages == ("base",):
        raise PoetError("--from skips pretraining, which leaves nothing to do; give --stages sft or leave it out.")
    if settings.start_from and Path(settings.start_from).expanduser().resolve().is_relative_to(run.path.resolve()):
        raise PoetError(f"The model given with --from is inside {run.path}; choose another --out for the new run.")
