"""`prunus example`."""

from pathlib import Path

import click

from prunus.cli import arguments
from prunus.cli.console import write_table
from prunus.common.atomic import is_stream
from prunus.common.messages import InputError


@click.command()
@arguments.output("Write here; by default to standard output.")
def example(output: str | None) -> None:
    """Write a synthetic table of 3,000 loans to try prunus on."""
    from prunus.example import loans

    if output and Path(output).is_file() and not is_stream(output):
        raise InputError(f"{output} exists already. Choose another name.")
    write_table(loans(), output)
