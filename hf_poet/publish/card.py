"""A stage's model card."""

from pathlib import Path

from hf_poet.model import PoetConfig
from hf_poet.record import Record


def write_card(folder: Path, record: Record, config: PoetConfig) -> None:
    (folder / "README.md").write_text(f"# {record.stage}\n", encoding="utf-8")
