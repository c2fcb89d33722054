"""What the commands print about a model."""

import math
from collections.abc import Iterable
from typing import Any

import click
import numpy as np

from prunus.cli.console import notices, say, show_table
from prunus.common import formats
from prunus.common.messages import counted
from prunus.diagnostics.stability import Stability
from prunus.model.fitted import Model
from prunus.pruning.pruning_table import pruning_table
from prunus.views.words import findings, phrases
from prunus.views.words.adjustments import AdjustmentWords, size_words
from prunus.views.words.departures import departure_notes
from prunus.views.words.rules import rules_table
from prunus.views.words.targets import wording_of
from prunus.views.words.text import tree_text
from prunus.views.words.verdict import verdict_of

_MOST_SIZES = 12
_MOST_LEAVES = 100
_MOST_LEVELS = 6
_KINDS = {
    "number": "Numbers",
    "category": "Categories",
    "boolean": "Booleans",
    "date": "Dates",
    "datetime": "Dates with times",
    "month": "Months",
    "time": "Times of day",
    "duration": "Durations",
}
_SPELLINGS = {",": "decimal comma", "dmy": "day first", "mdy": "month first", "ymd": "year first"}


def show_fit(model: Model, why_task: str) -> None:
    _show_reading(model, why_task)
    notices(model.notes)
    notices(model.warnings, "Warning")
    say()
    show_sizes(model)
    if model.adjusted:
        say(f"It has {size_words(model)}.")
    elif model.options.adjustments:
        say(f"Adjustments did no clear good, so the plain tree was kept: {size_words(model)}.")
    say()
    show_tree(model)


def show_changed(
    model: Model, model_path: str, output: str | None, notes: Iterable[str] = (), kind: str = "Note"
) -> None:
    """Print a model that a command has changed, any notes on it, and whether it was saved."""
    show_tree(model)
    show_verdict(model, output)
    notices(notes, kind)
    unsaved = f"Not saved: add -o {model_path}, or another name."
    say(f"Wrote {output}." if output else unsaved, err=True)


def _show_reading(model: Model, why_task: str) -> None:
    columns = [column for column in model.schema.columns if not column.left_out]
    wording = wording_of(model)
    say(f"Predicting {wording.target}: {wording.task_name()}, {why_task}.")
    rows = counted(model.tree.n_rows[0], "row")
    say(f"Learning from {rows} and {counted(len(columns), 'column')}.")
    for kind, title in _KINDS.items():
        names = [
            column.name
            + (f" ({_SPELLINGS[column.spelling]})" if column.spelling in _SPELLINGS else "")
            for column in columns
            if ("boolean" if column.is_boolean else column.kind) == kind
        ]
        if names:
            say(f"  {title}: {formats.names(names)}")
    if blanks := [column.name for column in columns if column.has_blanks]:
        say(f"  With blanks: {formats.names(blanks)}")


def show_sizes(model: Model, every: bool = False) -> None:
    table, wording = pruning_table(model), wording_of(model)
    chosen, n_sizes = int(table.chosen.argmax()), len(table)
    if not every and n_sizes > _MOST_SIZES:
        spread = np.geomspace(1, n_sizes, _MOST_SIZES - 3).round().astype(int) - 1
        table = table[table.index.isin([*spread, chosen - 1, chosen, chosen + 1])]
    some = f", {len(table)} of {n_sizes:,}" if len(table) < n_sizes else ""
    by = f", by {model.provenance.validation}" if model.provenance.validation else ""
    say(f"Sizes{some}{by}:")
    score, loss = wording.own_scores.name, model.provenance.scoring

    def figure(value: float, digits: int) -> str:
        return "" if math.isnan(value) else formats.exact(float(f"{value:.{digits}g}"))

    def size(row: Any) -> list[str]:
        if model.adjusted:
            return [f"{count:,}" for count in (row.n_parts, row.n_leaves, row.n_adjustments)]
        return [f"{row.n_leaves:,}", figure(row.cp, 3)]

    lines = (
        [
            *size(row),
            "" if math.isnan(row.train_score) else wording.score(row.train_score),
            "" if math.isnan(row.cv_score) else wording.score(row.cv_score),
            figure(row.cv_error, 4),
            figure(row.cv_std, 2),
            "<- chosen" if row.chosen else "",
        ]
        for row in table.itertuples()
    )
    sizes = ["parts", "leaves", "adjustments"] if model.adjusted else ["leaves", "cp"]
    show_table([*sizes, f"training {score}", f"validated {score}", loss, "±"], lines)
    if limits := model.provenance.limits:
        say(f"The best limits were --max-depth {limits[0]} --min-samples-split {limits[1]}.")


def show_tree(model: Model, max_depth: int | None = None, whole: bool = False) -> None:
    if not whole and model.n_leaves > _MOST_LEAVES:
        max_depth = 5
    click.echo(tree_text(model, max_depth, None if whole else _MOST_LEVELS))
    say()
    for edit in model.steering.edits if model.steering else ():
        say(f"By hand: {edit}")


def show_verdict(model: Model, model_path: str | None, stability: Stability | None = None) -> None:
    say(findings.finding(model))
    for line in verdict_of(model, stability=stability).lines():
        say(line)
    for sentence, command in findings.advice(model, commands_for(model_path)):
        say(f"{sentence}: {command}")


def commands_for(model_path: str | None) -> findings.Commands:
    """Return the commands that change a model, which must first be saved if it has no file."""
    first = "" if model_path else "save it with -o MODEL, then "
    return findings.Commands(model_path or "MODEL", first)


def show_rules(model: Model) -> None:
    wording, adjustments = wording_of(model), AdjustmentWords.of(model) if model.adjusted else None
    for node, rule in zip(model.tree.leaves, rules_table(model).itertuples(), strict=True):
        low, high = wording.figure(rule.low), wording.figure(rule.high)
        say(f"[{rule.leaf}] {rule.rule}")
        start = f"; start at {adjustments.start(node)}" if adjustments else ""
        say(f"    → {wording.outcome(node)}, likely {low} to {high}; {wording.seen(node)}{start}")
    for line in adjustments.lines() if adjustments else ():
        click.echo(line)
    for caveat in phrases.usual_notes(model) + findings.caveats(model) + departure_notes(model):
        say(caveat)
