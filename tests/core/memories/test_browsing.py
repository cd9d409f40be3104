"""Paging through memories, listing namespaces, and tracing SQL."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from memoryforge_integrations import MemoryForgeError


@pytest.mark.parametrize("filter", [None, {"even": True}])
def test_pages_give_every_memory_once_even_when_times_tie(forge, filter):
    items = [
        {
            "text": f"note {n}",
            "id": f"{'aB_é'[n % 4]}{n}",
            "kind": ("semantic", "episodic", "procedural")[n % 3],
            "metadata": {"even": n % 2 == 0},
            "created_at": datetime(2026, 1, 1 + n // 10, tzinfo=UTC),
        }
        for n in range(25)
    ]
    forge.remember_many(items)

    seen, before = [], None
    while page := forge.recent(limit=4, filter=filter, before=before):
        seen += page
        before = page[-1].created_at, page[-1].id

    assert seen == forge.recent(limit=100, filter=filter)
    assert sorted(each.id for each in seen) == sorted(each["id"] for each in items[:: 2 if filter else 1])


def test_before_must_be_a_time_and_an_id(local_forge):
    with pytest.raises(MemoryForgeError, match="created_at, id"):
        local_forge.recent(before="note-1")


def test_namespaces_are_those_written_to(forge):
    forge.scope("only read").count()
    forge.scope("b").remember("a fact")
    forge.scope("a").experience.record("ping", {})

    assert forge.namespaces() == ["a", "b"]


def test_a_trace_has_the_blocks_own_statements_and_no_values(forge):
    forge.remember("the first write makes a table")
    with forge.trace_sql() as statements, ThreadPoolExecutor() as others:
        forge.scope("other").remember("a private matter")
        others.submit(forge.count).result()
    forge.count()

    sql = "\n".join(each.sql for each in statements)
    assert "INSERT INTO memoryforge_memories" in sql
    assert statements[-1].sql == "COMMIT"
    assert "count(" not in sql
    assert "private" not in sql
    assert all(each.seconds > 0 for each in statements)


async def test_a_trace_follows_an_await(local_forge):
    with local_forge.trace_sql() as statements:
        await local_forge.acount()

    assert "count(" in statements[-1].sql
