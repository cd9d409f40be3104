from datetime import timedelta

import pytest
from sqlalchemy import select, text

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.core.maintenance import expire
from memoryforge_integrations.core.storage.db import tables
from tests.support.matches import MODES, ids
from tests.support.sql import run_sql


def test_an_expired_memory_is_gone_from_every_path_and_stays_gone(forge, advance_time):
    forge.remember("beyond", id="beyond")
    forge.remember("token", id="brief", ttl=200, metadata={"a": 1}, links=[("beyond", "to")])
    forge.remember("token policy", id="lasting", metadata={"a": 1}, links=[("brief", "to")])
    brief = forge.get("brief")
    assert brief.expires_at - brief.created_at == timedelta(seconds=200)
    assert all("brief" in ids(forge.recall("token", mode=mode)) for mode in MODES)

    advance_time(seconds=300)

    for _ in range(2):
        assert forge.get("brief") is None
        assert all("brief" not in ids(forge.recall("token", mode=mode, hops=2)) for mode in MODES)
        assert (forge.count(), forge.count(filter={"a": 1}), len(forge.recent())) == (2, 1, 2)
        explanation = forge.why("token")
        assert ([node.memory.id for node in explanation.nodes], explanation.truncated) == (["lasting"], False)
        with pytest.raises(MemoryForgeError, match="no memory"):
            forge.reinforce("brief", True)
        with pytest.raises(MemoryForgeError, match="no memory"):
            forge.relate("lasting", "brief", "again")


def test_an_expired_id_is_free_and_passes_nothing_on(forge, url, advance_time):
    forge.remember("other", id="other")
    forge.remember("old", id="x", ttl=timedelta(minutes=1), links=[("other", "to")])
    forge.reinforce("x", True)
    advance_time(minutes=2)

    forge.remember("new", id="x", kind="episodic")

    assert (forge.get("x").confidence, forge.get("x").expires_at, forge.why("new").edges) == (0.5, None, [])
    assert len(run_sql(url, text("SELECT id FROM memoryforge_vectors_1"))) == 2


def test_forgetting_an_expired_memory_erases_its_text(forge, url, advance_time):
    forge.remember("private", id="x", ttl=60)
    advance_time(minutes=2)
    assert forge.forget("x") == 0
    assert "privat" not in repr(run_sql(url, select(tables.memories)))


def test_expire_reclaims_what_expired_and_nothing_else(forge, url, advance_time, monkeypatch):
    monkeypatch.setattr(expire, "_ROWS_PER_TRANSACTION", 4)
    forge.remember("old and distrusted", id="no ttl", kind="episodic")
    forge.reinforce("no ttl", False)
    forge.remember("later", id="later", ttl=timedelta(days=4000))
    forge.remember_many({"text": f"brief {n}", "ttl": 60, "links": [("later", "to")]} for n in range(10))
    forge.scope("other").remember("brief", id="theirs", ttl=60)
    advance_time(days=3650)

    assert (forge.expire(), forge.expire()) == (10, 0)

    for table in ("memoryforge_memories", "memoryforge_vectors_1"):
        assert sorted(run_sql(url, text(f"SELECT id FROM {table}"))) == [("later",), ("no ttl",), ("theirs",)]
    assert run_sql(url, select(tables.links)) == []


def test_a_reader_that_missed_a_reclaimed_deletion_does_not_keep_the_memory(forge, open_forge):
    forge.remember_many({"text": "note", "id": str(n)} for n in range(70))
    before = forge.recall("note", k=1)
    other = open_forge()
    other.forget([str(n) for n in range(1, 70)])
    other.expire()

    assert ids(before) == ["69"]
    assert all(ids(forge.recall("note", k=1, mode=mode)) == ["0"] for mode in MODES)


@pytest.mark.parametrize("ttl", [0, -1, True, "1h", float("nan"), float("inf"), 1e20, timedelta(0)])
def test_a_ttl_that_is_no_length_of_time_is_refused(local_forge, ttl):
    with pytest.raises(MemoryForgeError, match="ttl"):
        local_forge.remember("x", ttl=ttl)


def test_saying_a_fact_again_never_shortens_its_life(forge, advance_time):
    lasting = forge.remember("The port is 7001")
    forge.remember("The port is 7001", ttl=10)
    forge.remember("The door is red", id="door")
    forge.remember("The door is red", id="door", ttl=10)
    advance_time(seconds=11)
    assert [memory.id for memory in forge.recent()] == [lasting]
