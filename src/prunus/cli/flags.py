"""The library's options as flags, and flags as options."""

import contextlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import click

from prunus.common.addresses import is_address
from prunus.common.messages import InputError
from prunus.model.options import DECLARED, Options, SizingOptions, TreeOptions
from prunus.model.roles import roles_taken

if TYPE_CHECKING:
    from prunus.data.roles import Roles

_OTHER_FLAGS = {"n_leaves": "--leaves", "n_parts": "--parts", "nodes": "--node"}
# Where Python takes a dict, the flag is given once for each entry.
_ENTRIES: dict[str, dict[str, Any]] = {
    "costs": {
        "type": (str, str, float),
        "metavar": "ACTUAL PREDICTED AMOUNT",
        "help": "The cost of a mistake; others cost 1. Repeatable.",
    },
    "class_weight": {
        "metavar": "balanced|CLASS=WEIGHT",
        "help": "It changes the chances. Repeatable.",
    },
    "monotonic_cst": {
        "type": (str, click.Choice(["up", "down"])),
        "metavar": "COLUMN up|down",
        "help": "The prediction may only move this way; of two classes, the chance of "
        "--event-class if that is given, else of the last. Repeatable.",
    },
}
_QUOTED = r"""(?<![\w=])(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_KEYWORD = re.compile(
    rf"{_QUOTED}|(?<![\w/.-])(?P<name>[a-z_]+)(?:(?P<equals>=)(?P<value>'[^']*'|\w*))?(?![\w/]|\.\w)"
)


def _count_share_or_word(text: str) -> int | float | str:
    """Read a flag's text as an integer, else as a float, else as it is.

    The library checks the value, and names what it would accept.
    """
    for convert in (int, float):
        with contextlib.suppress(ValueError):
            return convert(text)
    return text


def flag_for(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return the Click flag for an option, as `prunus.model.options` declares it."""
    description, check, flag = DECLARED[name]
    details: dict[str, Any] = {"metavar": "NAME", "help": description}
    if name in _ENTRIES:
        details = _ENTRIES[name] | {"multiple": True}
    elif check and check.is_number:
        details |= {"type": _count_share_or_word, "metavar": "N"}
        if name == "adjustments":
            details |= {"is_flag": False, "flag_value": "auto", "metavar": "[N]"}
    elif check:
        plain = "; or none, for plain CART" if name == "method" else ""
        details["help"] += f" It is {check.wanted.partition(', or ')[0]}{plain}."
    return click.option(flag or f"--{name.replace('_', '-')}", name, **details)


def with_flags(message: str, commands: Iterable[click.Command]) -> str:
    """Rewrite each keyword in a library message as its flag. Users' text in quotes stays."""
    from prunus.common.formats import shell_word

    options = (x for command in commands for x in command.params if isinstance(x, click.Option))
    flags = {option.name: option.opts[-1] for option in options} | _OTHER_FLAGS

    def flag(found: re.Match[str]) -> str:
        name, value = found["name"], (found["value"] or "").strip("'")
        if name not in flags or name is None:
            return found[0]
        is_subject = found.start() == 0 and message[found.end() :].startswith(" must be")
        if not (found["equals"] or "_" in name or name in ("cp", "cv") or is_subject):
            return found[0]  # a plain word, such as "missing"
        value = shell_word(value) if name == "blanks" and value else value
        return flags[name] if value in ("", "True") else f"{flags[name]} {value}"

    return _KEYWORD.sub(flag, message)


def pop_fields(kind: Any, arguments: dict[str, Any]) -> Any:
    """Take a dataclass's fields out of a command's arguments."""
    return kind(**{x.name: arguments.pop(x.name) for x in fields(kind) if x.name in arguments})


def pop_validation(data: str, arguments: dict[str, Any]) -> tuple[str | None, str | None]:
    """Take the source of any validation rows, and their query, out of a command's arguments."""
    source, query = arguments.pop("validation"), arguments.pop("validation_query")
    if is_address(source) and query is None:
        raise InputError("--validation is a database, so give --validation-query too.")
    return source or (data if query else None), query


def pop_roles(
    targets: Sequence[str | None], arguments: dict[str, Any], with_folds: bool = True
) -> "Roles":
    """Take the roles, and how to read the columns, out of a command's arguments."""
    from prunus.data.roles import READINGS, Roles

    keywords = {
        role.keyword: arguments.pop(role.keyword) for role in roles_taken(with_folds).values()
    }
    readings = {name: arguments.pop(name) for name in ("task", *READINGS) if name in arguments}
    return replace(Roles.of(targets, keywords, with_folds), **readings)


def _class_weight(given: Sequence[str]) -> Any:
    if not given or list(given) == ["balanced"]:
        return "balanced" if given else None
    try:
        return {item.rpartition("=")[0]: float(item.rpartition("=")[2]) for item in given}
    except ValueError:
        raise InputError("--class-weight takes balanced, or CLASS=WEIGHT.") from None


def costs_of(entries: Iterable[tuple[str, str, float]]) -> dict[tuple[str, str], float] | None:
    return {(actual, said): amount for actual, said, amount in entries} or None


def make_options(arguments: dict[str, Any], roles: "Roles", names: list[str]) -> Options:
    from prunus.data.text.spellings import find_name

    given = {name: value for name, value in arguments.items() if value is not None}
    directions = {
        names[find_name(name, names)]: 1 if way == "up" else -1
        for name, way in given["monotonic_cst"]
    }
    categorical = [name for name in roles.categorical if name in roles.features(names)]
    given["costs"] = costs_of(given["costs"])
    given["class_weight"] = _class_weight(given["class_weight"])
    given["monotonic_cst"] = directions or None
    given["categorical"] = categorical or "auto"
    if given.get("method") != "none":
        return Options(**given)
    del given["method"]
    for name in (option.name for option in fields(SizingOptions)):
        if name in given and not hasattr(TreeOptions, name):
            flag = DECLARED[name].flag or f"--{name.replace('_', '-')}"
            raise InputError(f"--method none chooses no size, so it takes no {flag}.")
    return Options.plain_cart(**given)
