"""The checks of `memoryforge doctor`. They change no schema, and write only in a scratch namespace."""

import ipaddress
import os
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from .embeddings import embedder_for
from .errors import MemoryForgeError, StorageError
from .forge import MemoryForge, handle_of
from .memories.drafts import batch_of, draft
from .memories.remember import remember
from .storage.admin import erasure, health
from .storage.db import grants, migrations, upgrade, urls
from .storage.db.backend import ServerInfo
from .storage.db.database import Database
from .storage.db.vector_index import has_index, index_name
from .storage.rows.embedders import EmbedderId, VectorCatalog
from .storage.rows.vectors import VectorTable
from .util import clock

CheckStatus = Literal["ok", "warning", "failed", "skipped"]
Diagnosis = tuple[CheckStatus, str] | tuple[CheckStatus, str, str]

OLDEST = {"CockroachDB": (25, 4), "PostgreSQL": (14,), "SQLite": (3, 35)}
# The first SQLite without the WAL-reset bug, and the older lines that were given the fix.
_WAL_RESET_FIXED = (3, 51, 3)
_WAL_RESET_BACKPORTS = ((3, 44, 6), (3, 50, 7))

_GRANT = "Have an administrator run the output of `memoryforge db grants {role}`."
_NAME_THE_EMBEDDER = (
    "Run `memoryforge db upgrade` as a role that may create tables, with --embeddings unless the "
    "application uses the default."
)
_SAMPLE = "The doctor checks that a memory can be found again."
_ROWS_WORTH_AN_INDEX = 500  # CockroachDB may scan a namespace of about a hundred.
_SCRATCH_SECONDS = 600  # If the doctor is killed, its rows still expire.


@dataclass(frozen=True)
class Finding:
    check: str
    status: CheckStatus
    detail: str
    remedy: str = ""


def examine(
    url: str | None, namespace: str, embeddings_for: Callable[[EmbedderId | None], Any]
) -> list[Finding]:
    """A finding for each check. `embeddings_for` gives the embedder to try, given the store's."""
    findings: list[Finding] = []
    with ExitStack() as cleanup:
        run = _Checks(url, f"{namespace}/doctor-{uuid.uuid4().hex[:8]}", embeddings_for, cleanup)
        # Each with the checks that it needs, and the remedy if it raises.
        checks: list[tuple[str, Callable[[], Diagnosis], str, str]] = [
            (
                "connection",
                run.connect,
                "",
                "Check the URL, and that this machine may reach the server.",
            ),
            ("tls", run.tls, "connection", ""),
            ("version", run.version, "connection", ""),
            ("isolation", run.isolation, "connection", "Check the server's log."),
            (
                "schema",
                run.schema,
                "connection",
                "On a server, the role may also lack `memoryforge db grants`.",
            ),
            ("grants", run.grants, "schema", _GRANT.format(role="ROLE")),
            ("exposure", run.exposure, "schema", "Check the server's log."),
            ("embedder", run.embedder, "grants", "Name the store's embedder with --embeddings."),
            (
                "write and search",
                run.write_and_search,
                "embedder",
                "Check the server's log and free space.",
            ),
            ("vector index", run.vector_index, "write and search", "Check the server's log."),
        ]
        for name, check, needs, remedy in checks:
            if needs and not any(
                each.check == needs and each.status in ("ok", "warning") for each in findings
            ):
                findings.append(Finding(name, "skipped", f'It needs "{needs}" to pass.'))
                continue
            try:
                findings.append(Finding(name, *check()))
            except MemoryForgeError as error:
                findings.append(Finding(name, "failed", str(error), remedy))
    return findings


class _Checks:
    _database: Database
    _server: ServerInfo
    _embedder_id: EmbedderId | None
    _vectors: VectorTable | None
    _forge: MemoryForge

    def __init__(
        self,
        url: str | None,
        scratch: str,
        embeddings_for: Callable[[EmbedderId | None], Any],
        cleanup: ExitStack,
    ) -> None:
        self._url = urls.chosen(url)
        self._scratch, self._embeddings_for, self._cleanup = scratch, embeddings_for, cleanup

    def connect(self) -> Diagnosis:
        if (file := urls.file_of(self._url)) and not file.exists():
            return "failed", f"There is no file {file}.", "`memoryforge db upgrade` creates a store."
        self._database = self._cleanup.enter_context(closing(Database(self._url)))
        self._server = health.describe(self._database)
        return "ok", self._database.description

    def tls(self) -> Diagnosis:
        server, remedy = (
            self._server,
            "Add sslmode=verify-full to the URL, and sslrootcert=FILE for a private CA.",
        )
        if server.encrypted and server.sslmode == "verify-full":
            return "ok", "Encrypted, and the server's certificate is verified."
        if _is_local(server.host):
            return "ok", "Not needed: the database is on this machine."
        if server.encrypted:
            return "warning", "Encrypted, but the server's name is not verified.", remedy
        return "failed", "Memories and queries cross the network unencrypted.", remedy

    def version(self) -> Diagnosis:
        product, version = self._server.product, self._server.version
        found, oldest = (f"{product} {'.'.join(map(str, each))}" for each in (version, OLDEST[product]))
        if version < OLDEST[product]:
            return "failed", found, f"Upgrade to {oldest} or later."
        if product == "SQLite" and _has_wal_reset_bug(version):
            return (
                "warning",
                f"{found} has a bug that can, very rarely, corrupt a file that several connections write to.",
                "Use a Python with SQLite 3.51.3 or later, unless your system's has the WAL-reset fix.",
            )
        return "ok", found

    def isolation(self) -> Diagnosis:
        if self._server.product != "CockroachDB":
            return "ok", "Reads do not wait for writes."
        if (level := health.write_isolation(self._database).upper()) == "READ COMMITTED":
            return "ok", "Writes are READ COMMITTED, so reads do not wait for them."
        return (
            "warning",
            f"Writes are {level}, so each read waits for the open writes of its namespace.",
            "Have an administrator run SET CLUSTER SETTING sql.txn.read_committed_isolation.enabled = true.",
        )

    def schema(self) -> Diagnosis:
        upgrade.ensure_schema(self._database, setup=False)
        return "ok", f"Format {len(migrations.MIGRATIONS)}."

    def grants(self) -> Diagnosis:
        catalog = VectorCatalog(self._database, None, setup=False)
        active = catalog.active()
        self._embedder_id, self._vectors = active.embedder_id if active else None, catalog.current()
        if file := urls.file_of(self._url):
            if all(os.access(path, os.W_OK) for path in (file, file.parent)):
                return "ok", "The file and its folder can be written."
            return "failed", "The file or its folder is read-only.", "Let this user write both."
        role, lacking = self._database.read(
            lambda connection: health.missing_privileges(connection, self._vectors)
        )
        if lacking:
            return "failed", f"{role} lacks {', '.join(lacking)}.", _GRANT.format(role=role)
        return "ok", f"{role} may read and write every table."

    def exposure(self) -> Diagnosis:
        if not (revocations := grants.revocations(self._database)):
            return "ok", "No anonymous role may use the tables."
        return (
            "failed",
            f"A web API could serve the tables to anyone, as {' or '.join(revocations)}.",
            "Run `memoryforge db upgrade` as their owner.",
        )

    def embedder(self) -> Diagnosis:
        if self._embedder_id is None:
            return (
                "skipped",
                "The store has no embedder yet, and a write would choose it for good.",
                _NAME_THE_EMBEDDER,
            )
        embeddings = self._embeddings_for(self._embedder_id)
        embedder = embedder_for(embeddings)
        dimensions = len(embedder.query(_SAMPLE)) if embedder else 0
        VectorCatalog(self._database, embedder, setup=False).for_reading(dimensions)
        forge = MemoryForge(self._url, namespace=self._scratch, embeddings=embeddings, setup=False)
        self._forge = self._cleanup.enter_context(forge)
        return "ok", str(self._embedder_id) if embedder else "None: the store is searched by keywords."

    def write_and_search(self) -> Diagnosis:
        self._cleanup.callback(self._erase_scratch)
        id = self._forge.remember(_SAMPLE, ttl=_SCRATCH_SECONDS)
        modes: list[Any] = ["text", "vector"] if self._vectors else ["text"]
        for mode in modes:
            if [match.memory.id for match in self._forge.recall(_SAMPLE, mode=mode)] != [id]:
                return (
                    "failed",
                    f"A memory was stored, but not found by {mode}.",
                    "Rebuild the table's indexes.",
                )
        return "ok", f"A memory was stored, found by {' and by '.join(modes)}, and erased."

    def vector_index(self) -> Diagnosis:
        if not (table := self._vectors) or not table.index:
            return "skipped", "Only a server has one, in a store with vectors."
        name, slow = table.table.name, "Searches are exact scans, which are right but slow"
        if not table.index.creation(name, table.dimensions):
            return (
                "warning",
                f"{slow}: pgvector cannot index {table.dimensions:,} dimensions.",
                "It indexes 2,000, and since version 0.7 4,000. Update it, or ask the embedder for fewer.",
            )
        if not self._database.read(lambda connection: has_index(connection, name)):
            return "failed", f"{slow}: {name} has no index.", "Run `memoryforge db upgrade` as its owner."
        if self._server.product != "CockroachDB":
            return "ok", f"{index_name(name)} exists."
        vectors = np.random.default_rng(0).standard_normal(
            (_ROWS_WORTH_AN_INDEX, table.dimensions), np.float32
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        batch = batch_of(
            [draft(clock.now(), f"Sample {number}", ttl=_SCRATCH_SECONDS) for number in range(len(vectors))]
        )
        remember(handle_of(self._forge), replace(batch, vectors=list(vectors)))
        plan = self._database.read(
            lambda connection: health.search_plan(connection, table, self._scratch, vectors[0])
        )
        if "vector search" in plan:
            return "ok", "EXPLAIN shows a vector search."
        return (
            "warning",
            f"The index exists, but the planner scans {len(vectors)} new vectors:\n{plan}",
            f"It may lack statistics. Run ANALYZE {name}, and EXPLAIN a search of your largest namespace.",
        )

    def _erase_scratch(self) -> None:
        vectors = [self._vectors] if self._vectors else []
        with suppress(StorageError):  # The check has reported it.
            self._database.transact(
                lambda connection: erasure.erase_namespace(connection, vectors, self._scratch)
            )


def _has_wal_reset_bug(version: tuple[int, ...]) -> bool:
    is_backport = any(version[:2] == fixed[:2] and version >= fixed for fixed in _WAL_RESET_BACKPORTS)
    return version < _WAL_RESET_FIXED and not is_backport


def _is_local(host: str) -> bool:
    try:
        return not host or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
