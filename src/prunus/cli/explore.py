"""`prunus explore`."""

from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, say
from prunus.cli.flags import make_options, pop_fields, pop_roles


@click.command()
@arguments.data_file
@click.option(
    "--target", metavar="COLUMN", help="The column to predict; the page can choose it too."
)
@click.option("--model", "model_path", metavar="MODEL", help="Offer this saved tree as a start.")
@click.option("--validation", metavar="DATA", help="Validate on these rows, and set none aside.")
@arguments.output("Save on the page writes the model here.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@arguments.roles
@arguments.reading
@arguments.fitting
def explore(
    data: str, model_path: str | None, validation: str | None, output: str | None, **given: Any
) -> None:
    """Grow, prune and steer a tree on a local page."""
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.data.roles import Roles
    from prunus.explorer.launch import launch
    from prunus.explorer.setup import Source
    from prunus.model.loading import load_model

    port, browser = given.pop("port"), not given.pop("no_browser")
    roles, reading = pop_roles([given.pop("target")], given), pop_fields(Reading, given)
    check_outputs([output], [data, validation])
    frame = read_file(data, reading)
    source = Source(
        frame,
        repr(data),
        reading,
        other=read_file(validation, reading) if validation else None,
        other_code=repr(validation),
        saved=load_model(model_path) if model_path else None,
        saved_code=f"prunus.load({model_path!r})",
        options=make_options(given, Roles({}), frame.names),
    )
    explorer = launch(source, roles, output, port, browser)
    say("Press Finish on the page, or Ctrl-C here, to stop.", err=True)
    explorer.wait()
