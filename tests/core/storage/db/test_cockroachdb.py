"""What CockroachDB's documented behaviour asks of us, on a PostgreSQL that imitates it."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from sqlalchemy import func, select, text

from memoryforge_integrations import MemoryForge, StorageError
from memoryforge_integrations.core import doctor
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.admin import dump
from memoryforge_integrations.core.storage.admin.sync_ledger import run_lock
from memoryforge_integrations.core.storage.db import bulk_insert, commit_once, database, grants, server
from memoryforge_integrations.core.storage.index import sql
from tests.support import moving, portable_sql
from tests.support.databases import scratch_database
from tests.support.imitation import imitating_cockroachdb
from tests.support.sql import run_sql

BOTH_LEVELS = pytest.mark.parametrize("read_committed", [True, False], ids=["by default", "switched off"])


@pytest.fixture
def cluster(postgres, monkeypatch):
    monkeypatch.setenv("MEMORYFORGE_TIMEOUT", "10")  # So that a wait which should not be fails soon.
    monkeypatch.setattr(server, "_CLOCK_OFFSET", timedelta())
    with scratch_database(postgres.url) as url, imitating_cockroachdb(url, monkeypatch) as imitation:
        yield imitation


@pytest.fixture
def url(cluster):
    return cluster.url


@contextmanager
def open_write(forge):
    """A batch of another thread, which has locked its namespace and not yet committed."""
    locked, done = threading.Event(), threading.Event()

    def pause(writer):
        locked.set()
        assert done.wait(60)

    with ThreadPoolExecutor(1) as pool:
        write = pool.submit(handle_of(forge).branch.write, None, pause)
        assert locked.wait(60)
        try:
            yield
        finally:
            done.set()
        write.result()


def test_no_read_waits_for_an_open_write(forge, open_forge):
    forge.remember("tea at four", id="tea")
    forge.experience.record("ship", {"to": "mars"}, error="unknown region 'mars'")
    reader = open_forge()
    with open_write(forge):
        assert reader.experience.check("ship", {"to": "mars"}).lessons
        assert [match.memory.id for match in reader.recall("tea", k=1)] == ["tea"]
        assert reader.get("tea")
        assert reader.namespaces() == ["default"]


def test_with_read_committed_switched_off_a_read_waits_and_doctor_says_why(cluster, forge):
    def isolation():
        findings = doctor.examine(cluster.url, "default", lambda _: None)
        return next(each for each in findings if each.check == "isolation")

    assert isolation().status == "ok"
    cluster.read_committed = False
    assert (isolation().status, "read_committed_isolation" in isolation().remedy) == ("warning", True)

    forge.remember("tea", id="tea")
    waiting = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    with ThreadPoolExecutor(1) as pool:
        with open_write(forge):
            read = pool.submit(forge.get, "tea")
            while not read.done() and run_sql(cluster.url, waiting) == [(0,)]:
                pass
            assert not read.done()
        assert read.result().text == "tea"


@BOTH_LEVELS
def test_one_tenants_write_does_not_stall_anothers(cluster, forge, open_forge, monkeypatch, read_committed):
    cluster.read_committed = read_committed
    forge.remember("first")
    monkeypatch.setattr(commit_once, "_WRITERS_PER_SWEEP", 1)
    other = open_forge(namespace="other")
    with open_write(forge):
        assert other.get(other.remember("mine")).text == "mine"


@BOTH_LEVELS
def test_a_second_run_is_refused_and_does_not_wait(cluster, forge, open_forge, read_committed):
    cluster.read_committed = read_committed
    first, second = (handle_of(each).store.database for each in (forge, open_forge()))
    for _ in range(2):
        with run_lock(first, "sync") as confirm:
            with pytest.raises(StorageError, match="Another sync run"), run_lock(second, "sync"):
                pass
            assert confirm()
        first, second = second, first


def test_a_dump_outlives_conflicts_and_lost_connections_and_keeps_to_its_moment(cluster, forge, monkeypatch):
    monkeypatch.setattr(dump, "_PAGE", 2)
    monkeypatch.setattr(database, "_FIRST_DELAY_SECONDS", 0)
    forge.remember_many({"text": f"note {n}", "id": f"m{n}"} for n in range(7))
    faults = itertools.cycle(
        [
            "DO $$BEGIN RAISE 'ReadWithinUncertaintyIntervalError' USING ERRCODE = '40001'; END$$",
            "SELECT pg_terminate_backend(pg_backend_pid())",
            "SELECT 1",
        ]
    )
    with dump.open_dump(handle_of(forge).store, None, None) as dumped:
        forge.forget("m5")
        forge.remember("later", id="m9")
        cluster.meanwhile = lambda statement, on: "row_id" in statement and on.execute(next(faults))
        _header, *rows = dumped.records()
    assert [row.id for row in rows] == [f"m{n}" for n in range(7)]


def test_a_copy_leaves_nothing_behind(cluster, forge, tmp_path):
    moving.fill(forge)
    copied = moving.command("copy", "--url", cluster.url, "--to", tmp_path / "copy.db")
    assert copied.code == 0, copied.err
    with MemoryForge(tmp_path / "copy.db", embeddings=False) as copy:
        assert moving.contents(copy) == moving.contents(forge)


def test_the_moment_of_a_dump_allows_for_the_nodes_clocks(forge, monkeypatch):
    monkeypatch.setattr(server, "_CLOCK_OFFSET", offset := timedelta(milliseconds=50))
    before = datetime.now(UTC)
    begin = handle_of(forge).store.database.read(server.SERVER.begin_as_of_now)
    assert before + offset <= datetime.fromisoformat(begin.split("'")[1]) <= datetime.now(UTC) - offset


def test_only_a_widened_search_sets_the_beam(forge, sent_sql, monkeypatch):
    def beams(**options):
        sent_sql.clear()
        assert forge.recall("note 7", mode="vector", k=1, **options)
        return [each.rpartition(" ")[2] for each in sent_sql if "vector_search_beam_size" in each]

    monkeypatch.setattr(sql, "_SCANNED_VECTORS", 0)
    forge.remember_many({"text": f"note {n}", "id": f"m{n}", "metadata": {"n": n}} for n in range(120))
    assert beams() == []
    assert beams(filter={"n": 7}) == ["200"]


def test_a_role_with_all_on_the_memories_gets_a_new_table(forge, cluster, monkeypatch):
    listed = "SELECT 'PUBLIC', 'memoryforge_memories', 'ALL'"
    monkeypatch.setattr(grants, "_GRANTED", text(listed))
    forge.remember("the first vector")
    allowed = func.has_table_privilege("public", "memoryforge_vectors_1", "INSERT")
    assert run_sql(cluster.url, select(allowed)) == [(True,)]


@pytest.mark.parametrize(
    ("state", "message", "attempts"),
    [
        ("XXUUU", "rpc error: failed to connect to n3", 2),
        ("XX000", "initial connection heartbeat failed: rpc error", 2),
        ("XXUUU", "sending to all replicas failed; last error: routing information is stale", 2),
        ("XX000", "internal error: index out of range", 1),
        ("08P01", "message size 17 MiB bigger than maximum allowed message size 16 MiB", 1),
    ],
)
def test_a_failover_is_retried_and_a_lasting_error_is_not(postgres, state, message, attempts):
    tried = []

    def work(connection):
        tried.append(state)
        if len(tried) == 1:
            driver = connection.connection.driver_connection
            driver.execute(f"DO $$BEGIN RAISE '{message}' USING ERRCODE = '{state}'; END$$")

    with closing(database.Database(postgres.url)) as opened:
        if attempts == 1:
            with pytest.raises(StorageError, match=message):
                opened.read(work)
        else:
            opened.read(work)
    assert len(tried) == attempts


def test_a_new_process_waits_for_a_node_that_is_draining(postgres, monkeypatch):
    monkeypatch.setattr(database, "_BRIEF_RETRY_SECONDS", 0)
    refusals, connect = ["server is not accepting clients, try another node"] * 2, psycopg.connect

    def draining(**settings):
        if refusals:
            raise psycopg.OperationalError(refusals.pop())
        return connect(**settings)

    monkeypatch.setattr(psycopg, "connect", draining)
    assert run_sql(postgres.url, select(1)) == [(1,)]


@pytest.mark.parametrize("scale", [1000, pytest.param(1, marks=pytest.mark.long)])
def test_the_largest_input_fits_in_its_statements(cluster, open_forge, tmp_path, monkeypatch, scale):
    """`sent_sql` refuses a statement of over 16 MiB. The quick run has all sizes scaled down."""
    monkeypatch.delenv("MEMORYFORGE_TIMEOUT")
    monkeypatch.setattr(portable_sql, "MAX_BYTES", portable_sql.MAX_BYTES // scale)
    for limit in ("_CHARACTERS_PER_STATEMENT", "_LONG_VALUE"):
        monkeypatch.setattr(bulk_insert, limit, getattr(bulk_insert, limit) // scale)
    long, metadata = "übel %s " * (1_100_000 // scale), {"long": "é" * (9_000_000 // scale), "n": 1.0}
    with MemoryForge(tmp_path / "large.db", embeddings=False) as source:
        source.remember(long, id="copied", metadata=metadata)
    assert moving.command("copy", "--url", tmp_path / "large.db", "--to", cluster.url).code == 0
    forge = open_forge(embeddings=False)
    forge.remember(long, id="written", metadata=metadata)

    found = [match.memory for match in forge.recall("übel", filter={"n": 1})]
    assert [(each.text, each.metadata) == (long, metadata) for each in found] == [True, True]
    assert len(forge.recent(filter={"long": {"$ne": "x" * (9_000_000 // scale)}})) == 2
