"""What `expire()` reclaims and what a purge erases, judged by what the database still holds."""

from pathlib import Path

import pytest
from sqlalchemy import select, text

from memoryforge_integrations.core.maintenance import expire
from memoryforge_integrations.core.storage.db import tables
from memoryforge_integrations.core.storage.index import feed, server_router
from memoryforge_integrations.core.storage.rows import events
from memoryforge_integrations.langchain import MemoryForgeVectorStore
from tests.support.matches import MODES, ids
from tests.support.sql import run_sql


def contents(url):
    return sorted(content for (content,) in run_sql(url, select(tables.memories.c.content)) if content)


def vectors(url):
    return sorted(id for (id,) in run_sql(url, text("SELECT id FROM memoryforge_vectors_1")))


def files_holding(url, word):
    """Only SQLite's can be read. A server keeps deleted rows until its vacuum."""
    files = [] if "://" in url else Path(url).parent.iterdir()
    return [file.name for file in files if word in file.read_bytes()]


def test_expire_keeps_only_what_is_seen_or_needed_for_a_merge(forge, url, monkeypatch, advance_time):
    monkeypatch.setattr(expire, "_ROWS_PER_TRANSACTION", 1)
    versions = forge.versions
    forge.remember_many([{"text": "first", "id": "x"}, {"text": "brief", "id": "y", "ttl": 60}])
    versions.snapshot("first")
    forge.remember("base", id="x")
    versions.fork("trial").remember("theirs", id="x")
    forge.remember("ours", id="x")
    advance_time(minutes=2)

    def after_deleting(name):
        versions.delete(name)
        forge.expire()
        assert len(vectors(url)) == len(contents(url))
        return contents(url)

    assert after_deleting("first") == ["base", "ours", "theirs"]
    versions.merge("trial", on_conflict="ours")
    versions.snapshot("merged")
    assert after_deleting("trial") == ["ours"]


def test_a_purge_reaches_every_branch_snapshot_and_cache(forge, open_forge, url):
    forge.remember("kept", id="other")
    forge.remember("zebra one", id="x", links=[("other", "zebra")])
    lesson = forge.experience.record("find", {"who": "zebra"}, error="no zebra", task="find zebra").lesson_id
    forge.versions.snapshot("then")
    trial = forge.versions.fork("trial")
    trial.remember("zebra two", id="x", metadata={"is": "zebra"})
    views = [open_forge(branch=name) for name in ("main", "then", "trial")]
    for view in views:
        assert ids(view.recall("zebra", k=1)) == ["x"]
        assert ids(view.recall("zebra", kind="failure")) == [view.experience.advise("find zebra")[0].id]

    assert trial.forget(["x", lesson], purge=True) == 2

    for view in views:
        assert [ids(view.recall("zebra kept", k=1, mode=mode)) for mode in MODES] == [["other"]] * 3
        assert (view.experience.lessons(), view.experience.check("find", {"who": "zebra"}).hold) == (
            [],
            False,
        )
    assert "zebra" not in repr([run_sql(url, select(table)) for table in tables.VERSIONED])
    assert (vectors(url), run_sql(url, select(tables.task_vectors))) == (["other"], [])
    assert not files_holding(url, b"zebra")


def test_a_purge_by_filter_takes_the_links_of_the_versions_that_match(forge, url):
    forge.remember("other", id="other")
    forge.remember("bob", id="x", metadata={"user": "bob"}, links=[("other", "kept")])
    trial = forge.versions.fork("trial")
    trial.remember("ann", id="x", metadata={"user": "ann"}, links=[("other", "zebra")])
    trial.versions.fork("deeper").relate("other", "x", "zebra")

    forge.forget(filter={"user": "ann"}, purge=True)

    assert {relation for (relation,) in run_sql(url, select(tables.links.c.relation))} == {"kept", None}
    assert [edge.relation for edge in forge.why("bob").edges] == ["kept"]


def test_a_purge_by_filter_finds_what_only_other_versions_hold(forge, url):
    ann, bob = {"user": "ann"}, {"user": "bob"}
    forge.remember("bob first", id="handed over", metadata=bob)
    forge.remember("ann forgotten", id="forgotten", metadata=ann)
    forge.remember("ann now", id="now", metadata=ann)
    forge.versions.snapshot("then")
    forge.forget("forgotten")
    trial = forge.versions.fork("trial")
    trial.remember("ann on a branch", id="branched", metadata=ann, links=[("handed over", "knows")])
    trial.remember("ann second", id="handed over", metadata=ann)
    assert len(trial.recall("ann")) == 3

    assert forge.forget(filter=ann, purge=True) == 1

    assert (contents(url), vectors(url), run_sql(url, select(tables.links))) == (
        ["bob first"],
        ["handed over"],
        [],
    )
    assert (trial.recall("ann"), forge.count(), forge.versions.at("then").count()) == ([], 1, 1)


def test_the_documented_way_to_erase_a_namespace_leaves_only_its_clock(forge, url):
    forge.remember("zebra", id="a")
    forge.versions.snapshot("then")
    trial = forge.versions.fork("trial")
    trial.versions.fork("deeper").remember("two", links=[("a", "near")])
    trial.experience.record("find", {}, error="no", task="find it")
    trial.experience.advise("find it")
    forge.versions.merge("trial")

    for name in [*reversed(forge.versions.branches()[1:]), *forge.versions.snapshots()]:
        forge.versions.delete(name)
    forge.clear()
    forge.expire()

    emptied = (*tables.VERSIONED, tables.names, tables.origins, tables.task_vectors)
    assert ([run_sql(url, select(table)) for table in emptied], vectors(url)) == ([[]] * 6, [])
    assert not files_holding(url, b"zebra")


@pytest.fixture
def expire_before(monkeypatch, open_forge):
    """Has another process expire just before the next call of a function, when the clock has been read."""

    def arrange(owner, name):
        def once(*arguments):
            monkeypatch.setattr(owner, name, usual)
            open_forge().expire()
            return usual(*arguments)

        usual = getattr(owner, name)
        monkeypatch.setattr(owner, name, once)

    return arrange


def test_a_search_misses_no_deletion_that_is_reclaimed_under_it(open_forge, expire_before, monkeypatch):
    monkeypatch.setattr(server_router, "_FIRST_WAIT", 0)
    writer, reader = open_forge(), open_forge()
    writer.remember_many([{"id": "secret", "text": "passport"}, {"id": "kept", "text": "passport photo"}])
    store = MemoryForgeVectorStore(reader)
    assert [each.id for each in store.similarity_search("passport", k=1)] == ["secret"]

    writer.forget("secret")
    expire_before(feed, "_log_positions")
    for _ in range(2):
        assert [each.id for each in store.similarity_search("passport", k=1)] == ["kept"]


def test_the_guard_misses_no_deletion_that_is_reclaimed_under_it(open_forge, expire_before):
    writer, reader = open_forge(), open_forge()
    lesson = writer.experience.teach("deploy", {"mode": "sync"}, "Use the async mode.")
    assert reader.experience.check("deploy", {"mode": "sync"}).hold

    writer.forget(lesson.id)
    expire_before(events, "changes")
    for _ in range(2):
        assert not reader.experience.check("deploy", {"mode": "sync"}).hold
