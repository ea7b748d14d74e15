"""A poet's page: the files beside this one and its models, joined into one HTML file."""

import base64
import hashlib
import html
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from hf_poet.errors import PoetError
from hf_poet.formats.browser import BrowserModel, to_json

SCRIPTS = ("format", "engine", "writer", "dom", "odds", "leaf", "labels", "story", "main")
STYLES = ("page", "leaf", "story")


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def render_page(
    models: Mapping[str, BrowserModel],
    *,
    title: str,
    labels: Sequence[str] = (),
    rounds: Sequence[Mapping[str, Any]] = (),
    judge: str = "",
    language: str | None = None,
) -> str:
    """The page's HTML.

    `models` is keyed by stage, in order. `labels` come commonest first. Each of `rounds` has `round`,
    `pass_rate` and `kept`, and `judge` gives its rules in words. `language` is a tag such as "ta" or
    "zh-Hant", which guides fonts and screen readers.
    """
    if not models:
        raise PoetError("A page needs at least one model; train one first.")
    poet = {
        "title": title,
        "files": [{**json.loads(to_json(model)), "name": stage} for stage, model in models.items()],
        "labels": [label for label in labels if label],
        "rounds": [{"round": row["round"], "passRate": row["pass_rate"], "kept": row.get("kept")} for row in rounds],
        "judge": judge,
        "language": language or "",
    }
    script = '"use strict";\n' + "\n".join(_source(f"{name}.js") for name in SCRIPTS)
    style = "\n".join(_source(f"{name}.css") for name in STYLES)
    return Template(_source("index.html")).substitute(
        title=html.escape(title),
        # Without "<", no text can close the element that holds it, or open a comment there.
        poet=json.dumps(poet, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_digest=_digest(script),
        style=style,
        style_digest=_digest(style),
    )
