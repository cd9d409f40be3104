import asyncio
import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from langchain.agents import create_agent
from langchain_core.embeddings import DeterministicFakeEmbedding
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore
from langmem import create_manage_memory_tool, create_search_memory_tool
from sqlalchemy import text

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.rows import memories
from memoryforge_integrations.langchain import MemoryForgeChatHistory
from memoryforge_integrations.langgraph import MemoryForgeStore
from tests.support.agents import ScriptedModel, call, invoke_async, invoke_sync, results
from tests.support.embedders import TableEmbeddings, WordEmbeddings
from tests.support.moving import reembed_smaller, smaller_embedder

LABELS = ["a", "b", "a_", "é%"]


def keys(items):
    return [item.key for item in items]


@pytest.fixture
def store(forge):
    return MemoryForgeStore(forge)


def random_value(rng):
    value = {"text": f"t{rng.random()}", "notes": [f"n{rng.random()}" for _ in range(rng.randrange(3))]}
    value["n"] = rng.choice([7, 30, 200, 9.5, -1])
    optional = {
        "env": ["prod", "dev", None],
        "tags": [["x"], ["x", "y"]],
        "o": [{"x": 2}, {"x": 3, "y": "z"}],
    }
    return value | {key: rng.choice(choices) for key, choices in optional.items() if rng.random() < 0.7}


def random_filter(rng):
    choices = {
        "n": [30, 30.0, {"$gt": 9}, {"$gte": 7, "$lt": 200}, {"$lte": 9.5}, {"$ne": 7}],
        "env": ["prod", None, {"$ne": "prod"}, {"$ne": None}, {"$eq": None}],
        "tags": [["x"], ["y", "x"]],
        "o": [{"x": 2}, {"y": {"$ne": "z"}}, {"y": None}, {"$eq": {"x": 3}}, {}],
    }
    return {key: rng.choice(choices[key]) for key in rng.sample(sorted(choices), rng.randrange(3))}


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.long_on("postgresql"))])
def test_random_operations_give_what_the_in_memory_store_gives(open_forge, seed):
    rng, model = random.Random(seed), DeterministicFakeEmbedding(size=6)
    index = {"dims": 6, "embed": model, "fields": ["text", "notes[*]"]}
    ours, theirs = MemoryForgeStore(open_forge(model), index=index), InMemoryStore(index=index)

    def path(least, labels=LABELS):
        return tuple(rng.choice(labels) for _ in range(rng.randint(least, 2)))

    def plain(items):
        return [(item.namespace, item.key, item.value) for item in items if item]

    for _ in range(60):
        key = path(1), rng.choice("kl")
        theirs.delete(*key)  # It would keep the vectors of the value that it replaces.
        if rng.random() < 0.2:
            ours.delete(*key)
        else:
            value, fields = random_value(rng), rng.choice([None, None, False, ["text"]])
            for each in (ours, theirs):
                each.put(*key, value, fields)
        key = path(1), rng.choice("kl")
        assert plain([ours.get(*key)]) == plain([theirs.get(*key)])

        prefix, filter = path(0)[:1], random_filter(rng)
        listed = [plain(each.search(prefix, filter=filter, limit=99)) for each in (ours, theirs)]
        assert sorted(map(json.dumps, listed[0])) == sorted(map(json.dumps, listed[1])), filter

        page = {"query": f"q{rng.random()}", "filter": filter, "limit": 3, "offset": rng.randrange(3)}
        found = [each.search(prefix, **page) for each in (ours, theirs)]
        got, expected = ([item for item in items if item.score is not None] for items in found)
        assert plain(got) == plain(expected)
        assert [item.score for item in got] == pytest.approx([max(i.score, 0) for i in expected], abs=1e-5)

        held = InMemoryStore()  # The other also lists namespaces that are empty, or were only read.
        held.batch([PutOp(item.namespace, item.key, {}) for item in theirs.search((), limit=999)])
        pattern = {"prefix": path(0, [*LABELS, "*"]), "suffix": path(0, [*LABELS, "*"])[:1]}
        pattern |= {"max_depth": rng.choice([None, 1]), "limit": 4, "offset": rng.randrange(2)}
        assert ours.list_namespaces(**pattern) == held.list_namespaces(**pattern)


def test_a_prefix_matches_whole_labels(store):
    for namespace in [("lab_1",), ("lab-1",), ("lab_10",), ("lab_1", "x")]:
        store.put(namespace, "k", {"text": "sample"})
    for query in (None, "sample"):
        found = store.search(("lab_1",), query=query)
        assert sorted(item.namespace for item in found) == [("lab_1",), ("lab_1", "x")]


def test_types_never_coerce_and_a_missing_key_is_no_error(store):
    for key, n in {"a": 7, "b": 30, "c": "n/a", "d": "40", "e": True}.items():
        store.put(("n",), key, {"n": n}, index=False)
    store.put(("n",), "f", {}, index=False)
    assert keys(store.search(("n",), filter={"n": {"$gt": 25}})) == ["b"]
    assert keys(store.search(("n",), filter={"n": {"$in": [1, 7]}})) == ["a"]
    assert keys(store.search(("n",), filter={"$or": [{"n": 7}, {"n": "40"}]})) == ["d", "a"]
    with pytest.raises(MemoryForgeError, match=r"\$atleast"):
        store.search(("n",), filter={"n": {"$atleast": 3}})


def test_pages_are_newest_first_and_unindexed_items_follow_the_matches(store):
    store.batch([PutOp(("p",), str(n), {"text": f"word{n}"}, None if n < 3 else False) for n in range(6)])
    first = store.get(("p",), "0")
    store.put(("p",), "0", {"text": "changed"})
    changed = store.get(("p",), "0")
    assert changed.created_at == first.created_at < changed.updated_at

    def paged(**options):
        return [
            item
            for offset in (0, 2, 4, 6)
            for item in store.search(("p",), limit=2, offset=offset, **options)
        ]

    assert keys(paged()) == list("054321")
    found = paged(query="word1")
    assert (found[0].key, keys(found[3:]), [item.score for item in found[3:]]) == (
        "1",
        list("543"),
        [None] * 3,
    )


def test_an_overwrite_drops_the_old_values_vectors(store):
    store.put(("u",), "k", {"notes": ["tea", "rice", "plum"]}, ["notes[*]"])
    assert store.search(("u",), query="plum")[0].score == pytest.approx(1)
    store.put(("u",), "k", {"notes": ["tea"]}, ["notes[*]"])
    assert store.search(("u",), query="plum")[0].score == 0
    store.put(("u",), "k", {"notes": ["tea"]}, False)
    assert store.search(("u",), query="tea")[0].score is None


def test_a_large_folder_is_searched_through_the_index(store, monkeypatch):
    monkeypatch.setattr("memoryforge_integrations.core.for_adapters.key_value._SCANNED_PASSAGES", 2)
    store.batch(
        [PutOp((folder,), str(n), {"t": f"w{n}", "n": n}, ["t"]) for folder in "ab" for n in range(9)]
    )
    (best,) = store.search(("b",), query="w4", filter={"n": {"$gt": 2}}, limit=1)
    assert (best.namespace, best.key, best.score) == (("b",), "4", pytest.approx(1))


def test_scores_lie_between_0_and_1(open_forge):
    compass = TableEmbeddings({"north": [0, 3], "east": [3, 0], "south": [0, -3], "up": [0, 1]})
    store = MemoryForgeStore(open_forge(compass), index={"fields": ["way"]})
    for way in ("south", "north", "east"):
        store.put(("c",), way, {"way": way})
    found = [(item.key, item.score) for item in store.search(("c",), query="up")]
    assert found == [("north", pytest.approx(1)), ("east", 0), ("south", 0)]


def test_an_expired_item_is_absent_everywhere_and_stays_so(store, advance_time):
    store.put(("t",), "k", {"text": "brief"}, ttl=2 / 60)
    advance_time(seconds=3)
    assert [store.get(("t",), "k", refresh_ttl=True) for _ in range(2)] == [None, None]
    assert store.search(("t",)) == store.search(("t",), query="brief") == store.list_namespaces() == []


def test_reading_extends_a_lifetime_unless_told_not_to(forge, advance_time):
    store = MemoryForgeStore(forge, ttl={"default_ttl": 10})
    for key in ("got", "found", "peeked"):
        store.put((key,), key, {"text": key})
    store.put(("kept",), "kept", {"text": "kept"}, ttl=None)
    advance_time(minutes=6)
    store.get(("got",), "got")
    store.search(("found",), query="found")
    store.get(("peeked",), "peeked", refresh_ttl=False)
    advance_time(minutes=6)
    found = store.search((), query="text", refresh_ttl=False)
    assert {item.key for item in found if item.score} == set(keys(found)) == {"got", "found", "kept"}


@pytest.mark.parametrize(("interval", "left"), [(None, 1), (1e-12, 0)])
def test_a_write_sweeps_when_the_interval_has_passed(local_forge, advance_time, interval, left):
    store = MemoryForgeStore(local_forge, ttl={"sweep_interval_minutes": interval})
    store.put(("t",), "old", {}, ttl=1)
    advance_time(minutes=2)
    store.put(("t",), "new", {})
    assert local_forge.expire() == left


def test_a_batch_reads_first_and_writes_all_or_nothing(store):
    assert (
        store.batch([PutOp(("b",), "k", {"v": 1}), PutOp(("b",), "k", {"v": 2}), GetOp(("b",), "k")])[2]
        is None
    )
    for bad in ("bad\x00frame", object(), float("nan")):
        with pytest.raises(MemoryForgeError):
            store.batch([PutOp(("b",), "k", {"v": 3}), PutOp(("b",), "other", {"v": bad})])
    assert [item.value for item in store.search(("b",))] == [{"v": 2}]
    store.put(("b",), "k", {"at": datetime(2025, 1, 2, tzinfo=UTC), "id": uuid.UUID(int=0)})
    assert store.get(("b",), "k").value == {"at": "2025-01-02T00:00:00Z", "id": str(uuid.UUID(int=0))}


def test_racing_writers_leave_one_whole_item(open_forge):
    stores = [MemoryForgeStore(open_forge(), index={"fields": ["words[*]"]}) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: stores[n % 2].put(("r",), "k", {"words": list("abcd"[: n % 4 + 1])}), range(12)
            )
        )
    words = stores[0].get(("r",), "k").value["words"]
    assert [word for word in "abcd" if stores[0].search(("r",), query=word)[0].score > 0.9] == words


def test_items_are_not_memories_and_follow_snapshots(local_forge):
    store = MemoryForgeStore(local_forge, ttl={"default_ttl": 5})
    store.put(("u",), "k", {"text": "tea"})
    assert (local_forge.count(), local_forge.recall("tea")) == (0, [])
    assert MemoryForgeStore(local_forge.scope("other")).search(()) == []
    local_forge.versions.snapshot("before")
    store.delete(("u",), "k")
    assert keys(MemoryForgeStore(local_forge.versions.at("before")).search(("u",), query="tea")) == ["k"]
    assert store.search(()) == []


def test_index_false_embeds_nothing_and_no_embedder_means_keywords(local_forge, embeddings, tmp_path):
    plain = MemoryForgeStore(local_forge, index=False)
    plain.put(("u",), "k", {"text": "tea"}, ["text"])
    assert (plain.search(("u",), query="tea")[0].score, embeddings.calls) == (None, 0)
    with MemoryForge(tmp_path / "words.db", embeddings=False) as forge:
        store = MemoryForgeStore(forge)
        store.batch([PutOp(("u",), word, {"text": word}) for word in ("tea", "rice")])
        assert [(item.key, bool(item.score)) for item in store.search((), query="tea")] == [
            ("tea", 1),
            ("rice", 0),
        ]


def test_moving_to_another_embedder_embeds_only_what_was_indexed(local_forge, tmp_path):
    MemoryForgeChatHistory(local_forge, "s").add_user_message("private")
    MemoryForgeStore(local_forge).batch(
        [PutOp(("u",), "a", {"t": "tea"}), PutOp(("u",), "b", {"t": "private"}, False)]
    )
    assert reembed_smaller(tmp_path / "local.db") == 1
    with MemoryForge(tmp_path / "local.db", embeddings=smaller_embedder()) as moved:
        assert [bool(item.score) for item in MemoryForgeStore(moved).search((), query="tea")] == [True, False]


async def test_an_embedding_function_may_be_async(local_forge):
    async def embed(texts):
        return WordEmbeddings().embed_documents(texts)

    store = MemoryForgeStore(local_forge, index={"embed": embed, "dims": 64, "fields": ["text"]})
    await store.abatch([PutOp(("u",), word, {"text": word}) for word in ("tea", "rice")])
    assert keys(await store.asearch(("u",), query="tea")) == ["tea", "rice"]


@pytest.mark.parametrize("invoke", [invoke_sync, invoke_async])
def test_langmems_tools_run_unchanged(store, invoke):
    namespace = ("memories", "{user}")
    tools = [create_manage_memory_tool(namespace), create_search_memory_tool(namespace)]

    def run(user, *replies):
        agent = create_agent(ScriptedModel(replies=list(replies)), tools, store=store)
        return results(invoke(agent, "hi", config={"configurable": {"user": user}}))[-1].text

    id = run("ana", call("manage_memory", content="plays chess"), call("manage_memory", content="likes tea"))[
        -36:
    ]
    run("ana", call("manage_memory", action="update", id=id, content="likes green tea"))
    found = json.loads(run("ana", call("search_memory", query="green tea")))
    assert [each["value"]["content"] for each in found] == ["likes green tea", "plays chess"]
    assert json.loads(run("bo", call("search_memory", query="tea"))) == []
    run("ana", call("manage_memory", action="delete", id=id))
    assert store.get(("memories", "ana"), id) is None


def test_forgetting_an_item_takes_its_passages_and_a_purge_those_of_every_version(forge, store):
    def rows(table):
        query = text(f"SELECT id FROM {table} WHERE namespace = :namespace")
        found = handle_of(forge).store.database.read(
            lambda db: db.scalars(query, {"namespace": forge.namespace}).all()
        )
        return set(found)

    forge.versions.snapshot("empty")
    store.put(("u",), "k", {"notes": [f"secret{n}" for n in range(12)]}, ["notes[*]"])
    forge.versions.snapshot("full")
    store.put(("u",), "k", {"notes": ["secret"]}, ["notes[*]"])
    id, passage = sorted(handle_of(forge).branch.read(lambda reader: memories.stored_rows(reader, None)))
    store.put(("u",), "other", {"notes": ["tea"]}, ["notes[*]"])

    assert (forge.forget(id), forge.get(passage), keys(store.search((), query="secret"))) == (
        1,
        None,
        ["other"],
    )
    assert forge.versions.at("full").get(passage)
    forge.forget(id, purge=True)
    assert (
        handle_of(forge.versions.at("full")).branch.read(lambda reader: memories.stored_rows(reader, None))
        == {}
    )
    assert len(rows(handle_of(forge).store.vectors.current().table.name)) == 1
    assert forge.clear() == 1


async def test_many_searches_leave_an_async_embedder_the_loops_threads(local_forge):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))

    async def embed(texts):  # As any HTTP client does, to look up a name.
        return await asyncio.wait_for(asyncio.to_thread(WordEmbeddings().embed_documents, texts), 10)

    store = MemoryForgeStore(local_forge, index={"embed": embed})
    await store.aput(("u",), "k", {"text": "tea"})
    found = await asyncio.gather(*(store.asearch(("u",), query="tea") for _ in range(6)))
    assert list(map(keys, found)) == [["k"]] * 6


def test_a_filter_is_converted_as_values_are(local_forge):
    store, value = MemoryForgeStore(local_forge), {"id": uuid.uuid4(), "at": datetime.now(UTC)}
    store.put(("u",), "k", value)
    assert keys(store.search(("u",), filter=value)) == ["k"]
