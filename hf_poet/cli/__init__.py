"""The entry points of `hf-poet` and of the recipes."""

import gc
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from hf_poet.cli.parser import Parser, add_training, main_parser
from hf_poet.errors import PoetError, told
from hf_poet.settings import Stage

INTERRUPTED, PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    return _run(main_parser(), argv)


def recipe(stage: Stage, description: str | None, argv: Sequence[str] | None = None) -> int:
    """Run one stage, and first those before it that the run folder lacks."""
    return _run(add_training(Parser(description=description), stage), argv)


def _run(parser: ArgumentParser, argv: Sequence[str] | None) -> int:
    arguments = parser.parse_args(argv)
    if argv is None:
        _own_the_process()
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        advice = " The same command carries on from here." if "recipe" in arguments else ""
        print(f"\nStopped.{advice}", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # Python would otherwise complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0 if "recipe" in arguments else PIPE_CLOSED
    except PoetError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'A file'} cannot be used ({told(error)}); check the path and the disk."
    print(f"{parser.prog}: {message}", file=sys.stderr)
    return 1


def _own_the_process() -> None:
    """Settings that a library must leave alone, but a command may choose."""
    # Importing torch and transformers makes a million lasting objects, which the collector would keep walking.
    gc.set_threshold(200_000, 50, 100)
