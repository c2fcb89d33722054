"""In scikit-learn's place, and in the tools around it."""

import pickle

import joblib
import naive
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import shap
from scipy import sparse
from sklearn import datasets, tree
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import prunus
from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunusWarning, example
from prunus.views.exports.verify import verify

ARRAYS = [
    "children_left",
    "children_right",
    "feature",
    "threshold",
    "impurity",
    "value",
    "n_node_samples",
    "weighted_n_node_samples",
]


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_the_arrays_and_the_graph_are_scikit_learns(name):
    X, y = datasets.make_classification(
        900, 5, n_informative=4, n_redundant=0, n_classes=3, random_state=0
    )
    X, weight = X.astype(np.float32), np.random.default_rng(0).uniform(0.5, 2, 900)
    X[::9] = np.where(np.arange(5) == 1, np.nan, X[::9])
    options = {"max_depth": 3, "min_samples_leaf": 40, "random_state": 0}
    ours, theirs = (getattr(x, name)(**options).fit(X, y, weight) for x in (prunus, tree))
    for array in ARRAYS:
        np.testing.assert_allclose(
            getattr(ours.tree_, array), getattr(theirs.tree_, array), rtol=1e-6
        )
    has_blanks = theirs.tree_.feature == 1
    assert has_blanks.any()
    assert np.array_equal(*(x.tree_.missing_go_to_left[has_blanks] for x in (ours, theirs)))
    assert np.array_equal(ours.tree_.apply(X), ours.apply(X, check_input=False))
    assert ours.max_features_ == theirs.max_features_
    style = {"filled": True, "feature_names": list("abcde")}
    assert prunus.export_graphviz(ours, **style) == tree.export_graphviz(theirs, **style)


@pytest.mark.parametrize("step", [1, 0.1, 0.01, 0.25])
def test_new_rows_go_as_in_scikit_learn_even_on_a_midpoint(step):
    rng = np.random.default_rng(0)
    grid = (np.arange(-300, 300) * step).round(2)[:, None]
    X, y = rng.choice(grid, 150, replace=False), rng.normal(size=150)
    ours, theirs = DecisionTreeRegressor().fit(X, y), tree.DecisionTreeRegressor().fit(X, y)
    fresh = np.vstack([grid, rng.uniform(grid.min(), grid.max(), (2000, 1))])
    assert np.array_equal(ours.predict(fresh), theirs.predict(fresh))
    assert np.array_equal(ours.to_sklearn().predict(fresh), ours.predict(fresh))


def test_thresholds_stay_short():
    X, y = datasets.load_iris(return_X_y=True)
    assert "x2 up to 2.45" in DecisionTreeClassifier(max_depth=1).fit(X, y).to_text()
    assert DecisionTreeClassifier().fit([[0], [1]], [0, 1]).predict([[0.4], [0.6]]).tolist() == [
        0,
        1,
    ]


def test_sparse_input_gives_the_dense_tree(loans):
    X, y = loans[0][["home", "region", "late_payments"]], loans[1]
    for model in (DecisionTreeClassifier(max_depth=4), prunus.PrunedTreeClassifier()):
        given = [
            make_pipeline(OneHotEncoder(sparse_output=x), clone(model)).fit(X, y)
            for x in (True, False)
        ]
        assert sparse.issparse(given[0][0].transform(X))
        assert np.array_equal(*(pipeline.predict_proba(X) for pipeline in given))


def test_the_random_splitter_draws_any_allowed_cut_alike():
    X, y = (np.arange(60) // 10)[:, None], np.arange(60.0)
    fits = [
        DecisionTreeRegressor(splitter="random", max_depth=1, min_samples_leaf=15, random_state=x)
        for x in range(150)
    ]
    cuts = pd.Series([model.fit(X, y).tree_.threshold[0] for model in fits]).value_counts()
    assert sorted(cuts.index) == [1.5, 2.5, 3.5]
    assert cuts.min() > 35
    assert DecisionTreeRegressor(splitter="random").fit(y[:, None], y).score(y[:, None], y) == 1


def messy(seed):
    rng = np.random.default_rng(seed)
    X = naive.random_table(rng, 400).assign(
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 60, 400), "D"),
        moment=pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 10**9, 400), "ms"),
        month=pd.period_range("2019-01", periods=20, freq="M")[rng.integers(0, 20, 400)],
        wait=pd.to_timedelta(rng.integers(0, 500, 400), "min"),
        flag=pd.array(rng.choice([True, False, None], 400), "boolean"),
        code=pd.Categorical(rng.choice([10, 20, 30, 40 + seed], 400)),
        leaf=rng.choice(["a", "b", f"c{seed}", None], 400),
    )
    return X.assign(day=X.day.where(rng.random(400) > 0.1)), rng.integers(0, 3, 400)


MODELS = {
    "classes": lambda X, y: DecisionTreeClassifier().fit(X, y),
    "decided": lambda X, y: (
        DecisionTreeClassifier(min_samples_leaf=9)
        .fit(X, np.where(y, "no", "yes"))
        .decide(threshold=0.2)
    ),
    "edited": lambda X, y: (
        DecisionTreeRegressor(max_depth=5).fit(X, y).prune(n_leaves=9).split(1, X, y, column="day")
    ),
    "outputs": lambda X, y: DecisionTreeClassifier(max_depth=6).fit(
        X, np.column_stack([y, y[::-1] > 0])
    ),
    "one leaf": lambda X, y: DecisionTreeRegressor().fit(X, y).prune(n_leaves=1),
    "booleans": lambda X, y: DecisionTreeClassifier().fit(
        X[["flag", "smooth"]].assign(b=X.leaf == "a"), y
    ),
    "array": lambda X, y: DecisionTreeRegressor().fit(X[["smooth"]].to_numpy(), y),
}


@pytest.mark.parametrize("name", MODELS)
def test_scikit_learn_and_onnxruntime_give_the_same_answers(name):
    (X, y), fresh = messy(0), pd.concat([messy(0)[0], messy(1)[0]], ignore_index=True)
    fresh["b"] = fresh.leaf == "a"
    model = MODELS[name](X, y)
    fresh = fresh[["smooth"]].to_numpy() if name == "array" else fresh[model.feature_names_in_]
    theirs = pickle.loads(pickle.dumps(model.to_sklearn()))
    assert np.array_equal(theirs.predict(fresh), model.predict(fresh))
    assert name != "classes" or len(model.model_.used_columns) == X.shape[1]
    assert hasattr(theirs, "steps") == (name not in ("booleans", "array"))

    onnx.checker.check_model(proto := model.to_onnx(), full_check=True)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    said = session.run(None, model.onnx_inputs(fresh))
    assert np.array_equal(said[-1], model.apply(fresh))
    assert np.array_equal(said[0], model.predict(fresh).reshape(800, -1)[:, 0])
    assert verify(model.model_, fresh, "onnx").n_agreeing == 800


def test_onnx_takes_plain_inputs_in_double_precision(classifier, run):
    X = pd.DataFrame({"x": 1 + np.arange(4) * 1e-12, "day": pd.to_datetime(["2024-03-01"] * 4)})
    X = pd.concat([X, X.assign(day=pd.Timestamp("2024-03-02"))], ignore_index=True)
    model = DecisionTreeRegressor().fit(X, np.arange(8))
    noon = X.day.to_numpy("datetime64[s]").astype(float) + 43_200
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    (said,) = session.run(["prediction"], {"x": X[["x"]].to_numpy(), "day": noon[:, None]})
    assert said.tolist() == list(range(8))
    with pytest.warns(PrunusWarning, match="too coarse for 'x'"):
        model.to_sklearn()

    classifier.save("tree.json")
    example.loans(500).to_csv("loans.csv", index=False)
    assert (
        "500 of 500"
        in run("export", "tree.json", "-o", "tree.onnx", "--verify", "loans.csv").output
    )
    assert onnx.load("tree.onnx") == classifier.to_onnx()


@pytest.mark.filterwarnings("error::prunus.PrunusWarning")
def test_shap_values_add_up_and_scikit_learn_draws_it(classifier, regressor, loans):
    for model, said in ((classifier, classifier.predict_proba), (regressor, regressor.predict)):
        X = loans[0][model.feature_names_in_]
        pipeline = model.to_sklearn()
        explainer = shap.TreeExplainer(pipeline[-1])
        values = explainer.shap_values(pipeline[:-1].transform(X))
        np.testing.assert_allclose(
            values.sum(axis=1) + explainer.expected_value, said(X), atol=1e-9
        )
        texts = tree.plot_tree(
            pipeline[-1], feature_names=list(pipeline[:-1].get_feature_names_out())
        )
        assert any("home is" in text.get_text() for text in texts)
    with pytest.raises(AttributeError, match="asks about 'home'"):
        _ = classifier.tree_
    assert "home is" in prunus.export_graphviz(classifier)


def test_pickle_and_joblib_keep_a_tree_and_clone_keeps_its_parameters(classifier, loans, tmp_path):
    edited = classifier.split(0, *loans, column="age").decide(top=0.3)
    joblib.dump(edited, tmp_path / "tree.joblib")
    for copy in (pickle.loads(pickle.dumps(edited)), joblib.load(tmp_path / "tree.joblib", "r")):
        assert copy.to_text() == edited.to_text()
        assert np.array_equal(copy.predict(loans[0]), edited.predict(loans[0]))
        assert copy.prune(n_leaves=2).get_n_leaves() == 2
    with pytest.raises(NotFittedError):
        clone(edited).predict(loans[0])
    assert clone(edited).fit(*loans).to_text() == classifier.to_text()
