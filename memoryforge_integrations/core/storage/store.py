"""An opened store: what all the namespaces and branches of one `MemoryForge` share."""

from collections.abc import Collection
from typing import Any

from ..caches import Recent
from ..embeddings import Embedder, Vectors
from . import migrations, nearest
from .branch import Branch
from .database import Database, Location
from .vectors import VectorCatalog

_MIRRORED_BRANCHES = 64
_GUARDED_BRANCHES = 256


class Store:
    def __init__(self, location: Location, embedder: Embedder, *, setup: bool) -> None:
        self.database = Database(location)
        self.embedder = embedder
        self.vectors = VectorCatalog(self.database, embedder, setup=setup)
        self._mirrors: Recent[nearest.VectorMirror] = Recent(_MIRRORED_BRANCHES)
        self.evidence: Recent[Any] = Recent(_GUARDED_BRANCHES)  # The guard's caches, by branch.
        try:
            migrations.prepare(self.database, setup=setup)
        except BaseException:
            self.database.close()
            raise

    def nearest(self, branch: Branch, query: Vectors, k: int, kinds: Collection[str]) -> nearest.Neighbours:
        table = self.vectors.for_reading(len(query))
        if table is None or k == 0:
            return []
        if not self.database.backend.embedded:
            return nearest.on_server(branch, table, self.vectors.index, query, k, kinds)
        mirror = self._mirrors.obtain((branch.namespace, branch.name), lambda: nearest.VectorMirror(table))
        return mirror.nearest(branch, query, k, kinds)
