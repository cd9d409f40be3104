import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.langchain import MemoryForgeVectorStore
from tests.support.matches import ids


def test_a_memory_comes_back_as_it_was_given(forge, open_forge):
    metadata = {"z": 1, "a": [1.0, 2**70, 1e300, None, True], "id": "mine", "naïve": {"ключ": "'; --"}}
    id = forge.remember("The port is 7001 🔌", kind="procedural", metadata=metadata)

    memory = open_forge().get(id)

    assert (memory.id, memory.text, memory.kind) == (id, "The port is 7001 🔌", "procedural")
    assert repr(memory.metadata) == repr(metadata)
    assert abs(memory.created_at - datetime.now(UTC)) < timedelta(minutes=5)
    assert memory.expires_at is None
    assert forge.get("unknown") is None


def test_writing_an_id_again_replaces_the_memory_and_its_vector(forge):
    forge.remember("green tea", id="drink")
    forge.remember("coffee grounds", id="other")
    assert ids(forge.recall("green tea", k=1)) == ["drink"]

    forge.remember("black coffee", id="drink")

    assert forge.count() == 2
    assert forge.recall("black coffee", k=1)[0].memory.text == "black coffee"
    assert all(match.score < 0.5 for match in forge.recall("green tea"))


def test_an_id_cannot_change_its_kind(forge):
    forge.remember("a fact", id="x")
    with pytest.raises(MemoryForgeError, match="semantic"):
        forge.remember_many([{"text": "fine"}, {"text": "an event", "id": "x", "kind": "episodic"}])
    assert (forge.count(), forge.get("x").text) == (1, "a fact")


def test_a_fact_is_stored_once_and_every_event_is_kept(forge):
    for _ in range(2):
        forge.remember("port is 7001", metadata={"a": 1, "b": 2})
        forge.remember("port is 7001", metadata={"b": 2, "a": 1})
        forge.remember("restarted", kind="episodic")
    assert (forge.count(kind="semantic"), forge.count(kind="episodic"), forge.count()) == (1, 2, 3)


def test_workers_that_start_together_on_an_empty_database_store_one_fact_once(open_forge):
    with ThreadPoolExecutor(8) as pool:
        written = set(pool.map(lambda _: open_forge().remember("port is 7001"), range(8)))
    assert len(written) == open_forge().count() == 1


def test_namespaces_share_nothing(forge):
    a, b = forge.scope("A"), forge.scope("a")
    a.remember("tea", id="k1")
    b.remember("rice", id="k1")

    assert b.forget("k1") == 1

    assert a.get("k1").text == "tea"
    assert (b.recall("tea"), forge.recall("tea"), forge.scope("A%").count()) == ([], [], 0)


def test_the_longest_namespace_and_id_fit_together(forge):
    random_text = "".join(f"{hash((i, i)) % 16**15:015x}" for i in range(200))
    scope = forge.scope(random_text[:512])
    assert scope.get(scope.remember("long", id=random_text[-2000:])).text == "long"


def test_forget_counts_what_it_deleted(forge):
    forge.remember_many({"text": f"note {n}", "id": str(n)} for n in range(4))

    assert forge.forget(["0", "1", "1", "missing"]) == 2
    assert forge.forget("0") == forge.forget([]) == 0
    with pytest.raises(MemoryForgeError):
        forge.forget()
    assert sorted(ids(forge.recall("note"))) == ["2", "3"]
    assert forge.clear() == 2
    assert (forge.count(), forge.recall("note")) == (0, [])


def test_a_long_lived_reader_sees_another_processs_changes(forge, open_forge):
    other = open_forge()
    assert forge.recall("disk quota") == []
    other.remember("disk quota exceeded", id="quota")
    assert ids(forge.recall("disk quota")) == ["quota"]
    other.remember("disk quota", id="closer")
    assert ids(forge.recall("disk quota")) == ["closer", "quota"]
    other.forget("closer")
    assert ids(forge.recall("disk quota")) == ["quota"]


def test_a_large_batch_is_stored_whole(forge):
    written = forge.remember_many({"text": f"note number{n}"} for n in range(1200))
    assert forge.count() == len(set(written)) == 1200
    assert len(forge.recall("note", k=300)) == 300
    assert forge.forget(written) == 1200


def test_more_ids_than_a_statement_can_bind_are_read_and_deleted_in_one_call(forge):
    forge.remember_many({"text": "x", "id": id} for id in ("0", "69999", "kept"))
    many = list(map(str, range(70_000)))
    assert len(MemoryForgeVectorStore(forge).get_by_ids(many)) == 2
    assert len(forge.recall("x", k=70_000)) == 3
    assert forge.forget(many) == 2


@pytest.mark.long_on("postgresql")
def test_70_000_rows_are_added_read_and_deleted_in_one_call_each(open_forge):
    forge = open_forge(embeddings=False)
    written = forge.remember_many({"text": "x", "id": str(n)} for n in range(70_000))
    assert len(MemoryForgeVectorStore(forge).get_by_ids(written)) == 70_000
    assert len(forge.recall("x", k=70_000)) == 70_000
    assert forge.forget(written) == 70_000
    assert forge.count() == 0


def test_a_small_tenant_beside_a_large_one_gets_all_of_its_k(forge):
    forge.scope("large").remember_many({"text": f"apple pear n{n}"} for n in range(400))
    forge.remember_many({"text": f"engine e{n}", "kind": "episodic"} for n in range(6))
    assert len(forge.recall("apple pear", k=5, kind="episodic")) == 5


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"text": ""}, "empty"),
        ({"text": 7}, "must be text"),
        ({"text": "bad\x00frame"}, "NUL"),
        ({"text": "half \ud800"}, "surrogate"),
        ({"text": "x", "metadata": {"a": ["bad\x00frame"]}}, "NUL"),
        ({"text": "x", "metadata": {"a": float("nan")}}, "not JSON"),
        ({"text": "x", "metadata": {"a": object()}}, "not JSON"),
        ({"text": "x", "metadata": {1: 2}}, "must be text"),
        ({"text": "x", "kind": "failure"}, "kind"),
        ({"text": "x", "id": "x" * 2001}, "limit"),
        ({"text": "x", "colour": "red"}, "colour"),
    ],
)
def test_a_batch_with_a_bad_item_names_it_and_stores_nothing(local_forge, item, cause):
    with pytest.raises(MemoryForgeError, match=f"Item 1: .*{cause}"):
        local_forge.remember_many([{"text": "good"}, item])
    assert local_forge.count() == 0


def test_sync_and_async_calls_mix_across_event_loops(forge):
    async def write_then_read(text):
        id = await forge.aremember(text)
        return forge.get(id).text, await forge.acount()

    assert asyncio.run(write_then_read("one")) == ("one", 1)
    assert asyncio.run(write_then_read("two")) == ("two", 2)


def test_every_method_that_touches_the_database_has_an_async_twin():
    methods = {name for name, value in vars(MemoryForge).items() if inspect.isfunction(value)}
    twins = {name for name in methods if inspect.iscoroutinefunction(getattr(MemoryForge, name))}
    plain = {name for name in methods - twins if not name.startswith("_")} - {"scope", "trace_sql"}
    assert {f"a{name}" for name in plain} <= twins
