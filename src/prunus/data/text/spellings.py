"""Texts that are one word, or one name, typed in different ways."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from prunus.messages import InputError, no_such

PADDING = " \t\r\n\xa0\u200b\ufeff\0"


def clean(text: str) -> str:
    # Not by Arrow: some releases decompose accents when asked to compose them.
    return unicodedata.normalize("NFC", text.strip(PADDING))


def fold(text: str) -> str:
    """What stays the same when a word is typed in another case, width or spacing."""
    folded = " ".join(unicodedata.normalize("NFKC", text.strip(PADDING)).casefold().split())
    return folded.removesuffix(".") if folded[-2:-1].isalpha() else folded


def is_word(text: str) -> bool:
    """Unlike single letters and codes with digits, in which case may matter."""
    return sum(map(str.isalpha, text)) > 1 and not any(map(str.isdigit, text))


def usual_spellings(texts: Sequence[str], counts: Sequence[int]) -> dict[str, str]:
    """For each word that is typed in several ways, its commonest spelling by the others."""
    words = defaultdict[str, Counter[str]](Counter)
    for text, count in zip(texts, counts, strict=True):
        if count and is_word(text):
            words[fold(text)][text] += count
    return {
        text: usual
        for seen in words.values()
        for text in seen
        if text != (usual := max(sorted(seen), key=seen.__getitem__))
    }


def find_names(wanted: str, names: Sequence[str]) -> list[int]:
    """The columns of that name or, failing that, those that differ in case or spacing."""
    for simplify in (str, fold, lambda name: re.sub(r"[ _-]", "", fold(name))):
        simple = simplify(wanted)
        if found := [place for place, name in enumerate(names) if simplify(name) == simple]:
            return found
    return []


def find_name(wanted: str, names: Sequence[str]) -> int:
    """As `find_names`, where there must be just one."""
    found = find_names(wanted, names)
    if not found:
        raise no_such("column", wanted, names)
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {wanted!r}. Give each its own name.")
    return found[0]
