"""`sent_sql` in conftest applies the rules to the whole suite. These tests show that they bite."""

import pytest

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage.db import vector_index
from memoryforge_integrations.core.storage.index import sql as server_index
from tests.support.portable_sql import violations

NEAR = "SELECT v.id FROM v WHERE v.namespace = %(n)s{also} ORDER BY {order} LIMIT 5"
DISTANCE = "v.embedding <=> CAST(%(query)s AS VECTOR)"


def test_the_rules_see_what_the_suite_sends(server_url, embeddings, sent_sql, monkeypatch):
    monkeypatch.setattr(server_index, "_SCANNED_VECTORS", 0)
    with MemoryForge(server_url, embeddings=embeddings) as forge:
        forge.remember("one")
        forge.recall("one")
    (approximate, *_) = [sql for sql in sent_sql if "<=>" in sql]
    assert violations(approximate) == []
    assert violations(approximate.replace(" ORDER BY", " AND v.id > 'a' ORDER BY", 1))


@pytest.mark.parametrize(
    ("statement", "parameters"),
    [
        ("SELECT pg_advisory_lock(1)", []),
        ("SELECT * FROM t", []),
        ("SET search_path = x", []),
        ("CREATE TABLE IF NOT EXISTS t (id SERIAL PRIMARY KEY)", []),
        ("CREATE TABLE IF NOT EXISTS t (id TEXT)", []),
        ("CREATE INDEX i ON t (id)", []),
        (NEAR.format(also=" AND v.kind = 'x'", order=DISTANCE), []),
        (NEAR.format(also="", order=f"{DISTANCE}, v.id"), []),
        (NEAR.format(also="", order=DISTANCE.replace("<=>", "<->")), []),
        ("INSERT INTO v VALUES (%(embedding)s)", [{"embedding": "[1,0]"}]),
        ("INSERT INTO v VALUES (CAST(%(embedding)s AS VECTOR))", [{"embedding": "[1,0]"}] * 101),
        ("INSERT INTO v SELECT CAST(e AS VECTOR) FROM unnest(CAST(%(e)b AS TEXT[])) AS given (e)", []),
        ("SELECT id FROM t WHERE m = ANY(CAST(%(m)s AS JSONB[]))", []),
        ("BEGIN; INSERT INTO t VALUES (1)", []),
        ("BEGIN ISOLATION LEVEL REPEATABLE READ", []),
        ("SELECT id FROM t WHERE id = 1 FOR UPDATE NOWAIT", []),
        ("UPDATE t SET active = true", []),
        ("INSERT INTO t VALUES (%(risk)s)", [{"risk": 0}]),
        ("INSERT INTO t VALUES (%(a)s, %(b)s)", [dict.fromkeys("ab", "é" * 2**22 + "!")]),
        ("SELECT id FROM t WHERE id IN (...)", [dict.fromkeys(map(str, range(2**16)))]),
        ("SELECT to_tsquery('simple', %(q)s)", [{"q": "disk & (quota!"}]),
    ],
)
def test_unportable_sql_is_caught(statement, parameters):
    assert violations(statement, parameters, in_transaction=statement.startswith(("INSERT", "UPDATE")))


def test_a_write_is_refused_outside_a_transaction():
    statement = "DELETE FROM t WHERE id = 1"
    assert violations(statement)
    assert not violations(statement, in_transaction=True)
    assert not violations(f"BEGIN ISOLATION LEVEL READ COMMITTED; {statement}")


@pytest.mark.parametrize(
    ("statement", "cockroachdb"),
    [
        ("BEGIN AS OF SYSTEM TIME '2026-01-01 00:00:00.5+00'", True),
        ("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY", False),
        ("SELECT CAST(v.embedding AS halfvec(3072)) <=> CAST(%(query)s AS halfvec(3072))", False),
    ],
)
def test_a_servers_own_form_is_refused_on_the_other(statement, cockroachdb):
    assert not violations(statement, cockroachdb=cockroachdb)
    assert violations(statement, cockroachdb=not cockroachdb)


def test_ddl_is_refused_only_inside_a_transaction():
    statement = "CREATE INDEX IF NOT EXISTS i ON t (id)"
    assert not violations(statement)
    assert violations(statement, in_transaction=True)


def test_cockroachdbs_own_statements_have_the_documented_form():
    assert vector_index.CockroachIndex().creation("v", 384) == (
        "CREATE VECTOR INDEX IF NOT EXISTS v_near ON v (namespace, embedding vector_cosine_ops)"
    )
