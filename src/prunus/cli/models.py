"""The commands that work on a model alone: show and prune."""

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, say
from prunus.messages import InputError


@click.command()
@arguments.model_file
@click.option("--rules", is_flag=True, help="Print a rule for each leaf instead of the tree.")
@click.option("--sizes", is_flag=True, help="Print the sizes that `prunus prune` can give.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Fold the tree below this.")
def show(model_path: str, rules: bool, sizes: bool, max_depth: int | None) -> None:
    """Print a saved tree."""
    from prunus.cli import summary
    from prunus.model.loading import load_model

    if max_depth is not None and (rules or sizes):
        raise InputError("--max-depth folds the tree, which --rules and --sizes do not print.")
    model = load_model(model_path)
    if sizes:
        summary.show_sizes(model, every=True)
    if rules:
        summary.show_rules(model)
    if not (rules or sizes):
        summary.show_tree(model, max_depth, whole=True)


@click.command()
@arguments.model_file
@click.option("--leaves", type=click.IntRange(1), metavar="N", help="At most this many leaves.")
@click.option("--cp", type=float, metavar="N", help="The size that this penalty gives.")
@click.option("--node", type=int, multiple=True, help="Turn this node into a leaf. Repeatable.")
@arguments.output("Save the resized model here; it may be MODEL itself.")
def prune(
    model_path: str, leaves: int | None, cp: float | None, node: tuple[int, ...], output: str | None
) -> None:
    """Make a saved tree smaller or larger, with no refit."""
    from prunus.cli.summary import show_tree
    from prunus.model.loading import load_model
    from prunus.model.saving import write_model
    from prunus.pruning.resize import resize, sizes_of

    if (leaves is not None) + (cp is not None) + bool(node) != 1:
        raise InputError("Give one of --leaves, --cp and --node.")
    check_outputs([output], [])
    model = resize(load_model(model_path), n_leaves=leaves, cp=cp, nodes=node or None)
    if output:
        write_model(model, sizes_of(model), output)
    show_tree(model)
    if leaves and model.n_leaves < leaves:
        say(
            f"Note: the largest size on offer up to {leaves:,} leaves has {model.n_leaves:,}.",
            err=True,
        )
    say(
        f"Wrote {output}." if output else f"Not saved: add -o {model_path}, or another name.",
        err=True,
    )
