"""The schema's history: a forward-only list of steps. A released step never changes.

Every statement can be repeated, because a step cannot be atomic on CockroachDB and several
processes may start at once. `upgrade.py` runs them, and `docs/architecture.md` explains the tables.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Migration:
    everywhere: tuple[str, ...]
    on_servers: tuple[str, ...] = ()


_VERSIONED = """
    namespace TEXT NOT NULL, id TEXT NOT NULL, line BIGINT NOT NULL, died BIGINT NOT NULL,
    born BIGINT NOT NULL, deleted BOOLEAN NOT NULL, shadowed BOOLEAN NOT NULL,
    shard BIGINT NOT NULL, tick BIGINT NOT NULL"""


def _history_indexes(table: str) -> tuple[str, ...]:
    return (
        f"CREATE INDEX IF NOT EXISTS {table}_log ON {table} (namespace, shard, line, tick)",
        f"CREATE INDEX IF NOT EXISTS {table}_by_epoch ON {table} (namespace, line, born) WHERE born > 0",
    )


_FIRST_TABLES = Migration(
    everywhere=(
        """CREATE TABLE IF NOT EXISTS memoryforge_migrations (
            version BIGINT NOT NULL PRIMARY KEY, applied_at {instant} NOT NULL)""",
        """CREATE TABLE IF NOT EXISTS memoryforge_embedders (
            generation BIGINT NOT NULL PRIMARY KEY, name TEXT NOT NULL,
            dimensions BIGINT NOT NULL, active BOOLEAN NOT NULL)""",
        """CREATE TABLE IF NOT EXISTS memoryforge_clocks (
            namespace TEXT NOT NULL, branch TEXT NOT NULL, shard BIGINT NOT NULL,
            line BIGINT NOT NULL, epoch BIGINT NOT NULL, ancestors TEXT NOT NULL, frozen BOOLEAN NOT NULL,
            tick BIGINT NOT NULL, horizon BIGINT NOT NULL,
            PRIMARY KEY (namespace, branch, shard))""",
        """CREATE TABLE IF NOT EXISTS memoryforge_origins (
            namespace TEXT NOT NULL, epoch BIGINT NOT NULL, line BIGINT NOT NULL,
            source_line BIGINT NOT NULL, source_epoch BIGINT NOT NULL,
            PRIMARY KEY (namespace, epoch))""",
        """CREATE TABLE IF NOT EXISTS memoryforge_names (
            namespace TEXT NOT NULL, name TEXT NOT NULL, number BIGINT NOT NULL, frozen BOOLEAN NOT NULL,
            parent TEXT NOT NULL, token TEXT NOT NULL, created_at {instant} NOT NULL,
            PRIMARY KEY (namespace, name))""",
        f"""CREATE TABLE IF NOT EXISTS memoryforge_memories ({_VERSIONED},
            kind TEXT, content TEXT, metadata TEXT, filterable JSONB, details TEXT, digest TEXT,
            terms TEXT, confidence DOUBLE PRECISION, created_at {{instant}}, expires_at {{instant}},
            PRIMARY KEY (namespace, id, line, died))""",
        *_history_indexes("memoryforge_memories"),
        """CREATE INDEX IF NOT EXISTS memoryforge_memories_by_kind
            ON memoryforge_memories (namespace, kind, created_at)""",
        """CREATE INDEX IF NOT EXISTS memoryforge_memories_by_expiry
            ON memoryforge_memories (namespace, expires_at) WHERE expires_at IS NOT NULL""",
        f"""CREATE TABLE IF NOT EXISTS memoryforge_links ({_VERSIONED},
            source TEXT, target TEXT, relation TEXT,
            PRIMARY KEY (namespace, id, line, died))""",
        *_history_indexes("memoryforge_links"),
        """CREATE INDEX IF NOT EXISTS memoryforge_links_by_source
            ON memoryforge_links (namespace, source)""",
        """CREATE INDEX IF NOT EXISTS memoryforge_links_by_target
            ON memoryforge_links (namespace, target)""",
        f"""CREATE TABLE IF NOT EXISTS memoryforge_events ({_VERSIONED},
            status TEXT, tool TEXT, run TEXT, lesson_id TEXT, position BIGINT, details TEXT,
            risk DOUBLE PRECISION, created_at {{instant}},
            PRIMARY KEY (namespace, id, line, died))""",
        *_history_indexes("memoryforge_events"),
        """CREATE INDEX IF NOT EXISTS memoryforge_events_by_tool
            ON memoryforge_events (namespace, tool, status, position)""",
        """CREATE INDEX IF NOT EXISTS memoryforge_events_by_status
            ON memoryforge_events (namespace, status, position)""",
        """CREATE INDEX IF NOT EXISTS memoryforge_events_by_run
            ON memoryforge_events (namespace, run, position)""",
        """CREATE TABLE IF NOT EXISTS memoryforge_segments (
            namespace TEXT NOT NULL, reach BIGINT NOT NULL, source TEXT NOT NULL, ticks TEXT NOT NULL,
            ids TEXT NOT NULL, kinds TEXT NOT NULL, expiries {bytes} NOT NULL, steps {bytes} NOT NULL,
            codes {bytes} NOT NULL, PRIMARY KEY (namespace, reach))""",
        """CREATE TABLE IF NOT EXISTS memoryforge_task_vectors (
            namespace TEXT NOT NULL, embedder TEXT NOT NULL, digest TEXT NOT NULL, embedding {bytes} NOT NULL,
            PRIMARY KEY (namespace, embedder, digest))""",
        """CREATE TABLE IF NOT EXISTS memoryforge_replicas (
            namespace TEXT NOT NULL PRIMARY KEY, source TEXT NOT NULL, source_clock BIGINT NOT NULL,
            mark BIGINT NOT NULL, ticks BIGINT NOT NULL, complete BOOLEAN NOT NULL)""",
        """CREATE TABLE IF NOT EXISTS memoryforge_locks (
            name TEXT NOT NULL PRIMARY KEY, taken_at {instant} NOT NULL)""",
        """CREATE TABLE IF NOT EXISTS memoryforge_ledger (
            target TEXT NOT NULL, namespace TEXT NOT NULL, id TEXT NOT NULL, part BIGINT NOT NULL,
            kind TEXT NOT NULL, record_id TEXT NOT NULL, hash TEXT NOT NULL, created_at {instant} NOT NULL,
            PRIMARY KEY (target, namespace, id, part))""",
        """CREATE TABLE IF NOT EXISTS memoryforge_ledger_batches (
            target TEXT NOT NULL, namespace TEXT NOT NULL, token TEXT NOT NULL,
            texts TEXT NOT NULL, sent_at {instant} NOT NULL, PRIMARY KEY (target, namespace, token))""",
        """CREATE TABLE IF NOT EXISTS memoryforge_ledger_scopes (
            target TEXT NOT NULL, namespace TEXT NOT NULL, doubted_at {instant},
            PRIMARY KEY (target, namespace))""",
        """CREATE TABLE IF NOT EXISTS memoryforge_commits (
            writer TEXT NOT NULL PRIMARY KEY, token TEXT NOT NULL, used_at {instant} NOT NULL)""",
    ),
    on_servers=(
        """ALTER TABLE memoryforge_memories ADD COLUMN IF NOT EXISTS
            keywords TSVECTOR GENERATED ALWAYS AS (to_tsvector('simple', terms)) STORED""",
        """CREATE INDEX IF NOT EXISTS memoryforge_memories_by_keyword
            ON memoryforge_memories USING GIN (keywords)""",
    ),
)

# Events and lessons have new keys and statuses, on which an earlier release would fail halfway.
_SECOND_FORMAT = Migration(
    everywhere=(
        "ALTER TABLE memoryforge_clocks ADD COLUMN IF NOT EXISTS stamps TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE memoryforge_memories ADD COLUMN IF NOT EXISTS pinned BOOLEAN",
        "ALTER TABLE memoryforge_memories ADD COLUMN IF NOT EXISTS valid_until {instant}",
        "ALTER TABLE memoryforge_memories ADD COLUMN IF NOT EXISTS fact_id TEXT",
        "ALTER TABLE memoryforge_memories ADD COLUMN IF NOT EXISTS first_created_at {instant}",
        """CREATE INDEX IF NOT EXISTS memoryforge_memories_by_pin
            ON memoryforge_memories (namespace, pinned) WHERE pinned IS NOT NULL""",
        """CREATE INDEX IF NOT EXISTS memoryforge_memories_by_fact
            ON memoryforge_memories (namespace, fact_id) WHERE fact_id IS NOT NULL""",
    )
)

MIGRATIONS: tuple[Migration, ...] = (_FIRST_TABLES, _SECOND_FORMAT)
