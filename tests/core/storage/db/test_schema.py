import pytest
from sqlalchemy import select, text

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.core.storage.db import migrations, tables
from tests.support import sql


@pytest.fixture
def run_sql(url):
    return lambda statement: sql.run_sql(url, statement)


def test_migrations_create_every_column_that_queries_name(forge, run_sql):
    for table in tables.schema.tables.values():
        assert len(run_sql(select(table))) == (
            len(migrations.MIGRATIONS) if table is tables.migrations else 0
        )


def test_without_setup_the_schema_is_only_verified(open_forge):
    with pytest.raises(MemoryForgeError, match="setup=True"):
        open_forge(setup=False)
    open_forge().remember("one")

    verified = open_forge(setup=False)
    verified.remember("two")

    assert verified.count() == 2


def test_a_step_that_was_cut_short_is_repeated(forge, open_forge, run_sql):
    forge.remember("kept", id="kept")
    run_sql(tables.migrations.delete())
    assert open_forge().get("kept").text == "kept"


def test_a_new_step_is_applied_to_an_older_store(forge, open_forge, run_sql, monkeypatch):
    forge.remember("kept", id="kept")
    step = migrations.Migration(("CREATE TABLE IF NOT EXISTS later (id TEXT PRIMARY KEY, at {instant})",))
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, step))

    with pytest.raises(MemoryForgeError, match="setup=True"):
        open_forge(setup=False)

    assert open_forge().get("kept").text == "kept"
    assert run_sql(text("SELECT id FROM later")) == []


def test_a_store_from_a_newer_release_is_refused(forge, open_forge, run_sql):
    run_sql(tables.migrations.update().where(tables.migrations.c.version == 1).values(version=999))
    with pytest.raises(MemoryForgeError, match="newer MemoryForge"):
        open_forge()


def test_a_row_is_overwritten_in_place_until_an_epoch_ends(forge, run_sql):
    rows = tables.memories.c
    versions = select(rows.content).order_by(rows.born)
    forge.remember("first", id="x")
    forge.remember("second", id="x")
    assert run_sql(versions) == [("second",)]

    forge.versions.snapshot("kept")
    forge.remember("third", id="x")
    forge.remember("fourth", id="x")

    assert run_sql(versions) == [("second",), ("fourth",)]
    assert [match.memory.text for match in forge.recall("second")] == ["fourth"]


def test_a_forgotten_memory_leaves_neither_text_nor_vector(forge, run_sql):
    forge.remember("private", id="x", metadata={"also": "private"})
    forge.forget("x")
    assert "private" not in repr(run_sql(select(tables.memories)))
    assert run_sql(text("SELECT id FROM memoryforge_vectors_1")) == []


def test_purge_erases_earlier_versions_which_forget_keeps(forge, run_sql):
    forge.remember("kept", id="other")
    forge.remember("private", id="x", links=[("other", "private")])
    forge.versions.snapshot("kept")
    forge.forget("x")
    assert "private" in repr(run_sql(select(tables.memories)))

    forge.forget("x", purge=True)

    assert "privat" not in repr([run_sql(select(table)) for table in tables.VERSIONED])
    assert run_sql(text("SELECT id FROM memoryforge_vectors_1")) == [("other",)]


def test_an_unknown_branch_is_an_error_and_is_not_created(open_forge, run_sql):
    with pytest.raises(MemoryForgeError, match="no branch or snapshot 'mian'"):
        open_forge(branch="mian").remember("lost")
    assert run_sql(select(tables.clocks)) == []
