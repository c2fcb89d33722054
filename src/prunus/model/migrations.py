"""Bringing a file of an earlier format up to today's, a version at a time."""

from collections.abc import Callable
from typing import Any

import msgspec

from prunus.model.file_format import VERSION, ModelFile
from prunus.model.saved_options import options_from_plain
from prunus.model.schema import reads_as_yes


class _NodesOfVersion1(msgspec.Struct):
    nodes: list[dict[str, Any]]


def _from_version_1(document: dict[str, Any]) -> None:
    """Levels that a split did not list always went to the heavier child."""
    for node in msgspec.convert(document, _NodesOfVersion1).nodes:
        if isinstance(split := node.get("split"), dict):
            split["others"] = split.pop("heavier", None)


def _from_version_2(document: dict[str, Any]) -> None:
    """The event was the last class if that read as "yes", and constraints were only an option."""
    file = msgspec.convert(document, ModelFile)
    if 0 < len(classes := file.target.classes) <= 2 and file.nodes:
        is_yes = reads_as_yes(classes[-1])
        shares = file.nodes[0].observed
        document["target"]["event"] = len(classes) - 1 if is_yes else shares.index(min(shares))
    given = options_from_plain(file.options).monotonic_cst
    if isinstance(given, dict):
        by_position = {file.schema.position(name): way for name, way in given.items()}
        given = [by_position.get(index, 0) for index in range(len(file.schema.columns))]
    if isinstance(given, list):
        document["recipe"]["monotone"] = [int(way) for way in given]


def _from_version_4(document: dict[str, Any]) -> None:
    """Survival curves were exact, so a median was read from them. They remain the predictions."""
    file = msgspec.convert(document, ModelFile)
    for node, fields in zip(file.nodes, document["nodes"], strict=True):
        steps = zip(*node.survival or (), strict=True)
        fields["median"] = next((time for time, share in steps if share <= 0.5 + 1e-12), None)


# By the version that each starts from. Version 4 only added fields.
_MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {
    1: _from_version_1,
    2: _from_version_2,
    4: _from_version_4,
}


def decode_any_version(content: bytes, version: int) -> ModelFile:
    if version == VERSION:
        return msgspec.json.decode(content, type=ModelFile)
    document = msgspec.json.decode(content)
    for start, migrate in _MIGRATIONS.items():
        if start >= version:
            migrate(document)
    return msgspec.convert(document, ModelFile)
