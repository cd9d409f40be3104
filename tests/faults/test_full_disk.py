"""A limit on the size of files stands in for a full disk."""

import resource

import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from tests.faults.inspecting import assert_file_is_sound, facts, searchable, texts
from tests.faults.processes import Child
from tests.support.postgres import PostgresServer

LIMIT = 1024 * 1024


def fill(forge):
    """Returns the ids that were acknowledged before the space ran out."""
    acknowledged, padding = [], {"padding": "x" * 500}
    with pytest.raises(MemoryForgeError, match="disk may be full") as raised:  # noqa: PT012
        for batch in range(200):
            acknowledged += forge.remember_many(
                [fact | {"metadata": padding} for fact in facts(f"b{batch}", 50)]
            )
    assert "may have been stored" not in str(raised.value)
    assert forge.count() == len(acknowledged) > 0
    return acknowledged


def assert_intact(forge, acknowledged):
    ids = {*acknowledged, forge.remember("there is room again")}
    assert set(texts(forge)) == searchable(forge) == ids


def test_on_sqlite(tmp_path, embeddings, measured):
    path = str(tmp_path / "memory.db")

    def run_out_of_space():
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (LIMIT, usual[1]))
        forge = MemoryForge(path, embeddings=embeddings)
        acknowledged = fill(forge)
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        return [*acknowledged, forge.remember("the same forge goes on")]

    acknowledged = Child(run_out_of_space).result()
    with MemoryForge(path, embeddings=embeddings) as forge:
        assert_intact(forge, acknowledged)
    assert_file_is_sound(path)
    measured(acknowledged=len(acknowledged))


def test_on_postgresql(postgres_installed, embeddings, measured):
    with (
        PostgresServer(initdb=["--wal-segsize=1"]) as server,
        MemoryForge(server.url, embeddings=embeddings) as forge,
    ):
        server.stop()
        server.start(max_file_bytes=LIMIT)
        acknowledged = fill(forge)
        server.stop()
        server.start()
        assert_intact(forge, acknowledged)
    measured(acknowledged=len(acknowledged))
