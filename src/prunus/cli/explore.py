"""`prunus explore`."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, say
from prunus.cli.flags import make_options, pop_fields, pop_roles, pop_validation
from prunus.common.addresses import without_password


@contextlib.contextmanager
def _saying_on_stop(parting: Callable[[], str]) -> Iterator[None]:
    """Print some last words before this program's own handler of a signal ends it at once."""
    handlers: dict[int, Any] = {x: signal.getsignal(x) for x in (signal.SIGINT, signal.SIGTERM)}

    def stop(number: int, frame: object) -> None:
        with contextlib.suppress(OSError):
            os.write(2, f"\n{parting()}".encode())
        handlers[number](number, frame)

    for number, handler in handlers.items():
        if callable(handler):
            signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@click.command()
@arguments.data_file
@click.option(
    "--target", metavar="COLUMN", help="The column to predict; the page can choose it too."
)
@click.option("--model", "model_path", metavar="MODEL", help="Offer this saved tree as a start.")
@click.option("--validation", metavar="DATA", help="Validate on these rows, and set none aside.")
@arguments.validation_query
@arguments.output("Save on the page writes the model here.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@arguments.roles
@arguments.reading
@arguments.fitting
def explore(data: str, model_path: str | None, output: str | None, **given: Any) -> None:
    """Grow, prune and steer a tree on a local page.

    Every step is kept in your state folder, and the next start on that table offers the work back.
    """
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.data.roles import Roles
    from prunus.explorer.launch import launch
    from prunus.explorer.setup import Source
    from prunus.model.loading import load_model

    port, browser = given.pop("port"), not given.pop("no_browser")
    validation, query = pop_validation(data, given)
    roles, reading = pop_roles([given.pop("target")], given), pop_fields(Reading, given)
    check_outputs([output], [data, validation])
    frame = read_file(data, reading)
    source = Source(
        frame,
        repr(without_password(data)),
        reading,
        other=read_file(validation, replace(reading, query=query)) if validation else None,
        other_code=repr(without_password(validation or "")),
        other_query=query,
        saved=load_model(model_path) if model_path else None,
        saved_code=f"prunus.load({model_path!r})",
        saved_file=(Path(model_path), Path(model_path).read_bytes()) if model_path else None,
        options=make_options(given, Roles({}), frame.names),
    )
    explorer = launch(source, roles, output, port, browser)
    with _saying_on_stop(lambda: explorer.session.parting):
        say("Press Finish on the page, or Ctrl-C here, to stop.", err=True)
        explorer.wait()
