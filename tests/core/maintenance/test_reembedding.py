import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import text

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.core.embeddings import embedder_for
from memoryforge_integrations.core.maintenance.reembed import reembed_store
from memoryforge_integrations.core.storage.store import Store
from tests.support.embedders import WordEmbeddings
from tests.support.matches import ids, remember_all
from tests.support.sql import run_sql


@pytest.fixture
def reembed(url):
    def run(embeddings, progress=lambda done, total: None):
        store = Store(url, embedder_for(embeddings), setup=True)
        with closing(store.database):
            return reembed_store(store, progress)

    return run


def test_a_keyword_only_store_searches_and_explains_but_has_no_vector_mode(open_forge):
    forge = open_forge(embeddings=False)
    forge.remember("timeouts", id="ticket")
    forge.remember("disk quota", id="quota", links=[("ticket", "caused")])

    assert ids(forge.recall("quota")) == ids(open_forge().recall("quota")) == ["quota"]
    assert [node.memory.id for node in forge.why("quota").nodes] == ["quota", "ticket"]
    with pytest.raises(MemoryForgeError, match='mode="text"'):
        forge.recall("quota", mode="vector")
    with pytest.raises(MemoryForgeError, match=r"embeddings=False.*db reembed"):
        open_forge().remember("would have the only vector")


def test_a_store_with_vectors_can_be_read_but_not_written_without_its_embedder(forge, open_forge):
    forge.remember("disk quota", id="quota")
    without = open_forge(embeddings=False)
    assert ids(without.recall("quota")) == ["quota"]
    with pytest.raises(MemoryForgeError, match="WordEmbeddings"):
        without.remember("would have no vector")


def test_a_keyword_only_store_loads_no_model(tmp_path):
    program = """
import sys
from memoryforge_integrations import MemoryForge
forge = MemoryForge("m.db", embeddings=False)
forge.remember("disk quota")
print(len(forge.recall("quota")), len(forge.why("quota").nodes), "fastembed" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("1 1 False", "")


def test_a_move_that_was_cut_short_resumes_and_the_store_is_in_use_throughout(
    forge, open_forge, reembed, url
):
    remember_all(forge, {f"n{n}": f"note w{n}" for n in range(150)})
    forge.scope("other").remember("Release", id="steps", kind="procedural", steps=["upload wheels"])
    new = WordEmbeddings(48)

    def fail_after_the_first_batch(done, total):
        assert (done, total) == (100, 151)
        new.down = True

    with pytest.raises(MemoryForgeError, match="is down"):
        reembed(new, fail_after_the_first_batch)
    assert forge.recall("note w7", mode="vector")[0].score == pytest.approx(1)
    new.down = False

    def write_meanwhile(done, total):
        forge.remember("written meanwhile", id="a late one")

    assert reembed(new, write_meanwhile) == 52

    moved = open_forge(embeddings=new)
    assert len(moved.recall("note", mode="vector", k=500)) == 151
    assert ids(moved.recall("written meanwhile", mode="vector", k=1)) == ["a late one"]
    assert moved.scope("other").recall("Release upload wheels", mode="vector")[0].score == pytest.approx(1)
    assert reembed(new) == 0
    with pytest.raises(MemoryForgeError, match="tables are missing"):
        run_sql(url, text("SELECT id FROM memoryforge_vectors_1"))


def test_processes_that_were_open_before_the_move_notice_it(open_forge, reembed):
    reader, writer, deleter = open_forge(), open_forge(), open_forge()
    early = open_forge(embeddings=WordEmbeddings(48))
    remember_all(writer, {"a": "alpha", "b": "beta", "c": "gamma"})
    assert reader.recall("alpha")
    assert deleter.forget("c") == 1
    with pytest.raises(MemoryForgeError, match="64 dimensions"):
        early.recall("alpha")

    reembed(WordEmbeddings(48))

    for call in (reader.recall, writer.remember):
        with pytest.raises(MemoryForgeError, match=r"48 dimensions.*64 dimensions"):
            call("alpha")
    assert deleter.forget("b") == 1
    assert ids(early.recall("alpha", mode="vector")) == ["a"]


def test_a_store_can_gain_vectors_and_lose_them_again(open_forge, reembed, embeddings):
    plain, embedded = open_forge(embeddings=False), open_forge()
    plain.remember("alpha", id="a")
    assert reembed(embeddings) == 1
    assert ids(embedded.recall("alpha", mode="vector")) == ["a"]

    assert reembed(False) == 0

    plain.remember("alpha beta", id="b")
    assert ids(embedded.recall("alpha")) == ["a", "b"]


def test_an_abandoned_move_gives_way_to_another(forge, open_forge, reembed):
    forge.remember("alpha", id="a")

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reembed(WordEmbeddings(8), interrupt)
    reembed(WordEmbeddings(12))

    assert ids(open_forge(embeddings=WordEmbeddings(12)).recall("alpha", mode="vector")) == ["a"]
