"""What a command does when it is cut short, and what it loads."""

import pytest
from processes import linux_only, python

from prunus import load

pytestmark = linux_only


@pytest.mark.parametrize("fault", [ValueError, EOFError])
def test_a_fault_of_ours_is_not_passed_off_as_the_users(scoring, run, monkeypatch, fault):
    def fail(*arguments, **keywords):
        raise fault("internal")

    monkeypatch.setattr("prunus.predicting.files.route", fail)
    with pytest.raises((ValueError, RuntimeError)) as caught:
        run("predict", "tree.json", "loans.csv")
    assert str(caught.value.__cause__ or caught.value) == "internal"


def test_the_model_is_saved_before_the_report(scoring, run, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("prunus.diagnostics.checkup.check_up", interrupt)
    fit = "fit loans.csv --target defaulted --search fair -o new.json --report r.html"
    run(*fit.split(), fails=True)
    assert load("new.json").get_n_leaves() > 1


def test_light_commands_do_not_import_heavy_libraries(scoring):
    result = python("""
        import sys
        from prunus.cli.main import cli
        cli(["--help"], standalone_mode=False)
        assert not {"numpy", "pandas", "numba"} & set(sys.modules)
        for line in ("predict tree.json loans.csv", "export tree.json"):
            cli(line.split(), standalone_mode=False)
        assert "prunus.growing" not in sys.modules
        for line in ("show tree.json", "fit loans.csv --target defaulted --search greedy"):
            cli(line.split(), standalone_mode=False)
        assert not {"sklearn", "matplotlib", "dask"} & set(sys.modules)
    """)
    assert result.returncode == 0, result.stderr
