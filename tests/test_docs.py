"""The documentation's examples run, and say what they print."""

import doctest
import re
from pathlib import Path

from prunus import example

ROOT = Path(__file__).parent.parent


def test_the_tutorial():
    result = doctest.testfile(
        str(ROOT / "docs/tutorial.md"), module_relative=False, encoding="utf-8"
    )
    assert result.failed == 0
    assert result.attempted > 20


def test_the_readmes_python(run):
    example.loans(300).to_csv("loans.csv", index=False)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert {"tree.json", "tree.svg", "report.html"} <= {path.name for path in Path().iterdir()}


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r".*pytest.*", (ROOT / "README.md").read_text("utf-8"))
    assert command in (ROOT / ".ci/run").read_text()
