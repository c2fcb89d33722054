"""The array type that annotations use, and small helpers for arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def read_only(array: Array) -> Array:
    """Return a read-only view, so that one compiled kernel serves writable and read-only input."""
    view = array.view()
    view.flags.writeable = False
    return view


def middle_values(values: Array, weight: Array) -> tuple[float, float]:
    """Return the low and the high weighted median."""
    distinct, codes = np.unique(values, return_inverse=True)
    reach = np.cumsum(np.bincount(codes, weight))
    low, high = distinct[np.searchsorted(reach, reach[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))]
    return float(low), float(high)
