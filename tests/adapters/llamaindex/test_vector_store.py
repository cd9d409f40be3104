import random
from datetime import date

import pytest
from llama_index.core import Document, StorageContext, VectorStoreIndex
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.llms import MockLLM
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import (
    ImageNode,
    IndexNode,
    MediaResource,
    Node,
    NodeRelationship,
    QueryBundle,
    RelatedNodeInfo,
    TextNode,
)
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.vector_stores import (
    FilterOperator,
    MetadataFilter,
    MetadataFilters,
    SimpleVectorStore,
    VectorStoreQuery,
)

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.langchain import MemoryForgeVectorStore as LangChainStore
from memoryforge_integrations.llamaindex import MemoryForgeRetriever, MemoryForgeVectorStore
from tests.support.embedders import TableEmbeddings, WordEmbeddings
from tests.support.llamaindex import WordEmbedding

FIELDS = {
    "n": [7, 30, 200, 9.5, None],
    "title": ["Disk quota", "disk 50%", "a_b", "axb", "", None],
    "tags": [[], ["red"], ["red", "blue"], ["green", "blue"], None],
    "sizes": [[1], [1, 2.0], []],
}
CONDITIONS = [
    *(("n", operator, [7, 30.0, 9.5]) for operator in ("==", "!=", ">", ">=", "<", "<=")),
    *(("n", operator, [[7, 200], [9.5], []]) for operator in ("in", "nin")),
    *(
        ("title", op, ["disk", "%", "a_b", ""])
        for op in ("text_match", "text_match_insensitive", "contains", ">")
    ),
    *(("tags", operator, [["red"], ["red", "blue"], ["re"], []]) for operator in ("any", "all")),
    ("tags", "contains", ["red", "re"]),
    ("sizes", "contains", [2, 1.0]),
    *((key, "is_empty", [None]) for key in FIELDS),
    *((key, "==", ["d1"]) for key in ("doc_id", "document_id", "ref_doc_id")),
]


def source(id):
    return {NodeRelationship.SOURCE: RelatedNodeInfo(node_id=id)}


def where(key, value, operator="=="):
    return MetadataFilters(filters=[MetadataFilter(key=key, value=value, operator=operator)])


def ids(nodes):
    return [node.node_id for node in nodes]


@pytest.fixture
def store(forge):
    return MemoryForgeVectorStore(forge)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.long_on("postgresql"))])
def test_random_operations_give_what_the_simple_store_gives(open_forge, seed):
    assert {operator for _, operator, _ in CONDITIONS} == set(FilterOperator)
    rng = random.Random(seed)
    stores = MemoryForgeVectorStore(open_forge(WordEmbeddings(8))), SimpleVectorStore()

    def vector():
        return [rng.gauss(0, 1) for _ in range(8)]

    def node():
        metadata = {key: rng.choice(values) for key, values in FIELDS.items() if rng.random() < 0.8}
        id, document = f"n{rng.randrange(40)}", source(f"d{rng.randrange(8)}")
        return TextNode(id_=id, text="same", metadata=metadata, embedding=vector(), relationships=document)

    def filters(*conditions):
        parts = [
            MetadataFilter(key=key, operator=op, value=rng.choice(values)) for key, op, values in conditions
        ]
        return MetadataFilters(filters=parts, condition=rng.choice(["and", "or", "not"]))

    for number, condition in enumerate(CONDITIONS * 2):
        nodes, document = [node() for _ in range(3 if number else 40)], f"d{rng.randrange(30)}"
        doomed = {"node_ids": [f"n{rng.randrange(40)}" for _ in range(2)], "filters": filters(condition)}
        for each in stores:
            each.add(nodes)
            each.delete(document)
            each.delete_nodes(**doomed)
        query = VectorStoreQuery(
            query_embedding=vector(),
            similarity_top_k=rng.choice([3, 50, 50]),
            filters=filters(condition, *rng.sample(CONDITIONS, number // len(CONDITIONS))),
            node_ids=rng.choice([None, None, [f"n{n}" for n in rng.sample(range(40), 20)]]),
        )
        got, expected = (each.query(query) for each in stores)
        assert got.ids == expected.ids, query.filters
        assert got.similarities == pytest.approx([max(each, 0) for each in expected.similarities], abs=1e-5)

    # The two kinds of MMR part ways only from the third result on.
    for threshold in (0.2, 0.5, 0.9):
        query = VectorStoreQuery(query_embedding=vector(), similarity_top_k=2, mode="mmr")
        got, expected = (each.query(query, mmr_threshold=threshold, mmr_prefetch_k=50) for each in stores)
        assert got.ids == expected.ids


def test_nodes_come_back_whole(store, forge):
    related = source("doc") | {NodeRelationship.CHILD: [RelatedNodeInfo(node_id="c", metadata={"a": 1})]}
    nodes = [
        TextNode(
            text="tea",
            metadata={"ref_doc_id": "mine", "deep": {"list": [1, None]}},
            relationships=related,
            excluded_llm_metadata_keys=["deep"],
            start_char_idx=3,
            text_template="{metadata_str}|{content}",
        ),
        IndexNode(text="rice", index_id="other", relationships=related),
        ImageNode(image_path="plum.png"),
        Node(text_resource=MediaResource(text="kale"), metadata={"a": 1}),
        Document(text="leek"),
    ]
    assert store.get_nodes(store.add(nodes)) == nodes
    nodes[1].relationships = source("moved")
    store.add([nodes[1], TextNode(id_="dated", text="x", metadata={"on": date(2025, 1, 2)})])
    assert store.get_nodes(filters=where("ref_doc_id", "moved")) == [nodes[1]]
    assert forge.get("dated").metadata == {"on": "2025-01-02"}


def test_an_index_inserts_retrieves_in_each_mode_and_deletes_by_document(store):
    documents = [
        Document(text="disk quota exceeded on node seven", id_="a"),
        Document(text="tea time", id_="b"),
    ]
    options = {
        "embed_model": WordEmbedding(),
        "transformations": [TokenTextSplitter(chunk_size=4, chunk_overlap=0)],
    }
    context = StorageContext.from_defaults(vector_store=store)
    VectorStoreIndex.from_documents(documents, storage_context=context, **options)
    index = VectorStoreIndex.from_vector_store(store, **options)
    for mode in ("default", "text_search", "sparse", "hybrid", "mmr"):
        best = index.as_retriever(vector_store_query_mode=mode).retrieve("disk quota")[0]
        assert (best.node.ref_doc_id, "quota" in best.text, 0 < best.score <= 1) == ("a", True, True)
        assert "exceeded" in store.get_nodes([best.node.next_node.node_id])[0].text
        narrowed = index.as_retriever(vector_store_query_mode=mode, doc_ids=["b"]).retrieve("disk tea")
        assert [each.text for each in narrowed] == ["tea time"]
    index.delete_ref_doc("a")
    assert [each.text for each in index.as_retriever().retrieve("disk quota")] == ["tea time"]


def test_an_ingestion_pipeline_replaces_a_changed_document(store):
    steps = [TokenTextSplitter(), WordEmbedding()]
    pipeline = IngestionPipeline(transformations=steps, vector_store=store, docstore=SimpleDocumentStore())
    pipeline.run(documents=[Document(text="port 80", id_="a"), Document(text="tea", id_="b")])
    pipeline.run(documents=[Document(text="port 7001", id_="a"), Document(text="tea", id_="b")])
    assert [node.text for node in store.get_nodes()] == ["tea", "port 7001"]


def test_the_default_model_refuses_another_models_vectors_of_its_size(tmp_path):
    text = "The canteen opens at noon"
    with MemoryForge(tmp_path / "memory.db") as forge:
        store = MemoryForgeVectorStore(forge)
        with pytest.raises(MemoryForgeError, match=r"embeddings=model"):
            store.add([TextNode(text=text, embedding=WordEmbeddings(384).embed_query(text))])
        assert forge.count() == 0

        own = LangChainStore(forge).embeddings.embed_query(text)
        store.add([TextNode(text=text, embedding=own)])
        assert forge.recall("when is lunch?")[0].memory.text == text


def test_scores_modes_and_restrictions(open_forge):
    store = MemoryForgeVectorStore(open_forge(TableEmbeddings({})))
    vectors = {"south": [0, -3], "east": [3, 0], "north": [0, 3]}
    store.add([TextNode(id_=way, text=way, embedding=vector) for way, vector in vectors.items()])

    def query(**options):
        return store.query(VectorStoreQuery([0, 1], 3, query_str="east", **options))

    assert (query().ids, query().similarities) == (["north", "east", "south"], pytest.approx([1, 0, 0]))
    assert query(node_ids=[]).ids == query(mode="hybrid", alpha=1).ids == query().ids
    assert (
        query(mode="hybrid", alpha=0).ids == query(mode="sparse", node_ids=["east", "south"]).ids == ["east"]
    )
    assert query(mode="hybrid", node_ids=["east", "south"]).ids == ["east", "south"]
    with pytest.raises(MemoryForgeError, match="'svm'"):
        query(mode="svm")


def test_filters_nest_and_a_wrong_type_does_not_match(store):
    store.add([TextNode(id_=str(n), text="x", metadata={"n": n}) for n in (7, 30, 200, "n/a")])
    either = MetadataFilters(filters=[where("n", 10, "<"), where("n", 100, ">")], condition="or")
    assert ids(store.get_nodes(filters=MetadataFilters(filters=[either, where("n", 7, "!=")]))) == ["200"]


def test_deleting_stays_within_the_namespaces_documents(burnt):
    store, other = MemoryForgeVectorStore(burnt), MemoryForgeVectorStore(burnt.scope("other"))
    store.add([TextNode(id_="k1", text="tea")])
    other.add([TextNode(id_="k1", text="rice")])
    with pytest.raises(MemoryForgeError, match="clear"):
        store.delete_nodes()
    burnt.remember("No index wrote this", id="fact")
    store.clear()
    assert (ids(store.get_nodes()), other.get_nodes()[0].text) == (["fact"], "rice")
    assert len(burnt.experience.lessons()) == 1


def test_the_retriever_feeds_a_query_engine(local_forge):
    cause = local_forge.remember("disk filled up", metadata={"team": "ops"})
    local_forge.remember("billing outage", links=[(cause, "caused_by")])
    local_forge.remember("tea time")
    retriever = MemoryForgeRetriever(local_forge, similarity_top_k=2, hops=1)
    response = RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query("billing outage")
    assert "disk filled up" in str(response)
    expected = [(match.memory.id, match.score) for match in local_forge.recall("billing outage", k=2, hops=1)]
    assert [(each.node_id, each.score) for each in response.source_nodes] == expected
    for filters in (where("team", "ops"), {"team": "ops"}):
        assert ids(MemoryForgeRetriever(local_forge, filters=filters).retrieve("outage")) == [cause]


def test_the_retriever_embeds_what_a_query_transform_asks_and_enters_objects(local_forge):
    MemoryForgeVectorStore(local_forge).add([TextNode(text="tea"), IndexNode(text="rice", index_id="i")])
    retriever = MemoryForgeRetriever(
        local_forge, similarity_top_k=1, mode="vector", object_map={"i": TextNode(text="inside")}
    )
    assert retriever.retrieve(QueryBundle("tea", custom_embedding_strs=["rice"]))[0].text == "inside"


def test_what_the_store_cannot_honour_is_refused(local_forge):
    store, query = MemoryForgeVectorStore(local_forge), VectorStoreQuery(query_str="tea")
    for method, given in [
        (store.add, []),
        (store.query, query),
        (store.delete, "a"),
        (store.delete_nodes, []),
    ]:
        with pytest.raises(MemoryForgeError, match=r"forge\.scope"):
            method(given, namespace="ana")
    with pytest.raises(MemoryForgeError, match="goes in filters="):
        store.query(query, where={"user": "ana"})
    with pytest.raises(MemoryForgeError, match="'odd' is not JSON"):
        store.add([TextNode(id_="odd", text="x", metadata={"n": object()})])


def test_a_node_that_is_written_again_as_a_memory_loses_its_source(local_forge):
    store = MemoryForgeVectorStore(local_forge)
    store.add([TextNode(id_="n", text="tea", relationships=source("doc"))])
    local_forge.remember("tea", id="n")
    assert store.get_nodes() == [TextNode(id_="n", text="tea")]


def test_a_document_that_was_never_split_is_deleted_by_its_id(store):
    store.add([Document(text="tea", id_="doc"), TextNode(text="rice", id_="node")])
    store.delete("doc")
    store.delete("node")
    assert ids(store.get_nodes()) == ["node"]
