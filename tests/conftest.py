import contextlib
import functools
import glob
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings

from prunus import (
    DecisionTreeClassifier,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    example,
    read_table,
)
from prunus.cli.main import cli

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def state_homes(tmp_path_factory):
    """Keep fixtures that outlive a test out of the user's own state folder too."""
    homes = tmp_path_factory.mktemp("state")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(homes))
        yield homes


@pytest.fixture(autouse=True)
def state_home(state_homes):
    """A state folder of the test's own, which the programs that it starts use too."""
    home = state_homes / uuid.uuid4().hex
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(home))
        yield home


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture(scope="session")
def loans():
    table = example.loans(1500)
    return table.drop(columns=["loan_id", "defaulted"]), table["defaulted"]


@pytest.fixture(scope="session")
def classifier(loans):
    return PrunedTreeClassifier().fit(*loans)


@pytest.fixture(scope="session")
def amounts(loans):
    X, y = loans
    return X.drop(columns="amount"), (X.amount / 10 + 3000 * (y == "yes")).rename("loss")


@pytest.fixture(scope="session")
def regressor(amounts):
    return PrunedTreeRegressor().fit(*amounts)


@pytest.fixture(scope="session")
def large_tree():
    """A tree of 300 leaves and so many classes, and its rows."""

    @functools.cache
    def fit(n_classes):
        X, rng = example.loans(30_000).drop(columns="loan_id"), np.random.default_rng(0)
        model = DecisionTreeClassifier(max_leaf_nodes=300, min_samples_leaf=60)
        weights = rng.random(len(X))  # so that every chance has all its digits
        return model.fit(X, rng.integers(0, n_classes, len(X)), weights), X[:3000]

    return fit


@pytest.fixture
def run(tmp_path):
    """Run the command line in an empty folder, and check its exit status."""

    def invoke(*arguments, fails=False, stdin=None):
        result = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    with contextlib.chdir(tmp_path):
        yield invoke


@pytest.fixture
def scoring(run, classifier):
    """A folder with a saved tree, a table to score, and an earlier result."""
    classifier.save("tree.json")
    example.loans(2000).to_csv("loans.csv", index=False)
    Path("scored.csv").write_text("earlier")
    run("predict", "tree.json", "loans.csv")


@pytest.fixture
def read(tmp_path):
    """Write a file, and read it as a table."""

    def write_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return write_and_read


@pytest.fixture(scope="session")
def need():
    """Skip a test whose program is missing, except in CI, where that is a failure."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
        return found

    return check


@pytest.fixture(scope="session")
def postgres(need):
    """A connection to a server of this run's own. Only the user `tester` needs no password."""
    import psycopg

    found = glob.glob("/usr/lib/postgresql/*/bin/initdb") or [shutil.which("initdb")]
    programs = os.path.dirname(os.path.realpath(need(found[0], "PostgreSQL")))
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [f"{programs}/{program}", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale")
        rules = "host all tester 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        Path(folder, "data/pg_hba.conf").write_text(rules)
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="tester", dbname="postgres"
            ) as link:
                yield link
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames or item.path.parent.name == "explorer":
            item.add_marker("slow")


@pytest.fixture(scope="module")
def browser(need):
    """Chromium, or a stock Firefox if PRUNUS_BROWSER=firefox."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if os.environ.get("PRUNUS_BROWSER") == "firefox":
            # Firefox 153 works with Playwright 1.58, but lacks a command that 1.66 sends.
            program = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            program = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
            yield playwright.chromium.launch(executable_path=program)
