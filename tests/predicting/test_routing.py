"""How new rows find their leaves."""

import numpy as np
import pandas as pd
import pytest
from tables import ROW, one_column

from prunus import DecisionTreeClassifier, PrunusWarning


@pytest.mark.parametrize("heavy", [False, True])
def test_what_is_new_in_prediction_goes_to_the_heavier_child(heavy):
    y = (ROW >= 60) == heavy
    for x, new in (
        (ROW * (1 if heavy else -1), [np.nan] * 3),
        (np.where(y, "a", "b"), ["c", "d", None]),
    ):
        model = DecisionTreeClassifier().fit(one_column(x), y)
        with pytest.warns(PrunusWarning, match=r"'x' \(3\)") as caught:
            assert model.predict(one_column(new)).tolist() == [heavy] * 3
        assert len(caught) == 1


def test_columns_are_matched_by_name_and_categories_by_label(classifier, loans):
    X, _ = loans
    recoded = pd.Categorical(X.home, sorted(set(X.home), reverse=True))
    shuffled = X.assign(extra=1, home=recoded).iloc[:, ::-1]
    assert np.array_equal(classifier.apply(shuffled), classifier.apply(X))
    with pytest.raises(ValueError, match="no column 'income'"):
        classifier.predict(X.drop(columns="income"))
