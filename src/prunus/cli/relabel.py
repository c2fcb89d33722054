"""`prunus relabel`."""

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs
from prunus.common.messages import InputError


@click.command()
@arguments.model_file
@arguments.labels
@click.option("--reset", is_flag=True, help="First take off every label, such as those of SPSS.")
@arguments.output("Save the model with its labels here; it may be MODEL itself.")
def relabel(model_path: str, labels: str | None, reset: bool, output: str | None) -> None:
    """Name a saved tree's columns, levels and classes in every view."""
    from prunus.cli.summary import show_changed
    from prunus.data.files.labels import with_labels_of
    from prunus.model.loading import load_model
    from prunus.model.saving import write_model
    from prunus.pruning.resize import sizes_of

    if not (labels or reset):
        raise InputError("Give --labels FILE, or --reset.")
    check_outputs([output], [labels])
    model = with_labels_of(load_model(model_path), labels, reset)
    if output:
        write_model(model, sizes_of(model), output)
    show_changed(model, model_path, output)
