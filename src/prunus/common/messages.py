"""Errors and notices, and the words and names that they share."""

import difflib
import warnings
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """A mistake in the user's data or options. Any other exception is a fault of prunus.

    Messages name an option by its Python keyword, as `max_depth` or `missing='em'`; the command
    line rewrites those as its flags.
    """


class PrunusWarning(UserWarning):
    """A warning about something in the data that the analyst should know."""


def notify(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        warnings.warn(notice, PrunusWarning, stacklevel=3)


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def listed(items: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def no_such(what: str, name: object, known: Sequence[object]) -> InputError:
    """Return the error for an unknown name, which suggests the nearest match."""
    folded = {str(other).casefold(): other for other in known}
    near = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    hint = f"Did you mean {folded[near[0]]!r}?" if near else f"There are: {listed(known, 12)}."
    return InputError(f"There is no {what} {name!r}. {hint}")


def unused_names(wanted: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return the wanted names, numbered where they would clash. Like a database, ignore case."""
    used, names = {name.casefold() for name in taken}, []
    for name in wanted:
        candidate, number = name, 1
        while candidate.casefold() in used:
            number += 1
            candidate = f"{name}_{number}"
        used.add(candidate.casefold())
        names.append(candidate)
    return names
