"""The tables as queries see them. `migrations` creates them, and a test keeps the two alike."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from .column_types import ComparableJson, Instant, JsonText

schema = MetaData()

BOOKKEEPING = ("namespace", "id", "line", "died", "born", "deleted", "shadowed", "shard", "tick")


def _versioned(name: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        schema,
        Column("namespace", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("line", BigInteger, primary_key=True),
        Column("died", BigInteger, primary_key=True),
        Column("born", BigInteger),
        Column("deleted", Boolean),
        Column("shadowed", Boolean),  # A line that inherits this version has written one of its own.
        Column("shard", BigInteger),
        Column("tick", BigInteger),
        *columns,
    )


migrations = Table(
    "memoryforge_migrations",
    schema,
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("applied_at", Instant),
)

embedders = Table(
    "memoryforge_embedders",
    schema,
    Column("generation", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text),
    Column("dimensions", BigInteger),
    Column("active", Boolean),
)

clocks = Table(
    "memoryforge_clocks",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("branch", Text, primary_key=True),
    Column("shard", BigInteger, primary_key=True),
    Column("line", BigInteger),
    Column("epoch", BigInteger),
    Column("ancestors", Text),
    Column("frozen", Boolean),
    Column("tick", BigInteger),
    Column("horizon", BigInteger),
    Column("stamps", Text),
)

origins = Table(
    "memoryforge_origins",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("epoch", BigInteger, primary_key=True),
    Column("line", BigInteger),
    Column("source_line", BigInteger),
    Column("source_epoch", BigInteger),
)

names = Table(
    "memoryforge_names",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("number", BigInteger),
    Column("frozen", Boolean),
    Column("parent", Text),
    Column("token", Text),
    Column("created_at", Instant),
)

memories = _versioned(
    "memoryforge_memories",
    Column("kind", Text),
    Column("content", Text),
    Column("metadata", JsonText),
    Column("filterable", ComparableJson),
    Column("details", JsonText),
    Column("digest", Text),
    Column("terms", Text),
    Column("confidence", Double),
    Column("created_at", Instant),
    Column("expires_at", Instant),
    Column("pinned", Boolean),  # True or NULL.
    Column("valid_until", Instant),
    Column("fact_id", Text),
    Column("first_created_at", Instant),
)

links = _versioned(
    "memoryforge_links",
    Column("source", Text),
    Column("target", Text),
    Column("relation", Text),
)

events = _versioned(
    "memoryforge_events",
    Column("status", Text),
    Column("tool", Text),
    Column("run", Text),
    Column("lesson_id", Text),
    Column("position", BigInteger),
    Column("details", JsonText),
    Column("risk", Double),
    Column("created_at", Instant),
)

VERSIONED = (memories, links, events)

segments = Table(
    "memoryforge_segments",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("reach", BigInteger, primary_key=True),  # How many rows it and those before it hold.
    Column("source", Text),
    Column("ticks", Text),
    Column("ids", Text),
    Column("kinds", Text),
    Column("expiries", LargeBinary),
    Column("steps", LargeBinary),
    Column("codes", LargeBinary),
)

task_vectors = Table(
    "memoryforge_task_vectors",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("embedder", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("embedding", LargeBinary),
)

replicas = Table(
    "memoryforge_replicas",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("source", Text),
    Column("source_clock", BigInteger),
    Column("mark", BigInteger),  # The tick that the latest transfer stamped its rows with.
    Column("ticks", BigInteger),  # The sum of the namespace's clocks. Anyone else's write changes it.
    Column("complete", Boolean),
)

locks = Table(
    "memoryforge_locks", schema, Column("name", Text, primary_key=True), Column("taken_at", Instant)
)

commits = Table(
    "memoryforge_commits",
    schema,
    Column("writer", Text, primary_key=True),
    Column("token", Text),
    Column("used_at", Instant),
)


def _of_ledger(name: str, *columns: Column[Any]) -> Table:
    key = Column("target", Text, primary_key=True), Column("namespace", Text, primary_key=True)
    return Table(name, schema, *key, *columns)


ledger = _of_ledger(
    "memoryforge_ledger",
    Column("id", Text, primary_key=True),
    Column("part", BigInteger, primary_key=True),
    Column("kind", Text),
    Column("record_id", Text),
    Column("hash", Text),
    Column("created_at", Instant),
)

ledger_batches = _of_ledger(
    "memoryforge_ledger_batches",
    Column("token", Text, primary_key=True),
    Column("texts", JsonText),
    Column("sent_at", Instant),
)

ledger_scopes = _of_ledger("memoryforge_ledger_scopes", Column("doubted_at", Instant))
