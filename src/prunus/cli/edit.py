"""`prunus edit`."""

from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, notices, say, write_report
from prunus.cli.flags import pop_roles
from prunus.common.messages import InputError

_TAKES = {
    "candidates": (),
    "split": ("column", "threshold", "levels", "blanks_side"),
    "grow": ("exclude", "max_leaves"),
    "refresh": (),
}


def _chosen_action(given: dict[str, Any]) -> tuple[str, int, dict[str, Any]]:
    """Take the action, its node and its options out of the command's arguments."""
    nodes = {action: given.pop(action) for action in _TAKES}
    nodes["refresh"] = 0 if nodes["refresh"] else None
    if len(actions := [action for action, node in nodes.items() if node is not None]) != 1:
        raise InputError("Give one of --candidates, --split, --grow and --refresh.")
    options = {name: given.pop(name) for names in _TAKES.values() for name in names}
    options = {name: value for name, value in options.items() if value not in (None, ())}
    for name in sorted(set(options) - set(_TAKES[actions[0]])):
        raise InputError(f"{name}= does not apply to --{actions[0]}.")
    return actions[0], nodes[actions[0]], {x.removesuffix("_side"): y for x, y in options.items()}


@click.command()
@arguments.model_file
@arguments.data_file
@click.option("--candidates", type=int, metavar="NODE", help="List each column's best question.")
@click.option("--split", type=int, metavar="NODE", help="Set this node's question.")
@click.option("--column", metavar="COLUMN", help="What it asks about; by default as now.")
@click.option("--threshold", metavar="VALUE", help="Values up to this go left.")
@click.option("--level", "levels", multiple=True, metavar="NAME", help="It goes left. Repeatable.")
@click.option(
    "--blanks", "blanks_side", type=click.Choice(["left", "right"]), help="Where blanks go."
)
@click.option("--grow", type=int, metavar="NODE", help="Grow the leaves under this node onward.")
@click.option("--exclude", multiple=True, metavar="COLUMN", help="Grow without it. Repeatable.")
@click.option("--max-leaves", type=int, metavar="N", help="The most leaves under that node.")
@click.option("--refresh", is_flag=True, help="Keep the questions, with figures from DATA.")
@arguments.known_target
@arguments.role_flags(with_folds=True)
@click.option("--quick", is_flag=True, help="Skip the honest score, which repeats the edits.")
@click.option("--report", type=click.Path(dir_okay=False), help="Write an HTML report here.")
@arguments.output("Save the edited model here; it may be MODEL itself.")
@arguments.reading
def edit(
    model_path: str, data: str, output: str | None, report: str | None, quick: bool, **given: Any
) -> None:
    """Steer a saved tree by hand, on its training table or, to refresh it, on new rows."""
    from prunus.cli.summary import show_changed
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.data.rows import read_rows
    from prunus.diagnostics.checkup import with_honest_score
    from prunus.model.loading import load_model
    from prunus.model.saving import write_model
    from prunus.pruning.resize import sizes_of
    from prunus.steering import edits
    from prunus.steering.adjusting import lost_notes
    from prunus.steering.rows import Workbench, repeatable
    from prunus.views.words.candidates import candidates_table

    action, node, options = _chosen_action(given)
    if action == "candidates" and (output or report):
        raise InputError("--candidates changes nothing, so it takes no -o or --report.")
    check_outputs([output, report], [data])
    check_outputs([report], [model_path])
    model, roles = load_model(model_path), pop_roles(given.pop("target"), given)
    rows = read_rows(read_file(data, Reading(**given)), roles, model)
    notices(rows.notes)
    bench = Workbench.of(model, rows)
    if action == "candidates":
        click.echo(candidates_table(bench, node).round(4).to_string(index=False))
        return
    if action == "refresh":
        model = edits.refresh(bench)
    else:
        model = getattr(edits, action)(bench, node, **options)
    checkup = None
    if not quick:
        model, checkup = with_honest_score(model, rows, repeatable(model.options), bool(report))
    if output:
        write_model(model, sizes_of(model), output)
    if report:
        write_report(report, model, checkup=checkup, model_path=output)
        say(f"Wrote {report}.", err=True)
    notices([*model.warnings, *lost_notes(bench.model, model)], "Warning")
    show_changed(model, model_path, output)
