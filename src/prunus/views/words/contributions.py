"""What each adjustment does to each row, as a table and in a sentence."""

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.model.adjustments import Adjustment, Slope
from prunus.predicting.adjusting import contributions, effects
from prunus.predicting.tables import Routed
from prunus.tasks.scales import SCALES
from prunus.views.conditions import condition_of
from prunus.views.words import phrases, thresholds
from prunus.views.words.adjustments import AdjustmentWords

_MOST_NAMED = 5


def contributions_table(routed: Routed) -> pd.DataFrame:
    """Return each row's start, and a column for each adjustment. A plain tree has only starts."""
    prediction = routed.prediction
    model = prediction.model
    if model.adjusted:
        amounts = contributions(model, prediction.leaves, routed.matrix)
        return pd.DataFrame(amounts, columns=AdjustmentWords.of(model).column_names())
    if model.target.outputs or model.target.width > 2:
        raise InputError("contributions needs one number or two classes as the target.")
    values = prediction.values()
    if (event := model.target.event) is None or model.target.width < 2:
        return pd.DataFrame({"start": values[:, 0]})
    with np.errstate(divide="ignore"):
        return pd.DataFrame({"start": values[:, event] / values[:, 1 - event]})


def _short_effect(words: AdjustmentWords, score: float) -> str:
    amount = float(SCALES[words.adjusted.scale].amounts(np.array(score)))
    return words.effect(float(f"{amount:.4g}"))


def _clause(words: AdjustmentWords, adjustment: Adjustment, cell: float, score: float) -> str:
    schema, term = words.model.schema, adjustment.term
    if not isinstance(term, Slope):
        fact = phrases.fact(
            condition_of(schema, term), phrases.state_of(schema.columns[term.column], cell)
        )
        return f"{words.effect(adjustment.amount)} as {fact}"
    value = thresholds.threshold(schema.columns[term.column], float(f"{cell:.6g}"))
    return f"{_short_effect(words, score)} as {words.name(adjustment)} is {value}"


def adjustment_clauses(routed: Routed) -> list[str]:
    """Say for each row where it starts, and what its largest adjustments and the rest do."""
    prediction = routed.prediction
    words = AdjustmentWords.of(prediction.model)
    adjusted, scale, n_rows = words.adjusted, SCALES[words.adjusted.scale], len(routed.matrix)
    scores = np.reshape(effects(adjusted, routed.matrix), (len(adjusted.adjustments), n_rows)).T
    largest = np.argsort(-np.abs(scores), axis=1, kind="stable")[:, :_MOST_NAMED]
    named: Array = np.take_along_axis(scores, largest, axis=1)
    clauses = np.full(largest.shape, "", object)
    for place, adjustment in enumerate(adjusted.adjustments):
        rows, ranks = np.nonzero((largest == place) & (named != 0))
        cells = routed.matrix[rows, adjustment.term.column]
        distinct, firsts, which = np.unique(cells, return_index=True, return_inverse=True)
        pairs = zip(distinct.tolist(), scores[rows[firsts], place].tolist(), strict=True)
        clauses[rows, ranks] = np.array([_clause(words, adjustment, *x) for x in pairs], object)[
            which
        ]

    n_rest = np.count_nonzero(scores, axis=1) - np.count_nonzero(named, axis=1)
    rest = scores.sum(axis=1) - named.sum(axis=1)
    unlimited = scale.means(scale.scores(words.starts)[prediction.leaves] + scores.sum(axis=1))
    low, high = adjusted.limits or (0, 1)
    starts, said = list(map(words.start, range(len(words.starts)))), []
    for row, leaf in enumerate(prediction.leaves.tolist()):
        parts = list(filter(None, clauses[row]))
        if n_rest[row]:
            smaller = counted(n_rest[row], "smaller adjustment")
            parts.append(f"{_short_effect(words, rest[row])} from {smaller}")
        if not low <= unlimited[row] <= high:
            parts.append(
                f"then held at the limit of {formats.exact(low if unlimited[row] < low else high)}"
            )
        said.append(f"starts at {starts[leaf]}; {'; '.join(parts) or 'no adjustment applies'}")
    return said
