"""What a cluster's samples show: the same that a table in memory is prepared by."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.arrays import Array
from prunus.cluster.samples import Samples, Sampling
from prunus.growing.plan import Plan
from prunus.model.schema import Target
from prunus.options import Options
from prunus.selection.arranging import arrange
from prunus.selection.outliers import Caps, cap_warnings, find_caps
from prunus.selection.planning import make_plan, reweigh
from prunus.selection.preparing import leak_warnings, unit_notes, with_span
from prunus.workers import Workers


@dataclass(frozen=True, eq=False)
class Inspection:
    plan: Plan
    target: Target
    column_order: Array
    share_distinct: float  # of the rows
    has_units: bool
    caps: Caps
    trimmed: Array  # by class, the weight that the caps take off
    centre: float  # of the capped target
    notes: list[str]
    warnings: list[str]


def inspect_samples(sampling: Sampling, options: Options, *parts: Samples) -> Inspection:
    samples = Samples.joined(*parts)
    data, extremes = sampling.typical(samples), sampling.with_extremes(samples)
    caps, joined, warnings = Caps(), list[str](), list[str]()
    if not options.textbook:
        data, joined = arrange(data, Workers(), 1 / sampling.step)
        caps = find_caps(extremes)
        warnings = leak_warnings(data) + cap_warnings(extremes, caps)
    if options.search == "greedy":
        data = replace(data, column_order=None)
    data = caps.applied(data)
    labels = extremes.y.astype(np.int64) if data.n_classes else np.zeros(len(extremes), np.int64)
    excess = extremes.weight - caps.weights(extremes.weight)
    return Inspection(
        plan=make_plan(options, reweigh(data, options)),
        target=with_span(data.target, caps.targets(extremes.y)),
        column_order=data.usable_columns,
        share_distinct=sampling.share_distinct(samples),
        has_units=data.units is not None,
        caps=caps,
        trimmed=np.bincount(labels, excess, max(data.n_classes, 1)),
        centre=float(np.average(data.y, weights=data.weight)),
        notes=[] if sampling.grouped else unit_notes(joined),
        warnings=warnings,
    )
