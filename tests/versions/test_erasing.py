"""What `expire()` reclaims and what a purge erases, judged by what the database still holds."""

from pathlib import Path

from sqlalchemy import select, text

from memoryforge_integrations.core import reclaiming
from memoryforge_integrations.core.storage import tables
from tests.support.matches import MODES, ids
from tests.support.sql import run_sql


def contents(url):
    return sorted(content for (content,) in run_sql(url, select(tables.memories.c.content)) if content)


def vectors(url):
    return sorted(id for (id,) in run_sql(url, text("SELECT id FROM memoryforge_vectors_1")))


def test_expire_keeps_only_what_is_seen_or_needed_for_a_merge(forge, url, monkeypatch, advance_time):
    monkeypatch.setattr(reclaiming, "_ROWS_PER_TRANSACTION", 1)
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
    if "://" not in url:
        assert not [file.name for file in Path(url).parent.iterdir() if b"zebra" in file.read_bytes()]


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
    forge.remember("one", id="a")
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
