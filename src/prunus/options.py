"""Every parameter and its default, once. The estimators inherit these fields."""

from dataclasses import dataclass
from typing import Any

AUTO = "auto"


@dataclass(kw_only=True, repr=False, eq=False)
class TreeOptions:
    criterion: str = AUTO
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float | str = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    monotonic_cst: Any = None
    ccp_alpha: float = 0.0
    cp: float | None = None
    categorical: Any = AUTO
    missing: str = "learn"
    max_missing: float = 0.3
    random_state: Any = None
    n_jobs: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class ClassOptions:
    class_weight: Any = None
    costs: dict[tuple[Any, Any], float] | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class SizingOptions(TreeOptions):
    min_samples_leaf: float | str = AUTO
    method: str = "cv"
    cv: Any = AUTO
    scoring: str = AUTO
    size_rule: Any = AUTO
    prune_on: str = "impurity"
    shrinkage: float | str = AUTO
    search: str = AUTO


@dataclass(kw_only=True, repr=False, eq=False)
class Options(ClassOptions, SizingOptions):
    """All parameters of one fit. `textbook` marks `DecisionTree*`, which chooses no size."""

    textbook: bool = False


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == AUTO
