"""The sizes of a tree that are worth showing, and scoring, beside its own."""

from dataclasses import replace

import numpy as np

from prunus.model.fitted import Model
from prunus.model.saving import largest_worth_trying
from prunus.pruning.resize import resize, sizes_of, with_size

_EVERY_SIZE_TO, _LARGER_SIZES = 12, 8
_LARGEST_OTHER = 200  # groups


def offered_sizes(model: Model) -> list[Model]:
    """Return the model, every short size, and some of the larger ones that a saved model holds."""
    if model.adjusted:
        others = (
            x for x in model.adjusted_sizes if x.n_parts != model.n_parts and not model.steering
        )
        return sorted([model, *(with_size(model, x) for x in others)], key=lambda x: x.n_parts)
    counts = sizes_of(model).n_leaves()
    most = min(largest_worth_trying(model.n_leaves), _LARGEST_OTHER)
    counts = counts[counts <= most]
    if model.steering:  # its refits repeat the edits, so they are no larger either
        smaller = counts[(counts > model.protected.sum()) & (counts < model.n_leaves)]
        counts = np.append(smaller, model.n_leaves)
    wanted = np.geomspace(_EVERY_SIZE_TO, counts.max(), _LARGER_SIZES + 1)[1:]
    nearest = counts[np.abs(counts[:, None] - wanted).argmin(axis=0)]
    offered = {*counts[counts <= _EVERY_SIZE_TO].tolist(), *nearest.tolist(), model.n_leaves}
    pinned = model if model.sizes else replace(model, sizes=sizes_of(model))
    return [model if n == model.n_leaves else resize(pinned, n_leaves=n) for n in sorted(offered)]
