"""Commits that fail, or whose answer is lost, on the wire."""

from datetime import UTC, datetime

import pytest
from sqlalchemy import create_engine, func, select

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.for_adapters.chats import ACTIVE, Chat, StoredMessage
from memoryforge_integrations.core.storage.db import commit_once, database, tables, urls
from tests.faults.relay import FAULTS
from tests.support.sql import run_sql


@pytest.fixture
def forge(relay, embeddings, no_backoff, request):
    url = relay.url.replace("postgresql", getattr(request, "param", "postgresql"), 1)
    with MemoryForge(url, embeddings=embeddings) as opened:
        opened.remember("restart it", id="runbook", kind="procedural")
        yield opened


@pytest.fixture
def other(forge, postgres_url, embeddings):
    with MemoryForge(postgres_url, embeddings=embeddings) as opened:
        yield opened


@pytest.mark.parametrize(
    ("forge", "fault"),
    [*(("postgresql", fault) for fault in FAULTS), ("cockroachdb", "40003, committed")],
    indirect=["forge"],
)
def test_each_write_lands_once_and_answers_as_if_nothing_had_happened(forge, relay, fault):
    def spoiled(write, *arguments, **options):
        relay.faults.append(fault)
        result = write(*arguments, **options)
        assert relay.faults == []
        return result

    xp, versions, chat = forge.experience, forge.versions, Chat(forge, "session")

    spoiled(forge.remember, "it happened", kind="episodic")
    spoiled(forge.remember_many, [{"text": "again", "kind": "episodic"}] * 2)
    assert forge.count(kind="episodic") == 3
    assert spoiled(forge.reinforce, "runbook", True) == forge.get("runbook").confidence == 2 / 3

    spoiled(xp.record, "deploy", {}, error="no such region")
    assert [lesson.failures for lesson in xp.lessons()] == [1]
    spoiled(xp.teach, "delete", {}, "Ask first.")
    assert len(xp.lessons()) == 2

    spoiled(chat.append, [StoredMessage("user", text, "test", {}) for text in "abc"])
    assert [message.text for message in spoiled(chat.take, ACTIVE, slice(1))] == ["a"]
    assert [message.text for message in chat.read()] == ["b", "c"]

    spoiled(versions.snapshot, "start")
    trial = spoiled(versions.fork, "trial")
    trial.reinforce("runbook", True)
    trial.remember("new", id="new")
    assert spoiled(versions.merge, "trial").added == ["new"]
    assert forge.get("runbook").confidence == 3 / 4

    spoiled(forge.relate, "new", "runbook", "follows")
    assert spoiled(forge.unrelate, "new", "runbook") == 1
    assert spoiled(forge.forget, ["new", "never"]) == 1

    undo = spoiled(versions.rollback, "start")
    spoiled(versions.delete, "trial")
    assert (versions.branches(), versions.snapshots()) == (["main"], ["start", undo])
    assert (forge.get("runbook").confidence, versions.at(undo).get("runbook").confidence) == (2 / 3, 3 / 4)

    held = forge.count() + len(xp.lessons()) + chat.count()
    assert spoiled(forge.clear) == held


@pytest.mark.parametrize(
    "write",
    [lambda forge: forge.remember("older", id="x"), lambda forge: forge.forget("x"), MemoryForge.clear],
    ids=["remember", "forget", "clear"],
)
def test_a_retry_does_not_undo_what_another_wrote_after_the_commit(forge, other, relay, write):
    relay.faults, relay.meanwhile = ["cut after the commit"], lambda: other.remember("newer", id="x")
    write(forge)
    assert forge.get("x").text == "newer"


def test_a_report_counts_once_however_many_come_before_its_retry(forge, other, relay):
    relay.faults = ["40003, committed"]
    relay.meanwhile = lambda: [other.reinforce("runbook", True) for _ in range(40)]
    forge.reinforce("runbook", True)
    assert forge.get("runbook").confidence == 42 / 43


def test_a_callers_engine_that_prepares_every_statement_commits_once(relay, embeddings):
    engine = create_engine(urls.resolve(relay.url), connect_args={"prepare_threshold": 0})
    with MemoryForge(engine, embeddings=embeddings) as forge:
        forge.remember("gone soon", id="x")
        relay.faults = ["cut after the commit"]
        assert (forge.forget("x"), relay.faults) == (1, [])
    engine.dispose()


def test_one_fault_after_another(forge, relay):
    relay.faults = ["cut before the commit", "40001", "40003, not committed", "cut after the commit"]
    assert (forge.reinforce("runbook", True), relay.faults) == (2 / 3, [])


@pytest.mark.parametrize(("fault", "doubtful"), [("40001", False), ("40003, not committed", True)])
def test_retries_are_bounded_and_the_error_says_if_the_outcome_is_unknown(
    forge, relay, monkeypatch, fault, doubtful
):
    monkeypatch.setattr(database, "_RETRY_SECONDS", float("inf"))
    relay.faults = [fault] * (database.ATTEMPTS + 1)
    with pytest.raises(MemoryForgeError, match="injected") as raised:
        forge.remember("never", kind="episodic")
    assert ("may have been stored" in str(raised.value)) == doubtful
    assert (len(relay.faults), forge.count(kind="episodic")) == (1, 0)


def test_a_lasting_error_is_not_retried(forge, relay, monkeypatch):
    monkeypatch.setitem(FAULTS, "full", (False, "53100"))
    relay.faults = ["full"] * 2
    with pytest.raises(MemoryForgeError, match="disk may be full"):
        forge.remember("never")
    assert len(relay.faults) == 1


def test_the_record_of_commits_keeps_one_row_for_each_recent_writer(forge, other, postgres_url, monkeypatch):
    gone = {"writer": "gone", "token": "", "used_at": datetime(2020, 1, 1, tzinfo=UTC)}
    run_sql(postgres_url, tables.commits.insert().values(gone))
    monkeypatch.setattr(commit_once, "_WRITERS_PER_SWEEP", 1)
    for writer in (forge, other) * 3:
        writer.remember("again")
    assert run_sql(postgres_url, select(func.count()).select_from(tables.commits)) == [(2,)]
