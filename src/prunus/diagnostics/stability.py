"""How much the tree owes to the particular rows that it was fitted on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prunus.common.messages import InputError
from prunus.diagnostics.refitting import Refitter
from prunus.model.fitted import Model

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
        The number of leaves of each refit.
    changed : float
        The share of decisions that change; for a number, the root mean square of the change.
    summary : str
        These figures in words.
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

    n_kept = max(round(KEPT * len(live)), 1)
    draws = [rng.choice(live, n_kept, replace=False) for _ in range(n_resamples)]
    masks = [data.weight >= 0, *(np.isin(units, drawn) for drawn in draws)]
    whole, *refits = map(refitter.as_chosen, refitter.each(refitter.fit_afresh, masks, "Refitting"))
    return stability_of(refitter, whole, refits)


def stability_of(refitter: Refitter, whole: Model, refits: list[Model]) -> Stability:
    """Compare a tree on all the rows with refits that each had a random `KEPT` of them."""
    data, n_resamples = refitter.data, len(refits)
    reference, *answers = (refitter.prediction(model).decisions() for model in (whole, *refits))
    moved = [
        np.average(data.task.measure.disagreement(x, reference), weights=data.row_weight)
        for x in answers
    ]
    changed, effect = data.task.measure.describe_change(float(np.mean(moved)))
    firsts, n_leaves = list(map(_first_column, refits)), [model.n_leaves for model in refits]
    used = [model.schema.names[index] for model in refits for index in model.used_columns]

    first = _first_column(whole)
    opening = "asked no question" if first == NO_QUESTION else f"asked first about {first}"
    low, high = min(n_leaves), max(n_leaves)
    return Stability(
        first_question=_shares(firsts, n_resamples),
        columns=_shares(used, n_resamples),
        n_leaves=n_leaves,
        changed=changed,
        summary=(
            f"The tree was fitted {n_resamples} more times, each on a random {KEPT:.0%} of the "
            f"rows. {firsts.count(first)} of those trees also {opening}. Their number of groups "
            f"{f'was always {low}' if low == high else f'ran from {low} to {high}'}. {effect}"
        ),
    )
