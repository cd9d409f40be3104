"""An opened store: what all the namespaces and branches of one `MemoryForge` share."""

from typing import Any

from ..embeddings import Embedder
from ..util.lru import Recent
from .db import migrations
from .db.database import Database, Location
from .index.base import Index
from .index.mirror import Mirror
from .index.server_router import Allowance, WarmingIndex
from .rows.branch import Branch
from .rows.embedders import VectorCatalog

_INDEXED_BRANCHES = 64
_GUARDED_BRANCHES = 256


class Store:
    def __init__(self, location: Location, embedder: Embedder | None, *, setup: bool) -> None:
        self._allowance = Allowance()
        self.database = Database(location)
        self.embedder = embedder
        self.vectors = VectorCatalog(self.database, embedder, setup=setup)
        self._indexes: Recent[Index] = Recent(_INDEXED_BRANCHES)
        self.evidence: Recent[Any] = Recent(_GUARDED_BRANCHES)  # The guard's caches, by branch.
        try:
            migrations.prepare(self.database, setup=setup)
        except BaseException:
            self.database.close()
            raise

    def index(self, branch: Branch) -> Index:
        def create() -> Index:
            if self.database.backend.embedded:
                return Mirror(branch, self.vectors.current)
            return WarmingIndex(branch, self.vectors.current, self._allowance)

        return self._indexes.obtain((branch.namespace, branch.name), create)
