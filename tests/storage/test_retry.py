import os

import psycopg
import pytest
from sqlalchemy import Engine, event

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.storage import database
from tests.support.postgres import PostgresServer


@pytest.fixture
def server_forge(server_url, embeddings, monkeypatch):
    monkeypatch.setattr(database, "_FIRST_DELAY_SECONDS", 0)
    with MemoryForge(server_url, embeddings=embeddings) as forge:
        forge.remember("the vector table exists", kind="procedural")
        yield forge


@pytest.fixture
def failing_commits():
    """A list of (error, whether the commit lands first) that the next commits take from."""
    failures = []

    def fail(connection):
        if failures:
            error, lands = failures.pop(0)
            if lands:
                connection.connection.driver_connection.commit()
            raise error

    event.listen(Engine, "commit", fail)
    yield failures
    event.remove(Engine, "commit", fail)


@pytest.mark.parametrize(
    "failure",
    [
        (psycopg.errors.SerializationFailure(), False),
        (psycopg.errors.StatementCompletionUnknown(), True),
        (psycopg.OperationalError("server closed the connection unexpectedly"), True),
    ],
)
def test_a_retried_write_lands_once(server_forge, failing_commits, failure):
    failing_commits += [failure] * 2
    server_forge.remember("restarted", kind="episodic")
    assert (failing_commits, server_forge.count(kind="episodic")) == ([], 1)


def test_retries_are_bounded(server_forge, failing_commits):
    failing_commits += [(psycopg.errors.SerializationFailure("restart transaction"), False)] * 20
    with pytest.raises(MemoryForgeError, match="restart transaction"):
        server_forge.remember("never", kind="episodic")
    assert (len(failing_commits), server_forge.count(kind="episodic")) == (20 - database.ATTEMPTS, 0)


def test_a_lasting_error_is_not_retried(server_forge, failing_commits):
    failing_commits += [(psycopg.errors.DiskFull("no space left"), False)] * 2
    with pytest.raises(MemoryForgeError, match="no space left"):
        server_forge.remember("never")
    assert len(failing_commits) == 1


@pytest.mark.parametrize("scheme", ["postgresql", "cockroachdb"])
def test_writes_go_on_after_the_server_restarts(postgres_installed, embeddings, scheme):
    with (
        PostgresServer() as own,
        MemoryForge(own.url.replace("postgresql", scheme), embeddings=embeddings) as forge,
    ):
        forge.remember("before", kind="episodic")
        own.stop()
        own.start()
        forge.remember("after", kind="episodic")
        assert forge.count() == 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_store_opened_before_a_fork_works_on_both_sides(forge):
    forge.remember("parent")
    if (child := os.fork()) == 0:
        try:
            forge.remember("child")
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert forge.count() == 2


def test_a_change_of_versions_whose_answer_was_lost_is_made_once(server_forge, failing_commits):
    def with_a_lost_answer(change, name):
        failing_commits.append((psycopg.errors.StatementCompletionUnknown(), True))
        return change(name)

    versions = server_forge.versions
    server_forge.remember("restart it", id="x")
    with_a_lost_answer(versions.snapshot, "start")
    with_a_lost_answer(versions.fork, "trial").reinforce("x", True)
    with_a_lost_answer(versions.merge, "trial")
    undo = with_a_lost_answer(versions.rollback, "start")
    with_a_lost_answer(versions.delete, "trial")

    assert (versions.branches(), versions.snapshots()) == (["main"], ["start", undo])
    assert (server_forge.get("x").confidence, versions.at(undo).get("x").confidence) == (1 / 2, 2 / 3)
