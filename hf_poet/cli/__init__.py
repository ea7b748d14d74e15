"""The entry points of `hf-poet` and of the recipes."""

import gc
import os
import sys
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress

from hf_poet.cli.parser import Parser, add_training, main_parser
from hf_poet.console import printable
from hf_poet.errors import PoetError, told
from hf_poet.settings import Stage

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141
SECONDS_FOR_THE_MAIN_RANK = 5


def main(argv: Sequence[str] | None = None) -> int:
    return _run(main_parser(), argv)


def recipe(stage: Stage, description: str | None, argv: Sequence[str] | None = None) -> int:
    """Run one stage, and first those before it that the run folder lacks."""
    return _run(add_training(Parser(description=description), stage), argv)


def _run(parser: ArgumentParser, argv: Sequence[str] | None) -> int:
    arguments = parser.parse_args(argv)
    trains = "recipe" in arguments
    if argv is None:
        _own_the_process()
    try:
        status = arguments.run(arguments) or 0
        if sys.stdout and not trains:
            sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        _complain("\nStopped." + (" The same command carries on from the last checkpoint." if trains else ""))
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except PoetError as error:
        _complain(f"{parser.prog}: {error}")
    except OSError as error:
        name = error.filename or "A file"
        _complain(f"{parser.prog}: {name} cannot be used ({told(error)}); check the path and the disk.")
    finally:
        _let_go_of_dead_output()
    return FAILED


def _complain(message: str) -> None:
    if os.environ.get("RANK", "0") != "0":
        # If the main process has the same to say, the launcher ends this one before it repeats it.
        time.sleep(SECONDS_FOR_THE_MAIN_RANK)
    if sys.stderr:
        with suppress(OSError):
            print(printable(message, sys.stderr), file=sys.stderr)


def _let_go_of_dead_output() -> None:
    """Python would otherwise try it again as it exits, complain, and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _own_the_process() -> None:
    """Settings that a library must leave alone, but a command may choose."""
    # Importing torch and transformers makes a million lasting objects, which the collector would keep walking.
    gc.set_threshold(200_000, 50, 100)
