"""The stated limits."""

import json

import numpy as np
import pytest
from processes import linux_only, python

from prunus import DecisionTreeClassifier, PrunedTreeClassifier, PrunusWarning
from prunus.common import bounds


@pytest.mark.parametrize("criterion", ["gini", "error"])
@pytest.mark.slow
def test_a_tree_that_peels_off_rows_stops_at_the_stated_depth(criterion):
    x = np.arange(50_000)
    with pytest.warns(PrunusWarning, match="default limit of depth 1,000"):
        model = DecisionTreeClassifier(criterion=criterion).fit(x[:, None], x // 4 % 2)
    assert model.get_depth() == bounds.default_depth(50_000, grows_in_full=True) == 1000
    assert model.set_params(max_depth=1200).fit(x[:, None], x // 4 % 2).get_depth() == 1200
    sized = PrunedTreeClassifier(criterion=criterion, search="greedy").fit(x[:, None], x // 4 % 2)
    assert sized.prune(ccp_alpha=0).get_depth() == 100


@linux_only
@pytest.mark.slow
def test_past_a_limit_the_refusal_needs_little_memory(tmp_path):
    for name, size in (("huge.json", 2**30), ("huge.csv", 5 * 2**30), ("line.csv", 2**28)):
        with open(tmp_path / name, "wb") as sparse:
            sparse.truncate(size)
    code = """
        import json, resource, numpy as np, pandas as pd, prunus
        from prunus import DecisionTreeClassifier as Tree
        n = np.arange(300_000)
        Tree(n_jobs=1).fit(n[:, None], n > 5)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2 * 2**30,) * 2)
        def refusal(action):
            try:
                action()
            except ValueError as error:
                return str(error)
        print(json.dumps([refusal(action) for action in (
            lambda: Tree().fit(np.broadcast_to(0.0, (10**9, 2)), np.broadcast_to(0, 10**9)),
            lambda: Tree().fit(np.broadcast_to(0.0, (10**6, 1000)), np.broadcast_to(0, 10**6)),
            lambda: Tree().fit(np.zeros((2, 30_000)), [0, 1]),
            lambda: Tree().fit(pd.DataFrame({"name": "n" + n.astype(str)}), n % 2),
            lambda: Tree().fit(n[:, None], n),
            lambda: Tree().fit(n[:, None], n % 1000),
            lambda: prunus.load("huge.json"),
            lambda: prunus.read_table("huge.csv"),
            lambda: prunus.read_table("line.csv"),
        )]))
    """
    result = python(code, cwd=tmp_path)
    assert ["above the limit" in str(said) for said in json.loads(result.stdout)] == [True] * 9, (
        result
    )
