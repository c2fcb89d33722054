"""scikit-learn's `plot_tree`, `export_text` and `export_graphviz`, for prunus trees."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace as amend
from sklearn.pipeline import Pipeline
from sklearn.tree import export_graphviz as sklearns_graphviz

from prunus.common.formats import label_text
from prunus.common.messages import InputError, listed
from prunus.data.text.spellings import fold
from prunus.estimators.base import TreeEstimator
from prunus.estimators.docstrings import documented
from prunus.estimators.sklearn_trees import to_sklearn
from prunus.model.fitted import Model
from prunus.views.words.text import indented_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _renamed(estimator: TreeEstimator, feature_names: Any, class_names: Any) -> Model:
    """Return the estimator's model, with any names given in place of its own."""
    if not isinstance(estimator, TreeEstimator):
        raise InputError(f"decision_tree must be a prunus estimator, not {type(estimator)}.")
    model = estimator._model
    if feature_names is not None:
        names = _names("feature_names", feature_names, model.schema.columns)
        _refuse_shuffled("feature_names", names, model.schema.names if model.schema.named else ())
        columns = (
            amend(c, title=name) for c, name in zip(model.schema.columns, names, strict=True)
        )
        model = replace(model, schema=amend(model.schema, columns=tuple(columns)))
    own = model.target.classes
    if own and class_names is not None and not isinstance(class_names, bool):
        _refuse_shuffled("class_names", names := _names("class_names", class_names, own), own)
        titles = tuple(zip(map(label_text, own), names, strict=True))
        model = replace(model, target=amend(model.target, class_titles=titles))
    return model


def _names(parameter: str, given: Any, named: Sequence[object]) -> tuple[str, ...]:
    if len(given) != len(named):
        raise InputError(f"{parameter} must have {len(named)} entries, not {len(given)}.")
    return tuple(str(name) for name in given)


def _refuse_shuffled(parameter: str, given: Sequence[str], own: Sequence[object]) -> None:
    """Refuse the model's own names in another order, which would label things as each other."""
    ours, theirs = ([fold(label_text(name)) for name in names] for names in (own, given))
    if ours != theirs and sorted(ours) == sorted(theirs):
        raise InputError(
            f"{parameter} has the model's own names in another order, which would swap them. "
            f"Leave it out, or give them in this order: {listed(own)}."
        )


@documented
def plot_tree(
    decision_tree: TreeEstimator,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = True,
    impurity: bool = False,
    node_ids: bool = True,
    proportion: bool = False,
    rounded: bool = True,
    precision: int | None = None,
    ax: "Axes | None" = None,
    fontsize: float | None = None,
    layout: str = "across",
) -> "Axes":
    """Draw the tree as its `plot` method does, with the arguments of scikit-learn's `plot_tree`.

    Parameters
    ----------
    $names
    max_depth : int, optional
        Fold the tree below this depth; by default 12.
    label : {"all", "root", "none"}
        "none" leaves the headings out.
    filled, impurity, node_ids, rounded : bool
        Whether to colour the leaves; give every node's impurity and counts, and every split's gain;
        number the nodes; and round the corners.
    proportion : bool, default=False
        Show each leaf's share of the rows, without their count.
    precision : int, optional
        The decimals of the estimates. A threshold is never rounded.
    ax : matplotlib Axes, optional
        Where to draw; by default in the current axes, if there are any.
    fontsize : float, optional
        The largest size of the text.
    layout : {"across", "down"}
        As in `plot`.

    $returns_axes
    """
    import matplotlib.pyplot as plt

    from prunus.views.pictures.drawing import draw_scene
    from prunus.views.pictures.style import Style
    from prunus.views.pictures.tree import tree_scene

    if label not in ("all", "root", "none"):
        raise InputError(f"label must be all, root or none, not {label!r}.")
    style = Style(
        max_depth=Style.max_depth if max_depth is None else max_depth,
        headings=label != "none",
        grey=not filled,
        impurity=impurity,
        numbers=node_ids,
        counts=not proportion,
        rounded=rounded,
        decimals=precision,
        layout=layout,
    )
    scene = tree_scene(_renamed(decision_tree, feature_names, class_names), style)
    return draw_scene(scene, ax or (plt.gca() if plt.get_fignums() else None), fontsize=fontsize)


@documented
def export_text(
    decision_tree: TreeEstimator,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int = 10,
    spacing: int = 3,
    decimals: int = 2,
    show_weights: bool = False,
) -> str:
    """Return the tree as text, in the layout of scikit-learn's `export_text`.

    Parameters
    ----------
    $names
    max_depth : int, default=10
        Fold the tree below this depth.
    spacing : int, default=3
        The width of a step inwards.
    decimals : int, default=2
        The decimals of the values. A threshold is never rounded.
    show_weights : bool, default=False
        List each leaf's weight by class.

    Returns
    -------
    str
    """
    model = _renamed(decision_tree, feature_names, class_names)
    return indented_text(model, max_depth, spacing, decimals, show_weights)


@documented
def export_graphviz(
    decision_tree: TreeEstimator, out_file: Any = None, **keywords: Any
) -> str | None:
    """Write the tree in Graphviz's DOT language, as scikit-learn's `export_graphviz` does.

    For conditions in words, use the estimator's `to_dot`.

    Parameters
    ----------
    decision_tree : prunus estimator
        A fitted tree. A question about a category or a date is shown as a feature of 0 and 1.
    out_file : path or file, optional
        Where to write; by default the text is returned.
    keywords : optional
        Passed to `sklearn.tree.export_graphviz`, such as `feature_names`, `filled` and `max_depth`.

    Returns
    -------
    str or None
    """
    _renamed(decision_tree, None, keywords.get("class_names"))  # refuses any that would be swapped
    made = to_sklearn(_renamed(decision_tree, keywords.get("feature_names"), None))
    if isinstance(made, Pipeline):
        made, keywords = made[-1], keywords | {"feature_names": made[-1].feature_names_in_}
    return sklearns_graphviz(made, out_file, **keywords)
