"""The run folder: which files are ours, what they hold, and who may write them."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from hf_poet.corpus import Corpus, Split
from hf_poet.errors import PoetError
from hf_poet.files import PARTIAL, whole_file
from hf_poet.poem import Poem
from hf_poet.record import RECORD_FILE, Record, Report
from hf_poet.settings import STAGES, Stage

REPORT_FILE, CORPUS_FILE, PAGE_FILE = "report.json", "corpus.jsonl", "index.html"


def browser_file(folder: Path, stage: str) -> Path:
    return folder / f"{stage}.json"


@dataclass(frozen=True)
class Run:
    """report.json is written first and deleted last, so whatever else a killed run leaves is known to be ours."""

    path: Path

    def exists(self) -> bool:
        return (self.path / REPORT_FILE).is_file()

    def report(self) -> Report:
        return Report.read(self.path / REPORT_FILE)

    def checkpoint(self, stage: Stage) -> Path:
        return self.path / f".{stage}-checkpoint.safetensors"

    def finished(self) -> list[Stage]:
        return [stage for stage in STAGES if (self.path / stage / RECORD_FILE).is_file()]

    def begun(self) -> list[Stage]:
        return [stage for stage in STAGES if stage in self.finished() or self.checkpoint(stage).exists()]

    def record(self, stage: Stage) -> Record:
        return Record.read(self.path / stage / RECORD_FILE)

    def holds(self, record: Record) -> bool:
        """Whether a model is a stage of this run, and not one that was only copied into its folder."""
        return self.exists() and record.stage in self.finished() and self.record(record.stage) == record

    def write_report(self, report: Report) -> None:
        """The stages' own records are the truth, so a report that missed one is mended by the next."""
        stages = {stage: self.record(stage) for stage in self.finished()}
        report.model_copy(update={"stages": stages}).write(self.path / REPORT_FILE)

    def write_corpus(self, corpus: Corpus, split: Split) -> None:
        held_out = set(split.held_out)
        poems = split.train + split.held_out if corpus.prose else corpus.poems
        with whole_file(self.path / CORPUS_FILE) as scratch, scratch.open("w", encoding="utf-8") as file:
            for poem in poems:
                row = {"label": poem.label, "text": poem.text, "held_out": poem in held_out}
                file.write(json.dumps(row, ensure_ascii=False) + "\n")

    def _rows(self) -> list[tuple[Poem, bool]]:
        path = self.path / CORPUS_FILE
        try:
            with path.open(encoding="utf-8") as lines:
                rows = [(Poem(row["label"], row["text"]), row["held_out"]) for row in map(json.loads, lines)]
        except (ValueError, KeyError, TypeError):
            rows = []
        if len({bool(held_out) for _, held_out in rows}) < 2:
            raise PoetError(f"{path} is damaged; delete it, and the command that trained the run will write it again.")
        return rows

    def split(self) -> Split | None:
        if not (self.path / CORPUS_FILE).is_file():
            return None
        rows = self._rows()
        return Split([poem for poem, held_out in rows if not held_out], [poem for poem, held_out in rows if held_out])

    def corpus(self) -> Corpus:
        facts, poems = self.report().corpus, [poem for poem, _ in self._rows()]
        if facts.prose:
            poems = [Poem("", "".join(poem.text for poem in poems))]
        return Corpus(facts.name, poems, facts.prose, **facts.model_dump(include={"language", "license", "credit"}))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock however its holder dies."""
        if self.path.exists() and not self.path.is_dir():
            raise PoetError(f"{self.path} is a file; give a folder as --out.")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise PoetError(f"Another run is using {self.path}; wait for it, or choose another --out.") from None
        try:
            for name in self._names():
                _delete(self.path / f".{name}{PARTIAL}")
            yield
        finally:
            lock.release()

    def refuse_strangers(self) -> None:
        """Stop before anything that we did not write would have to make way."""
        taken = [name for name in self._names() if (self.path / name).exists()]
        if self.exists():
            taken = [s for s in STAGES if s in taken and s not in self.finished() and any((self.path / s).glob("*"))]
        if taken:
            raise PoetError(f"{self.path / taken[0]} is in the way and is not part of a run; choose another --out.")

    def clear(self) -> None:
        """Delete the run, latest stage first. A file of the user's inside a stage's folder stops it beforehand."""
        stages = self.finished()
        for stage in stages:
            ours = {*self.record(stage).files, RECORD_FILE, ".DS_Store", "Thumbs.db", "__pycache__"}
            if theirs := sorted(file for file in (self.path / stage).iterdir() if file.name not in ours):
                raise PoetError(f"{theirs[0]} is not ours to delete; move it out of the run, or choose another --out.")
        for stage in reversed(STAGES):
            _delete(self.checkpoint(stage))
            if stage in stages:
                _delete((self.path / stage).rename(self.path / f".{stage}{PARTIAL}"))
        for name in (PAGE_FILE, CORPUS_FILE, REPORT_FILE):
            _delete(self.path / name)

    def _names(self) -> list[str]:
        return [*STAGES, *(self.checkpoint(stage).name for stage in STAGES), PAGE_FILE, CORPUS_FILE, REPORT_FILE]


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
