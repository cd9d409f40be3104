"""Moving a whole store to another embedder, while it stays in use."""

from collections.abc import Callable

from ..embeddings import Embedder
from ..storage.admin import missing_vectors
from ..storage.db.database import Database
from ..storage.rows import lineage
from ..storage.rows.branch import Branch
from ..storage.rows.embedders import KEYWORDS_ONLY, EmbedderId, VectorCatalog
from ..storage.rows.vectors import VectorTable
from ..storage.store import Handle, Store
from .add_parts import add_parts

Progress = Callable[[int, int], None]  # Takes how many rows are done, and of how many.


def reembed_store(store: Store, progress: Progress = lambda done, total: None) -> int:
    """Make the store's vectors those of the embedder it was opened with; return how many were computed.

    The new vectors go to a table of their own, and searches use the old one until that is full. What
    is done is what that table holds, so a run that was cut short continues where it stopped.
    """
    catalog, database, embedder = store.vectors, store.database, store.embedder
    wanted = embedder_id_of(embedder)
    known = database.read(catalog.generations)
    newest = known[-1] if known else None
    alike = [old for old in known if old.embedder_id == wanted and (old.active or old is newest)]
    target = catalog.prepare(alike[0].number if alike else newest.number + 1 if newest else 1, wanted)
    table, done = catalog.table(target), 0

    def catch_up() -> int:
        return _fill(store, embedder, table, done, progress) if embedder and table else 0

    done += catch_up()
    done += catch_up()  # What was written during the long first pass.
    database.transact(lambda connection: catalog.activate(connection, target))
    # Dropping a table waits for those who are writing to it and stops the rest, which ends the backlog.
    for old in known:
        if old.number != target.number:
            catalog.discard(old)
    done += catch_up()
    missing_vectors.restart_mirrors(database)
    for namespace in database.read(lineage.namespaces):
        add_parts(Handle(store, Branch(database, namespace)))
    return done


def adopt(database: Database, embedder: Embedder | None) -> EmbedderId:
    """Make this the embedder of a store that has none yet. A store with another refuses it."""
    embedder_id = embedder_id_of(embedder)
    VectorCatalog(database, embedder, setup=True).for_writing(embedder_id.dimensions)
    return embedder_id


def embedder_id_of(embedder: Embedder | None) -> EmbedderId:
    if embedder is None:
        return KEYWORDS_ONLY
    return EmbedderId(embedder.name, embedder.known_dimensions or len(embedder.query("dimensions")))


def _fill(store: Store, embedder: Embedder, table: VectorTable, earlier: int, progress: Progress) -> int:
    total, done = missing_vectors.count(store.database, table), 0
    rows = missing_vectors.next_page(store.database, table, None) if total else []
    while rows:
        missing_vectors.fill(store.database, table, rows, embedder.documents([row.text for row in rows]))
        done += len(rows)
        progress(earlier + done, earlier + max(total, done))
        rows = missing_vectors.next_page(store.database, table, rows[-1])
    return done
