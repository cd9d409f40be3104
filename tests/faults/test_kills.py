"""SIGKILL at one step after another. The store is opened afresh each time, so SQLite has to recover."""

import itertools
import random
import time
from contextlib import closing, suppress

import pytest
from sqlalchemy import text

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.cli import app
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.maintenance.reembed import reembed_store
from memoryforge_integrations.core.storage.db import migrations, tables
from memoryforge_integrations.core.storage.db.database import Database
from tests.faults.inspecting import UniqueEmbeddings, assert_file_is_sound, facts, searchable, texts, unfound
from tests.faults.processes import Child, forks, killed_at
from tests.support.sql import run_sql


@pytest.fixture
def opened(url, embeddings):
    yield lambda **options: MemoryForge(url, **{"embeddings": embeddings} | options)
    assert_file_is_sound(url)


@pytest.fixture
def kills(size, measured):
    """Yields after each kill, at a later step each time, until the work gets to its end."""

    def each(work, prepare=lambda: None, *, strides):
        for count, step in enumerate(itertools.count(1, size(*strides))):
            if not killed_at(step, work, prepare):
                assert count > 1
                measured(kills=count)
                return
            yield

    return each


def contents(forge):
    found = texts(forge)
    assert searchable(forge) == set(found)
    lessons = [lesson.failures for lesson in forge.experience.lessons()]
    return found, lessons, len(forge.versions.snapshots())


@pytest.mark.parametrize("change", ["ingest", "merge", "rollback"])
def test_a_killed_change_is_whole_or_absent(opened, kills, change):
    old, new, rounds = facts("old", 5), facts("new", 120), itertools.count()

    def set_up():
        with opened(namespace=str(next(rounds))) as forge:
            forge.remember_many(old)
            forge.versions.snapshot("start")
            if change != "ingest":
                changed = forge.versions.fork("trial") if change == "merge" else forge
                changed.remember_many(new)
                changed.forget("oldn0")
                changed.experience.record("deploy", {}, error="no such region")
            return forge.namespace, contents(forge)

    work = {
        "ingest": lambda forge: forge.remember_many(new),
        "merge": lambda forge: forge.versions.merge("trial"),
        "rollback": lambda forge: forge.versions.rollback("start"),
    }[change]
    with opened(namespace=set_up()[0]) as undisturbed:
        work(undisturbed)
        after = contents(undisturbed)

    def reopened():
        return opened(namespace=namespace)

    namespace, before = set_up()
    assert before != after
    for _ in kills(work, reopened, strides=(9, 1)):
        with reopened() as forge:
            forge.reinforce("oldn1", True)  # Waits for the dead process's transaction to end.
            found = contents(forge)
        assert found in (before, after)
        if found == after:
            namespace, _ = set_up()
    with reopened() as forge:
        assert contents(forge) == after


def test_a_writer_killed_at_any_moment_loses_nothing_that_it_acknowledged(opened, size, measured):
    chance, acknowledged, rounds = random.Random(1), [], size(3, 40)

    def ingest(round, sender):
        forge = opened()
        for batch in itertools.count():
            sender.send(forge.remember_many(facts(f"r{round}b{batch}", 10)))

    for round in range(rounds):
        receiver, sender = forks.Pipe(duplex=False)
        child = Child(ingest, round, sender)
        sender.close()
        acknowledged += receiver.recv()
        time.sleep(chance.uniform(0, 0.03))
        child.kill()
        with receiver, suppress(EOFError):
            while True:
                acknowledged += receiver.recv()

    with opened() as forge:
        stored = set(contents(forge)[0])
        assert unfound(forge, acknowledged[::10]) == []
    assert stored >= set(acknowledged)
    assert stored == {
        fact["id"] for batch in {id.partition("n")[0] for id in stored} for fact in facts(batch, 10)
    }
    measured(kills=rounds, acknowledged=len(acknowledged))


def test_a_killed_reembedding_leaves_one_whole_embedder_and_can_be_finished(opened, kills):
    old, new = UniqueEmbeddings(16), UniqueEmbeddings(24)
    with opened() as forge:
        ids = set(forge.remember_many(facts("a", 110)))

    def reembed(_=None):
        with opened(embeddings=new) as forge:
            reembed_store(handle_of(forge).store)

    def found_by(embeddings):
        with opened(embeddings=embeddings) as forge, suppress(MemoryForgeError):
            return searchable(forge)

    for _ in kills(reembed, strides=(13, 1)):
        assert [found_by(old), found_by(new)] in ([ids, None], [None, ids])
        reembed()
        assert found_by(new) == ids
        old, new = new, old


@pytest.mark.parametrize("start", ["empty", "the last format"])
def test_a_killed_upgrade_is_finished_by_the_next_opening(url, opened, kills, start, monkeypatch):
    with opened() as forge:
        kept = forge.remember_many(facts("kept", 0 if start == "empty" else 3))
    added = ["memoryforge_later", "memoryforge_latest"]
    step = migrations.Migration(
        tuple(f"CREATE TABLE IF NOT EXISTS {name} (id TEXT PRIMARY KEY)" for name in added)
    )
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, step))

    def go_back():
        run_sql(
            url, tables.migrations.delete().where(tables.migrations.c.version == len(migrations.MIGRATIONS))
        )
        with closing(Database(url)) as database:
            for name in added + [*tables.schema.tables, "memoryforge_vectors_1"] * (start == "empty"):
                database.alter(f"DROP TABLE IF EXISTS {name}")

    go_back()
    for _ in kills(
        lambda _: opened().remember("first", id="first"), strides=(37, 2) if start == "empty" else (9, 1)
    ):
        with opened() as forge:
            assert unfound(forge, [*kept, forge.remember("next", id="next")]) == []
        for name in [*tables.schema.tables, *added]:
            run_sql(url, text(f"SELECT 1 FROM {name} LIMIT 1"))
        go_back()


def test_a_killed_import_is_whole_or_absent_and_can_be_finished(url, opened, kills, embeddings, tmp_path):
    source, file, rounds = tmp_path / "source.db", str(tmp_path / "export.jsonl"), itertools.count()
    with MemoryForge(source, embeddings=embeddings) as forge:
        nothing = contents(forge)
        forge.remember_many(facts("a", 110))
        forge.versions.snapshot("start")
        forge.forget("an0")
        forge.experience.record("deploy", {}, error="no such region")
        whole, at_start = contents(forge), texts(forge.versions.at("start"))
    app(["export", file, "--url", str(source)], standalone_mode=False)
    with opened() as forge:
        forge.remember("mine", id="mine")

    def bring_in(_=None):
        app(["import", file, "--url", url, "--namespace", namespace], standalone_mode=False)

    namespace = str(next(rounds))
    for _ in kills(bring_in, strides=(23, 3)):
        with opened(namespace=namespace) as forge:
            assert (contents(forge), forge.versions.snapshots()) in [(whole, ["start"]), (nothing, [])]
            bring_in()
            assert (contents(forge), texts(forge.versions.at("start"))) == (whole, at_start)
        namespace = str(next(rounds))
    with opened() as forge:
        assert unfound(forge, ["mine"]) == []
