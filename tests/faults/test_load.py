"""A database that is locked or silent, or an embedder that hangs, holds up no agent and loses no outcome."""

import asyncio
import sqlite3
import threading
from contextlib import closing, contextmanager
from unittest import mock

import pytest
from langgraph.errors import GraphRecursionError
from sqlalchemy import text

from memoryforge_integrations import Guard, MemoryForge
from memoryforge_integrations.core.experience.learning import outbox, prune
from memoryforge_integrations.core.experience.risk.tool_history import WINDOWS
from memoryforge_integrations.core.experience.shared import shared_by
from memoryforge_integrations.core.facts import background
from memoryforge_integrations.core.facts.turns import Speaker
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.langchain import LongTermMemoryMiddleware
from tests.faults.processes import forks
from tests.support.agents import ScriptedModel, call, invoke_sync, middleware_agent
from tests.support.embedders import WordEmbeddings
from tests.support.sql import run_sql
from tests.support.talking import block, middleware

EVENTS = "SELECT count(*) FROM memoryforge_events"
ERROR = "Error: replicas must be an integer"


@contextmanager
def write_lock(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield other


async def test_32_agents_finish_while_sqlite_is_locked_and_all_is_stored_afterwards(tmp_path, world):
    def agent(number):
        model = ScriptedModel(replies=[call("deploy", strategy="sync", service=str(number))])
        memory = LongTermMemoryMiddleware(forge, namespace=f"user{number}")
        return middleware_agent(forge, model, world.tools, outer=[memory], mode="observe")

    with (
        MemoryForge(tmp_path / "m.db", embeddings=WordEmbeddings()) as forge,
        write_lock(tmp_path / "m.db") as other,
    ):
        with mock.patch.object(asyncio.get_running_loop(), "run_in_executor") as own_pool:
            own_pool.side_effect = lambda _, work, *given: asyncio.ensure_future(inline(work, *given))
            await asyncio.gather(*(agent(n).ainvoke({"messages": "Deploy it"}) for n in range(32)))
        assert (len(world.ran), forge.experience.lessons()[0].failures) == (32, 32)
        assert other.execute(EVENTS).fetchall() == [(0,)]
    with MemoryForge(tmp_path / "m.db", embeddings=WordEmbeddings()) as forge:
        assert forge.experience.lessons()[0].failures == 32
        assert [forge.scope(f"user{number}").count() for number in range(32)] == [1] * 32


async def inline(work, *given):
    """In place of the application's pool: anything of ours that waited in it would block the test."""
    return work(*given)


def test_an_agent_goes_on_while_the_server_is_silent(relay, embeddings, caplog):
    with MemoryForge(relay.url, namespace="ann", embeddings=embeddings) as forge:
        middleware(forge, "1", "I live in Paris.")
        relay.flowing.clear()
        assert "Paris" not in middleware(forge, "2", "I live near a park.")
        Guard(forge).run("Deploy").record("deploy", {"replicas": "3"}, ERROR)
        assert "locked, slow or gone" in caplog.text
        relay.flowing.set()
    with MemoryForge(relay.url, namespace="ann", embeddings=embeddings) as forge:
        assert (forge.count(kind="episodic"), forge.experience.lessons()[0].failures) == (2, 1)


def test_a_users_memory_block_goes_on_while_the_server_is_silent(relay, embeddings):
    with MemoryForge(relay.url, embeddings=embeddings) as forge:
        block(forge, "1", "I live in Paris.", user="ann")
        relay.flowing.clear()
        block(forge, "1", "I like green tea.", user="ann")
        relay.flowing.set()
    with MemoryForge(relay.url, embeddings=embeddings) as forge:
        assert forge.count(kind="episodic") == 2


def test_what_waits_in_the_queue_is_stored_before_a_deletion_or_a_version(forge, monkeypatch):
    monkeypatch.setattr(outbox, "_GATHERING_SECONDS", 60)
    run = Guard(forge).run("Count", batched=True)
    run.record("count", {"shelf": 1}, "7")
    forge.versions.snapshot("one")
    assert forge.versions.at("one").experience.stats().calls == 1
    run.record("count", {"shelf": 2}, "7")
    forge.versions.rollback("one")
    assert forge.experience.stats().calls == 1
    run.record("count", {"shelf": 3}, "7")
    forge.clear()
    assert forge.experience.stats().calls == 0


def test_a_lesson_and_a_turn_from_an_outage_stay_forgotten(local_forge, tmp_path):
    ann = local_forge.scope("ann")
    with write_lock(tmp_path / "local.db"):
        Guard(ann).run("Deploy").record("deploy", {"replicas": "3"}, ERROR)
        middleware(ann, "1", "I live in Paris.")
    assert ann.forget(ann.experience.lessons()[0].id) == 1
    assert ann.forget(filter={"session_id": "1"}) == 1
    assert (ann.experience.lessons(), ann.count()) == ([], 0)


def test_erase_does_not_wait_for_turns_that_come_after_it(local_forge):
    def busy_server():
        if not erased.wait(0.01):
            background.store_soon(handle, speaker, busy_server)

    erased, handle = threading.Event(), handle_of(local_forge.scope("bob"))
    speaker = Speaker.named(True, "1", None)
    background.store_soon(handle, speaker, busy_server)
    try:
        assert local_forge.scope("ann").erase() == 0
    finally:
        erased.set()


def test_the_queue_is_bounded(local_forge, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(outbox, "MOST_WAITING", 3)
    run = Guard(local_forge).run("Count", batched=True)
    with write_lock(tmp_path / "local.db"):
        for number in range(5):
            run.record("count", {"shelf": number}, "7")
    Guard(local_forge, max_wait=30).run("Count").flush()
    assert (local_forge.experience.stats().calls, caplog.text.count("Later ones are dropped")) == (3, 1)


def test_an_embedder_that_hangs_and_then_fails_costs_one_warning(tmp_path, caplog):
    class Refused(WordEmbeddings):
        def embed_documents(self, texts):
            asked.append(texts)
            advised.wait()
            raise ConnectionError("the hub refused")

    asked, advised = [], threading.Event()
    with MemoryForge(tmp_path / "m.db", embeddings=WordEmbeddings()) as forge:
        forge.experience.record("deploy", {"replicas": "3"}, error=ERROR, task="Deploy the cart")
    with MemoryForge(tmp_path / "m.db", embeddings=Refused()) as forge:
        guard = Guard(forge, max_wait=0.5)
        assert all("integer" in guard.run(f"Deploy the cart {number}").advice() for number in range(3))
        advised.set()
        while not caplog.records:
            advised.wait(0.01)
    assert (len(asked), [each.message[:32] for each in caplog.records]) == (
        1,
        ["Choosing lessons by shared words"],
    )


def test_the_store_levels_off_with_no_call_to_expire(forge, url, monkeypatch):
    monkeypatch.setattr(prune, "EVERY", 1)
    monkeypatch.setattr(prune, "KEPT", dict.fromkeys(prune.KEPT, 4))
    monkeypatch.setitem(WINDOWS, "worked", 4)
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "agent")  # There it prunes before it answers.
    forge.experience.record("deploy", {"replicas": "3"}, error=ERROR, task="Deploy the cart")
    guard, sizes = Guard(forge, max_wait=30, holdout=1e-9), []
    for number in range(30):
        run = guard.run("Deploy the cart")
        assert run.advice()
        run.record("deploy", {"replicas": number}, "done", call_id=str(number))
        run.finish(True)
        sizes += run_sql(url, text(EVENTS))[0]
    assert max(sizes[20:]) <= max(sizes[:15]) < 30
    stats = forge.experience.stats()
    assert (stats.calls, stats.advice.count, stats.holdout.rated_runs) == (31, 30, 30)


def test_memory_stays_within_its_limit_and_a_dropped_user_is_still_guarded(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYFORGE_GUARD_MB", "0.2")
    with MemoryForge(tmp_path / "m.db", embeddings=WordEmbeddings()) as forge:
        for user in map(str, range(30)):
            forge.scope(user).experience.record("deploy", {"replicas": "3"}, error=ERROR)
        states = shared_by(handle_of(forge).store.database).states().values()
        assert 0 < sum(bool(state.cache.lessons) for state in states) < 10
        assert forge.scope("0").experience.check("deploy", {"replicas": "3"}).hold


def test_the_recursion_limit_that_the_manual_gives(local_forge, world):
    def run(rounds, limit):
        model = ScriptedModel(replies=[call("notify", text=str(number)) for number in range(rounds)])
        invoke_sync(
            middleware_agent(local_forge, model, world.tools), "Tell", config={"recursion_limit": limit}
        )

    run(12, 3 * 12 + 4)
    with pytest.raises(GraphRecursionError):
        run(12, 3 * 12 + 3)


def test_a_multiprocessing_child_stores_what_it_has_queued(local_forge):
    guard = Guard(local_forge)
    guard.run("Deploy").record("deploy", {"replicas": 1}, "done")
    child = forks.Process(
        target=lambda: guard.run("Deploy", batched=True).record("deploy", {"replicas": 2}, "done")
    )
    child.start()
    child.join()
    assert local_forge.experience.stats().calls == 2
