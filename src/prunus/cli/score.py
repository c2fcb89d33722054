"""The commands that apply a model to a table: predict, explain and evaluate."""

from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, notices, say, show_table
from prunus.messages import InputError, counted


def _score_file(
    model_path: str, data: str, output: str | None, reading: dict[str, Any], added: Any
) -> None:
    from prunus.data.files.cells import Reading
    from prunus.model.loading import load_model
    from prunus.scoring import score_file

    check_outputs([output], [model_path, data])
    n_rows, notes = score_file(load_model(model_path), data, Reading(**reading), output, added)
    notices(notes)
    if output:
        say(f"Wrote {counted(n_rows, 'row')} to {output}.", err=True)


@click.command()
@arguments.model_file
@arguments.data_file
@arguments.output("Write CSV or Parquet here; by default CSV to standard output.")
@click.option("--reasons", is_flag=True, help="Add a sentence that explains each prediction.")
@arguments.reading
def predict(model_path: str, data: str, output: str | None, reasons: bool, **reading: Any) -> None:
    """Add the prediction, probabilities and leaf to each row."""
    from prunus.data.outputs import node_outputs
    from prunus.views import rules

    def added(model: Any, routed: Any) -> Any:
        table = node_outputs(model).iloc[routed.leaves]
        return table.assign(reason=rules.reasons(model, routed)) if reasons else table

    _score_file(model_path, data, output, reading, added)


@click.command()
@arguments.model_file
@arguments.data_file
@click.option(
    "--row", type=click.IntRange(1), multiple=True, help="Only this row, from 1. Repeatable."
)
@arguments.output("Write the table with leaf, prediction and reason here, instead of printing.")
@arguments.reading
def explain(
    model_path: str, data: str, row: tuple[int, ...], output: str | None, **reading: Any
) -> None:
    """Say why each row gets its prediction."""
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.model.loading import load_model
    from prunus.routing import route
    from prunus.views.rules import explain_rows

    if output:
        if row:
            raise InputError("--row prints single rows, and -o writes them all. Give one of them.")
        _score_file(model_path, data, output, reading, explain_rows)
        return
    model = load_model(model_path)
    routed = route(model, read_file(data, Reading(**reading), scoring=True))
    if max(row, default=0) > len(routed.leaves):
        raise InputError(f"There is no row {max(row):,}: the table has {len(routed.leaves):,}.")
    lines = explain_rows(model, routed)
    for line in (lines.iloc[[number - 1 for number in row]] if row else lines).itertuples():
        say(f"Row {line.Index + 1}, leaf {line.leaf}: {line.reason}")
    notices(routed.notices)


@click.command()
@arguments.model_file
@arguments.data_file
@click.option("--target", metavar="COLUMN", help="The true outcome; by default as in training.")
@arguments.weight
@arguments.frequency
@arguments.reading
def evaluate(
    model_path: str,
    data: str,
    target: str | None,
    weight: str | None,
    frequency: str | None,
    **reading: Any,
) -> None:
    """Score a model on new labelled rows, overall and leaf by leaf."""
    from prunus.data.files.cells import Reading
    from prunus.data.files.sources import read_file
    from prunus.diagnostics.monitoring import audit
    from prunus.model.loading import load_model
    from prunus.scoring import route_labelled
    from prunus.views.verdict import WEIGHTED, Voice

    model = load_model(model_path)
    voice, classes = Voice(model), model.target.classes
    frame = read_file(data, Reading(**reading), scoring=True)
    rows = route_labelled(model, frame, target, weight, frequency)
    result = audit(model, rows.leaves, rows.outcomes, rows.weights, voice.shown)
    notes = [*rows.notes, *(caveat for caveat in voice.caveats() if caveat != WEIGHTED)]
    if result.n_strangers:
        notes.append(
            f"Counted as wrong: {counted(result.n_strangers, 'row')} of a class new to the tree."
        )
    notices(notes)

    n_rows = counted(len(rows.leaves), "row")
    low, high = map(voice.score, result.scored.interval)
    say(
        f"On these {n_rows} the tree {voice.does(result.scored.score)}, likely "
        f"between {low} and {high}; {voice.trivial()} scores {voice.score(result.trivial.score)}."
    )
    if promise := model.estimate or model.held_out:
        say(f"When it was fitted, it promised {voice.score(promise.score)}.")
    say(", ".join(f"{key} {value:,.4g}" for key, value in result.scored.measures().items()) + "\n")
    show_table(
        ["leaf", "rows", "chance of" * bool(classes), "promised", "observed", "likely range", ""],
        (
            [
                str(leaf.leaf),
                f"{leaf.rows:,}",
                voice.label(voice.shown[leaf.Index]) if classes else "",
                voice.figure(leaf.promised),
                voice.figure(leaf.observed) if leaf.rows else "",
                f"{voice.figure(leaf.low)} to {voice.figure(leaf.high)}" if leaf.rows > 1 else "",
                "<- not as promised" * leaf.off,
            ]
            for leaf in result.by_leaf.itertuples()
        ),
    )
    if result.by_leaf.off.any():
        say("By chance alone, one leaf in twenty or more falls outside its range.")
