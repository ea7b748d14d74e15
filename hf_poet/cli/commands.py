"""What each command does. Each imports what it needs itself, so that those without torch start at once."""

import json
import logging
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, get_args

from hf_poet.cli.flags import given, read_config
from hf_poet.console import printable, with_label
from hf_poet.corpus import describe, read_corpus, read_text, render
from hf_poet.errors import PoetError
from hf_poet.poem import ENDING
from hf_poet.settings import EvalOptions, Settings, TokenizerKind, WriteOptions


def _print(text: str) -> None:
    print(printable(text, sys.stdout))


def _print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=1)
    print(text if printable(text, sys.stdout) == text else json.dumps(value, indent=1))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A notice may quote a model folder, which must not command the terminal.
        print(printable(record.getMessage(), sys.stderr), file=sys.stderr)


@contextmanager
def _notices_shown() -> Iterator[None]:
    logger, handler = logging.getLogger("hf_poet"), _Notices()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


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

    with _notices_shown():
        poems = load(arguments.model).write(**options)
    if arguments.json:
        _print_json([asdict(poem) for poem in poems])
    elif poems:
        gap = "\n\n\n" if any(ENDING in poem.text for poem in poems) else ENDING  # Wider than between stanzas.
        _print(gap.join(map(with_label, poems)))
    return 0 if poems else 1


def labels(arguments: Namespace) -> None:
    from hf_poet.poet import load

    poet = load(arguments.model)
    if not (poet.model.config.labelled and poet.labels):
        raise PoetError(f"{arguments.model} has no labels to list; give a fine-tuned model, or write without --label.")
    _print("\n".join(poet.labels))


def evaluate(arguments: Namespace) -> None:
    options = dict(EvalOptions(**given(arguments, EvalOptions)))
    from hf_poet import scorecard

    card = scorecard.evaluate(arguments.model, **options)
    if arguments.json:
        _print_json(card)
    else:
        _print(scorecard.table(card))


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
    flags, learned = given(arguments, Settings), arguments.kind in get_args(TokenizerKind)
    if not learned and (arguments.corpus or "vocab_size" in flags):
        raise PoetError("--corpus and --vocab-size need --tokenizer char, word or bpe; a model has its own vocabulary.")
    settings = Settings(**flags, split="none", tokenizer=arguments.kind if learned else "char")
    text = arguments.text if arguments.file is None else read_text(arguments.file, settings.encoding)
    if text.encode(errors="replace").decode() != text:
        raise PoetError("The text holds bytes that are not characters; save it in a file and give --file.")
    taught = read_corpus(arguments.corpus, settings).poems[0].text if arguments.corpus else text

    from hf_poet.poet import tokenizer_of
    from hf_poet.tokenizing import show_tokens, token_report, train_tokenizer
    from hf_poet.tokenizing.showing import MOST_UNROLLED

    if learned:
        # Training leaves rare words unknown. Here nothing is held out, so there is room for every word.
        every_word = len(taught) + len("<unk># \n") if settings.tokenizer == "word" else None
        tokenizer = train_tokenizer(settings.tokenizer, [taught], settings.vocab_size or every_word)
    else:
        tokenizer = tokenizer_of(arguments.kind)
    if arguments.json:
        report = token_report(tokenizer, text)
        if arguments.unroll:
            first = report["ids"][: MOST_UNROLLED + 1]
            report["unrolled"] = [{"context": first[:at], "target": first[at]} for at in range(1, len(first))]
        _print_json(report)
    else:
        _print(show_tokens(tokenizer, text, arguments.unroll))
