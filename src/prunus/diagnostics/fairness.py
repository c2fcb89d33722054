"""How often each segment of the rows is picked, and how often wrongly, with 95% ranges."""

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.diagnostics.population import Population
from prunus.diagnostics.segments import Segments
from prunus.tasks.intervals import Z, family_wide, wilson

FEWEST_ROWS = 30  # of a segment that the others are set against


def _rates(
    rows: Population, segments: Segments, is_hit: Array, counts: Array | float = 1.0
) -> tuple[Array, Array]:
    """Return each segment's share of hits among the rows that count, and what those are worth."""
    codes, size, weight = segments.codes, len(segments.names), rows.weight * counts
    hits, totals = (np.bincount(codes, x, size) for x in (weight * is_hit, weight))
    is_known = np.where(totals > 0, 1.0, np.nan)
    return hits / (totals * is_known), rows.worth(codes, size, counts) * is_known


def _with_range(name: str, figures: Array, ends: tuple[Array, Array]) -> dict[str, Array]:
    return {name: figures, f"{name}_low": ends[0], f"{name}_high": ends[1]}


def _ratios(name: str, rates: Array, worth: Array, best: int) -> dict[str, Array]:
    """Return each rate over the best one, with a range from Wilson's (Donner and Zou, 2012).

    The best was chosen by these rows, so the range holds for all pairs of segments at once.
    """
    n_pairs = max(len(rates) * (len(rates) - 1) // 2, 1)
    lows, highs = wilson(rates, worth * (Z / family_wide(n_pairs, 0.05)) ** 2)

    def least(top: Array, low: Array, bottom: Array, high: Array) -> Array:
        product, reach = top * bottom, low * (2 * top - low)
        root = np.sqrt(np.maximum(product**2 - reach * high * (2 * bottom - high), 0))
        return np.where(reach > 0, reach / (product + root), 0.0)

    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(rates == rates[best], 1.0, rates / rates[best])
        low = least(rates, lows, rates[best], highs[best])
        high = 1 / least(rates[best], lows[best], rates, highs)
    low[best] = high[best] = 1.0
    return _with_range(name, ratios, (low, high))


def best_treated(rates: Array, worth: Array, segments: Segments, favourable: bool) -> int:
    """Return the segment that is picked least, or most, among the named ones with rows enough."""
    merits = rates if favourable else -rates
    is_blank = (np.arange(len(rates)) == len(rates) - 1) & segments.has_blanks
    return int(np.lexsort((worth, merits, worth >= FEWEST_ROWS - 1e-9, ~is_blank))[-1])


def picking_table(rows: Population, segments: Segments, is_picked: Array) -> pd.DataFrame:
    """Return each segment's share `picked` and, unless they are periods, its ratios."""
    rates, worth = _rates(rows, segments, is_picked)
    table = _with_range("picked", rates, wilson(rates, worth))
    if not segments.are_periods:
        best = best_treated(rates, worth, segments, rows.favourable)
        table |= _ratios("ratio", rates, worth, best) | _ratios(
            "passed_ratio", 1 - rates, worth, best
        )
        table["best_treated"] = np.arange(len(rates)) == best
    return pd.DataFrame(table, segments.index)


def errors_table(
    rows: Population, segments: Segments, is_picked: Array, outcomes: Array
) -> pd.DataFrame:
    """Return each segment's rates of mistakes. An outcome is 1 for the event, 0, or NaN."""
    table: dict[str, Array] = {}
    is_known, codes = ~np.isnan(outcomes), segments.codes
    # Refused loans are seldom followed up, so a known outcome stands for the others of its answer.
    followed = np.array(
        [_rates(rows, segments, is_known, is_picked == x)[0] for x in (False, True)]
    )
    least = np.nanmin(followed, axis=0)
    own = followed[is_picked.astype(int), codes]
    evenly = np.divide(least[codes], own, out=np.zeros(len(own)), where=is_known)
    for name, outcome in (("false_positive_rate", 0), ("false_negative_rate", 1)):
        counts = outcomes == outcome
        rates = _rates(rows, segments, is_picked != outcome, counts * evenly)[0]
        # They are worth what they would be, had every answer been followed up as seldom.
        kept, worth = _rates(rows, segments, evenly, counts)
        table |= _with_range(name, rates, wilson(rates, worth * np.where(kept > 0, kept, np.nan)))
    return pd.DataFrame(table, segments.index)
