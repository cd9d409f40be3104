"""Putting memories together again from AgentCore's records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ...core.errors import InvalidInputError
from ...core.experience.calls.call import as_text
from ...core.memories.confidence import UNRATED
from ...core.records import Edge, Memory
from ...core.storage.rows.memories import Entry
from ...core.util import clock
from . import ratings, record_format
from .memory_resource import MemoryResource, path_of
from .ratings import Totals
from .record_api import Record
from .record_format import Part

EXTRACTED = "agentcore_extracted"  # In a memory's details: the AgentCore memory that it came from.


@dataclass(frozen=True)
class AssembledMemory:
    entry: Entry  # As its source wrote it.
    edges: list[Edge]
    records: Sequence[Record]
    parts: Sequence[Part]  # None, if AWS extracted it.

    @property
    def totals(self) -> Totals:
        return self.parts[0].ratings if self.parts else {}

    @property
    def rated(self) -> Entry:
        return ratings.applied(self.entry, self.totals)


@dataclass
class Assembly:
    found: dict[str, AssembledMemory] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # Why, by id.


def namespace_of(resource: MemoryResource, record: Record) -> str:
    claimed = record.part.content["namespace"] if record.part else None
    # IAM guards the path, so a body counts only where its namespace's records belong.
    return claimed if claimed and path_of(claimed) == record.path else resource.owner(record.path)


def id_of(record: Record) -> str:
    return record.part.key[0] if record.part else record.id


def assemble(resource: MemoryResource, records: Iterable[Record]) -> Assembly:
    """The unexpired memories in one namespace's records."""
    by_id, assembly = defaultdict(list), Assembly()
    for record in records:
        by_id[id_of(record)].append(record)
    for id, own in by_id.items():
        try:
            found = _ours(own) if any(record.part for record in own) else _extracted(resource, own[0])
        except InvalidInputError as error:
            assembly.unreadable[id] = str(error)
            continue
        if (expiry := found.entry.memory.expires_at) is None or expiry > clock.now():
            assembly.found[id] = found
    return assembly


def _ours(records: Sequence[Record]) -> AssembledMemory:
    versions: defaultdict[str, dict[int, tuple[Record, Part]]] = defaultdict(dict)
    pairs = [(record, record.part) for record in records if record.part]
    for record, part in sorted(pairs, key=lambda pair: (sum(pair[1].ratings.values()), pair[0].created_at))[
        ::-1
    ]:
        versions[part.content["hash"]].setdefault(part.key[1], (record, part))
    for version in versions.values():
        own, parts = zip(*(version[number] for number in sorted(version)), strict=True)
        if len(parts) == parts[0].content["parts"]:
            return AssembledMemory(*record_format.join(parts), own, parts)
    raise InvalidInputError("Some of its parts are missing or not listed yet.")


def _extracted(resource: MemoryResource, record: Record) -> AssembledMemory:
    if not record.text:
        raise InvalidInputError("Its record has no text.")
    metadata = {
        key: _plain(*value.values())
        for key, value in record.metadata.items()
        if not key.startswith("x-amz-agentcore-")
    }
    metadata["agentcore_namespace"] = record.path
    created_at = record.created_at.astimezone(UTC)
    memory = Memory(record.id, as_text(record.text), "semantic", metadata, UNRATED, created_at, None)
    return AssembledMemory(Entry(memory, {EXTRACTED: resource.id}), [], [record], ())


def _plain(value: Any) -> Any:
    return value.astimezone(UTC).isoformat() if isinstance(value, datetime) else value
