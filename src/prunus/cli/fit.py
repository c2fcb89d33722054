"""`prunus fit`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, notices, say

if TYPE_CHECKING:
    from prunus.cli.training import Training
    from prunus.diagnostics.checkup import Checkup
    from prunus.model.fitted import Model


@click.command()
@arguments.data_file
@arguments.roles
@arguments.output("Save the model here, as JSON.")
@click.option("--report", type=click.Path(dir_okay=False), help="Write an HTML report here.")
@click.option("--quick", is_flag=True, help="Skip the honest score, which repeats the fit 5 times.")
@click.option(
    "--diagnose", is_flag=True, help="Also compare with other models, and test stability."
)
@click.option("--validation", metavar="DATA", help="Choose the size on these rows, not on folds.")
@arguments.reading
@arguments.fitting
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Start a local Dask cluster.")
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster: tcp://HOST:8786.")
@click.option(
    "--dashboard", is_flag=True, help="With --workers, serve Dask's dashboard on loopback."
)
def fit(data: str, output: str | None, report: str | None, **given: Any) -> None:
    """Find the tree of the right size for a table.

    DATA is CSV or other delimited text (.gz too, or - for standard input), Excel or Parquet.
    """
    from prunus.cli import summary
    from prunus.cli.training import Roles, pop_fields, read_training
    from prunus.files.cells import Reading
    from prunus.model.saving import save_model
    from prunus.pruning.resize import sizes_of

    quick, diagnose, validation = (given.pop(name) for name in ("quick", "diagnose", "validation"))
    cluster = {name: given.pop(name) for name in ("workers", "scheduler", "dashboard")}
    roles, reading = pop_fields(Roles, given), pop_fields(Reading, given)
    on_cluster = any(cluster.values())
    if diagnose and (quick or validation or on_cluster):
        raise ValueError(
            "--diagnose refits in memory: not with --quick, --validation or a cluster."
        )
    check_outputs([output, report], [] if on_cluster and "://" in data else [data, validation])

    checkup = None
    if on_cluster:
        from prunus.cli.remote import fit_remotely

        if validation or reading != Reading():
            raise ValueError(
                "A cluster reads Parquet, so it takes no --validation or reading options."
            )
        model, why_task = fit_remotely(data, roles, given, **cluster)
    else:
        training = read_training(data, validation, reading, roles, given)
        model, checkup = _fit_here(training, not (quick or validation), diagnose or bool(report))
        why_task = training.why_task

    if output:  # before the printing, which a closed pipe would end
        save_model(model, sizes_of(model), output)
    if report:
        from prunus.atomic import write_text
        from prunus.views.report import render_report

        write_text(report, render_report(model, checkup, output or "tree.json"))
    summary.show_reading(model, why_task)
    notices(model.notes)
    notices(model.warnings, "Warning")
    say()
    summary.show_sizes(model)
    say()
    summary.show_tree(model)
    if checkup and diagnose:
        click.echo(f"\n{checkup.comparison.table.round(3).to_string(na_rep='')}\n")
        say(checkup.comparison.summary)
        say(checkup.stability.summary)
    if written := [path for path in (output, report) if path]:
        say(f"Wrote {' and '.join(written)}.", err=True)


def _fit_here(
    training: "Training", score: bool, diagnose: bool
) -> tuple["Model", "Checkup | None"]:
    from prunus.diagnostics.honest_score import honest_score
    from prunus.diagnostics.procedure import Procedure
    from prunus.selection.fit import fit_model

    model = fit_model(training.data, training.options)
    model = replace(model, notes=(*training.notes, *model.notes))
    if not score:
        return model, None
    procedure = Procedure.of(training.data, training.options, model)
    if not (folds := procedure.quick_folds()):
        return model, None
    if not diagnose:
        return replace(model, estimate=honest_score(procedure, folds).estimate), None
    from prunus.diagnostics.checkup import check_up

    checkup = check_up(training.data, training.options, model)
    return replace(model, estimate=checkup.evaluation.estimate), checkup
