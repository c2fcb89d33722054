"""The checks that other rows allow without their outcomes. docs/policy.md gives their limits."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

from prunus.common import formats
from prunus.common.formats import percent
from prunus.common.messages import counted
from prunus.diagnostics.monitoring import Monitoring
from prunus.predicting.bands import WIDEST_BAND
from prunus.tasks import task_of
from prunus.tasks.intervals import family_wide
from prunus.views.words.checks import Check, Status, Verdict
from prunus.views.words.latest import latest_checks
from prunus.views.words.targets import wording_of

SOME_SHIFT, LARGE_SHIFT = 0.1, 0.25  # the usual marks for the stability index
_ROWS_A_GROUP = 5  # with fewer, chance moves that index more than its formula says
_FEWEST_ROWS = 50
_FALSE_ALARMS = 0.005  # of each check
_PICKED_GAP, _BLANK_GAP, _LEAST_GAP = 0.2, 0.5, 0.01
_MOST_NAMED = 5


class Likeness(Verdict):
    """The answer to "Are these rows like its training rows?". Print it for the words."""

    question: ClassVar[str] = "Are these rows like its training rows?"
    answers: ClassVar[dict[Status, str]] = Verdict.answers | {
        "holds": "Yes",
        "doubtful": "Not quite",
    }


def _most_by_chance(free: Any, n_tests: int = 1) -> Any:
    """Return how many times its mean an index seldom passes, given its degrees of freedom."""
    from scipy.special import chdtri

    return chdtri(free, _FALSE_ALARMS / n_tests) / free


def mix_check(result: Monitoring) -> Check:
    name, psi, by_chance = "mix of rows", result.psi, result.psi_by_chance
    figures = f"the stability index (PSI) is {psi:.3f}, and chance gives about {by_chance:.3f}."
    shares = "groups' shares of the rows"
    if result.model.adjustments:
        shares = (
            "rows' groups and adjustments" if result.model.n_leaves > 1 else "rows' adjustments"
        )
    is_small = psi - by_chance < SOME_SHIFT
    if is_small or psi <= max(2, _most_by_chance(max(result.model.n_parts, 1))) * by_chance:
        finding = f"{shares} are much as in training"
        return Check(name, "holds", f"the {finding}", f"The {finding}: {figures}")
    factors = task_of(result.model).class_factors
    if factors is not None and not factors.all():
        why = "a class had no weight, so its rows were never counted"
        return Check(name, "not made", why, f"{why.capitalize()}.")
    if result.population.n_independent < _ROWS_A_GROUP * (result.model.n_parts + 1):
        why = "these rows are too few for so many groups"
        return Check(name, "not made", why, f"{why.capitalize()}, though {figures}")
    moved = "have moved far" if psi - by_chance >= LARGE_SHIFT else "have moved"
    said = f"{shares} {moved}"
    if column := result.most_moved:
        said += f", most of all in {column}"
    return Check(name, "doubtful", f"the {said}", f"The {said}: {figures}")


def shown_name(result: Monitoring, column: str) -> str:
    schema = result.model.schema
    return schema.columns[schema.position(column)].shown


def _some_of(items: list[str]) -> str:
    more = [f"{len(items) - _MOST_NAMED:,} more"] if items[_MOST_NAMED:] else []
    return formats.joined(items[:_MOST_NAMED] + more, "and")


def _columns_check(result: Monitoring) -> Check:
    name, table = "columns", result.columns.dropna(subset="psi")
    if table.empty:
        why = "This model holds no bins of its columns, as it is from a cluster or an old release."
        return Check(name, "not made", "", why)
    limit = table.psi_by_chance * _most_by_chance(table.psi_by_chance / result.noise, len(table))
    excess = (table.psi - table.psi_by_chance).where(table.psi > limit, 0)
    if (moved := table[excess >= SOME_SHIFT]).empty:
        top = f"{table.psi.iloc[0]:.3f}, of {shown_name(result, table.column.iloc[0])}"
        return Check(name, "holds", "", f"No column has clearly moved; the largest PSI is {top}.")
    names = [shown_name(result, column) for column in moved.column]
    figures = [f"{psi:.3f} for {x}" for x, psi in zip(names, moved.psi, strict=True)]
    is_far = excess.max() >= LARGE_SHIFT
    finding = f"{_some_of(names)} {'have' if names[1:] else 'has'} moved"
    evidence = f"The stability index (PSI) is {_some_of(figures)}."
    return Check(name, "fails" if is_far else "doubtful", finding, evidence)


def _has_changed(
    result: Monitoring, before: float, now: float, part: float, n_tests: int, slack: float = 0.0
) -> bool:
    """Say whether a share has moved beyond chance, a point, and a part of its smaller side."""
    gap = abs(now - before) - slack
    spread = max(share * (1 - share) for share in (before, now))
    by_chance = family_wide(n_tests, _FALSE_ALARMS) * math.sqrt(spread * result.noise)
    return gap > max(by_chance, _LEAST_GAP, part * min(before, 1 - before))


def _picked_checks(result: Monitoring) -> Iterator[Check]:
    if result.is_picked is None:
        return
    name, now, before = "share picked", result.picked, result.training_picked
    said = f"It answers {wording_of(result.model).subject(0)} for {percent(now, 1)} of the rows"
    if math.isnan(before):
        yield Check(name, "not made", "", f"{said}; no like figure is known from training.")
        return
    about, slack = ("about ", WIDEST_BAND / 2) if result.model.adjusted else ("", 0.0)
    evidence = f"{said}, against {about}{percent(before, 1)} in training."
    if _has_changed(result, before, now, _PICKED_GAP, 1, slack):
        yield Check(
            name, "doubtful", f"it picks {'more' if now > before else 'fewer'} rows", evidence
        )
    else:
        yield Check(name, "holds", "", evidence)


def _blanks_check(result: Monitoring) -> Check:
    name, table, changes = "blanks or new levels", result.columns, {}
    for row in table.itertuples():
        column = shown_name(result, row.column)
        for what, before, now in (
            ("is blank", row.training_blank, row.blank),
            ("has a new or rare level", row.training_new, row.new),
        ):
            if _has_changed(result, before, now, _BLANK_GAP, 2 * len(table)):
                changes[f"{column} {what} {'more' if now > before else 'less'} often"] = (
                    f"{column} {what} in {percent(now, 1)} of the rows, against "
                    f"{percent(before, 1)} in training."
                )
    if changes:
        evidence = " ".join(list(changes.values())[:_MOST_NAMED])
        return Check(name, "doubtful", _some_of(list(changes)), evidence)
    if table.training_blank.isna().any():
        return Check(name, "not made", "", "The model does not hold how many blanks training had.")
    return Check(name, "holds", "", "They are not clearly more or less common than in training.")


def _checks(result: Monitoring) -> list[Check]:
    mix = mix_check(result)
    if not result.model.n_parts:
        return [Check(mix.name, "not made", "it asks no question", "It uses no column.")]
    if mix.status == "doubtful" and result.psi - result.psi_by_chance >= LARGE_SHIFT:
        mix = mix._replace(status="fails")
    checks = [mix, _columns_check(result), *_picked_checks(result), _blanks_check(result)]
    if (n_worth := result.population.n_independent) >= _FEWEST_ROWS - 1e-9:
        return checks
    why = f"they count as only {counted(round(n_worth), 'row')}"
    return [Check(mix.name, "not made", why, f"{why.capitalize()}, and it takes {_FEWEST_ROWS}.")]


def likeness_of(result: Monitoring) -> Likeness:
    checks = _checks(result)
    if segments := result.population.segments:
        checks += latest_checks("latest period", segments, lambda x: likeness_of(result.take(x)))
    return Likeness(checks, checks[0])
