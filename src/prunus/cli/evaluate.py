"""`prunus evaluate`."""

from typing import Any

import click

from prunus.cli import arguments
from prunus.cli.console import notices, say, show_table
from prunus.messages import counted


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
    from prunus.tasks import wording_of
    from prunus.views.words import verdict

    model = load_model(model_path)
    wording = wording_of(model)
    frame = read_file(data, Reading(**reading), scoring=True)
    rows = route_labelled(model, frame, target, weight, frequency)
    result = audit(model, rows.leaves, rows.outcomes, rows.weights)
    notes = [
        *rows.notes,
        *(caveat for caveat in verdict.caveats(model) if caveat != verdict.WEIGHTED),
    ]
    if result.n_strangers:
        notes.append(
            f"Counted as wrong: {counted(result.n_strangers, 'row')} of a class new to the tree."
        )
    notices(notes)

    n_rows = counted(len(rows.leaves), "row")
    low, high, baseline = map(wording.score, (*result.scored.interval, result.trivial.score))
    say(
        f"On these {n_rows} the tree {wording.does(result.scored.score)}, likely "
        f"between {low} and {high}; {wording.trivial()} scores {baseline}."
    )
    if promise := model.estimate or model.held_out:
        say(f"When it was fitted, it promised {wording.score(promise.score)}.")
    say(", ".join(f"{key} {value:,.4g}" for key, value in result.scored.measures().items()) + "\n")
    show_table(
        [
            "leaf",
            "rows",
            "chance of" * bool(wording.subject(0)),
            "promised",
            "observed",
            "likely range",
            "",
        ],
        (
            [
                str(leaf.leaf),
                f"{leaf.rows:,}",
                wording.subject(leaf.Index),
                wording.figure(leaf.promised),
                wording.figure(leaf.observed) if leaf.rows else "",
                f"{wording.figure(leaf.low)} to {wording.figure(leaf.high)}"
                if leaf.rows > 1
                else "",
                "<- not as promised" * leaf.off,
            ]
            for leaf in result.by_leaf.itertuples()
        ),
    )
    if result.by_leaf.off.any():
        say("By chance alone, one leaf in twenty or more falls outside its range.")
