"""What each command does. Each imports what it needs itself, so that those without torch start at once."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from typing import Any, get_args

from hf_poet.cli.flags import given, read_config
from hf_poet.console import printable, with_label
from hf_poet.corpus import ReadOptions, describe, read_corpus, read_text, render
from hf_poet.errors import PoetError
from hf_poet.settings import EvalOptions, Settings, TokenizerKind, WriteOptions


def _print(text: str) -> None:
    print(printable(text, sys.stdout))


def _print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=1)
    print(text if printable(text, sys.stdout) == text else json.dumps(value, indent=1))


def train(arguments: Namespace) -> None:
    from hf_poet.pipeline import run_stages

    values = (read_config(arguments.config) if arguments.config else {}) | given(arguments, Settings)
    named = values.pop("corpus", None)
    corpus = next((str(one) for one in (arguments.corpus, arguments.corpus_flag, named) if one is not None), None)
    if arguments.recipe:
        values["stages"] = arguments.recipe
    run_stages(corpus, Settings(**values), recipe=bool(arguments.recipe))


def inspect(arguments: Namespace) -> None:
    from hf_poet.sizing import Material, described, size_for

    settings = Settings(**given(arguments, Settings))
    corpus = read_corpus(arguments.corpus, settings)
    material, description = Material.in_characters(corpus), describe(corpus)
    sized = size_for(settings, material)
    if arguments.json:
        _print_json(description | {"model": asdict(sized)})
    else:
        _print(f"{render(description)}\n\n{described(sized, material)}")


def write(arguments: Namespace) -> int:
    options = dict(WriteOptions(**given(arguments, WriteOptions)))
    from hf_poet.poet import load

    poems = load(arguments.model).write(**options)
    if arguments.json:
        _print_json([asdict(poem) for poem in poems])
    elif poems:
        _print("\n\n".join(map(with_label, poems)))
    return 0 if poems else 1


def evaluate(arguments: Namespace) -> None:
    options = dict(EvalOptions(**given(arguments, EvalOptions)))
    from hf_poet import scorecard

    card = scorecard.evaluate(arguments.model, **options)
    _print_json(card) if arguments.json else _print(scorecard.table(card))


def export(arguments: Namespace) -> None:
    from hf_poet.publish import exports

    exports.export(arguments.model, arguments.out, arguments.format)
    _print(f"Wrote {arguments.out}")


def import_file(arguments: Namespace) -> None:
    from hf_poet.publish import exports

    exports.import_file(arguments.file, arguments.out)
    _print(f"Wrote {arguments.out}")


def page(arguments: Namespace) -> None:
    from hf_poet.publish import exports

    exports.write_page(arguments.model, arguments.out)
    _print(f"Wrote {arguments.out}")


def push(arguments: Namespace) -> None:
    from hf_poet.publish import hub

    flags = {name: getattr(arguments, name) for name in ("private", "space", "dry_run")}
    _print(str(hub.push(arguments.model, arguments.repo_id, **flags)))


def tokens(arguments: Namespace) -> None:
    if (arguments.text is None) == (arguments.file is None):
        raise PoetError("Give either a text or --file.")
    text = (
        arguments.text
        if arguments.file is None
        else read_text(arguments.file, given(arguments, ReadOptions).get("encoding"))
    )
    from hf_poet.poet import tokenizer_of
    from hf_poet.tokenizing import show_tokens, token_report, train_tokenizer

    if arguments.kind in get_args(TokenizerKind):
        settings = Settings(**{"split": "none"} | given(arguments, Settings), tokenizer=arguments.kind)
        texts = [poem.text for poem in read_corpus(arguments.corpus, settings).poems] if arguments.corpus else [text]
        # With nothing to hold out, every word may as well be known.
        size = settings.vocab_size or (len(set(" ".join(texts))) + sum(map(len, texts)) + 16) * (
            arguments.kind == "word"
        )
        tokenizer = train_tokenizer(arguments.kind, texts, size or None)
    else:
        tokenizer = tokenizer_of(arguments.kind)
    _print_json(token_report(tokenizer, text)) if arguments.json else _print(
        show_tokens(tokenizer, text, arguments.unroll)
    )
