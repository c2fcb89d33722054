"""How much the tree owes to the particular rows that it was fitted on."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.diagnostics.refitting import Refitter
from prunus.messages import InputError
from prunus.model.fitted import Model
from prunus.tasks import task_of

KEPT = 0.8  # drawn without replacement: a row's copies would leak between the inner folds
NO_QUESTION = "(no question)"


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """How much the tree changes when it is fitted on other rows.

    Attributes
    ----------
    first_question, columns : Series
        By column, the share of refits that ask about it first, and that use it at all.
    n_leaves : list of int
        Of each refit.
    changed : float
        The share of decisions that change; for a number, the root mean square of the change.
    summary : str
        All that, in words.
    """

    first_question: pd.Series
    columns: pd.Series
    n_leaves: list[int]
    changed: float
    summary: str

    def __repr__(self) -> str:
        return self.summary


def _first_column(model: Model) -> str:
    return model.schema.names[model.tree.column[0]] if model.n_leaves > 1 else NO_QUESTION


def _shares(names: list[str], total: int) -> pd.Series:
    return pd.Series(dict(Counter(names).most_common()), dtype=float) / total


def measure_stability(refitter: Refitter, n_resamples: int = 10) -> Stability:
    if not isinstance(n_resamples, int) or n_resamples < 2:
        raise InputError(f"n_resamples must be a whole number from 2, not {n_resamples!r}.")
    data, rng = refitter.data, refitter.random(2)
    units = np.arange(len(data)) if data.units is None else data.units
    live = pd.unique(units[data.rows_of(data.weight > 0)])

    def answers(model: Model) -> Array:
        return task_of(model).decisions(model.tree.value)[refitter.leaves(model)]

    def refit(_: int) -> tuple[str, list[str], int, float]:
        drawn = rng.choice(live, max(round(KEPT * len(live)), 1), replace=False)
        model = refitter.fit(np.isin(units, drawn))
        moved = np.average(data.task.row_losses(answers(model), reference), weights=data.weight)
        used = [model.schema.names[index] for index in model.used_columns]
        return _first_column(model), used, model.n_leaves, float(moved)

    whole = refitter.fit(data.weight >= 0)
    reference = answers(whole)
    refits = replace(refitter.workers, threads=1).map(refit, range(n_resamples), "Refitting")
    firsts, used, n_leaves, moved = (list(part) for part in zip(*refits, strict=True))
    changed, effect = data.task.describe_change(float(np.mean(moved)))

    first = _first_column(whole)
    opening = "asked no question" if first == NO_QUESTION else f"asked first about {first}"
    low, high = min(n_leaves), max(n_leaves)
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
