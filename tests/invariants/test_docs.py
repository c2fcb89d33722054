"""The documentation's examples run, and say what they print."""

import doctest
import inspect
import re
import shlex
from pathlib import Path

import pytest

import prunus
from prunus import example
from prunus.model.options import DECLARED

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["tutorial", "steering", "policy"])
def test_the_tutorials(page, run):
    result = doctest.testfile(
        str(ROOT / f"docs/{page}.md"), module_relative=False, encoding="utf-8"
    )
    assert result.failed == 0
    assert result.attempted > 12


def test_the_commands_of_a_policy(run):
    page = (ROOT / "docs/policy.md").read_text("utf-8")
    making = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    exec(doctest.script_from_examples(making), {})
    commands = [shlex.split(line) for line in re.findall(r"(?m)^prunus (.*)", page)]
    statuses = [run(*words, fails="--strict" in words).exit_code for words in commands]
    assert statuses == [0, 0, 0, 5, 0, 0, 0]


def test_the_readmes_python(run):
    example.loans(300).to_csv("loans.csv", index=False)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert {"tree.json", "tree.svg", "report.html"} <= {path.name for path in Path().iterdir()}


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r".*bin/pytest.*", (ROOT / "README.md").read_text("utf-8"))
    assert command in (ROOT / ".ci/run").read_text()


def public_callables():
    for name in prunus.__all__:
        yield name, (public := getattr(prunus, name))
        for method, function in inspect.getmembers(public, inspect.isfunction):
            if function.__module__.startswith("prunus") and not method.startswith("_"):
                yield f"{name}.{method}", function


def test_help_describes_every_parameter():
    for name, function in public_callables():
        doc = inspect.getdoc(function)
        assert doc, name
        entries = re.findall(r"(?m)^(\w+(?:, \w+)*) : ", doc)
        described = {parameter for entry in entries for parameter in entry.split(", ")}
        if name != "PrunusWarning":
            assert set(inspect.signature(function).parameters) - {"self"} <= described, name


@pytest.mark.parametrize("name", [name for name in prunus.__all__ if "Tree" in name])
def test_the_example_of_each_class(name):
    example = doctest.DocTestParser().get_doctest(getattr(prunus, name).__doc__, {}, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert (result.failed, result.attempted > 3) == (0, True)


def test_every_option_has_a_flag_and_a_row_in_the_reference(run):
    flags, reference = run("fit", "--help").stdout, (ROOT / "docs/reference.md").read_text("utf-8")
    for name, declared in DECLARED.items():
        assert f"{declared.flag or '--' + name.replace('_', '-')} " in flags
        assert f"`{name}`" in reference
