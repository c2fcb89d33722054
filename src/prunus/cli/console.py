"""Talking to the terminal, and guarding the files that a command names."""

import contextlib
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from prunus.cli.flags import with_flags
from prunus.common.atomic import check_writable, is_same_file, write_file
from prunus.common.messages import InputError
from prunus.common.workers import Advance

if TYPE_CHECKING:
    from prunus.data.roles import Roles
    from prunus.model.fitted import Model
    from prunus.steering.rows import Workbench


def say(text: str = "", err: bool = False) -> None:
    """Print a paragraph, wrapped if a person is watching."""
    if (sys.stderr if err else sys.stdout).isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        text = textwrap.fill(text, width, subsequent_indent="  ")
    click.echo(text, err=err)


def in_our_words(message: str) -> str:
    """Return a message with this program's flags in place of the library's keywords."""
    group: Any = click.get_current_context().find_root().command
    return with_flags(message, group.commands.values())


def notices(notes: Iterable[str], kind: str = "Note") -> None:
    for note in dict.fromkeys(notes):
        say(f"{kind}: {in_our_words(note)}", err=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table of right-aligned columns. Each row ends in a remark, which has no heading."""
    table = [[*headings, ""], *rows]
    widths = [max(len(row[place]) for row in table) for place in range(len(headings))]
    for *figures, remark in table:
        cells = (cell.rjust(width) for cell, width in zip(figures, widths, strict=True))
        click.echo(f"  {'  '.join(cells)}  {remark}".rstrip())


@contextlib.contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    from tqdm import tqdm

    shape = "{l_bar}{bar:30}| {elapsed}, {remaining} left" if total else "{desc}: {n:,} rows"
    with tqdm(desc=label, total=total, leave=False, bar_format=shape) as bar:
        yield bar.update


def read_bench(model: "Model", path: str, roles: "Roles", reading: dict[str, Any]) -> "Workbench":
    """Read a table's rows as a model's own."""
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.data.rows import read_rows
    from prunus.steering.rows import Workbench

    rows = read_rows(read_file(path, Reading(**reading)), roles, model)
    notices(rows.notes)
    return Workbench.of(model, rows)


def write_report(path: str, model: "Model", **parts: Any) -> None:
    from prunus.views.page.report import render_report

    write_file(path, render_report(model, **parts))


def write_table(frame: Any, output: str | None) -> None:
    import pyarrow as pa

    from prunus.data.files.writing import check_table_path, table_writer

    check_table_path(output)
    table, notes = pa.Table.from_pandas(frame, preserve_index=False), list[str]()
    with table_writer(output, table, notes) as write:
        write(table)
    notices(notes)


def _full_name(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, an output that would destroy an input or could not be written."""
    from prunus.data.files.sources import STANDARD_INPUT, matching_files

    files, sources = [], []
    for name in filter(None, inputs):
        if name != STANDARD_INPUT:
            files += matching_files(name)
        else:
            with contextlib.suppress(OSError):  # not every stream has a file behind it
                sources.append(os.fstat(sys.stdin.fileno()))
    sources += map(os.stat, files)
    names, paths = set(map(_full_name, files)), [path for path in outputs if path]
    if len(set(map(_full_name, paths))) < len(paths):
        raise InputError("Two outputs have the same name. Give each its own.")
    for path in paths:
        if os.path.isfile(path) and (
            _full_name(path) in names or any(is_same_file(os.stat(path), x) for x in sources)
        ):
            raise InputError(f"{path} is an input of this command. Write to another file.")
        if not os.path.isdir(folder := os.path.dirname(path) or "."):
            raise InputError(f"Cannot write {path}: there is no folder {folder}.")
        check_writable(path)
