"""Bringing a stream of namespaces and rows into a store, so that a second run adds nothing twice."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..core.errors import InvalidInputError
from ..core.maintenance.add_parts import add_parts
from ..core.storage.admin import restore
from ..core.storage.admin.dump_rows import DumpRecord, DumpRow, DumpSource, NamespaceHeader
from ..core.storage.admin.restore import Replica
from ..core.storage.rows.branch import MAIN, Branch, Writer
from ..core.storage.rows.memories import Entry
from ..core.storage.rows.vectors import VECTORS_PER_TRANSACTION
from ..core.storage.store import Handle, Store
from . import write_rows
from .write_rows import VectorSupply

_ROWS_PER_TRANSACTION = 500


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
        mirror: What the source has deleted since an earlier transfer is deleted here too.
        replace: Make each namespace exactly the source's, whatever it holds.
        restate: A memory that says something else replaces the one with its id, as in `remember`.
    """
    report, supply = LoadReport(), VectorSupply(store, source.embedder if source else None)
    dangling = 0
    for header, rows in _by_namespace(records):
        branch = Branch(store.database, header.namespace, branch_name)
        report.namespaces.append(header.namespace)
        if (
            source
            and branch_name == MAIN
            and (started := _start_replica(branch, header, source, delete_missing, replace))
        ):
            _replicate(store, *started, supply, rows, report)
            continue
        if header.tips and branch_name != MAIN:
            report.notes.append(f"Only main of {header.namespace!r} was read, and not its other branches.")
        elif header.tips:
            report.notes.append(
                f"{header.namespace!r} has changed since it came here, so only main was added to, and its "
                "other branches and snapshots were left as they are."
            )
        for batch in batches(row for row in rows if row.on_main):
            dangling += _add(branch, supply, batch, report, restate)
        add_parts(Handle(store, branch))
    if report.kept:
        report.notes.append(f"Rows that the store already had in another form, and kept: {report.kept:,}.")
    if dangling:
        report.notes.append(f"Links left out, because they name a missing memory: {dangling:,}.")
    report.namespaces, report.embedded = sorted(set(report.namespaces)), supply.embedded
    return report


def batches(rows: Iterable[DumpRow]) -> Iterator[list[DumpRow]]:
    """Rows of one type, as many as fit in a transaction. Of two with one key, the later wins."""
    for row_type, alike in itertools.groupby(rows, lambda row: row.row_type):
        size = VECTORS_PER_TRANSACTION if row_type == "memory" else _ROWS_PER_TRANSACTION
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


def _start_replica(
    branch: Branch, header: NamespaceHeader, source: DumpSource, delete_missing: bool, replace: bool
) -> tuple[Replica, bool] | None:
    """The replica, and whether to sweep it. None if the namespace has its own rows and is only added to."""

    def decide(writer: Writer) -> tuple[Replica, bool] | None:
        here = restore.destination_state(writer)
        follows = here.untouched and here.source == source.identity and here.source_clock <= header.clock
        if replace or here.empty or follows:
            sweep = replace or here.empty or delete_missing or bool(header.tips or here.tokens)
            return Replica(branch, restore.begin(writer, header, source.identity)), sweep
        tokens = {tip.token for tip in header.tips if tip.name != MAIN}
        if tokens and not (tokens <= here.tokens and here.complete):
            raise InvalidInputError(
                f"The namespace {header.namespace!r} has memories of its own at the destination, and two "
                "histories of branches and snapshots cannot be joined. Export or copy with --branch main to "
                "add that branch alone, import with another --namespace, or pass --replace to delete what "
                "is there."
            )
        return None

    return branch.maintain(None, decide)


def _replicate(
    store: Store,
    replica: Replica,
    sweep: bool,
    supply: VectorSupply,
    rows: Iterable[DumpRow],
    report: LoadReport,
) -> None:
    for batch in batches(rows):
        new, changed = replica.put(batch, *supply.for_rows(replica.branch, batch))
        report.added += len(new)
        report.updated += len(changed)
        report.unchanged += len(batch) - len(new) - len(changed)
    if sweep:
        report.removed += replica.sweep(store.vectors.current())
    replica.finish()


def _add(branch: Branch, supply: VectorSupply, rows: list[DumpRow], report: LoadReport, restate: bool) -> int:
    """Returns how many links had a missing end."""
    known = branch.read(lambda reader: write_rows.present(reader, rows))
    new, restated = [row for row in rows if row.id not in known], []
    for row in (row for row in rows if row.id in known):
        old = known[row.id]
        if _statement(old, restate) == _statement(row.value, restate) and _ends_alike(old, row.value):
            report.unchanged += 1
        elif restate and _kind(old) == _kind(row.value):
            restated.append(row)
        else:
            report.kept += 1
    added = write_rows.put(branch, supply, new, overwrite=False)
    report.added += added
    report.updated += write_rows.put(branch, supply, restated, overwrite=True)
    return len(new) - added if rows[0].row_type == "link" else 0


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
