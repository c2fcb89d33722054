"""Texts that are one word, or one name, typed in different ways."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from prunus.common.messages import InputError, no_such
from prunus.model.schema import RARE_ROWS

RARE_SPELLING = 0.1  # as a share of the rows that have the usual spelling
PADDING = " \t\r\n\xa0\u200b\ufeff\0"


def clean(text: str) -> str:
    # Not by Arrow: some releases decompose accents when asked to compose them.
    return unicodedata.normalize("NFC", text.strip(PADDING))


def _tidy(text: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFKC", text.strip(PADDING)).split())
    return tidy.removesuffix(".") if tidy[-2:-1].isalpha() else tidy


def fold(text: str) -> str:
    """Return what stays the same when a word is typed in another case, width or spacing."""
    return _tidy(text).casefold()


def is_word(text: str) -> bool:
    """Say whether a text is a word. In single letters and codes with digits, case may matter."""
    return sum(map(str.isalpha, text)) > 1 and not any(map(str.isdigit, text))


def _commonest(seen: Counter[str]) -> str:
    return max(sorted(seen), key=seen.__getitem__)


def _usual_cases(cases: Counter[str]) -> dict[str, str]:
    """Map each way to capitalise one word to the way that it stands for.

    Only a rare way joins a common one. If two are common, as AA and Aa may be, case has a meaning.
    """
    usual = _commonest(cases)
    common = [x for x, n in cases.items() if n >= max(RARE_SPELLING * cases[usual], RARE_ROWS)]
    return {case: case if common[1:] else usual for case in cases}


def usual_spellings(texts: Sequence[str], counts: Sequence[int]) -> dict[str, str]:
    """Map each stray spelling of a word to the usual one."""
    words = defaultdict[str, Counter[str]](Counter)
    for text, count in zip(texts, counts, strict=True):
        if count and is_word(text):
            words[fold(text)][text] += count
    strays: dict[str, str] = {}
    for seen in (seen for seen in words.values() if len(seen) > 1):
        cases, spellings = Counter[str](), defaultdict[str, Counter[str]](Counter)
        for text, count in seen.items():
            cases[_tidy(text)] += count
        meant = _usual_cases(cases)
        for text, count in seen.items():
            spellings[meant[_tidy(text)]][text] = count
        strays |= {text: _commonest(alike) for alike in spellings.values() for text in alike}
    return {text: usual for text, usual in strays.items() if text != usual}


def find_names(wanted: str, names: Sequence[str]) -> list[int]:
    """Return the positions of a name or, failing that, of those that differ in case or spacing."""
    for simplify in (str, fold, lambda name: re.sub(r"[ _-]", "", fold(name))):
        simple = simplify(wanted)
        if found := [place for place, name in enumerate(names) if simplify(name) == simple]:
            return found
    return []


def find_name(wanted: str, names: Sequence[str]) -> int:
    """Return the position of the one column with a name, allowing for case and spacing."""
    found = find_names(wanted, names)
    if not found:
        raise no_such("column", wanted, names)
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {wanted!r}. Give each its own name.")
    return found[0]
