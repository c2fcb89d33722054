"""How much the tree owes to the particular rows that it was fitted on."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.diagnostics.procedure import Procedure
from prunus.messages import InputError
from prunus.model.fitted import Model

KEPT = 0.8  # drawn without replacement: a row's copies would leak between the inner folds
NO_QUESTION = "(no question)"


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    first_question: pd.Series  # by column, the share of refits that ask about it first
    columns: pd.Series  # by column, the share of refits that use it
    n_leaves: list[int]  # by refit
    changed: float  # the share of decisions that change; for a number, the RMS of the change
    summary: str

    def __repr__(self) -> str:
        return self.summary


def _first_column(model: Model) -> str:
    return model.schema.names[model.tree.column[0]] if model.n_leaves > 1 else NO_QUESTION


def _shares(names: list[str], total: int) -> pd.Series:
    return pd.Series(dict(Counter(names).most_common()), dtype=float) / total


def measure_stability(procedure: Procedure, n_resamples: int = 10) -> Stability:
    if not isinstance(n_resamples, int) or n_resamples < 2:
        raise InputError(f"n_resamples must be a whole number from 2, not {n_resamples!r}.")
    data, rng = procedure.data, procedure.random(2)
    units = np.arange(len(data)) if data.units is None else data.units
    live = pd.unique(units[data.rows_of(data.weight > 0)])

    def answers(model: Model) -> Array:
        by_node = model.decisions if data.n_classes else model.predictions
        return by_node[procedure.leaves(model)]

    def refit(_: int) -> tuple[str, list[str], int, float]:
        drawn = rng.choice(live, max(round(KEPT * len(live)), 1), replace=False)
        model = procedure.fit(np.isin(units, drawn))
        change = answers(model) - reference
        moved = np.average(change != 0 if data.n_classes else change**2, weights=data.weight)
        used = [model.schema.names[index] for index in model.used_columns]
        return _first_column(model), used, model.n_leaves, float(moved)

    whole = procedure.fit(data.weight >= 0)
    reference = answers(whole)
    refits = replace(procedure.workers, threads=1).map(refit, range(n_resamples), "Refitting")
    firsts, used, n_leaves, moved = (list(part) for part in zip(*refits, strict=True))
    changed = float(np.mean(moved) if data.n_classes else np.sqrt(np.mean(moved)))

    first = _first_column(whole)
    opening = "asked no question" if first == NO_QUESTION else f"asked first about {first}"
    low, high = min(n_leaves), max(n_leaves)
    effect = (
        f"On average {changed:.1%} of the decisions changed."
        if data.n_classes
        else f"A prediction typically moved by {float(f'{changed:.3g}'):,g}."
    )
    return Stability(
        first_question=_shares(firsts, n_resamples),
        columns=_shares([name for names in used for name in names], n_resamples),
        n_leaves=n_leaves,
        changed=changed,
        summary=(
            f"The tree was fitted {n_resamples} more times, each on a random {KEPT:.0%} of the "
            f"rows. {firsts.count(first)} of those trees also {opening}. Their number of groups "
            f"{f'was always {low}' if low == high else f'ran from {low} to {high}'}. {effect}"
        ),
    )
