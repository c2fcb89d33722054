"""A row's prediction does not depend on the other rows in its file, in any format."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

LABELS = {
    "scale": {1: "Low", 3: "Middle", 5: "High"},
    "spent": {9998: "Don't know"},
    "sex": {1: "male", 2: "female"},
}


def rows_of(rng, n_rows):
    def some(common, rare):
        return np.where(rng.random(n_rows) < 0.15, rare, common)

    amounts = rng.integers(1, 900, n_rows)
    table = {
        "scale": rng.integers(1, 6, n_rows).astype(float),
        "spent": some(amounts, 9998).astype(float),
        "sex": rng.integers(1, 3, n_rows).astype(float),
        "code": some(rng.choice(["7", "12", "007"], n_rows), "B2"),
        "power": some([f"{x % 200} bhp" for x in amounts], "NA"),
        "worth": some([f"${x}" for x in rng.integers(1, 999, n_rows)], "$1.5K"),
        "trip": some([f"{x % 9}h {x % 60}m" for x in rng.permutation(amounts)], "5m"),
        "day": [f"{d:02}/{m:02}/2024" for d, m in rng.integers(1, [29, 13], (n_rows, 2))],
        "wait": some([f"{x % 24}:{x % 60:02}" for x in rng.permutation(amounts)], "26:15"),
        "quarter": [f"{2015 + x % 6}Q{x % 4 + 1}" for x in rng.permutation(amounts)],
    }
    return pd.DataFrame(table).assign(y=rng.normal(size=n_rows).round(3))


def write_arff(table, path):
    kinds = ("numeric" if x.kind == "f" else "string" for x in table.dtypes)
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(table, kinds, strict=True))
    body = table.to_csv(header=False, index=False, quoting=2)
    Path(path).write_text(f"@relation r\n{header}@data\n{body}")


WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "csv.gz": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "parquet": lambda table, path: table.to_parquet(path, index=False),
    "feather": lambda table, path: table.to_feather(path),
    "arff": write_arff,
    "sav": lambda table, path: pyreadstat.write_sav(table, path, variable_value_labels=LABELS),
    "dta": lambda table, path: pyreadstat.write_dta(table, path, variable_value_labels=LABELS),
    "xpt": lambda table, path: pyreadstat.write_xport(table, path),
}


@pytest.mark.parametrize(("seed", "suffix"), list(enumerate(WRITERS)))
@pytest.mark.slow
def test_a_row_scores_alike_in_any_batch(seed, suffix, run):
    rng, path = np.random.default_rng(seed), f"t.{suffix}"

    def leaves(table):
        WRITERS[suffix](table.reset_index(drop=True), path)
        run("predict", "m.json", path, "-o", "out.csv")
        return pd.read_csv("out.csv", sep=None, engine="python").leaf.tolist()

    WRITERS[suffix](rows_of(rng, 200), path)
    said = run("fit", path, "--target", "y", "--method", "none", "--quick", "-o", "m.json").stdout
    assert "power, worth" in said
    new = rows_of(rng, 60)
    whole = np.array(leaves(new))
    assert len(set(whole)) > 20
    alike = (new[name] == new[name][rng.integers(60)] for name in ("scale", "code", "wait"))
    unusual = new.spent > 999, new.power == "NA", new.trip == "5m", new.day.str[:2] < "13"
    for rows in (*alike, *unusual, new.index == 3):
        assert leaves(new[rows]) == whole[rows].tolist()
