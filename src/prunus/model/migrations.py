"""Bringing a file of an earlier format up to today's, a version at a time."""

from collections.abc import Callable
from typing import Any

import msgspec

from prunus.model.file_format import VERSION, ModelFile


class _NodesOfVersion1(msgspec.Struct):
    nodes: list[dict[str, Any]]


def _from_version_1(document: dict[str, Any]) -> None:
    """Levels that a split did not list always went to the heavier child."""
    for node in msgspec.convert(document, _NodesOfVersion1).nodes:
        if isinstance(split := node.get("split"), dict):
            split["others"] = split.pop("heavier", None)


# By the version that each starts from. Version 3 only adds fields that have defaults.
_MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {1: _from_version_1}


def decode_any_version(content: bytes, version: int) -> ModelFile:
    if version == VERSION:
        return msgspec.json.decode(content, type=ModelFile)
    document = msgspec.json.decode(content)
    for step in range(version, VERSION):
        if migrate := _MIGRATIONS.get(step):
            migrate(document)
    return msgspec.convert(document, ModelFile)
