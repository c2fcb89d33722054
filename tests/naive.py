"""Slow, obvious versions of what prunus computes. They share no code with it."""

import itertools

import numpy as np
import pandas as pd


def risk(y, w, criterion):
    """Weight times impurity."""
    if criterion in ("gini", "entropy", "error"):
        p = np.array([w[y == label].sum() for label in set(y)]) / w.sum()
        rates = {"gini": 1 - p @ p, "entropy": -p @ np.log(p), "error": 1 - p.max()}
        return w.sum() * rates[criterion]
    if criterion == "absolute_error":
        return min(w @ np.abs(y - centre) for centre in y)
    mean = np.average(y, weights=w)
    if criterion == "poisson":
        return w[y > 0] @ (y[y > 0] * np.log(y[y > 0] / mean)) if mean else np.inf
    return w @ (y - mean) ** 2


def candidate_splits(values):
    """Every way to divide rows on one column, as masks of the left side."""
    blank = values.isna().to_numpy()
    if values.dtype.kind == "f":
        masks = [(values <= cut).to_numpy() for cut in np.unique(values[~blank])]
        masks += [mask | blank for mask in masks] if blank.any() else []
    else:
        filled = values.fillna("(blank)")
        levels = sorted(set(filled))
        subsets = (c for n in range(1, len(levels)) for c in itertools.combinations(levels, n))
        masks = [filled.isin(subset).to_numpy() for subset in subsets]
    return [mask for mask in masks if mask.any() and not mask.all()]


def best_split(X, y, w, criterion, min_leaf=1, handicap=lambda values: 0.0):
    """The best (score, mask of the left side), or None."""
    best, whole = None, risk(y, w, criterion)
    for _, values in X.items():
        for left in candidate_splits(values):
            if min(left.sum(), (~left).sum()) >= min_leaf:
                gain = whole - sum(risk(y[side], w[side], criterion) for side in (left, ~left))
                score = gain - handicap(values)
                if best is None or score > best[0] + 1e-9:
                    best = (score, left)
    return best


def grow(X, y, w, criterion, depth):
    """The leaves of a greedy tree, as sets of row labels."""
    split = best_split(X, y, w, criterion) if depth and len(set(y)) > 1 else None
    if split is None:
        return {frozenset(X.index)}
    sides = (split[1], ~split[1])
    return set().union(*(grow(X[s], y[s], w[s], criterion, depth - 1) for s in sides))


def groups(leaves):
    """The rows that share each leaf."""
    return {frozenset(rows) for rows in pd.Series(leaves).groupby(leaves).groups.values()}


def subtrees(tree, node=0):
    """The leaves of every pruning of a tree."""
    yield [node]
    if tree.column[node] >= 0:
        for left, right in itertools.product(
            subtrees(tree, node + 1), subtrees(tree, tree.right[node])
        ):
            yield left + right


def prune_upwards(tree, loss, slack=0.0, node=0):
    """The leaves left when each subtree no better than a leaf is replaced, bottom up."""
    if tree.column[node] < 0:
        return [node]
    below = [
        leaf
        for child in (node + 1, tree.right[node])
        for leaf in prune_upwards(tree, loss, slack, child)
    ]
    return [node] if loss[node] <= sum(loss[leaf] for leaf in below) + slack + 1e-9 else below


def random_table(rng, n_rows, categories=True, blanks=True):
    table = pd.DataFrame(
        {
            "smooth": rng.normal(size=n_rows),
            "tied": rng.integers(0, n_rows // 2 + 1, n_rows).astype(float),
            "few": rng.integers(0, 3, n_rows).astype(float),
        }
    )
    if categories:
        table["kind"] = rng.choice(list("abcde"), n_rows)
    return table.mask(rng.random(table.shape) < 0.15) if blanks else table


def planted(seed, n_rows=1200, flip=0.15):
    """Three leaves on two of six columns, with some labels flipped; and the true labels."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 6)), columns=list("abcdef"))
    truth = ((X.a > 0.4) & (X.b > 0.5)).to_numpy()
    return X, truth ^ (rng.random(n_rows) < flip), truth


def linear(seed, n_rows, n_columns=5):
    """Normal columns, and the sum that the first five drive."""
    X = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    return pd.DataFrame(X).add_prefix("x"), X[:, :5] @ [1.2, 1, 0.8, 0.6, 0.4]


def with_levels(seed, n_rows, n_levels=0):
    """Two classes that five columns drive, and `level` too if it has levels; and their chances."""
    (X, odds), rng = linear(seed, n_rows), np.random.default_rng([seed, 1])
    if n_levels:
        codes = rng.integers(0, n_levels, n_rows)
        X["level"] = "L" + codes.astype(str)
        odds = odds + np.random.default_rng(n_levels).normal(size=n_levels)[codes]
    chances = 1 / (1 + np.exp(-odds))
    return X, rng.random(n_rows) < chances, chances


def counted_table():
    """Twelve rows, and how often each occurred."""
    rows = list(itertools.product("abc", ["small", "large"], ["no", "yes"]))
    counts = [900, 100, 500, 500, 880, 100, 490, 500, 100, 700, 110, 790]
    return pd.DataFrame(rows, columns=["group", "size", "y"]).assign(n=counts)
