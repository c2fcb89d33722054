"""`prunus show`."""

import click

from prunus.cli import arguments
from prunus.common.messages import InputError


@click.command()
@arguments.model_file
@click.option("--rules", is_flag=True, help="Print a rule for each leaf instead of the tree.")
@click.option("--sizes", is_flag=True, help="Print the sizes that `prunus prune` can give.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Fold the tree below this.")
@arguments.labels
def show(
    model_path: str, rules: bool, sizes: bool, max_depth: int | None, labels: str | None
) -> None:
    """Print a saved tree."""
    from prunus.cli import summary
    from prunus.data.files.labels import with_labels_of
    from prunus.model.loading import load_model

    if max_depth is not None and (rules or sizes):
        raise InputError("--max-depth folds the tree, which --rules and --sizes do not print.")
    model = with_labels_of(load_model(model_path), labels)
    if sizes:
        summary.show_sizes(model, every=True)
    if rules:
        summary.show_rules(model)
    if not (rules or sizes):
        summary.show_tree(model, max_depth, whole=True)
        summary.show_verdict(model, model_path)
