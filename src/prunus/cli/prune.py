"""`prunus prune`."""

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs
from prunus.common.messages import InputError


@click.command()
@arguments.model_file
@click.option("--leaves", type=click.IntRange(1), metavar="N", help="At most this many leaves.")
@click.option(
    "--parts",
    type=click.IntRange(0),
    metavar="N",
    help="At most this many questions and adjustments.",
)
@click.option("--cp", type=float, metavar="N", help="The size that this penalty gives.")
@click.option("--node", type=int, multiple=True, help="Turn this node into a leaf. Repeatable.")
@arguments.output("Save the resized model here; it may be MODEL itself.")
def prune(
    model_path: str,
    leaves: int | None,
    parts: int | None,
    cp: float | None,
    node: tuple[int, ...],
    output: str | None,
) -> None:
    """Make a saved tree smaller or larger, with no refit."""
    from prunus.cli.summary import show_changed
    from prunus.model.loading import load_model
    from prunus.model.saving import write_model
    from prunus.pruning.resize import resize, resizing_notes, sizes_of

    if sum(x is not None for x in (leaves, parts, cp)) + bool(node) != 1:
        raise InputError("Give one of --leaves, --parts, --cp and --node.")
    check_outputs([output], [])
    model = resize(
        load_model(model_path), n_leaves=leaves, n_parts=parts, cp=cp, nodes=node or None
    )
    if output:
        write_model(model, sizes_of(model), output)
    notes = resizing_notes(model, leaves)
    if leaves and model.n_leaves < leaves:
        notes.append(f"the largest size on offer up to {leaves:,} leaves has {model.n_leaves:,}.")
    if parts and model.n_parts < parts:
        notes.append(f"the largest size on offer up to {parts:,} parts has {model.n_parts:,}.")
    show_changed(model, model_path, output, notes)
