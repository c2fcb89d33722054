"""The names that views show for columns, levels and classes. Nothing else reads them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from msgspec.structs import replace as amend

from prunus.common.formats import label_text
from prunus.common.messages import InputError, no_such
from prunus.model.fitted import Model
from prunus.model.schema import BOOLEANS, Column, Label, Target, Titles


def target_with_titles(target: Target, titles: Mapping[str, str]) -> Target:
    """Return a target whose columns have these titles. An empty title brings the name back."""
    if target.outputs:
        return amend(target, outputs=tuple(target_with_titles(x, titles) for x in target.outputs))
    merged = dict(target.titles) | {x: titles[x] for x in target.names if x in titles}
    return amend(target, titles=_in_use(merged))


def _in_use(titles: Mapping[str, str]) -> Titles:
    return tuple(sorted((name, title) for name, title in titles.items() if title))


def _entries(given: Any, what: str, example: str) -> list[tuple[Any, Any]]:
    if given is not None and not hasattr(given, "items"):
        raise InputError(f"{what} must be a dict, such as {example}.")
    return [] if given is None else list(given.items())


def _title(name: object, given: Any) -> str:
    if given is not None and not isinstance(given, str):
        raise InputError(f"The label of {name!r} must be text, not {given!r}.")
    return (given or "").strip()


def _refuse_alike(shown: Iterable[str], what: str) -> None:
    for name, n_uses in Counter(shown).items():
        if n_uses > 1:
            raise InputError(f"Two {what} would both read {name!r}. Give each its own label.")


def _spellings(column: Column) -> dict[str, str]:
    """Return each text by which a user may name a level, with the level's own."""
    levels: tuple[Label, ...] = (0, 1) if column.binary else column.levels
    known = {label_text(level).strip(): label_text(level) for level in levels}
    known |= {text: label_text(level) for text, level in column.variants}
    known |= {label_text(code): text for code, text in column.labels if text in levels}
    if levels == (0, 1):  # as in Python, 1 and True are one value
        for word, value in BOOLEANS.items():
            ways = word, word.upper(), word.capitalize(), str(int(value))
            known |= dict.fromkeys(ways, label_text(levels[value]))
    return known | {label_text(level): label_text(level) for level in levels}


def _with_level_titles(column: Column, given: Any, one: str, many: str) -> Column:
    if column.kind != "category" and not column.binary:
        raise InputError(f"{column.name!r} has no {many} to label: it holds {column.kind}s.")
    known, titles = _spellings(column), dict(column.level_titles)
    for level, title in _entries(given, f"The {many} of {column.name!r}", '{"f": "female"}'):
        # A model names no rare level, and a saved one no level of a column that it never asks.
        if (text := label_text(level)) in known:
            titles[known[text]] = _title(level, title)
        elif known and not column.n_rare:
            raise no_such(f"{one} of {column.name!r} called", text, list(column.levels or (0, 1)))
    column = amend(column, level_titles=_in_use(titles))
    _refuse_alike(
        column.shown_levels((0, 1) if column.binary else None), f"{many} of {column.name!r}"
    )
    return column


def _with_class_titles(target: Target, by_name: Mapping[str, Any]) -> Target:
    if target.outputs:
        return amend(target, outputs=tuple(_with_class_titles(x, by_name) for x in target.outputs))
    if target.name not in by_name:
        return target
    column = amend(target.column, level_titles=target.class_titles)
    column = _with_level_titles(column, by_name[target.name], "class", "classes")
    return amend(target, class_titles=column.level_titles)


def relabel(model: Model, columns: Any = None, levels: Any = None, classes: Any = None) -> Model:
    """Return the model with these labels added to its own."""
    schema, target = model.schema, model.target
    titles = {
        label_text(name): _title(name, title)
        for name, title in _entries(columns, "columns", '{"inc": "Income"}')
    }
    by_column = _entries(levels, "levels", '{"sex": {"f": "female"}}')
    of_levels = {label_text(name): each for name, each in by_column}
    known = [*schema.names, *target.names, *schema.others]
    for name in (*titles, *of_levels):
        if name not in known:
            raise no_such("column", name, known)

    def labelled(column: Column) -> Column:
        column = amend(column, title=titles.get(column.name, column.title))
        if column.name not in of_levels:
            return column
        return _with_level_titles(column, of_levels[column.name], "level", "levels")

    target = _with_class_titles(target_with_titles(target, titles), of_levels)
    if _entries(classes, "classes", '{0: "stays", 1: "leaves"}'):
        if target.outputs:
            raise InputError("With several outputs, label each one's classes in levels, by name.")
        target = _with_class_titles(target, {target.name: classes})
    schema = amend(schema, columns=tuple(map(labelled, schema.columns)))
    _refuse_alike((column.shown for column in schema.columns), "columns")
    _refuse_alike((output.shown() for output in target.outputs), "outputs")
    return replace(model, schema=schema, target=target)


def _plain_target(target: Target) -> Target:
    outputs = tuple(map(_plain_target, target.outputs))
    return amend(target, titles=(), class_titles=(), outputs=outputs)


def without_labels(model: Model) -> Model:
    columns = tuple(amend(x, title="", level_titles=()) for x in model.schema.columns)
    schema = amend(model.schema, columns=columns)
    return replace(model, schema=schema, target=_plain_target(model.target))


def as_in_data(model: Model) -> Model:
    """Return a model whose words have only the data's names and values, for an export's remarks."""
    model = without_labels(model)
    own = tuple((text, text) for text in map(label_text, model.target.classes))
    return replace(model, target=amend(model.target, class_titles=own))
