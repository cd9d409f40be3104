"""The records that a namespace's memories should have in AgentCore."""

import functools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ...core.errors import InvalidInputError
from ...core.records import MARK_KINDS, PART_KIND
from ...core.storage.admin import dump
from ...core.storage.admin.sync_ledger import LedgerLine, PartKey
from ...core.storage.rows.branch import Branch
from ...core.storage.rows.memories import Entry
from . import record_format
from .from_records import EXTRACTED
from .record_format import Part


@dataclass(frozen=True)
class ExpectedRecord:
    """One record that AgentCore should hold: a memory, and which part of it."""

    entry: Entry
    part: Part


@dataclass
class ExpectedRecords:
    """The records that a branch should have in AgentCore.

    Iterating also notes which ids the branch holds, so that the methods can then tell which records are
    left over.
    """

    branch: Branch
    kinds: Collection[str] | None
    target: str | None
    unfit: dict[str, str] = field(default_factory=dict)  # Why, by id.
    _parts: dict[str, int | None] = field(default_factory=dict)  # None if the memory is left as it is.

    def __iter__(self) -> Iterator[ExpectedRecord]:
        after = ""
        while page := self.branch.read(functools.partial(dump.readable_after, id=after)):
            for entry, edges in page:
                after = entry.memory.id
                self._parts[after] = None
                is_from_there = (
                    self.target is not None and (entry.details or {}).get(EXTRACTED) == self.target
                )
                if is_from_there or not self._includes(entry.memory.kind):
                    continue
                try:
                    parts = record_format.split(self.branch.namespace, entry, edges)
                except InvalidInputError as error:
                    self.unfit[after] = str(error)
                    continue
                self._parts[after] = len(parts)
                yield from (ExpectedRecord(entry, part) for part in parts)

    def knows(self, id: str) -> bool:
        return id in self._parts

    def is_extra_part(self, key: PartKey) -> bool:
        parts = self._parts.get(key[0])
        return parts is not None and key[1] >= parts

    def has_dropped(self, line: LedgerLine) -> bool:
        return self.is_extra_part(line.key) or (not self.knows(line.id) and self._includes(line.kind))

    def _includes(self, kind: str) -> bool:
        return kind not in (PART_KIND, *MARK_KINDS) if self.kinds is None else kind in self.kinds
