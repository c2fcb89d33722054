"""The address of a database, whose password is never shown or kept."""

import os
import re
from urllib.parse import quote, unquote

# A scheme; or what is left of one that was mistyped, before a password.
_START = re.compile(r"\s*[A-Za-z][\w+.-]+(?:[\w+:.-]*://|(?://.*)?:.*@)", re.DOTALL)
# A password may hold any character, so it runs to the last @. A port and a path are not one.
_AFTER_USER = re.compile(r"(://[^:/\s]*):(?!\d+/[^@?]*\?\w+=)(.*)(?=@)", re.DOTALL)
_AS_SETTING = re.compile(r"(?i)\b(?:ssl)?(?:password|pwd)\s*=\s*('[^']*'|[^&\s]*)&?")


def is_address(source: object) -> bool:
    """Say whether a source names a database by an address, be it one that prunus cannot read."""
    if not isinstance(source, str) or os.path.exists(source):
        return False
    return bool(_START.match(source) or _AS_SETTING.search(source))


def without_password(text: str) -> str:
    """Return an address, or a message that may quote one, with any password left out."""
    return _AS_SETTING.sub("", _AFTER_USER.sub(r"\1", text))


def passwords_in(address: str) -> list[str]:
    """Return an address's passwords, as typed and decoded, the longest first."""
    typed = [x[1] for x in _AFTER_USER.findall(address)] + _AS_SETTING.findall(address)
    if "://" not in address:
        typed += re.findall(r"(?s):(.*)@", address)
    ways = {way for x in typed if x for way in (x, unquote(x), quote(unquote(x), safe=""))}
    return sorted(ways, key=len, reverse=True)


def with_encoded_password(address: str) -> str:
    """Return an address with its password escaped, or a driver would take parts for the host."""
    return _AFTER_USER.sub(lambda x: f"{x[1]}:{quote(unquote(x[2]), safe='')}", address)
