"""A throwaway PostgreSQL, and the two contenders on it, each with an HNSW index of default settings."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from langchain_core.documents import Document
from langchain_postgres import Column, PGEngine, PGVectorStore
from langchain_postgres.v2.indexes import HNSWIndex

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage import vector_index
from memoryforge_integrations.langchain import MemoryForgeVectorStore
from tests.support.postgres import PostgresServer

from .data import DIMENSIONS, K, Lookup, Rows

_VECTORS = "memoryforge_vectors_1"


@contextmanager
def postgres() -> Iterator[str]:
    with PostgresServer("fsync=on", "shared_buffers=512MB", "maintenance_work_mem=256MB") as server:
        yield server.url


def execute(url: str, statement: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement.encode())


class Ours:
    """A tenant is a namespace. It starts without its vector index."""

    def __init__(self, url: str, lookup: Lookup) -> None:
        self._url, self.forge = url, MemoryForge(url, embeddings=lookup)
        self.forge._store.vectors.for_writing(DIMENSIONS)
        execute(url, f"DROP INDEX {_VECTORS}_near")

    def store(self, tenant: str) -> MemoryForgeVectorStore:
        return MemoryForgeVectorStore(self.forge.scope(tenant))

    def add(self, tenant: str, rows: Rows) -> None:
        rows.add_to(self.store(tenant))

    def search(self, tenant: str, **options: Any) -> Callable[[str], list[Document]]:
        return functools.partial(self.store(tenant).similarity_search, k=K, **options)

    def index(self) -> None:
        for statement in vector_index.POSTGRESQL.statements(_VECTORS, DIMENSIONS):
            execute(self._url, statement)


class Theirs:
    """`PGVectorStore`, with the tenant in a column of its own."""

    def __init__(self, url: str, lookup: Lookup) -> None:
        engine = PGEngine.from_connection_string(url.replace("postgresql:", "postgresql+psycopg:"))
        engine.init_vectorstore_table("peer", DIMENSIONS, metadata_columns=[Column("tenant", "TEXT")])
        self._store = PGVectorStore.create_sync(engine, lookup, "peer", metadata_columns=["tenant"])

    def add(self, tenant: str, rows: Rows) -> None:
        rows.add_to(self._store, tenant=tenant)

    def search(self, tenant: str) -> Callable[[str], list[Document]]:
        return functools.partial(self._store.similarity_search, k=K, filter={"tenant": tenant})

    def index(self) -> None:
        self._store.apply_vector_index(HNSWIndex())
