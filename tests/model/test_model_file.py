"""Saving and loading."""

import contextlib
import copy
import json
import random

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import KFold
from tables import SAMPLES

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    load,
)

KINDS = [DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier, PrunedTreeRegressor]
KINDS_OF_VERSION_4 = {
    "ranges": lambda model, rows: model.predict_interval(rows),
    "counts": lambda model, rows: model.predict(rows),
    "survival": lambda model, rows: model.predict_survival(rows, [6, 24]),
    "outputs": lambda model, rows: model.predict(rows),
}


def reloaded(model, folder, **how):
    model.save(folder / "tree.json", **how)
    return load(folder / "tree.json")


@settings(max_examples=24)
@given(st.integers(0, 10_000), st.sampled_from(KINDS))
def test_a_saved_model_is_the_same_model(tmp_path_factory, seed, kind):
    rng = np.random.default_rng(seed)
    X = naive.random_table(rng, 80)
    model = kind().fit(X, (X.smooth > 0) * 1 + (X.kind == "a"), rng.random(80))
    loaded, fresh = reloaded(model, tmp_path_factory.mktemp("saved")), naive.random_table(rng, 80)
    assert type(loaded) is kind
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.predict(fresh), model.predict(fresh))
    pd.testing.assert_frame_equal(loaded.rules(), model.rules())
    pd.testing.assert_frame_equal(loaded.pruning_table_[:3], model.pruning_table_[:3])


def test_a_loaded_model_can_grow_unless_it_was_saved_without(classifier, loans, tmp_path):
    n_leaves = 3 * classifier.get_n_leaves()
    larger = reloaded(classifier, tmp_path).prune(n_leaves=n_leaves)
    assert larger.get_n_leaves() > classifier.get_n_leaves()
    assert np.array_equal(
        larger.apply(loans[0]), classifier.prune(n_leaves=n_leaves).apply(loans[0])
    )
    assert larger.pruning_table_.n_leaves.max() < classifier.pruning_table_.n_leaves.max()
    fixed = reloaded(classifier, tmp_path, resizable=False)
    assert (
        len(json.loads((tmp_path / "tree.json").read_text())["nodes"])
        == 2 * fixed.get_n_leaves() - 1
    )
    assert fixed.prune(cp=0).to_text() == classifier.to_text()


@pytest.mark.parametrize("method", ["holdout", "reduced_error", "pessimistic", "limits"])
@pytest.mark.parametrize("resizable", [True, False])
def test_a_cut_outside_the_sequence_survives(method, resizable, loans, tmp_path):
    model = PrunedTreeClassifier(method=method, search="fair").fit(*loans)
    loaded = reloaded(model, tmp_path, resizable=resizable)
    assert loaded.to_text() == model.to_text()
    chosen = [m.pruning_table_.query("chosen").reset_index(drop=True) for m in (loaded, model)]
    pd.testing.assert_frame_equal(*chosen)


def test_options_survive_and_a_splitter_is_not_dropped_in_silence(loans, tmp_path):
    options = {
        "costs": {("yes", "no"): 4.0},
        "class_weight": {"yes": 2.0},
        "monotonic_cst": {"age": 1},
    }
    model = PrunedTreeClassifier(cv=KFold(3), categorical=["late_payments"], **options).fit(*loans)
    loaded = reloaded(model, tmp_path)
    assert options.items() <= loaded.get_params().items()
    with pytest.raises(ValueError, match=r"set_params\(cv="):
        clone(loaded).fit(*loans)


def laid_out_as(version, path):
    """Today's file, with what has moved since put back, so that a loss of anything shows."""
    file = json.loads(path.read_text())
    for node in file["nodes"]:
        if "deviance" in node:
            node["details"] = [node.pop("events"), node.pop("exposure")]
            node["variance"] = [node.pop("deviance")]
        if outputs := file["target"].get("outputs"):
            node["details"] = node.pop("variance", [0.0] * len(outputs))
        if not outputs or "classes" in outputs[0]:
            (node["variance"],) = node.get("variance", [0.0])
    for role, column in file["schema"].pop("roles", {}).items():
        file["schema"] |= (
            {role: column["name"]} if column and role in ("weight", "frequency") else {}
        )
    file.get("decision", {}).pop("ignores_weights", None)
    file["target"].pop("class_shares", None)
    return file | {"version": version}


def recorded_loans():
    """Python reads the floats, since older versions of pandas can miss their last digit."""
    rows, text = (pd.read_csv(SAMPLES / "scored_loans_v4.csv", dtype=x) for x in (None, object))
    return rows.assign(**text[rows.select_dtypes(float).columns].map(float))


@pytest.mark.parametrize("name", ["classifier", "regressor", "steered", "budget", "class_outputs"])
def test_a_sample_of_version_4_predicts_exactly_as_its_release_did(name, tmp_path):
    opened, rows = load(SAMPLES / f"{name}_v4.json"), recorded_loans()
    predictions, chances = (rows.filter(like=f"{name}.{x}_") for x in ("prediction", "chance"))
    for model in (opened, reloaded(opened, tmp_path)):
        assert model.apply(rows).tolist() == rows[f"{name}.leaf"].tolist()
        assert model.predict(rows).tolist() == predictions.squeeze().to_numpy().tolist()
        if name != "regressor":
            said = model.predict_proba(rows)
            assert np.array_equal(np.hstack(said) if name == "class_outputs" else said, chances)
    saved = json.loads((SAMPLES / f"{name}_v4.json").read_text())
    assert laid_out_as(4, tmp_path / "tree.json") == saved


def test_a_saved_sample_keeps_its_edits_and_decision():
    model = load(SAMPLES / "steered_v4.json")
    assert [edit.action for edit in model.edits_] == ["split", "grow"]
    assert "† home is" in model.to_text()
    assert "The answer is yes where its chance is 30.0% or more" in model.to_text()


def test_a_budget_saved_in_version_4_is_still_a_share_of_rows_and_not_of_weight():
    model, rows = load(SAMPLES / "budget_v4.json"), recorded_loans()
    tree = model.model_.tree
    leaves = tree.leaves[np.argsort(-tree.value[tree.leaves, 1])]
    by_rows, by_weight = (
        set(model.model_.node_numbers[leaves[np.cumsum(size[leaves]) <= 0.25 * size[0]]])
        for size in (tree.n_rows, tree.weight)
    )
    assert set(model.apply(rows)[model.predict(rows) == "yes"]) == by_rows != by_weight


@pytest.mark.parametrize("kind", KINDS_OF_VERSION_4)
def test_a_saved_sample_of_each_target_opens_whole(kind, tmp_path):
    model, rows = load(SAMPLES / f"{kind}_v4.json"), pd.read_csv(SAMPLES / "scored_v4.csv")
    said = KINDS_OF_VERSION_4[kind](model, rows)
    np.testing.assert_allclose(said, rows.filter(like=f"{kind}_").squeeze())
    again = reloaded(model, tmp_path)
    assert np.array_equal(KINDS_OF_VERSION_4[kind](again, rows), said)
    saved = laid_out_as(4, tmp_path / "tree.json")
    medians = [node.pop("median", None) for node in saved["nodes"]]
    original = json.loads((SAMPLES / f"{kind}_v4.json").read_text())
    for node in original["nodes"] if kind == "outputs" else ():  # it follows from the details
        shares = np.divide(node["details"], original["nodes"][0]["details"])
        assert node.pop("variance") == pytest.approx(shares.mean())
    assert saved == original
    for node, median in zip(saved["nodes"], medians, strict=True):
        times, shares = np.array(node.get("survival", [[], []]))
        assert median == min(times[shares <= 0.5 + 1e-12], default=None)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", KINDS_OF_VERSION_4)
@pytest.mark.slow
def test_a_mutated_file_of_each_target_is_refused_or_works(kind, tmp_path):
    rng, rows, n_used = random.Random(0), pd.read_csv(SAMPLES / "scored_v4.csv"), 0
    for _ in range(250):
        mutate(document := json.loads((SAMPLES / f"{kind}_v4.json").read_text()), rng)
        (tmp_path / "tree.json").write_text(json.dumps(document))
        with contextlib.suppress(ValueError):
            model = load(tmp_path / "tree.json")
            n_used += bool(model.to_text() and len(KINDS_OF_VERSION_4[kind](model, rows)))
    assert 20 < n_used < 220


@pytest.mark.parametrize("task", ["classifier", "regressor"])
def test_a_sample_of_version_1_opens_whole(task, tmp_path):
    model, expected = load(SAMPLES / f"{task}_v1.json"), pd.read_csv(SAMPLES / "scored_v1.csv")
    assert model.apply(expected).tolist() == expected[f"{task}_leaf"].tolist()
    assert model.predict(expected).tolist() == pytest.approx(expected[task].tolist())
    reloaded(model, tmp_path)
    saved = (SAMPLES / f"{task}_v1.json").read_text().replace('"heavier"', '"others"')
    assert laid_out_as(1, tmp_path / "tree.json") == json.loads(saved)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: '{"format": "other"}', "not a prunus model"),
        (lambda text: text.replace('"version":1', '"version":99,"more":1'), "newer prunus"),
        (lambda text: text.replace('"version":1', '"version":1,"more":1'), "unknown field"),
    ],
)
def test_a_damaged_or_newer_file_is_named_as_such(damage, message, tmp_path):
    (tmp_path / "tree.json").write_text(damage((SAMPLES / "classifier_v1.json").read_text()))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "tree.json")


def mutate(document, rng):
    holder = document
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9):
            break
        holder = holder[key]
    action = rng.random()
    if action < 0.2:
        del holder[key]
    elif action < 0.3 and isinstance(holder, list):
        holder.insert(key, copy.deepcopy(rng.choice(holder)))
    else:
        numbers = [0, 1, -1, 2, 7, 0.5, 2**31, 2**63, 10**30, 1e308, -1e308, 5e-324]
        holder[key] = rng.choice(
            [*numbers, None, True, False, "", "date", "category", "left", [], {}, [0]]
        )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("task", ["classifier", "regressor"])
@pytest.mark.slow
def test_a_mutated_file_is_refused_or_works(task, tmp_path):
    rng, n_loaded = random.Random(0), 0
    versions = [(1, pd.read_csv(SAMPLES / "scored_v1.csv")[:30]), (4, recorded_loans())]
    for turn in range(700):
        version, X = versions[turn % 2]
        document = json.loads((SAMPLES / f"{task}_v{version}.json").read_text())
        for _ in range(rng.choice([1, 1, 3])):
            mutate(document, rng)
        (tmp_path / "tree.json").write_text(json.dumps(document))
        try:
            model = load(tmp_path / "tree.json")
            larger = model.prune(n_leaves=99)
            views = (larger.to_text(), model.rules(), model.pruning_table_, larger.explain(X))
        except ValueError:
            continue
        n_loaded += len(views[-1]) == 30
    assert 50 < n_loaded < 600
