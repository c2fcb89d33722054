"""Cutting a fitted model to another size, with no refit."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral, Real

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.model.adjustments import Adjusted
from prunus.model.fitted import Model
from prunus.model.sizes import Sizes
from prunus.pruning.weakest_link import cut_at, node_risks, weakest_links
from prunus.tasks import fitted_task, task_with


def sizes_of(model: Model) -> Sizes:
    """Return the model's pruning sequence. If none is stored, its node statistics give it."""
    if model.sizes:
        return model.sizes
    tree, task, made = model.grown, fitted_task(model), model.provenance
    risk = node_risks(tree, task, made.prune_on, made.criterion)
    if made.scoring in ("cost", "absolute_error"):
        loss = node_risks(tree, task, "error", made.criterion)
    else:
        loss = tree.share * task_with(model.target).loss.node_losses(tree)  # without any costs
    collapse, penalty = weakest_links(tree, risk)
    return Sizes(collapse, risk, loss, penalty)


def resize(
    model: Model,
    *,
    n_leaves: int | None = None,
    n_parts: int | None = None,
    cp: float | None = None,
    ccp_alpha: float | None = None,
    nodes: Iterable[int] | None = None,
) -> Model:
    if sum(value is not None for value in (n_leaves, n_parts, cp, ccp_alpha, nodes)) != 1:
        raise InputError("Give exactly one of n_leaves, n_parts, cp, ccp_alpha and nodes.")
    for name, count, least in (("n_leaves", n_leaves, 1), ("n_parts", n_parts, 0)):
        if count is not None and not (isinstance(count, Integral) and count >= least):
            raise InputError(f"{name} must be a whole number from {least} up, not {count!r}.")
    if model.adjusted and nodes is None and not (model.steering and n_leaves):
        return with_size(model, _adjusted_size(model, n_leaves, n_parts))
    sizes, n_leaves = sizes_of(model), n_leaves if n_parts is None else n_parts + 1
    if nodes is not None:
        cut = _without(model, [nodes] if isinstance(nodes, Integral) else nodes)  # type: ignore[list-item]
    elif n_leaves is not None:
        cut = sizes.largest_cut(n_leaves)
        if model.n_leaves <= n_leaves and model.cut.sum() > cut.sum():
            cut = model.cut  # a chosen cut outside the sequence is a row of the table too
    else:
        given = cp if ccp_alpha is None else ccp_alpha
        if not isinstance(given, Real) or not float(given) >= 0:
            raise InputError(f"The penalty must be a number from 0 up, not {given!r}.")
        penalty = float(given) * (sizes.risk[0] if ccp_alpha is None else 1.0)
        cut = cut_at(sizes.collapse, max(penalty, sizes.penalty[-1]))
        if ccp_alpha == 0 and sizes.penalty[-1] == 0:
            cut = model.grown.is_split
    if model.steering and nodes is None:
        cut = cut | model.protected
        if n_leaves is not None:
            cut = _filled(model, sizes, cut, n_leaves)
    return with_cut(model, sizes, cut)


def _adjusted_size(model: Model, n_leaves: int | None, n_parts: int | None) -> Adjusted:
    """Return the largest stored size within some parts, or the nearest with the most leaves."""
    assert model.adjusted
    sizes = (model.adjusted, *model.adjusted_sizes)
    if n_parts is not None:
        if not (within := [size for size in sizes if size.n_parts <= n_parts]):
            raise InputError(
                "An edited tree keeps its adjustments. Remove questions with n_leaves or nodes=, "
                "or fit again with adjustments= set to the most that you want."
            )
        return max(within, key=lambda size: size.n_parts)
    if n_leaves is None:
        raise InputError(
            "A tree with adjustments is sized by its parts, so give n_parts, and no penalty."
        )
    within = [size for size in sizes if len(size.starts) < 2 * n_leaves]
    return max(within, key=lambda size: (len(size.starts), -abs(size.n_parts - model.n_parts)))


def with_size(model: Model, size: Adjusted) -> Model:
    """Return a model with adjustments at another size, with that size's amounts and scores."""
    if size == model.adjusted:
        return model
    if model.decision and model.decision.top is not None and not size.own:
        raise InputError(
            "With adjustments, a budget depends on the rows, so this cut would leave it unknown. "
            "Prune the tree before its decision, refresh it on the rows, and then decide."
        )
    return replace(
        model,
        cut=model.cut_of(size),
        adjusted=size,
        held_out=size.held_out,
        estimate=model.size_estimates.get(size.n_parts + 1) if size.own else None,
        provenance=amend(model.provenance, resized=True),
    )


def _under_cut(model: Model, cut: Array) -> Adjusted:
    """Return the adjustments with a cut of their tree. The amounts stay, and the scores go."""
    for size in model.adjusted_sizes if model.steering else ():
        if not cut[~model.cut_of(size)].any():  # an edited tree can grow back to what it was
            model = replace(model, adjusted=size)
    assert model.adjusted
    own, kept = model.adjusted, model.numbers[model.grown.reached(cut)].tolist()
    if len(kept) == len(own.starts):
        return own
    starts, spreads = (x and {n: x[n] for n in kept} for x in (own.starts, own.spreads))
    return amend(own, starts=starts, spreads=spreads, own=None, held_out=None)


def _filled(model: Model, sizes: Sizes, cut: Array, n_leaves: int) -> Array:
    """Return the cut with the next strongest splits, up to so many leaves.

    An edited tree has no validated sizes, so one between two of its sequence is as good as they.
    """
    rest = np.flatnonzero(model.grown.is_split & ~cut)
    strongest = rest[np.argsort(-sizes.collapse[rest], kind="stable")]  # a parent comes first
    filled = cut.copy()
    filled[strongest[: max(n_leaves - 1 - int(cut.sum()), 0)]] = True
    return filled


def resizing_notes(model: Model, n_leaves: int | None) -> list[str]:
    """Explain why a resized model has more leaves than were asked for, if it has."""
    note = (
        f"The questions set by hand need {model.n_leaves:,} leaves. To remove one, name its node "
        "in nodes=."
    )
    return [note] if n_leaves and model.n_leaves > n_leaves else []


def with_cut(model: Model, sizes: Sizes, cut: Array) -> Model:
    """Return the model at another cut, with that size's scores in place of the old one's."""
    if np.array_equal(cut, model.cut):
        return model
    if model.adjusted:
        return with_size(model, _under_cut(model, cut))
    size = sizes.find(cut)
    held_out = sizes.held_out[size] if size is not None and sizes.held_out else None
    estimate = None if size is None else model.size_estimates.get(int(cut.sum()) + 1)
    made = amend(model.provenance, resized=True)
    return replace(
        model, cut=cut, sizes=sizes, held_out=held_out, estimate=estimate, provenance=made
    )


def _without(model: Model, numbers: Iterable[int]) -> Array:
    cut = model.cut.copy()
    for number in numbers:
        found = np.flatnonzero((model.numbers == number) & model.cut)
        if not found.size:
            state = "is a leaf already" if number in model.node_numbers else "is not in this tree"
            raise InputError(f"Node {number} {state}. Name a node that has branches.")
        cut[model.grown.subtree(int(found[0]))] = False
    return cut
