"""A rule for each leaf, and a reason for each row."""

from typing import Any

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.model.fitted import Model
from prunus.predicting.predict import Prediction, of_leaves
from prunus.predicting.tables import Routed
from prunus.views.conditions import leaf_rules
from prunus.views.words import findings, phrases
from prunus.views.words.adjustments import AdjustmentWords
from prunus.views.words.contributions import adjustment_clauses
from prunus.views.words.targets import wording_of

_OF_A_GROUP = (
    "The prediction and the estimate are the group's average. A row's own is `start` with the "
    "adjustments."
)


def _predictions(prediction: Prediction) -> dict[str, Array]:
    """Return the answers as columns of a table, one for each output."""
    outputs, answers = prediction.model.target.outputs, prediction.answers()
    if not outputs:
        return {"prediction": answers}
    table = pd.DataFrame(answers).infer_objects()
    return {f"prediction_{x.name}": table[place].to_numpy() for place, x in enumerate(outputs)}


def rules_table(model: Model) -> pd.DataFrame:
    """Return a table with each leaf's rule, prediction and figures.

    `observed` and `estimate` are the mean, or the rate of the class named in `rate_of`. `low` and
    `high` are the estimate's range, and `count` is in plain rows: "9 of 23".
    """
    tree, wording = model.tree, wording_of(model)
    low, high = wording.figures.ranges
    columns = {
        "leaf": model.node_numbers,
        "rule": "",
        **_predictions(of_leaves(model, np.arange(len(tree)))),
        "rows": tree.n_rows,
        "share": tree.n_rows / tree.n_rows[0],
        **wording.figures.subjects(),
        "observed": wording.figures.observed,
        "low": low,
        "high": high,
        "estimate": wording.figures.estimates,
        **({"start": AdjustmentWords.of(model).starts} if model.adjusted else {}),
        **wording.rule_columns(),
    }
    table = pd.DataFrame(columns).iloc[tree.leaves].reset_index(drop=True)
    table["rule"] = [phrases.rule_words(rule) for rule in leaf_rules(model).values()]
    table["count"] = [wording.count(node) for node in tree.leaves]
    notes = findings.caveats(model) + ([_OF_A_GROUP] if model.adjusted else [])
    if notes := notes + phrases.usual_notes(model):
        table["note"] = " ".join(notes)
    return table


def hazards_table(model: Model, reference: Any = None, rows: Any = None) -> pd.DataFrame:
    """Return each leaf's hazard ratio after its rule, from any `rows` on a workbench."""
    from prunus.diagnostics.hazards import hazard_ratios  # or scoring would load the growers

    table = hazard_ratios(model, reference, rows)
    rules = {model.node_numbers[leaf]: rule for leaf, rule in leaf_rules(model).items()}
    table.insert(1, "rule", [phrases.rule_words(rules[leaf]) for leaf in table.leaf])
    return table


def _outcomes(prediction: Prediction) -> list[str]:
    """Write each row's own result, in a tree with adjustments."""
    wording, values = wording_of(prediction.model), prediction.values()
    figures = map(wording.figure, values[:, wording.figures.shown[0]].tolist())
    if subject := wording.subject(0):
        names = prediction.model.target.shown_classes
        answers = (names[code] for code in wording.task.answers.decisions(values))
        return [f"{x} ({y} chance of {subject})" for x, y in zip(answers, figures, strict=True)]
    name = "" if wording.quantity == wording.target else f"a {wording.quantity} of "
    return [f"{name}{figure}" for figure in figures]


def reasons(routed: Routed) -> Array:
    """Return a sentence for each row. Rows that share a leaf and their blanks share it."""
    model = routed.prediction.model
    wording, rules, used = wording_of(model), leaf_rules(model), model.used_columns
    used = [index for index in used if index in model.tree.column]
    states = [phrases.state_of(model.schema.columns[x], routed.matrix[:, x]) for x in used]
    cases, case_of_row = np.unique(
        np.column_stack([routed.prediction.leaves, *states]), axis=0, return_inverse=True
    )
    estimated = model.normal.columns if model.normal else ()
    reweighted = "" if model.options.class_weight is None else " The chance is reweighted by class."
    grounds = []
    for leaf, *case in cases.tolist():
        state = dict(zip(used, case, strict=True))
        facts = (phrases.fact(c, state[x], x in estimated) for x, c in rules[leaf].items())
        grounds.append("; ".join(facts))
    if model.adjusted:
        groups = [f"its group ({x})" if x else "every row" for x in grounds]
        rows = zip(
            _outcomes(routed.prediction),
            case_of_row.ravel(),
            adjustment_clauses(routed),
            strict=True,
        )
        return np.array(
            [f"Predicted {x} because {groups[case]} {rest}.{reweighted}" for x, case, rest in rows],
            object,
        )
    sentences = [
        f"Predicted {wording.outcome(leaf)} because "
        f"{because or 'the tree gives every row the same answer'}.{reweighted}"
        for leaf, because in zip(cases[:, 0].tolist(), grounds, strict=True)
    ]
    return np.array(sentences, dtype=object)[case_of_row.ravel()]


def explain_rows(routed: Routed) -> pd.DataFrame:
    leaves, answers = routed.prediction.leaf_numbers(), _predictions(routed.prediction)
    return pd.DataFrame({"leaf": leaves, **answers, "reason": reasons(routed)})
