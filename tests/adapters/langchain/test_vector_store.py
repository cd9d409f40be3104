import uuid

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_core.vectorstores import InMemoryVectorStore

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.langchain import MemoryForgeRetriever, MemoryForgeVectorStore
from tests.support.embedders import TableEmbeddings, WordEmbeddings

COMPASS = TableEmbeddings({"north": [0, 3], "east": [3, 0], "south": [0, -3], "up": [0, 1]})


def texts(documents):
    return [document.page_content for document in documents]


@pytest.fixture
def store(forge):
    return MemoryForgeVectorStore(forge)


def test_scores_are_distances_and_relevance_lies_between_0_and_1(open_forge):
    store = MemoryForgeVectorStore(open_forge(COMPASS))
    store.add_texts(["south", "east", "north"])
    documents, distances = zip(*store.similarity_search_with_score("up"), strict=True)
    assert texts(documents) == ["north", "east", "south"]
    assert distances == pytest.approx((0, 1, 2), abs=1e-6)
    relevance = [score for _, score in store.similarity_search_with_relevance_scores("up")]
    assert relevance == pytest.approx([1, 0, 0], abs=1e-6)
    strict = store.as_retriever(
        search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.9}
    )
    assert texts(strict.invoke("up")) == ["north"]


def test_search_and_mmr_agree_with_the_in_memory_store(open_forge):
    model = DeterministicFakeEmbedding(size=6)
    ours, theirs = MemoryForgeVectorStore(open_forge(model)), InMemoryVectorStore(model)
    for each in (ours, theirs):
        each.add_texts([f"text {number}" for number in range(40)])
    for query, weight in [("a", 0.0), ("b", 0.3), ("c", 0.5), ("d", 1.0)]:
        vector = model.embed_query(query)
        assert texts(ours.similarity_search_by_vector(vector, 7)) == texts(theirs.similarity_search(query, 7))
        expected = texts(theirs.max_marginal_relevance_search(query, 5, 15, weight))
        assert texts(ours.max_marginal_relevance_search(query, 5, 15, weight)) == expected
        assert texts(ours.max_marginal_relevance_search_by_vector(vector, 5, 15, weight)) == expected


def test_the_filters_of_langchain_postgres_work_in_every_kind_of_search(store):
    store.add_texts(
        ["red note", "blue note", "green note"],
        [{"team": "red", "by": {"age": 30}}, {"team": "blue", "by": {"age": 7}}, {"by.age": 50, "by": [1]}],
    )
    for filter, expected in [
        ({"$OR": [{"team": "red"}, {"team": {"$ilike": "BL%"}}]}, {"red", "blue"}),
        ({"$not": [{"team": "red"}, {"team": {"$in": ("blue",)}}]}, {"green"}),
        ({"by.age": {"$between": (10, 60)}}, {"red", "green"}),
        ({"by.age": {"$ne": 7}}, {"red", "green"}),
        ({"by.0": {"$exists": True}}, set()),
    ]:
        for found in (
            store.similarity_search("note", filter=filter),
            store.similarity_search("note", filter=filter, mode="hybrid"),
            store.max_marginal_relevance_search("note", filter=filter),
        ):
            assert {text.split()[0] for text in texts(found)} == expected, filter


def test_search_is_by_vector_unless_keywords_are_asked_for(open_forge):
    forge = open_forge(TableEmbeddings({"error E42": [0, 1], "a fault": [1, 0.8], "E42": [1, 0]}))
    MemoryForgeVectorStore(forge).add_texts(["error E42", "a fault"])
    assert texts(MemoryForgeVectorStore(forge).similarity_search("E42", 1)) == ["a fault"]
    assert texts(MemoryForgeVectorStore(forge, mode="text").similarity_search("E42")) == ["error E42"]
    hybrid = MemoryForgeVectorStore(forge).as_retriever(search_kwargs={"mode": "hybrid", "k": 1})
    assert texts(hybrid.invoke("E42")) == ["error E42"]


def test_given_vectors_are_used_as_they_are_and_can_be_replaced(store, embeddings):
    one, two = np.eye(2, embeddings.size)
    store.add_embeddings(["same", "other"], np.array([one, one + two]), ids=["a", "b"])
    assert texts(store.similarity_search_by_vector(two, 1)) == ["other"]
    store.add_embeddings(["same"], [two.tolist()], ids=["a"])
    assert texts(store.similarity_search_by_vector(two)) == ["same", "other"]
    assert embeddings.calls == 0


@pytest.mark.parametrize(
    ("vectors", "complaint"),
    [
        ([[1, 0], [float("nan"), 1]], "Vector 1 is zero or not finite"),
        ([[1, 0], [1]], "one length"),
        ([[1, 0]], "2 texts but 1 embeddings"),
        ([[1, 0], [0, 1]], "64 dimensions"),
    ],
)
def test_one_bad_vector_stores_nothing(local_forge, vectors, complaint):
    local_forge.remember("first")
    with pytest.raises(MemoryForgeError, match=complaint):
        MemoryForgeVectorStore(local_forge).add_embeddings(["a", "b"], vectors)
    assert local_forge.count() == 1


@pytest.mark.parametrize("embeddings", [None, False])
def test_vectors_of_a_model_that_the_forge_lacks_are_refused_with_the_remedy(local_forge):
    with pytest.raises(MemoryForgeError, match=r"MemoryForge\(embeddings=model\)"):
        MemoryForgeVectorStore(local_forge).add_embeddings(["a"], [[1, 0]])


def test_the_indexing_api_skips_updates_and_cleans_up(store, forge):
    records = InMemoryRecordManager("pages")

    def sync(*pages):
        documents = [Document(page, metadata={"source": "guide"}) for page in pages]
        return index(documents, records, store, cleanup="full", key_encoder="sha256")

    assert sync("one", "two", "")["num_added"] == 3
    assert sync("one", "three") == {"num_added": 1, "num_updated": 0, "num_skipped": 1, "num_deleted": 2}
    assert {memory.text for memory in forge.recent()} == {"one", "three"}


def test_one_id_in_two_namespaces_is_two_documents(forge, store):
    other = MemoryForgeVectorStore(forge.scope(forge.namespace + "b"))
    store.add_texts(["tea"], ids=["k1"])
    other.add_texts(["rice"], ids=["k1"])
    other.delete(["k1"])
    assert (texts(store.get_by_ids(["k1"])), other.similarity_search("tea")) == (["tea"], [])


def test_documents_are_memories_and_lessons_are_not_documents(burnt, advance_time):
    store, lesson = MemoryForgeVectorStore(burnt), burnt.experience.lessons()[0].id
    burnt.remember("deploy soon", id="brief", ttl=2)
    store.add_texts(["deploy guide", "old guide"], [{}, {"old": True}], ids=["guide", None])
    assert burnt.get("guide").text == "deploy guide"
    assert len(store.similarity_search("deploy", 9)) == 3
    advance_time(seconds=3)
    assert store.get_by_ids([lesson, "brief"]) == []
    store.delete([lesson])
    store.delete(filter={"old": True})
    with pytest.raises(MemoryForgeError, match="ids, or a filter"):
        store.delete()
    assert texts(store.similarity_search("deploy", 9)) == ["deploy guide"]
    assert burnt.get(lesson)


def test_from_texts_uses_the_embedder_that_it_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYFORGE_URL", str(tmp_path / "default.db"))
    store = MemoryForgeVectorStore.from_documents([Document("north"), Document("east")], COMPASS)
    assert texts(store.similarity_search("up", 1)) == ["north"]
    assert store.embeddings.embed_query("north") == [0, 1]
    with MemoryForge() as forge:
        MemoryForgeVectorStore.from_texts(["south"], COMPASS, forge=forge)
        assert forge.count() == 3
        with pytest.raises(MemoryForgeError, match="written with TableEmbeddings"):
            MemoryForgeVectorStore.from_texts(["west"], WordEmbeddings(), forge=forge)


def test_the_retriever_ranks_as_recall_does_and_follows_links(local_forge):
    local_forge.remember_many({"text": f"note {number} on invoices"} for number in range(5))
    cause = local_forge.remember("disk filled up", metadata={"team": "ops"})
    local_forge.remember("billing outage on invoices", links=[(cause, "caused_by")])
    retriever = MemoryForgeRetriever(local_forge, k=2, hops=1)
    recalled = [match.memory.text for match in local_forge.recall("billing outage", k=2, hops=1)]
    assert (
        texts(retriever.invoke("billing outage"))
        == recalled
        == ["billing outage on invoices", "disk filled up"]
    )
    assert "disk filled up" not in texts(retriever.invoke("billing outage", hops=0, min_score=0.1))
    assert [each.id for each in retriever.invoke("billing outage", filter={"team": "ops"})] == [cause]


@pytest.mark.parametrize(
    ("option", "remedy"),
    [({"namespace": "ana"}, r"forge.scope\('ana'\)"), ({"where": {"user": "ana"}}, "goes in filter=")],
)
def test_another_stores_way_to_narrow_a_call_is_refused(local_forge, embeddings, option, remedy):
    store, vector = MemoryForgeVectorStore(local_forge), embeddings.embed_query("tea")
    store.add_texts(["tea"], [{"user": "bo"}], ids=["k"], batch_size=10)
    for method, given in [
        (store.similarity_search, "tea"),
        (store.similarity_search_with_relevance_scores, "tea"),
        (store.similarity_search_by_vector, vector),
        (store.max_marginal_relevance_search, "tea"),
        (store.max_marginal_relevance_search_by_vector, vector),
        (store.as_retriever().invoke, "tea"),
        (MemoryForgeRetriever(local_forge).invoke, "tea"),
        (store.delete, ["k"]),
    ]:
        with pytest.raises(MemoryForgeError, match=remedy):
            method(given, **option)
    with pytest.raises(MemoryForgeError, match=r"forge\.scope"):
        store.add_documents([Document("rice")], namespace="ana")
    with pytest.raises(MemoryForgeError, match="goes in forge="):
        MemoryForgeVectorStore.from_texts(["rice"], connection="elsewhere")
    assert texts(store.similarity_search("tea", where=None, fetch_k=9)) == ["tea"]


def test_a_function_filters_a_threshold_applies_and_ids_may_be_uuids_or_numbers(store):
    ids = [uuid.UUID(int=1), 2, "3"]
    assert store.add_texts(["tea", "green tea", "rice"], ids=ids) == list(map(str, ids))
    for search in (store.similarity_search, store.max_marginal_relevance_search):
        assert texts(search("tea", 1, filter=lambda each: each.id == "2")) == ["green tea"]
        assert search("tea", filter=lambda each: False) == []
        assert texts(search("tea", score_threshold=0.9)) == ["tea"]
    store.delete(filter=lambda each: "green" in each.page_content)
    store.delete(ids[:1])
    assert texts(store.get_by_ids(ids)) == ["rice"]
