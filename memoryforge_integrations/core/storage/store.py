"""An opened store: what all the namespaces and branches of one `MemoryForge` share."""

import copy
from typing import NamedTuple, Self

from ..embeddings import Embedder
from ..util import memos
from ..util.lru import LRU
from .db import upgrade
from .db.database import Database, Location
from .index.base import Index
from .index.mirror import Mirror
from .index.server_router import MirrorBudget, ServerRouter
from .rows.branch import Branch
from .rows.embedders import VectorCatalog

_INDEXED_BRANCHES = 64


class Store:
    def __init__(self, location: Location, embedder: Embedder | None, *, setup: bool) -> None:
        self._budget = MirrorBudget()
        self.database = Database(location)
        self.embedder = embedder
        self.vectors = VectorCatalog(self.database, embedder, setup=setup)
        self._indexes: LRU[Index] = LRU(_INDEXED_BRANCHES)
        try:
            upgrade.ensure_schema(self.database, setup=setup)
        except BaseException:
            self.database.close()
            raise

    def with_embedder(self, embedder: Embedder | None, *, setup: bool) -> Self:
        """A store on the same connections and indexes that embeds with another embedder."""
        other = copy.copy(self)
        other.embedder, other.vectors = embedder, VectorCatalog(self.database, embedder, setup=setup)
        return other

    def index(self, branch: Branch) -> Index:
        def create() -> Index:
            if not self.database.backend.has_search_indexes:
                return Mirror(branch, self.vectors.current)
            return ServerRouter(branch, self.vectors.current, self._budget)

        return self._indexes.obtain((branch.namespace, branch.name), create)

    def leave_no_copy(self, *namespaces: str) -> None:
        """After rows were erased from these, remove what this process and SQLite's files keep of them."""
        for key, _ in self._indexes.items():
            if key[0] in namespaces:
                self._indexes.pop(key)
        memos.clear()
        self.database.rewrite()


class Handle(NamedTuple):
    """What code inside the package works with in place of a `MemoryForge`: its store and its branch."""

    store: Store
    branch: Branch
