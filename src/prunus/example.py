"""Synthetic tables to try prunus on. No row describes a real person."""

import numpy as np
import pandas as pd


def loans(n_rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """Make up loans whose default follows planted rules, among noise, blanks and an identifier.

    Parameters
    ----------
    n_rows : int, default=3000
    seed : int, default=0

    Returns
    -------
    DataFrame
    """
    rng = np.random.default_rng(seed)
    income = np.round(rng.lognormal(10.7, 0.45, n_rows), -2)
    income[rng.random(n_rows) < 0.06] = np.nan
    late = rng.poisson(0.8, n_rows)
    home = rng.choice(["own", "mortgage", "rent", "family"], n_rows, p=[0.2, 0.35, 0.35, 0.1])
    amount = np.round(rng.lognormal(9.2, 0.6, n_rows), -2)
    stretched = ~(income > 40_000)
    risk = np.where(
        late >= 2,
        np.where(np.isin(home, ["rent", "family"]), 0.82, 0.35),
        np.where(stretched, np.where(amount > 12_000, 0.66, 0.17), 0.04),
    )
    return pd.DataFrame(
        {
            "loan_id": np.arange(10_001, 10_001 + n_rows),
            "opened": (np.datetime64("2022-01-01") + rng.integers(0, 1000, n_rows)).tolist(),
            "amount": amount,
            "income": income,
            "age": rng.integers(19, 75, n_rows),
            "home": home,
            "region": rng.choice(["north", "east", "south", "west"], n_rows),
            "late_payments": late,
            "defaulted": np.where(rng.random(n_rows) < risk, "yes", "no"),
        }
    )


def customers(n_rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """Make up subscribers: the `months` they were seen, if they `left`, and their `complaints`.

    Parameters
    ----------
    n_rows : int, default=3000
    seed : int, default=0

    Returns
    -------
    DataFrame
    """
    rng = np.random.default_rng(seed)
    contract = rng.choice(["monthly", "one year", "two years"], n_rows, p=[0.5, 0.3, 0.2])
    line, fee = rng.choice(["cable", "copper", "fibre"], n_rows), rng.integers(20, 100, n_rows)
    pace = np.where(
        contract == "monthly", np.where(fee > 70, 5, 2), np.where(line == "copper", 1, 0.4)
    )
    stay, watched = 70 * rng.weibull(1.3, n_rows) / pace, rng.uniform(6, 60, n_rows)
    months = np.ceil(np.minimum(stay, watched)).astype(np.int64)
    age = rng.integers(19, 80, n_rows)
    return pd.DataFrame(
        {
            "contract": contract,
            "line": line,
            "fee": fee,
            "age": age,
            "months": months,
            "left": np.where(stay <= watched, "yes", "no"),
            "complaints": rng.poisson(
                months * np.where(line == "copper", np.where(age > 60, 0.12, 0.05), 0.015)
            ),
        }
    )


def houses(n_rows: int = 2000, seed: int = 0) -> pd.DataFrame:
    """Make up house sales, whose `price` follows a few groups, slopes and steps.

    Parameters
    ----------
    n_rows : int, default=2000
    seed : int, default=0

    Returns
    -------
    DataFrame
    """
    rng = np.random.default_rng(seed)
    kind = rng.choice(["house", "flat"], n_rows, p=[0.7, 0.3])
    district = rng.choice(["centre", "riverside", "suburbs", "village"], n_rows)
    area, age = np.round(rng.lognormal(4.7, 0.28, n_rows)), rng.integers(0, 101, n_rows)
    garage = rng.choice(["yes", "no"], n_rows, p=[0.35, 0.65])
    condition = rng.choice(["good", "fair", "poor"], n_rows, p=[0.5, 0.35, 0.15])
    is_sought = np.isin(district, ["centre", "riverside"])
    price = np.where(kind == "flat", 240_000, np.where(is_sought, 420_000, 310_000))
    price = price + 1500 * (area - 110) - 900 * (np.minimum(age, 60) - 50)
    price += 18_000 * (garage == "yes") - 45_000 * (condition == "poor")
    return pd.DataFrame(
        {
            "kind": kind,
            "district": district,
            "area": area.astype(np.int64),
            "age": age,
            "garage": garage,
            "condition": condition,
            "month_sold": rng.integers(1, 13, n_rows),
            "price": np.round(price + rng.normal(0, 22_000, n_rows), -3).astype(np.int64),
        }
    )
