"""The `prunus` command."""

import atexit
import contextlib
import gc
import os
import re
import signal
import sys
from collections.abc import Iterator
from typing import Any

import click

from prunus import __version__
from prunus.cli import (
    decide,
    edit,
    evaluate,
    example,
    explain,
    explore,
    export,
    fit,
    predict,
    prune,
    questions,
    relabel,
    show,
)
from prunus.cli.console import in_our_words, progress_bar
from prunus.common.addresses import is_address, passwords_in
from prunus.common.messages import InputError
from prunus.common.workers import progress


@contextlib.contextmanager
def _short_errors() -> Iterator[None]:
    """Report the user's mistakes in one line. Any other error is ours, and keeps its traceback."""
    try:
        yield
    except InputError as error:
        raise click.ClickException(in_our_words(str(error))) from None
    except EOFError as error:  # Click would take it for the user's Ctrl-D, and say "Aborted!"
        raise RuntimeError("prunus came to an unexpected end of data.") from error
    except BrokenPipeError:
        raise
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        raise click.ClickException(f"{where}{error.strerror or error}") from None
    except MemoryError:
        raise click.ClickException("Out of memory. Try fewer rows, or --jobs 1.") from None


@contextlib.contextmanager
def _hiding_passwords(words: list[str]) -> Iterator[None]:
    """Keep passwords out of any error that quotes an address, as when it is in the wrong place."""
    try:
        yield
    except click.ClickException as error:
        said = error.format_message()
        for password in (x for word in filter(is_address, words) for x in passwords_in(word)):
            said = re.sub(f"(?<=[:=]){re.escape(password)}", "***", said)
        if said == error.format_message():
            raise
        raise click.ClickException(said) from None


class _Group(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        token = progress.set(progress_bar)
        try:
            with _hiding_passwords(ctx.meta["words"]), _short_errors():
                return super().invoke(ctx)
        finally:
            progress.reset(token)


@click.group(
    cls=_Group,
    commands=[
        fit.fit,
        explore.explore,
        predict.predict,
        explain.explain,
        evaluate.evaluate,
        show.show,
        questions.questions,
        prune.prune,
        edit.edit,
        decide.decide,
        relabel.relabel,
        export.export,
        example.example,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="prunus")
def cli() -> None:
    """One decision tree of the right size, from a table.

    \b
      prunus fit loans.csv --target defaulted -o tree.json --report report.html
      prunus predict tree.json new.csv -o scored.csv
    """


def _stop(number: int, frame: object) -> None:
    """Exit at once on a signal, after removing unfinished files and ending child processes.

    An exception would wait for threads, and the compiler can swallow one.
    """
    from prunus.common.atomic import remove_drafts

    remove_drafts()
    if multiprocessing := sys.modules.get("multiprocessing"):
        for child in multiprocessing.active_children():
            child.terminate()
    os.write(2, b"\nStopped.\n")
    os._exit(128 + number)


def main() -> None:
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    # After `_stop`, a helper process frees a local cluster's locks. It need not say so.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or its idle threads spin on every core
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    atexit.register(gc.freeze)  # nor need the last of it be looked for
    for stream in (sys.stdout, sys.stderr):
        # A file or a pipe would get Windows' code page, which lacks the tree's lines.
        encoding = stream.encoding if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    cli(windows_expand_args=False)  # a pattern is one table, and `%share%` may be a column
