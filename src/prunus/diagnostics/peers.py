"""scikit-learn's models, set up to take an encoded table."""

import warnings
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.diagnostics.refitting import trivial_values

LINEAR, FOREST, BOOSTED = "linear model", "random forest", "boosted trees"
_MOST_LEVELS = 60


def _estimator(name: str, classify: bool, n_jobs: int) -> Any:
    if name == LINEAR:
        ridge = linear_model.RidgeCV(np.logspace(-2, 4, 13))
        return linear_model.LogisticRegression(max_iter=300) if classify else ridge
    if name == FOREST and classify:
        return ensemble.RandomForestClassifier(n_jobs=n_jobs, random_state=0)
    if name == FOREST:
        return ensemble.RandomForestRegressor(
            max_features=1 / 3, min_samples_leaf=2, n_jobs=n_jobs, random_state=0
        )
    boosted = (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier)
    return boosted[classify](early_stopping=False, learning_rate=0.06, random_state=0)


def _encoder(data: Dataset) -> Any:
    columns = [(i, column) for i, column in enumerate(data.schema.columns) if not column.left_out]
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return make_column_transformer(
        (
            make_pipeline(imputer, StandardScaler()),
            [index for index, column in columns if column.kind != "category"],
        ),
        (
            OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_MOST_LEVELS),
            [index for index, column in columns if column.kind == "category"],
        ),
        sparse_threshold=0,
    )


def peer_values(name: str, data: Dataset, train: Array, held: Array, n_jobs: int) -> Array:
    """Fit one peer on `train`, and give its probabilities or numbers for `held`."""
    if np.ptp(data.y[train]) == 0 or all(column.left_out for column in data.schema.columns):
        return trivial_values(data, train, held.sum())
    matrix = np.where(np.abs(data.matrix) < 1e30, data.matrix, np.nan)  # they work in float32
    classify = not data.task.is_quantity
    encoder, estimator = _encoder(data), _estimator(name, classify, n_jobs)
    weight = data.weight[train] / data.weight[train].mean()
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        threadpool_limits(1),  # OpenMP ignores n_jobs, and crawls when the cores are busy
    ):
        features = encoder.fit_transform(matrix[train])
        estimator.fit(features, data.y[train], weight if np.ptp(weight) else None)
        features = encoder.transform(matrix[held])
        if not classify:
            return estimator.predict(features)[:, None]
        chances = estimator.predict_proba(features)
    values = np.zeros((len(features), data.task.width))
    values[:, estimator.classes_.astype(np.int64)] = chances
    return values
