"""Writing files and folders so that they appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hf_poet.errors import PoetError

PARTIAL = ".partial"


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}{PARTIAL}")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _partial(path)
    try:
        yield scratch
        _flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `path` once the block succeeds. `path` must be new or empty."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise PoetError(f"{path} already exists and is not an empty folder; choose another --out.")
    path = path.resolve()
    scratch = _partial(path)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        for file in scratch.rglob("*"):
            if file.is_file():
                _flush(file)
        if path.exists():
            path.rmdir()
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
