"""A process that keeps searching a branch on a server mirrors it, and must answer as the server would."""

import multiprocessing
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from sqlalchemy import text

from memoryforge_integrations import EmbedderError, InvalidInputError, MemoryForge
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.index import feed, server_router
from tests.conftest import LIVE_URL
from tests.support.embedders import WordEmbeddings
from tests.support.moving import reembed_smaller
from tests.support.sql import run_sql

PAGE = 10
ROWS = 45
WORDS = [f"word{number}" for number in range(30)]


class Scattered(WordEmbeddings):
    """No two texts are equally near a third, so that rounding decides no order."""

    def embed_query(self, text):
        noise = np.random.default_rng(list(text.encode())).normal(0, 0.05, self.size)
        return (super().embed_query(text) + noise).tolist()


@pytest.fixture
def connect(server_url, monkeypatch):
    monkeypatch.setattr(server_router, "_FIRST_WAIT", 2)
    monkeypatch.setattr(feed, "_SERVER_PAGE", PAGE)
    with ExitStack() as opened:

        def connect(megabytes, embeddings=None):
            monkeypatch.setenv("MEMORYFORGE_MIRROR_MB", str(megabytes))
            return opened.enter_context(MemoryForge(server_url, embeddings=embeddings or Scattered()))

        yield connect


@pytest.fixture
def plain(connect):
    """It never mirrors."""
    forge = connect(0)
    fill(forge, range(ROWS))
    return forge


@pytest.fixture
def mirrored(plain, connect):
    return warmed(connect(1))


def fill(forge, numbers, seed=0):
    rng = random.Random(seed)
    forge.remember_many(
        {"id": f"m{n}", "text": " ".join(rng.sample(WORDS, 5)), "metadata": {"n": n, "seed": seed}}
        for n in numbers
    )


def statements(forge, **options):
    with forge.trace_sql() as sent:
        forge.recall("word1 word2", **options)
    return len(sent)


def warmed(forge, **options):
    for _ in range(30):
        forge.recall("word1 word2", **options)
    return forge


def assert_alike(one, other, query="word1 word2", **options):
    for mode in ("vector", "text", "hybrid"):
        ours, theirs = (each.recall(query, k=8, mode=mode, **options) for each in (one, other))
        assert [match.memory for match in ours] == [match.memory for match in theirs]
        assert [match.score for match in ours] == pytest.approx([match.score for match in theirs], abs=1e-5)


@pytest.mark.parametrize("filter", [None, {"n": {"$gte": 20}}])
def test_a_mirrored_search_reads_only_the_clock(plain, mirrored, filter):
    warmed(mirrored, filter=filter)

    assert [statements(mirrored, mode=mode, filter=filter) for mode in ("vector", "text", "hybrid")] == [
        1
    ] * 3
    assert statements(warmed(plain)) > 1
    assert_alike(mirrored, plain, filter=filter)


def test_rows_that_change_while_it_loads_are_not_missed(plain, connect):
    loading, rng = connect(1), random.Random(0)
    for seed in range(1, 12):
        assert_alike(loading, plain, filter={"seed": {"$ne": 3}} if seed % 3 else None)
        fill(plain, rng.sample(range(ROWS + 10), 3), seed)
        plain.forget(f"m{rng.randrange(ROWS)}")

    assert_alike(loading, plain)
    assert statements(loading) == 1


def test_a_write_elsewhere_costs_one_more_statement(plain, mirrored):
    plain.remember("word1 word2", id="new", kind="procedural", steps=["first"], metadata={"big": 2**70})
    plain.reinforce("new", success=True)

    assert statements(mirrored) == 2
    assert mirrored.recall("word1 word2")[0].memory == plain.get("new")


def test_what_expires_is_not_returned(plain, mirrored, advance_time):
    plain.remember("word1 word2", id="brief", ttl=60, links=[("m1", "near")])
    assert mirrored.recall("word1 word2")[0].memory.id == "brief"

    advance_time(seconds=61)
    assert "brief" not in [match.memory.id for match in mirrored.recall("word1 word2", k=99, hops=1)]


def test_changing_a_result_does_not_change_the_mirror(plain, mirrored):
    mirrored.recall("word1 word2")[0].memory.metadata.clear()
    assert_alike(mirrored, plain)


def test_a_purge_reaches_the_mirror_of_a_snapshot(plain, mirrored):
    plain.versions.snapshot("before")
    snapshot = warmed(mirrored.versions.at("before"))
    best = snapshot.recall("word1 word2")[0].memory.id
    plain.forget(best, purge=True)

    assert best not in [match.memory.id for match in snapshot.recall("word1 word2", k=99)]


def test_a_lesson_gets_its_vector_after_it_was_mirrored(plain, mirrored):
    lesson = plain.experience.teach("deploy", {"mode": "sync"}, "Use the async mode.")
    mirrored.recall("word1")

    assert [match.memory.id for match in mirrored.recall("async", kind="failure", mode="vector")] == [
        lesson.id
    ]
    assert_alike(mirrored, plain, "async", kind="failure")


def test_the_server_answers_after_a_flood_of_writes(plain, mirrored, monkeypatch):
    monkeypatch.setattr(feed, "_LONGEST_CATCH_UP", PAGE)
    fill(plain, range(ROWS), seed=1)

    assert_alike(mirrored, plain)
    assert statements(warmed(mirrored)) == 1


def test_mirrors_share_one_budget(plain, connect):
    fill(plain.scope("other"), range(ROWS))
    forge = connect(0.1)

    assert statements(warmed(forge)) == 1
    assert statements(warmed(forge.scope("other"))) > 1


def test_a_key_that_is_seldom_filtered_on_does_not_fall_behind(plain, mirrored, monkeypatch):
    monkeypatch.setattr(feed, "_LONGEST_CATCH_UP", PAGE)
    assert statements(mirrored, filter={"seed": 0}) == 1
    for seed in range(1, 4):
        fill(plain, range(seed * PAGE, (seed + 1) * PAGE), seed)
        mirrored.recall("word1")

    assert statements(mirrored, filter={"seed": 2}) == 1
    assert_alike(mirrored, plain, filter={"seed": 2})


def test_the_server_answers_while_another_thread_holds_the_mirror(plain, mirrored):
    with handle_of(mirrored).store.index(handle_of(mirrored).branch)._mirror._lock:
        assert mirrored.recall("word1", mode="text") == plain.recall("word1", mode="text")


def test_wide_characters_and_filtered_values_count_against_the_budget(plain, connect):
    plain.remember_many(
        {"text": "note", "metadata": {"long": f"{n} \N{GRINNING FACE}" + "x" * 5000}} for n in range(20)
    )

    assert statements(warmed(connect(0.4))) > 1
    forge = warmed(connect(0.8))
    assert statements(forge) == 1
    assert statements(warmed(forge, filter={"long": {"$exists": True}})) > 1


def test_distinct_words_count_against_the_budget_before_any_search_for_one(plain, connect):
    plain.remember(" ".join(f"term{number}" for number in range(5000)))

    assert statements(warmed(connect(0.5), mode="vector"), mode="vector") > 1
    assert statements(warmed(connect(2), mode="vector"), mode="vector") == 1


def test_a_mirror_that_outgrows_the_budget_gives_its_share_up(plain, connect):
    fill(plain.scope("other"), range(ROWS))
    forge = warmed(connect(0.1))
    plain.remember("word3 " * 20_000)

    assert statements(warmed(forge)) > 1
    assert statements(warmed(forge.scope("other"))) == 1


def test_after_a_move_to_another_embedder_the_old_vectors_give_no_answer(plain, mirrored, server_url):
    assert statements(mirrored) == 1
    reembed_smaller(server_url)

    with pytest.raises(EmbedderError, match="32 dimensions"):
        mirrored.recall("word1")
    assert mirrored.recall("word1", mode="text") == plain.recall("word1", mode="text")


@pytest.mark.skipif(bool(LIVE_URL), reason="It ends connections in PostgreSQL's way.")
def test_a_mirror_outlives_its_connections_and_misses_no_write(plain, mirrored, server_url):
    plain.remember("word1 word2", id="new")
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    assert run_sql(server_url, text(f"SELECT pg_terminate_backend(pid, 5000) {others}"))

    assert mirrored.recall("word1 word2")[0].memory.id == "new"
    assert statements(mirrored) == 1


def test_a_forked_child_keeps_the_mirror_and_both_see_its_write(plain, mirrored):
    def child():
        mirrored.remember("word1 word2", id="new")
        assert mirrored.recall("word1 word2")[0].memory.id == "new"
        assert statements(mirrored) == 1

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()

    assert process.exitcode == 0
    assert mirrored.recall("word1 word2")[0].memory.id == "new"
    assert_alike(mirrored, plain)


def test_threads_see_their_own_writes_while_it_loads(plain, connect):
    forge = connect(1)

    def finds_its_own(number):
        forge.remember(f"only{number}", id=f"t{number}")
        return forge.recall(f"only{number}", mode="text")[0].memory.id == f"t{number}"

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(finds_its_own, range(40)))


@pytest.mark.parametrize("given", ["lots", "-1", "nan"])
def test_a_bad_budget_is_named(tmp_path, monkeypatch, given):
    monkeypatch.setenv("MEMORYFORGE_MIRROR_MB", given)
    with pytest.raises(InvalidInputError, match="MEMORYFORGE_MIRROR_MB"):
        MemoryForge(tmp_path / "memory.db")
