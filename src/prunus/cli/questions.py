"""`prunus questions`."""

from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, read_bench, say, write_table
from prunus.cli.flags import pop_roles


@click.command()
@arguments.model_file
@arguments.data_file
@arguments.known_target
@arguments.role_flags(with_folds=True)
@arguments.output("Write the table here; by default it is printed.")
@arguments.reading
def questions(model_path: str, data: str, output: str | None, **given: Any) -> None:
    """Give each question of a saved tree its gain and its p-value, on its training table."""
    from prunus.diagnostics.questions import questions_table
    from prunus.model.loading import load_model
    from prunus.views.words.candidates import question_words

    check_outputs([output], [model_path, data])
    roles = pop_roles(given.pop("target"), given)
    bench = read_bench(load_model(model_path), data, roles, given)
    table = questions_table(bench, question_words)
    if output:
        write_table(table, output)
        say(f"Wrote {output}.", err=True)
    elif table.empty:
        say("The tree asks no question.")
    else:
        click.echo(table.to_string(index=False, float_format="{:.4g}".format))
