"""scikit-learn's own tree tests, on prunus: python benchmarks/sklearn_tests.py [pytest's options]

They run from the installed package. Only the five names that a user would import from prunus are
changed. Tests of ExtraTree, of forests and of private functions are left out.
"""

import inspect
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest
import sklearn.tree

import prunus

FILES = ("test_tree.py", "test_export.py", "test_monotonic_tree.py")
NAMES = (
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "export_graphviz",
    "export_text",
    "plot_tree",
)
OTHER_MODELS = re.compile("ExtraTree|Forest|GradientBoosting")


class OnPrunus:
    def __init__(self):
        self.passed, self.failed = 0, Counter()

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if not self._is_of_something_else(item)]

    @staticmethod
    def _is_of_something_else(item):
        """Other models among its parameters or in its code; or a private part of sklearn.tree."""
        given = getattr(item, "callspec", None)
        if OTHER_MODELS.search(
            f"{given and given.params} {' '.join(item.function.__code__.co_names)}"
        ):
            return True
        used = (vars(item.module).get(name) for name in item.function.__code__.co_names)
        homes = (getattr(x, "__module__", "") for x in used if inspect.isclass(x) or callable(x))
        return any(
            re.match(r"sklearn\.tree\._(tree|criterion|splitter|utils|partitioner)", x or "")
            for x in homes
        )

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.failed[re.sub(r".*::|\[.*", "", report.nodeid)] += 1
        self.passed += report.passed and report.when == "call"


if __name__ == "__main__":
    import sklearn.ensemble  # before the change, so that its forests keep their own trees

    for name in NAMES:
        setattr(sklearn.tree, name, getattr(prunus, name))
    folder, results = Path(sklearn.tree.__file__).parent / "tests", OnPrunus()
    with tempfile.TemporaryDirectory() as elsewhere:
        options = [
            "-q",
            "--tb=no",
            "-rN",
            "--disable-warnings",
            "-p",
            "no:cacheprovider",
            "-c",
            "/dev/null",
            "--rootdir",
            elsewhere,
        ]
        pytest.main([*(str(folder / name) for name in FILES), *options, *sys.argv[1:]], [results])
    print(f"{results.passed} of {results.passed + results.failed.total()} pass. Those that fail:")
    for name, count in results.failed.most_common():
        print(f"{count:4} {name}")
