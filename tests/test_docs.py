"""The manual's Python runs, its commands parse, and its links lead somewhere."""

import json
import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from tiny import TINY

from hf_poet.cli import commands
from hf_poet.cli.flags import given, read_config
from hf_poet.cli.parser import Parser, add_training, main_parser
from hf_poet.settings import EvalOptions, Settings, WriteOptions

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RECIPES = {"recipes/pretrain.py": "base", "recipes/sft.py": "sft", "recipes/dpo.py": "judged"}
OPTIONS = {commands.train: Settings, commands.write: WriteOptions, commands.evaluate: EvalOptions}


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page, language):
    return [token for token in parsed(page) if token.type == "fence" and token.info == language]


def shell_commands(page):
    for block in blocks(page, "sh"):
        for line in block.content.replace("\\\n", " ").splitlines():
            for command in re.split(r"\s(?:&&|\|\|?|2?>>?)\s|;\s", line):
                if "hf-poet" in command or "recipes/" in command:
                    yield shlex.split(command, comments=True)


def links(page):
    for token in (child for block in parsed(page) for child in block.children or ()):
        if token.type in ("link_open", "image"):
            yield urlsplit(token.attrs.get("href") or token.attrs["src"])


def anchors(page):
    tokens = parsed(page)
    titles = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def readers_folder(own_run, poems_file, tmp_path, monkeypatch):
    """It holds poems.txt and runs/poems. Training there is as tiny as that run's, and nothing can go online."""
    shutil.copy(poems_file, tmp_path)
    monkeypatch.chdir(tmp_path)
    asked = json.loads((own_run / "report.json").read_bytes())["asked"]
    tiny = TINY | {name: asked[name] for name in TINY.keys() & asked.keys()}
    monkeypatch.setattr("hf_poet.pipeline.Settings", lambda **settings: Settings(**tiny | settings))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("socket.getaddrinfo", lambda host, *_, **__: pytest.fail(f"An example looked up {host}."))


@each([page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, readers_folder):
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        # The blank lines make a traceback give the page's own line numbers.
        exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)


@each([page for page in PAGES if any(shell_commands(page))])
def test_commands_parse_and_their_values_are_in_range(page):
    for words in shell_commands(page):
        for word in words:
            assert not word.startswith("recipes/") or (ROOT / word).exists(), words
        at = next((at for at, word in enumerate(words) if word in RECIPES or Path(word).name == "hf-poet"), None)
        if at is None or {"clone", "cd", "install", "--help"} & set(words):
            continue
        parser = add_training(Parser(), RECIPES[words[at]]) if words[at] in RECIPES else main_parser()
        arguments = parser.parse_args(words[at + 1 :])
        if options := OPTIONS.get(arguments.run):
            config = getattr(arguments, "config", None) or ""
            values = read_config(str(ROOT / config)) if config.startswith("recipes/") else {}
            options(**{name: value for name, value in values.items() if name != "corpus"} | given(arguments, options))


@each(PAGES)
def test_relative_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in (link for link in links(page) if not link.scheme):
        target = page.parent / unquote(link.path) if link.path else page
        heading = unquote(link.fragment) if target.suffix == ".md" else ""
        if not target.exists() or (heading and heading not in anchors(target)):
            broken.append(link.geturl())
    assert not broken
