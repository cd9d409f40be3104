"""`memoryforge agentcore pull`: bringing every record back into a database."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...core.maintenance.add_parts import add_parts
from ...core.records import Edge
from ...core.storage.admin import dump, sync_ledger
from ...core.storage.admin.dump_rows import DumpRow
from ...core.storage.admin.sync_ledger import Ledger, LedgerLine, PartKey, run_lock
from ...core.storage.db import tables
from ...core.storage.rows import links, memories
from ...core.storage.rows.branch import MAIN, Branch, Reader, chunks
from ...core.storage.rows.memories import Entry
from ...core.storage.rows.vectors import VECTORS_PER_TRANSACTION
from ...core.storage.store import Handle, Store
from ...core.util import clock
from ...transfer import write_rows
from ...transfer.json_fields import to_fields
from ...transfer.load import batches
from ...transfer.write_rows import VectorSupply
from . import memory_resource, ratings, record_format
from .from_records import EXTRACTED, AssembledMemory, assemble, namespace_of
from .migrate import LOCK, Progress
from .record_api import Record, Records
from .report import Failure


@dataclass
class Pulled:
    """The counts are of memories."""

    memory_id: str
    namespaces: list[str] = field(default_factory=list)
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    kept: int = 0  # Changed in the database since it was migrated, and left so.
    failures: list[Failure] = field(default_factory=list)


def pull_records(
    store: Store,
    namespace: str | None,
    branch_name: str,
    memory_id: str | None,
    region: str | None,
    progress: Progress,
) -> Pulled:
    with run_lock(store.database, LOCK) as confirm_lock:
        records = Records(target := memory_resource.find(memory_id, region), region)
        by_namespace: defaultdict[str, dict[str, Record]] = defaultdict(dict)
        for record in (record for path in target.paths(namespace) for record in records.under(path)):
            progress("Reading", 1)
            by_namespace[namespace_of(target, record)][record.id] = record
        migrated = (name for each, name in sync_ledger.scopes(store.database) if each == target.id)
        names = sorted(name for name in {*by_namespace, *migrated} if namespace in (None, name))
        write_rows.require_writable(store, names, branch_name)
        pulled, supply = Pulled(target.id, names), VectorSupply(store, None)
        for name in names:
            ledger = Ledger(store.database, target.id, name)
            lines = ledger.lines()
            assembly = assemble(target, _up_to_date(records, by_namespace.pop(name, {}), lines))
            pulled.failures += [Failure(name, *unreadable) for unreadable in assembly.unreadable.items()]
            branch, taken = Branch(store.database, name, branch_name), []
            for some in chunks(list(assembly.found.values()), VECTORS_PER_TRANSACTION):
                confirm_lock()
                taken += _store(branch, supply, some, lines, pulled)
                progress("Storing", len(some))
            for batch in batches(DumpRow.of(edge) for found in taken for edge in found.edges):
                write_rows.put(branch, supply, batch, overwrite=False)
            add_parts(Handle(store, branch))
            if branch_name != MAIN:
                continue  # With these in the ledger, migrating main would delete them from AgentCore.
            if ledger.is_new():
                ledger.set_doubt(clock.now())
            ledger.note([line for found in assembly.found.values() for line in _lines(found)])
        return pulled


def _up_to_date(
    records: Records, listed: dict[str, Record], lines: Mapping[PartKey, LedgerLine]
) -> Iterator[Record]:
    """The list lags, and a migration would write an old version back.

    So a migrated record is read by its id, unless the ledger confirms what the list shows.
    """
    for line in lines.values():
        shown = listed.pop(line.record_id, None)
        is_confirmed = shown and shown.part and shown.part.hash == line.hash
        yield from filter(None, [shown if is_confirmed else records.get(line.record_id, line.created_at)])
    for shown in listed.values():
        yield from filter(None, [records.get(shown.id) if shown.part else shown])


def _store(
    branch: Branch,
    supply: VectorSupply,
    some: Sequence[AssembledMemory],
    lines: Mapping[PartKey, LedgerLine],
    pulled: Pulled,
) -> list[AssembledMemory]:
    """Returns those whose links belong here too."""
    local = branch.read(functools.partial(_with_links, [found.entry.memory.id for found in some]))
    written, taken, unlinked = [], [], set[Edge]()
    for found in some:
        entry, edges = local.get(found.entry.memory.id, (None, []))
        if entry is None or _may_be_replaced(branch.namespace, entry, edges, found, lines):
            result = found.rated
            taken.append(found)
            unlinked |= set(edges) - set(found.edges) if found.parts else set()
        else:
            same_text = entry.searched_text == found.entry.searched_text
            result = ratings.applied(entry, found.totals) if same_text else entry
        if entry is None or not _same(entry, result):
            written.append(DumpRow.of(result))
        if entry is None:
            pulled.added += 1
        elif not _same(result, found.rated):
            pulled.kept += 1
        elif _same(entry, result):
            pulled.unchanged += 1
        else:
            pulled.updated += 1
    write_rows.put(branch, supply, written, overwrite=True)
    if unlinked:
        branch.write(None, lambda writer: writer.delete(tables.links, map(links.id_of, unlinked)))
    return taken


def _may_be_replaced(
    namespace: str,
    entry: Entry,
    edges: list[Edge],
    found: AssembledMemory,
    lines: Mapping[PartKey, LedgerLine],
) -> bool:
    """Whether the database's memory has nothing of its own that taking AgentCore's would lose."""
    if not found.parts:
        return (entry.details or {}).keys() == {
            EXTRACTED
        } and entry.memory.metadata == found.entry.memory.metadata
    if _same(entry, found.rated) and set(edges) <= set(found.edges):
        return True
    line = lines.get((entry.memory.id, 0))
    return line is not None and line.hash == record_format.split(namespace, entry, edges)[0].hash


def _same(one: Entry, other: Entry) -> bool:
    return repr(to_fields(one)) == repr(to_fields(other))


def _with_links(ids: list[str], reader: Reader) -> dict[str, tuple[Entry, list[Edge]]]:
    entries = list(memories.fetch(reader, ids).values())
    return {entry.memory.id: (entry, edges) for entry, edges in dump.with_links(reader, entries)}


def _lines(found: AssembledMemory) -> Iterator[LedgerLine]:
    for record, part in zip(found.records, found.parts, strict=False):
        yield LedgerLine(*part.key, found.entry.memory.kind, record.id, part.hash, record.created_at)
