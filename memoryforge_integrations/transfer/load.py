"""Bringing a stream of namespaces and rows into a store, so that a second run adds nothing twice.

Each namespace changes in one transaction. What is slow comes first, while no lock is held: reading the
source into a spool, and storing the vectors.
"""

import functools
import itertools
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from ..core.errors import InvalidInputError
from ..core.maintenance.add_parts import add_parts
from ..core.storage.admin import restore
from ..core.storage.admin.dump_rows import DumpRecord, DumpRow, DumpSource, NamespaceHeader
from ..core.storage.admin.restore import DestinationState, Replica
from ..core.storage.rows.branch import MAIN, Branch, Reader, Writer
from ..core.storage.rows.memories import Entry
from ..core.storage.rows.vectors import VECTORS_PER_TRANSACTION
from ..core.storage.store import Handle, Store
from . import write_rows
from .spool import Spool
from .write_rows import VectorSupply

_ROWS_PER_BATCH = 500


@dataclass
class LoadReport:
    """Rows are memories, links and events, and in a history each version of one."""

    namespaces: list[str] = field(default_factory=list)
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    kept: int = 0  # The store had something else under the id, and still has.
    removed: int = 0
    embedded: int = 0
    notes: list[str] = field(default_factory=list)


def load(
    store: Store,
    records: Iterable[DumpRecord],
    source: DumpSource | None = None,
    *,
    branch_name: str = MAIN,
    delete_missing: bool = False,
    replace: bool = False,
    restate: bool = False,
) -> LoadReport:
    """Make each namespace a replica if that loses nothing of its own, and otherwise add to its main.

    Args:
        source: Set if the rows are a whole MemoryForge namespace's, so that it can be made exactly.
        branch_name: Any branch but main is only added to.
        delete_missing: What the source has deleted since an earlier transfer is deleted here too.
        replace: Make each namespace exactly the source's, whatever it holds.
        restate: A memory that says something else replaces the one with its id, as in `remember`.
    """
    supply, counts = VectorSupply(store, source.embedder if source else None), Counter[str]()
    options = _Options(source if branch_name == MAIN else None, delete_missing, replace, restate)
    namespaces, notes, waiting = set[str](), list[str](), dict[str, _NamespaceLoad]()

    def store_waiting(file: IO[bytes]) -> None:
        for pending in waiting.values():
            counts.update(pending.store(store))
            notes.extend(pending.notes)
        waiting.clear()
        file.truncate(0)

    with tempfile.TemporaryFile() as file:
        for header, rows in _by_namespace(records):
            if (name := header.namespace) not in waiting:
                branch = Branch(store.database, name, branch_name)
                waiting[name] = _NamespaceLoad(branch, header, options, supply, Spool(file))
                namespaces.add(name)
            waiting[name].take(rows)
            if source:  # Another program's file may come back to a namespace.
                store_waiting(file)
        store_waiting(file)
    if counts["kept"]:
        notes.append(f"Rows that the store already had in another form, and kept: {counts['kept']:,}.")
    if dangling := counts.pop("dangling", 0):
        notes.append(f"Links left out, because they name a missing memory: {dangling:,}.")
    return LoadReport(sorted(namespaces), embedded=supply.embedded, notes=notes, **counts)


def batches(rows: Iterable[DumpRow]) -> Iterator[list[DumpRow]]:
    """Rows of one type, as many as fit in a statement. Of two with one key, the later wins."""
    for row_type, alike in itertools.groupby(rows, lambda row: row.row_type):
        size = VECTORS_PER_TRANSACTION if row_type == "memory" else _ROWS_PER_BATCH
        while batch := {row.key: row for row in itertools.islice(alike, size)}:
            yield list(batch.values())


def _by_namespace(records: Iterable[DumpRecord]) -> Iterator[tuple[NamespaceHeader, Iterator[DumpRow]]]:
    current = NamespaceHeader("")

    def header_of(record: DumpRecord) -> NamespaceHeader:
        nonlocal current
        current = record if isinstance(record, NamespaceHeader) else current
        return current

    for header, group in itertools.groupby(records, header_of):
        yield header, (row for row in group if isinstance(row, DumpRow))


@dataclass(frozen=True)
class _Options:
    source: DumpSource | None  # Set if a namespace may be made a replica of it.
    delete_missing: bool
    replace: bool
    restate: bool


class _NamespaceLoad:
    """The rows that are on their way into one namespace."""

    def __init__(
        self, branch: Branch, header: NamespaceHeader, options: _Options, supply: VectorSupply, spool: Spool
    ) -> None:
        self._branch, self._header, self._options = branch, header, options
        self._supply, self._spool = supply, spool
        self._may_replicate = branch.read(self._replicable) is not None
        self._skipped = Counter[str]()
        self.notes: list[str] = []

    def take(self, rows: Iterable[DumpRow]) -> None:
        for batch in batches(row for row in rows if row.on_main or self._may_replicate):
            wanted = batch
            if not self._may_replicate:
                new, restated, skipped = self._branch.read(functools.partial(self._partition, batch))
                wanted = new + restated
                self._skipped.update(skipped)
            if wanted:
                self._supply.stage(self._branch, wanted)
                self._spool.add(wanted)

    def store(self, store: Store) -> Counter[str]:
        """Returns the numbers of a `LoadReport`, and that of the "dangling" links."""
        if self._may_replicate:
            counts = self._branch.maintain(None, functools.partial(self._replicate, store))
            if counts is not None:
                return counts
        name = self._header.namespace
        if self._header.tips and self._branch.name != MAIN:
            self.notes.append(f"Only main of {name!r} was read, and not its other branches.")
        elif self._header.tips:
            self.notes.append(
                f"{name!r} has changed since it came here, so only main was added to, and its other branches "
                "and snapshots were left as they are."
            )
        added = self._branch.write(None, self._add) if self._spool else Counter[str]()
        add_parts(Handle(store, self._branch))
        return self._skipped + added

    def _replicable(self, reader: Reader) -> DestinationState | None:
        """None if the namespace has rows of its own, and so is only added to."""
        if (source := self._options.source) is None:
            return None
        here, header = restore.destination_state(reader), self._header
        follows = here.untouched and here.source == source.identity and here.source_clock <= header.clock
        if self._options.replace or here.empty or follows:
            return here
        tokens = {tip.token for tip in header.tips if tip.name != MAIN}
        if tokens and not (tokens <= here.tokens and here.complete):
            raise InvalidInputError(
                f"The namespace {header.namespace!r} has memories of its own at the destination, and two "
                "histories of branches and snapshots cannot be joined. Export or copy with --branch main to "
                "add that branch alone, import with another --namespace, or pass --replace to delete what "
                "is there."
            )
        return None

    def _replicate(self, store: Store, writer: Writer) -> Counter[str] | None:
        """None if someone has written to the namespace since the rows began to come."""
        options, counts = self._options, Counter[str]()
        if (here := self._replicable(writer)) is None or options.source is None:
            return None
        replica = Replica.begin(writer, self._header, options.source.identity)
        for batch in self._spool:
            new, changed = replica.put(batch)
            self._supply.settle(writer, batch, [row.id for row in changed])
            counts.update(
                added=len(new), updated=len(changed), unchanged=len(batch) - len(new) - len(changed)
            )
        if options.replace or options.delete_missing or here.empty or self._header.tips or here.tokens:
            counts["removed"] = replica.sweep(store.vectors.current(writer.connection))
        return counts

    def _add(self, writer: Writer) -> Counter[str]:
        counts, memories = Counter[str](), 0
        for batch in filter(None, ([row for row in batch if row.on_main] for batch in self._spool)):
            new, restated, skipped = self._partition(batch, writer)
            added = write_rows.put_staged(writer, self._supply, new)
            updated = write_rows.put_staged(writer, self._supply, restated)
            counts.update(skipped, added=added, updated=updated, dangling=len(new) - added)
            memories += added + updated if batch[0].row_type == "memory" else 0
        write_rows.after_writing(self._branch, writer, self._supply, memories)
        return counts

    def _partition(
        self, rows: list[DumpRow], reader: Reader
    ) -> tuple[list[DumpRow], list[DumpRow], Counter[str]]:
        """The rows that are new, those that replace one, and how many others there are."""
        known, restate = write_rows.present(reader, rows), self._options.restate
        restated, skipped = [], Counter[str]()
        for row in (row for row in rows if row.id in known):
            old = known[row.id]
            if _statement(old, restate) == _statement(row.value, restate) and _ends_alike(old, row.value):
                skipped["unchanged"] += 1
            elif restate and _kind(old) == _kind(row.value):
                restated.append(row)
            else:
                skipped["kept"] += 1
        return [row for row in rows if row.id not in known], restated, skipped


def _statement(value: object, words_only: bool) -> str:
    if not isinstance(value, Entry):
        return repr(value)
    memory = value.memory
    words = memory.kind, memory.text, memory.steps, memory.metadata
    return repr(words if words_only else (memory, value.details or None))


def _ends_alike(old: object, new: object) -> bool:
    """Whether both expire at the same time, or after the same `ttl`, which counts from each import."""
    if not (isinstance(old, Entry) and isinstance(new, Entry)):
        return True
    one, other = old.memory, new.memory
    if one.expires_at is None or other.expires_at is None or one.expires_at == other.expires_at:
        return one.expires_at == other.expires_at
    return one.expires_at - one.created_at == other.expires_at - other.created_at


def _kind(value: object) -> str | None:
    return value.memory.kind if isinstance(value, Entry) else None
