"""`prunus fit`."""

from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, progress_bar, say, write_report
from prunus.cli.flags import make_options, pop_fields, pop_roles, pop_validation
from prunus.common.atomic import is_stream
from prunus.common.messages import InputError

if TYPE_CHECKING:
    from prunus.data.dataset import Dataset
    from prunus.data.files.cells import Reading
    from prunus.data.roles import Roles
    from prunus.model.fitted import Model


@click.command()
@arguments.data_file
@arguments.targets
@arguments.roles
@arguments.output("Save the model here, as JSON.")
@click.option("--report", type=click.Path(dir_okay=False), help="Write an HTML report here.")
@click.option("--quick", is_flag=True, help="Skip the honest score, which repeats the fit.")
@click.option(
    "--diagnose", is_flag=True, help="Also compare with other models, and test stability."
)
@click.option("--validation", metavar="DATA", help="Choose the size on these rows, not on folds.")
@arguments.validation_query
@arguments.labels
@arguments.reading
@arguments.fitting
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Start a local Dask cluster.")
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster: tcp://HOST:8786.")
@click.option(
    "--dashboard", is_flag=True, help="With --workers, serve Dask's dashboard on loopback."
)
def fit(data: str, output: str | None, report: str | None, **given: Any) -> None:
    """Find the tree of the right size for a table.

    DATA is delimited text (or - for standard input), a workbook, Parquet, Feather, JSON Lines,
    ARFF, SPSS, Stata or SAS; or one of them zipped. With --query, it is a file of SQLite or
    DuckDB, or an address such as postgresql://user@host/name.
    """
    from prunus.cli import summary
    from prunus.data.files.cells import Reading
    from prunus.data.files.labels import with_labels_of

    quick, diagnose, labels = (given.pop(name) for name in ("quick", "diagnose", "labels"))
    validation, validation_query = pop_validation(data, given)
    cluster = {name: given.pop(name) for name in ("workers", "scheduler", "dashboard")}
    roles, reading = pop_roles(given.pop("target"), given), pop_fields(Reading, given)
    on_cluster = any(cluster.values())
    if diagnose and (quick or validation or on_cluster):
        raise InputError(
            "--diagnose refits in memory: not with --quick, --validation or a cluster."
        )
    check_outputs([output, report], [] if on_cluster and "://" in data else [data, validation])
    check_outputs([output, report], [labels])

    checkup, dataset = None, None
    if on_cluster:
        if validation or reading != Reading():
            raise InputError(
                "A cluster reads Parquet, so it takes no --validation or reading options."
            )
        model, why_task = _fit_remotely(data, roles, given, not quick, **cluster)
    else:
        model, dataset = _fit_here(data, validation, validation_query, reading, roles, given)
        why_task = dataset.why_task
    model = with_labels_of(model, labels)

    saved = output if output and not is_stream(output) else None
    to_score = None if quick or validation else dataset
    if saved and to_score:  # the score takes longest, and may be stopped
        _save(model, saved)
    try:
        summary.show_fit(model, why_task)
    except BrokenPipeError:  # a reader that has seen enough, like `head`, must not cost the files
        if not (output or report):
            raise
    if to_score:
        from prunus.diagnostics.checkup import with_honest_score

        model, checkup = with_honest_score(model, to_score, model.options, diagnose or bool(report))
    if output:
        _save(model, output)
    if report:
        with progress_bar("Writing the report", 1):
            write_report(report, model, checkup=checkup, model_path=saved)
    summary.show_verdict(model, saved, checkup.stability if checkup else None)
    if checkup and diagnose:
        click.echo(f"\n{checkup.comparison.table.round(3).to_string(na_rep='')}\n")
        say(checkup.comparison.summary)

    if written := [path for path in (output, report) if path]:
        say(f"Wrote {' and '.join(written)}.", err=True)


def _save(model: "Model", path: str) -> None:
    from prunus.model.saving import save_model
    from prunus.pruning.resize import sizes_of

    save_model(model, sizes_of(model), path)


def _fit_here(
    path: str,
    validation: str | None,
    query: str | None,
    reading: "Reading",
    roles: "Roles",
    given: dict[str, Any],
) -> tuple["Model", "Dataset"]:
    from prunus.common.workers import limit_arrow
    from prunus.data.files.sources import read_file
    from prunus.data.rows import read_rows
    from prunus.data.training import check_shape
    from prunus.fit.pipeline import fit_model

    limit_arrow(given["n_jobs"])
    frame = read_file(path, reading)
    check_shape(frame, roles)
    options = make_options(given, roles.matched(frame.names), frame.names)
    other = validation and read_file(validation, replace(reading, query=query))
    data = read_rows(frame, roles, options, validation=other)
    return fit_model(data, options), data


def _fit_remotely(
    location: str,
    roles: "Roles",
    given: dict[str, Any],
    scored: bool,
    workers: int | None,
    scheduler: str | None,
    dashboard: bool,
) -> tuple["Model", str]:
    from prunus.cluster.connection import connect, local_cluster
    from prunus.cluster.fit import refuse_unsupported
    from prunus.cluster.parquet import ParquetTable, fit_parquet
    from prunus.common.workers import Workers

    if bool(workers) == bool(scheduler) or (dashboard and scheduler):
        raise InputError("Give either --scheduler, or --workers with or without --dashboard.")
    if dashboard and not find_spec("bokeh"):
        raise InputError("Dask's dashboard needs bokeh: pip install bokeh.")
    table = ParquetTable.at(location)
    roles = roles.matched(table.schema.names)
    options = make_options(given, roles, table.schema.names)
    roles = roles.with_implied_task(options.criterion)
    refuse_unsupported(options, roles)
    if workers:
        threads = max(Workers.from_n_jobs(options.n_jobs).threads // workers, 1)
        cluster = local_cluster(workers, dashboard, threads_per_worker=threads)
    with connect(scheduler) if scheduler else cluster as client:
        if dashboard:
            say(f"Dask's dashboard is at {client.dashboard_link}", err=True)
        return fit_parquet(table, roles, options, scored)
