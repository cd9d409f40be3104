"""A backup is restored under open forges, whose next read must answer from it."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from memoryforge_integrations import EmbedderError, MemoryForge, SchemaError, StorageError
from memoryforge_integrations.core.storage.index import server_router
from memoryforge_integrations.core.storage.index.mirror import Mirror
from tests.faults.processes import Child
from tests.support.embedders import WordEmbeddings
from tests.support.matches import MODES, ids
from tests.support.postgres import TOOLS


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
        one.backup(other)


def back_up(url, file):
    """Returns the function that restores it."""
    if "://" not in url:
        copy_database(url, file)
        return lambda: copy_database(file, url)
    address = f"--dbname=postgresql://{url.partition('://')[2]}"
    subprocess.run([TOOLS / "bin/pg_dump", "--format=custom", f"--file={file}", address], check=True)
    restore = [TOOLS / "bin/pg_restore", "--clean", "--schema=public", "--single-transaction", address, file]
    return lambda: subprocess.run(restore, check=True)


def found(forge):
    each, *others = ({*ids(forge.recall("note", k=1000, mode=mode))} for mode in MODES)
    assert others == [each, each]
    return each


def holds(forge):
    return forge.experience.check("deploy", {"to": "eu"}).hold


def write_everywhere(forge, name, times):
    """Each time is one tick of every shard."""
    for number in range(times):
        forge.forget("nothing")
        forge.remember(f"note {name}", id=f"{name}{number % 2}")


@pytest.fixture(autouse=True)
def mirrors_at_once(monkeypatch):
    monkeypatch.setattr(server_router, "_FIRST_WAIT", 0)


@pytest.mark.parametrize(("branch", "later_writes"), [("main", 0), ("main", 5), ("main", 20), ("trial", 5)])
def test_a_restore_is_noticed_however_far_the_clock_has_moved_since(
    url, open_forge, tmp_path, branch, later_writes
):
    open_forge().remember("note", id="old")
    open_forge().versions.fork("trial")
    forge = open_forge(branch=branch)
    restore = back_up(url, tmp_path / "backup")
    forge.remember("note", id="lost")
    forge.experience.record("deploy", {"to": "eu"}, error="no such region")
    assert (found(forge), holds(forge)) == ({"old", "lost"}, True)

    restore()
    other = open_forge(branch=branch)
    other.remember("note", id="first")
    write_everywhere(other, "new", later_writes)

    assert (found(forge), holds(forge)) == ({"old", "first", *["new0", "new1"][:later_writes]}, False)


def test_a_restore_is_noticed_when_the_clock_is_back_at_the_very_same_ticks(url, forge, open_forge, tmp_path):
    forge.remember("first", id="x")
    restore = back_up(url, tmp_path / "backup")
    forge.remember("apples", id="x")
    assert ids(forge.recall("apples", mode="text")) == ["x"]

    restore()
    open_forge().remember("pears", id="x")

    assert [ids(forge.recall(word, mode="text")) for word in ("apples", "pears")] == [[], ["x"]]


def test_a_mirror_reloads_only_once_it_has_missed_more_writes_than_have_stamps(local_forge, monkeypatch):
    local_forge.remember("note", id="old")
    assert found(local_forge) == {"old"}
    loads, usual = [], Mirror._warm_start
    monkeypatch.setattr(Mirror, "_warm_start", lambda *given: loads.append(usual(*given)))

    write_everywhere(local_forge, "new", 20)
    local_forge.versions.snapshot("then")
    assert (found(local_forge), len(loads)) == ({"old", "new0", "new1"}, 0)

    for _ in range(800):
        local_forge.remember("note", id="busy")
    assert (found(local_forge), len(loads)) == ({"old", "new0", "new1", "busy"}, 1)


@pytest.mark.parametrize("how", ["moved over it", "moved without its log", "deleted and copied"])
def test_a_replaced_file_is_opened_again(local_forge, tmp_path, embeddings, how):
    file, backup = tmp_path / "local.db", tmp_path / "backup.db"
    local_forge.remember("note", id="old")
    copy_database(file, backup)
    local_forge.remember_many({"text": "note " * 500, "id": f"lost{n}"} for n in range(30))
    local_forge.experience.record("deploy", {"to": "eu"}, error="no such region")
    assert (len(found(local_forge)), holds(local_forge)) == (31, True)

    if how == "deleted and copied":
        file.unlink()
        with pytest.raises(StorageError, match="moved or deleted"):
            local_forge.remember("It would be written to a file that is gone.")
        shutil.copy(backup, file)
    else:
        backup.replace(file)
    if how == "moved without its log":
        for suffix in ("-wal", "-shm"):
            Path(f"{file}{suffix}").unlink()
        with MemoryForge(file, embeddings=embeddings) as other:
            other.remember("note", id="old")

    assert (found(local_forge), holds(local_forge)) == ({"old"}, False)
    local_forge.remember("note", id="new")

    def read_elsewhere():
        with MemoryForge(file, embeddings=embeddings) as other, closing(sqlite3.connect(file)) as raw:
            assert (found(other), *raw.execute("PRAGMA integrity_check")) == ({"old", "new"}, ("ok",))

    Child(read_elsewhere).result()


def test_a_file_of_another_embedder_is_refused(local_forge, tmp_path):
    class Other(WordEmbeddings):
        pass

    local_forge.remember("note")
    assert local_forge.recall("note")
    with MemoryForge(tmp_path / "other.db", embeddings=Other()) as other:
        other.remember("note")
    (tmp_path / "other.db").replace(tmp_path / "local.db")

    with pytest.raises(EmbedderError, match="written with"):
        local_forge.recall("note")


def test_a_backup_of_an_earlier_format_names_the_remedy(local_forge, tmp_path):
    with closing(sqlite3.connect(tmp_path / "local.db")) as connection:
        connection.execute("ALTER TABLE memoryforge_clocks DROP COLUMN stamps")
    with pytest.raises(SchemaError, match="db upgrade"):
        local_forge.count()
