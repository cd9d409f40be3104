"""A throwaway PostgreSQL, and the two contenders on it, each with an HNSW index of default settings."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import psycopg
from langchain_core.documents import Document
from langchain_postgres import Column, PGEngine, PGVectorStore
from langchain_postgres.v2.indexes import HNSWIndex

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.db import vector_index
from memoryforge_integrations.langchain import MemoryForgeVectorStore
from tests.support.postgres import PostgresServer

from .data import DIMENSIONS, K, Lookup, Rows
from .measuring import timed

_VECTORS = "memoryforge_vectors_1"


@contextmanager
def postgres() -> Iterator[str]:
    with PostgresServer("fsync=on", "shared_buffers=512MB", "maintenance_work_mem=256MB") as server:
        yield server.url


def execute(url: str, statement: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement.encode())


@contextmanager
def counting_statements() -> Iterator[list[str]]:
    """Unlike `trace_sql`, this leaves no listener behind to slow later searches."""
    sent: list[str] = []
    execute = psycopg.Cursor.execute

    def counted(cursor: psycopg.Cursor[Any], query: Any, *arguments: Any, **options: Any) -> Any:
        sent.append(query)
        return execute(cursor, query, *arguments, **options)

    with mock.patch.object(psycopg.Cursor, "execute", counted):
        yield sent


class Ours:
    """A tenant is a namespace. It starts without its vector index.

    `forge` has the default settings, and `unmirrored` leaves every search to the server.
    """

    def __init__(self, url: str, lookup: Lookup) -> None:
        self._url, self.forge = url, MemoryForge(url, embeddings=lookup)
        with mock.patch.dict(os.environ, MEMORYFORGE_MIRROR_MB="0"):
            self.unmirrored = MemoryForge(url, embeddings=lookup)
        handle_of(self.forge).store.vectors.for_writing(DIMENSIONS)
        execute(url, f"DROP INDEX {_VECTORS}_near")

    def store(self, tenant: str, *, mirrored: bool = True) -> MemoryForgeVectorStore:
        return MemoryForgeVectorStore((self.forge if mirrored else self.unmirrored).scope(tenant))

    def add(self, tenant: str, rows: Rows) -> None:
        rows.add_to(self.store(tenant))

    def search(self, tenant: str, *, mirrored: bool = True) -> Callable[[str], list[Document]]:
        return functools.partial(self.store(tenant, mirrored=mirrored).similarity_search, k=K)

    def warm_up(self, tenant: str, queries: list[str]) -> list[float]:
        """Search until the mirror answers alone, and return how long each search took."""
        search, taken = self.search(tenant), []
        with counting_statements() as sent:
            for query in queries:
                sent.clear()
                taken.append(timed(search, query))
                if len(sent) == 1:
                    return taken
        raise RuntimeError(f"The tenant {tenant} was not mirrored.")

    def close(self) -> None:
        self.forge.close()
        self.unmirrored.close()

    def index(self) -> None:
        if statement := vector_index.PgvectorIndex().creation(_VECTORS, DIMENSIONS):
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
