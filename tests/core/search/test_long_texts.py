"""A long text is found by any part, although an embedder reads only its beginning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.rows import memories
from memoryforge_integrations.core.util.sentences import pieces_of
from memoryforge_integrations.langchain import MemoryForgeVectorStore
from tests.support.embedders import WordEmbeddings
from tests.support.moving import command

FILLER = "The committee met again and went through the usual list of points. " * 50
CAT, SHIP = "Our cat Miso sleeps on the piano.", "The ship leaves from pier nine."


class ShortSighted(WordEmbeddings):
    def embed_query(self, text):
        return super().embed_query(text[:1500])


@pytest.fixture
def embeddings():
    return ShortSighted(256)


def best(forge, query, **options):
    return forge.recall(query, k=1, mode="vector", **options)[0]


def stored_parts(forge):
    return [each.memory.text for each in handle_of(forge).branch.read(lambda r: memories.of_kind(r, "part"))]


@pytest.fixture
def minutes(forge):
    forge.remember(FILLER + SHIP, id="a", metadata={"year": 1})
    forge.remember(FILLER + CAT, id="b", metadata={"year": 2})


@pytest.mark.usefixtures("minutes")
def test_each_is_found_by_its_end_and_once(forge):
    match = best(forge, CAT)
    assert (match.memory.id, match.memory.text) == ("b", FILLER + CAT)
    assert match.excerpt.endswith(CAT)
    assert len(match.excerpt) <= 800
    assert best(forge, SHIP).memory.id == "a"
    assert best(forge, CAT, filter={"year": 1}).memory.id == "a"
    assert forge.recall("pier", mode="text")[0].excerpt.endswith(SHIP)
    assert [each.memory.id for each in forge.recall(CAT, k=10)] == ["b", "a"]
    assert (forge.count(), len(forge.recent())) == (2, 2)


def test_one_long_text_does_not_crowd_out_the_rest(forge):
    forge.remember(FILLER * 12, id="long")
    forge.remember_many({"text": f"note {n}"} for n in range(4))
    assert len(forge.recall("the committee met", k=5, mode="vector")) == 5
    assert forge.recall("note 1", k=1)[0].excerpt is None


@pytest.mark.usefixtures("minutes")
def test_parts_go_with_their_memory(forge, advance_time):
    forge.remember("Short now", id="a")
    assert not any(SHIP in part for part in stored_parts(forge))
    assert forge.forget("b") == 1
    assert stored_parts(forge) == []
    forge.remember(FILLER, ttl=10)
    advance_time(seconds=11)
    assert forge.expire() == 1


@pytest.mark.usefixtures("minutes")
@pytest.mark.parametrize("how", [{"ids": "b"}, {"filter": {"year": 2}}])
def test_a_purge_reaches_the_parts_in_a_snapshot(forge, how):
    forge.versions.snapshot("before")
    forge.forget("b")
    forge.forget(**how, purge=True)
    kept = stored_parts(forge.versions.at("before"))
    assert not any(CAT in part for part in kept)
    assert any(SHIP in part for part in kept)


@pytest.mark.usefixtures("minutes")
@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_parts_follow_the_winner_of_a_merge(forge, side):
    forge.versions.fork("try").remember(FILLER + "Their ending.", id="a")
    forge.remember(FILLER * 2 + "Own ending.", id="a")
    assert forge.versions.merge("try", on_conflict=side).changed == (["a"] if side == "theirs" else [])
    (ending,) = [part for part in stored_parts(forge) if "ending" in part]
    assert ending.endswith("Their ending." if side == "theirs" else "Own ending.")
    assert best(forge, ending).memory.id == "a"


def test_the_default_embedder_finds_the_end_of_a_document(tmp_path):
    with MemoryForge(tmp_path / "m.db") as forge:
        store = MemoryForgeVectorStore(forge)
        store.add_texts([FILLER + CAT, FILLER + SHIP], ids=["cat", "ship"])
        assert store.similarity_search("where does the kitten nap?", k=1)[0].id == "cat"
        assert store.similarity_search("departure of the ferry", k=1)[0].id == "ship"


@pytest.mark.parametrize("way", ["reembed", "import"])
def test_a_text_that_arrives_without_parts_gets_them(tmp_path, way):
    url, embedder = tmp_path / "m.db", ("--embeddings", f"{__name__}:ShortSighted")
    if way == "reembed":
        with MemoryForge(url, embeddings=False) as forge:
            forge.remember(FILLER + CAT)
        assert command("db", "reembed", "--url", url, *embedder).code == 0
    else:
        (tmp_path / "notes.csv").write_text(f"text\n{FILLER}{CAT}\n")
        assert command("import", tmp_path / "notes.csv", "--url", url, *embedder).code == 0
    with MemoryForge(url, embeddings=ShortSighted()) as forge:
        assert stored_parts(forge)[-1].endswith(CAT)


@settings(max_examples=100, derandomize=True, database=None)
@given(st.text("ab .!\né猫。🙂", max_size=200), st.integers(8, 40))
def test_pieces_make_up_the_text_and_keep_their_size(text, size):
    pieces = list(pieces_of(text, size))
    assert "".join(pieces) == text
    assert all(0 < len(piece.encode()) <= size for piece in pieces)
