"""`prunus evaluate`."""

import math
from typing import TYPE_CHECKING, Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, notices, say, show_table, write_report
from prunus.cli.flags import pop_roles

if TYPE_CHECKING:
    from prunus.diagnostics.monitoring import Monitoring
    from prunus.diagnostics.validation import Validation
    from prunus.views.words.checks import Verdict
    from prunus.views.words.targets.base import Wording

_EXIT_STATUS = {"holds": 0, "doubtful": 3, "not made": 4, "fails": 5}  # errors have 1 and 2


@click.command()
@arguments.model_file
@arguments.data_file
@arguments.known_target
@click.option("--by", metavar="COLUMN", help="Also give the figures for each period or segment.")
@click.option("--gains", is_flag=True, help="Also print the gains and the calibration.")
@click.option("--report", type=click.Path(dir_okay=False), help="Write a report with these rows.")
@click.option("--favourable", is_flag=True, help="With --by: to be picked is good for a row.")
@click.option("--no-outcomes", is_flag=True, help="Do not read the target, even if it is there.")
@click.option(
    "--strict",
    is_flag=True,
    help="Exit with 3 if a verdict is doubtful, 4 if it is not known, and 5 if it fails.",
)
@arguments.role_flags(with_folds=False)
@arguments.reading
def evaluate(model_path: str, data: str, gains: bool, report: str | None, **given: Any) -> None:
    """Score a model on new rows, and say how far they have moved from its training rows.

    The second needs no outcomes.
    """
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.data.new_rows import has_outcomes
    from prunus.diagnostics.labelled import Labelled
    from prunus.diagnostics.monitoring import monitor
    from prunus.diagnostics.population import Unlabelled
    from prunus.diagnostics.validation import validate
    from prunus.model.loading import load_model
    from prunus.views.words.monitoring import likeness_of
    from prunus.views.words.verdict import verdict_of

    roles = pop_roles(given.pop("target"), given, with_folds=False)
    by, favourable, no_outcomes, strict = map(
        given.pop, ("by", "favourable", "no_outcomes", "strict")
    )
    check_outputs([report], [model_path, data])
    model = load_model(model_path)
    frame = read_file(data, Reading(**given), model.schema)
    is_scored = not no_outcomes and bool(roles.targets or gains or has_outcomes(model, frame))
    rows = (Labelled if is_scored else Unlabelled).of(model, frame, roles, by, favourable)
    if isinstance(rows, Labelled):
        scored = validate(model, rows)
        watched, segments, verdicts = (
            scored.monitoring,
            scored.segments,
            [verdict_of(model, scored)],
        )
    else:
        watched, verdicts = monitor(model, rows), []
        segments = watched.segments
    if report:
        write_report(report, model, new_rows=rows, model_path=model_path)
    notices(watched.notes)
    if is_scored:
        _show_scores(scored, verdicts[0], gains)
    elif not no_outcomes:
        notices([f"The table has no outcomes in {model.target.name!r}, so it is not scored."])
    verdicts.append(likeness_of(watched))
    _show_monitoring(watched, verdicts[-1], segments)
    if report:
        say(f"Wrote {report}.", err=True)
    if strict:
        raise SystemExit(max(_EXIT_STATUS[verdict.status] for verdict in verdicts))


def _show_scores(result: "Validation", verdict: "Verdict", gains: bool) -> None:
    from prunus.views.words import findings
    from prunus.views.words.targets import wording_of

    caveats = [caveat for caveat in findings.caveats(result.model) if caveat != findings.WEIGHTED]
    for sentence in (*caveats, *verdict.lines()):
        say(sentence)
    measures = {**result.measures, "ks": result.ks}
    say(", ".join(f"{key} {x:,.4g}" for key, x in measures.items() if not math.isnan(x)) + "\n")
    _show_groups(result, wording_of(result.model))
    if gains:
        for table in (result.gains, result.calibration):
            click.echo(f"\n{table.round(3).to_string(index=False, na_rep='')}")
    if (segments := result.segments) is not None:
        scores = segments[["rows", "score", *result.measures.index[1:]]]
        click.echo(f"\n{scores.round(3).to_string(na_rep='')}")
    say()


def _show_monitoring(result: "Monitoring", verdict: "Verdict", segments: Any) -> None:
    from prunus.common.formats import printable
    from prunus.views.words.monitoring_tables import monitoring_tables

    for sentence in verdict.lines():
        say(sentence)
    for title, cells, note in monitoring_tables(result, segments):
        say(f"\n{title}")
        show_table(["", *cells], ([printable(x), *row, ""] for x, *row in cells.itertuples()))
        if note:
            say(note)


def _show_groups(result: "Validation", words: "Wording") -> None:
    from prunus.common.formats import percent
    from prunus.views.words.group_checks import direction

    subject = "chance of" if words.subject(0) else ""
    headings = ["leaf", "rows", "share", "in training", subject, "expected", "observed"]
    lines = (
        [
            str(leaf.leaf),
            f"{leaf.rows:,}",
            percent(leaf.share, 1),
            percent(leaf.training_share, 1),
            words.subject(node),
            words.figure(leaf.promised),
            words.figure(leaf.observed) if leaf.rows else "",
            f"{words.figure(leaf.low)} to {words.figure(leaf.high)}" if leaf.rows > 1 else "",
            f"<- {direction(leaf)} than expected" if leaf.off else "",
        ]
        for node, leaf in zip(words.tree.leaves, result.groups.itertuples(), strict=True)
    )
    show_table([*headings, "likely range"], lines)
