"""Adverse reasons in SQL. Rows carry only the sentences' numbers, until the last step."""

from collections.abc import Callable
from typing import Any, TypeAlias

from prunus.model.fitted import Model
from prunus.views.conditions import Levels, Range
from prunus.views.exports.arithmetic import ByLeaf, Choice, Expression, Operation, effect_of
from prunus.views.words.adverse import Cause, Reasons

_Add: TypeAlias = Callable[[str, dict[Any, str], str], dict[Any, str]]


def _by_leaf(model: Model, figures: dict[int, Any], default: float) -> ByLeaf:
    numbers, leaves = model.node_numbers.tolist(), model.tree.leaves.tolist()
    return ByLeaf({numbers[leaf]: figures.get(leaf, default) for leaf in leaves})


def _parts(model: Model, cause: Cause) -> list[Expression]:
    """Return a column's move by its questions, and by each of its effects."""
    added = (
        Operation("+", (effect_of(model, x, adds=True), -x.amount * x.mean)) for x in cause.effects
    )
    return [_by_leaf(model, cause.moves, 0.0), *added]


def _sentence(model: Model, cause: Cause, parts: list[str], write: Callable[[Any], str]) -> str:
    """Return SQL for the number of a column's sentence."""
    column = model.schema.columns[cause.column]
    cells = [(x.condition, x.sentence) for x in cause.specials]
    for code, sentence in enumerate(cause.levels or ()):
        cells.append((Levels(column, False, frozenset({code}), False), sentence))
    arms = [f"WHEN {write(Choice(x, 1, 0))} = 1 THEN {sentence}" for x, sentence in cells]
    is_larger = f"{' + '.join(parts[1:])} > {parts[0]}"
    for low, sentence in cause.bands[:0:-1]:
        is_over = write(Choice(Range(column, False, low), 1, 0))
        arms.append(f"WHEN {is_larger} AND {is_over} = 1 THEN {sentence}")
    arms += [f"WHEN {is_larger} THEN {sentence}" for _, sentence in cause.bands[:1]]
    return f"CASE {' '.join(arms)} ELSE {write(_by_leaf(model, cause.sentences, 0))} END"


def _rank(moves: list[str], place: int, least: str) -> str:
    """Return SQL for how many columns come before one, or -1 if that is no reason."""
    ahead = (
        f"CASE WHEN {other} {'>=' if at < place else '>'} {moves[place]} THEN 1 ELSE 0 END"
        for at, other in enumerate(moves)
        if at != place
    )
    return f"CASE WHEN {moves[place]} > {least} THEN {' + '.join(ahead) or 0} ELSE -1 END"


def reason_columns(
    model: Model,
    reasons: Reasons,
    add: _Add,
    write: Callable[[Any], str],
    quoted: Callable[[str], str],
) -> list[str]:
    """Add the values that the reasons need to a query, and return the SQL for each reason."""
    if not (causes := reasons.causes):
        return [f"NULLIF({quoted('')}, {quoted('')})"] * len(reasons.names)
    each = [_parts(model, cause) for cause in causes]
    keyed = {f"{i}_{j}": write(x) for i, own in enumerate(each) for j, x in enumerate(own)}
    added = iter(add("move", keyed, "DOUBLE").values())
    parts = [[next(added) for _ in own] for own in each]
    moves = [f"({' + '.join([*own[1:], own[0]])})" for own in parts]  # in Python's order
    ranks = {i: _rank(moves, i, write(reasons.least)) for i in range(len(causes))}
    sentences = {i: _sentence(model, x, parts[i], write) for i, x in enumerate(causes)}
    ranks, sentences = add("rank", ranks, "INT"), add("words", sentences, "INT")
    texts = "".join(f"\n    WHEN {n} THEN {quoted(x)}" for n, x in enumerate(reasons.sentences))
    columns = []
    for rank in range(len(reasons.names)):
        arms = " ".join(f"WHEN {ranks[i]} = {rank} THEN {sentences[i]}" for i in ranks)
        columns.append(f"CASE (CASE {arms} END){texts}\n  END")
    return columns
