"""The columns that scoring adds to a table. Every output names them alike."""

from collections.abc import Iterable

import pandas as pd

from prunus.arrays import Array
from prunus.model.fitted import Model
from prunus.model.schema import Target, label_text
from prunus.model.tree import decide


def unused_names(wanted: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The wanted names, numbered where they would clash; databases ignore letter case."""
    used, names = {name.casefold() for name in taken}, []
    for name in wanted:
        candidate, number = name, 1
        while candidate.casefold() in used:
            number += 1
            candidate = f"{name}_{number}"
        used.add(candidate.casefold())
        names.append(candidate)
    return names


def class_columns(target: Target, prefix: str = "probability") -> list[str]:
    return unused_names(f"{prefix}_{label_text(label)}" for label in target.classes)


def output_table(target: Target, values: Array, costs: Array | None) -> pd.DataFrame:
    """`prediction` and the probabilities, a row for each row of `values`."""
    if not target.classes:
        return pd.DataFrame({"prediction": values[:, 0]})
    table = pd.DataFrame(values, columns=class_columns(target))
    table.insert(0, "prediction", target.labels()[decide(values, costs)])
    return table


def node_outputs(model: Model) -> pd.DataFrame:
    """`prediction`, the probabilities and `leaf`, a row for each node of the chosen tree."""
    return output_table(model.target, model.tree.value, model.costs).assign(leaf=model.node_numbers)
