"""`prunus decide`."""

from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs
from prunus.cli.flags import costs_of, flag_for


@click.command()
@arguments.model_file
@click.option("--threshold", type=float, metavar="N", help="Answer the event from this chance up.")
@click.option(
    "--top",
    type=float,
    metavar="N",
    help="Answer it for the best groups within this share of rows.",
)
@flag_for("costs")
@flag_for("event_class")
@arguments.output("Save the model with its decision here; it may be MODEL itself.")
def decide(model_path: str, output: str | None, costs: Any, **given: Any) -> None:
    """Change a saved tree's answers, with no refit."""
    from prunus.cli.summary import show_changed
    from prunus.model.loading import load_model
    from prunus.model.saving import write_model
    from prunus.predicting import deciding
    from prunus.pruning.resize import sizes_of

    check_outputs([output], [])
    model = deciding.decide(load_model(model_path), costs=costs_of(costs), **given)
    if output:
        write_model(model, sizes_of(model), output)
    show_changed(model, model_path, output, deciding.decision_notes(model), "Warning")
