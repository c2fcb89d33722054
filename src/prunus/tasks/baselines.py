"""The best single answer for all rows, and what a tree's answers save against it."""

from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.tasks.intervals import Z


def fixed_answer(totals: Array, costs: Array | None) -> int:
    """Return the commonest or the cheapest class, given the real weight of each."""
    shares = totals / totals.sum()
    merits = shares if costs is None else -(shares @ costs) / np.abs(costs).max()
    return int(np.argmax(merits >= merits.max() - 1e-12))


def against_fixed_answer(confusion: Array, costs: Array | None, n_rows: float) -> dict[str, Any]:
    """Return the fields of an `Estimate` that set some answers against the best single one.

    `confusion` has the rows' real weight by actual and by predicted class.
    """
    shares, fixed = confusion / confusion.sum(), fixed_answer(confusion.sum(axis=1), costs)
    fields = {"baseline": float(shares[fixed].sum()), "fixed_answer": fixed}
    if costs is None:
        return fields
    savings = costs[:, [fixed]] - costs
    ours, saving = float((shares * costs).sum()), float((shares * savings).sum())
    error = np.sqrt((shares * (savings - saving) ** 2).sum().clip(0) / n_rows)
    is_cheaper = bool(saving > Z * error + 1e-12 * np.abs(costs).max())
    return fields | {"loss": (ours, ours + saving), "is_cheaper": is_cheaper}
