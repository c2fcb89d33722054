"""The commands that apply a model to a table: predict, explain and evaluate."""

from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import notices, say, show_table


@click.command()
@arguments.model_file
@arguments.data_file
@arguments.output("Write CSV or Parquet here; by default CSV to standard output.")
@click.option("--reasons", is_flag=True, help="Add a sentence that explains each prediction.")
@arguments.reading
def predict(model_path: str, data: str, output: str | None, reasons: bool, **reading: Any) -> None:
    """Add the prediction, probabilities and leaf to each row."""
    from prunus.cli.scoring import score_file
    from prunus.files.cells import Reading
    from prunus.table.outputs import node_outputs
    from prunus.views import rules

    def added(model: Any, routed: Any) -> Any:
        table = node_outputs(model).iloc[routed.leaves]
        return table.assign(reason=rules.reasons(model, routed)) if reasons else table

    score_file(model_path, data, output, Reading(**reading), added)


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
    from prunus.cli.scoring import read_for_model, score_file
    from prunus.files.cells import Reading
    from prunus.model.loading import load_model
    from prunus.routing import route
    from prunus.views.rules import explain_rows

    if output:
        if row:
            raise ValueError("--row prints single rows, and -o writes them all. Give one of them.")
        score_file(model_path, data, output, Reading(**reading), explain_rows)
        return
    model = load_model(model_path)
    table = read_for_model(model, data, Reading(**reading))
    if max(row, default=0) > len(table):
        raise ValueError(f"There is no row {max(row):,}: the table has {len(table):,}.")
    table = table.iloc[[number - 1 for number in row]] if row else table
    routed = route(model, table)
    for index, line in zip(table.index, explain_rows(model, routed).itertuples(), strict=True):
        say(f"Row {index + 1}, leaf {line.leaf}: {line.reason}")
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
    from prunus.cli.scoring import read_for_model
    from prunus.cli.training import labelled
    from prunus.diagnostics.monitoring import audit
    from prunus.files.cells import Reading
    from prunus.messages import counted
    from prunus.model.loading import load_model
    from prunus.model.schema import Column
    from prunus.routing import route
    from prunus.table.dataset import encode_weights, expanded_rows
    from prunus.views.verdict import Voice

    model, notes = load_model(model_path), list[str]()
    voice, classes, name = Voice(model), model.target.classes, target or model.target.name
    extra = [Column(name, "category" if classes else "number", classes)]
    extra += [Column(name, "number") for name in (weight, frequency) if name]
    table = labelled(read_for_model(model, data, Reading(**reading), extra), name, notes)
    if frequency:
        table = table.iloc[expanded_rows(table[frequency], table.shape)]
    routed = route(model, table if model.schema.named else table[model.schema.names])
    weights = encode_weights(table.get(weight), len(table))
    result = audit(model, routed.leaves, table[name], weights, voice.shown)
    if result.n_strangers:
        notes.append(
            f"Counted as wrong: {counted(result.n_strangers, 'row')} of a class new to the tree."
        )
    notices(notes + routed.notices + voice.caveats())

    low, high = map(voice.score, result.scored.interval)
    say(
        f"On these {counted(len(table), 'row')} the tree {voice.does(result.scored.score)}, likely "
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
