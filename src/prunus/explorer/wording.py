"""The library's messages in the page's words. The library names things by their Python keywords."""

import re
from collections.abc import Collection
from dataclasses import fields

from prunus.data.files.cells import Reading
from prunus.model.options import DECLARED
from prunus.model.roles import ROLES

READING_LABELS = {
    "": "Predictor",
    "categorical": "Predictor, as categories",
    "numeric": "Predictor, as numbers",
    "ignore": "Left out",
}

# Advice that only Python can follow, with what to do on the page instead.
_ADVICE = {
    r", with (nodes|column)=(?=\.)": "",
    r"with nodes=(\d+)": r"at node \1",
    r"name its node in nodes=": "select its node and prune it",
    r"(Give|Pass the frame to read_table, with) decimal='.'( or decimal='.')*": (
        "Read the table again, and state its decimal mark"
    ),
    r"(Give|Pass the frame to read_table, with) date_order='\w+'( or date_order='\w+')*": (
        "Read the table again, and state the order of day, month and year"
    ),
    r"(Name it in|Convert it, with read_table's) (?=numeric=)": "Then choose ",
    r"(name it in|name the column in|give) (?=categorical=)": "choose ",
    r"\bset (?=[a-z_]+=)": "start prunus again with ",
    r"\bUse (?=[a-z_]+=)": "Start prunus again with ",
    r"name the one to pick with event_class": "choose the one to pick out",
    r"Pass a splitter as cv": "Give one of the two columns another use",
    r"Every view shows the numbers": "Select another",
    r"[Tt]he target y\b": "The target",
}
_ON_THE_PAGE = {
    **{name: f"“{label}”" for name, label in READING_LABELS.items() if name},
    **{role.keyword: f"the {re.split('[,:]', role.label)[0]} column" for role in ROLES.values()},
    "threshold": "the threshold",
    "levels": "the levels",
    "top": "the budget",
    "profits": "the table of profits",
    "nodes": "the nodes",
    "column": "the column",
    "n_leaves": "the number of groups",
    "n_parts": "the number of parts",
    "max_leaves": "the limit on groups",
    "validation": "the second table",
}
_SETTINGS = {
    **{x: f"the setting “{x.replace('_', ' ')}”" for x in DECLARED},
    **{x.name: f"the setting “{x.name.replace('_', ' ')}”" for x in fields(Reading)},
    "max_depth": "the limit on depth",
    "max_leaf_nodes": "the limit on groups",
    "min_samples_leaf": "the minimum for a group",
    "min_samples_split": "the minimum for a split",
    "min_weight_fraction_leaf": "the minimum weight for a group",
    "monotonic_cst": "the fixed direction",
    "class_weight": "the weighting of classes",
    "ccp_alpha": "the penalty for each group",
    "cp": "the relative penalty for each group",
    "cv": "the choice of folds",
}
_QUOTED = r"""(?<![\w=])(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_KEYWORD = (
    r"(?<![\w/.-])(?P<name>[a-z_]+)(?P<equals>=(?P<value>'[^']*'|\w+(?:\.\d+)?)?)?(?![\w/]|\.\w)"
)


def _with_page_advice(message: str) -> str:
    for advice, instead in _ADVICE.items():
        found = re.finditer(f"{advice}|(?P<quoted>{_QUOTED})", message)
        for match in reversed([match for match in found if not match["quoted"]]):
            message = message[: match.start()] + match.expand(instead) + message[match.end() :]
    return message


def in_page_words(message: str, columns: Collection[str] = ()) -> str:
    """Reword every keyword in a message. Text in quotes and the names of `columns` stay."""
    message, names = _with_page_advice(message), _SETTINGS | _ON_THE_PAGE

    def reworded(found: re.Match[str]) -> str:
        name, value, before = found["name"], found["value"], message[: found.start()]
        if name not in names or (name in columns and not found["equals"]):
            return found[0]
        is_subject = not before and message[found.end() :].startswith(" must be")
        if not (found["equals"] or "_" in name or name in ("cp", "cv") or is_subject):
            return found[0]  # a plain word, such as "missing"
        words = names[name]
        if before.endswith((" a ", " no ")):
            words = words.removeprefix("the ")
        if value and value.startswith("'"):
            words += f" as “{value[1:-1].replace('_', ' ')}”"
        elif value:
            words += f" of {value}"
        if not before or before.endswith((". ", "? ")):
            words = words[0].upper() + words[1:]
        return words

    return re.sub(f"{_QUOTED}|{_KEYWORD}", reworded, message)
