import os
import subprocess
import sys

import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from tests.support.embedders import TableEmbeddings, WordEmbeddings


def test_the_default_model_finds_a_paraphrase(open_forge):
    forge = open_forge(embeddings=None)
    forge.remember("The invoice was settled by wire transfer", id="paid")
    forge.remember("Our cat sleeps on the radiator", id="cat")

    best, other = forge.recall("how did they pay the bill?")

    assert best.memory.id == "paid"
    assert best.score > other.score + 0.2


OFFLINE = """
import os, sys
from memoryforge_integrations import MemoryForge, EmbedderError
from memoryforge_integrations.core.errors import for_log
forge = MemoryForge("m.db")
for name, value in zip(sys.argv[1::2], sys.argv[2::2]):
    os.environ[name] = value
    try:
        forge.remember("a fact")
    except EmbedderError as error:
        print(for_log(error))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Each system has its own cache folder.")
def test_with_no_network_and_no_model_the_error_names_the_folder_and_the_remedy(tmp_path):
    (tmp_path / "a-file").touch()
    steps = [
        ("XDG_CACHE_HOME", tmp_path / "cache", tmp_path / "cache" / "memoryforge" / "models"),
        ("XDG_CACHE_HOME", tmp_path / "a-file", tmp_path / "fastembed_cache"),
        ("FASTEMBED_CACHE_PATH", tmp_path / "chosen", tmp_path / "chosen"),
    ]
    command = [sys.executable, "-c", OFFLINE, *(each for step in steps for each in step[:2])]
    settings = {"HF_HUB_OFFLINE": "1", "TMPDIR": str(tmp_path), "FASTEMBED_CACHE_PATH": ""}

    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, text=True)

    for (_, _, folder), message in zip(steps, output.splitlines(), strict=True):
        assert f"is not in {folder}," in message
        assert "copy that folder" in message


def test_another_size_is_refused_with_the_remedy_and_old_rows_stay(open_forge):
    id = open_forge(embeddings=WordEmbeddings(8)).remember("first")
    wider = open_forge(embeddings=WordEmbeddings(12))

    for call in (wider.remember, wider.recall):
        with pytest.raises(MemoryForgeError, match=r"8 dimensions.*12 dimensions.*embeddings="):
            call("second")

    assert (wider.count(), wider.get(id).text) == (1, "first")


def test_another_model_of_the_same_size_is_refused(open_forge):
    first, second = WordEmbeddings(), WordEmbeddings()
    first.model, second.model = "small-v1", "small-v2"
    open_forge(embeddings=first).remember("first")
    with pytest.raises(MemoryForgeError, match=r"small-v1.*small-v2"):
        open_forge(embeddings=second).remember("second")


def test_scores_lie_between_0_and_1_with_the_best_first(open_forge):
    vectors = {"up": [0, 3], "right": [3, 0], "down": [0, -3], "query": [0, 1]}
    forge = open_forge(embeddings=TableEmbeddings(vectors))
    forge.remember_many({"text": text, "id": text} for text in ("down", "right", "up"))

    matches = forge.recall("query", mode="vector")

    assert [match.memory.id for match in matches] == ["up", "right", "down"]
    assert [match.score for match in matches] == pytest.approx([1, 0, 0], abs=1e-6)
    for mode in ("vector", "hybrid"):
        assert [match.memory.id for match in forge.recall("query", mode=mode, min_score=0.9)] == ["up"]
        assert all(0 <= match.score <= 1 for match in forge.recall("query", mode=mode))


@pytest.mark.parametrize("vector", [[0, 0], [float("nan"), 1], [1, 2, 3]])
def test_an_unusable_vector_stores_nothing(open_forge, vector):
    forge = open_forge(embeddings=TableEmbeddings({"good": [1, 0], "bad": vector}))
    with pytest.raises(MemoryForgeError, match="embedder"):
        forge.remember_many([{"text": "good"}, {"text": "bad"}])
    assert forge.count() == 0


def test_what_is_not_an_embedder_is_refused(tmp_path):
    with pytest.raises(MemoryForgeError, match="LangChain or LlamaIndex"):
        MemoryForge(tmp_path / "m.db", embeddings="all-MiniLM-L6-v2")


def test_importing_and_opening_load_no_framework_and_no_model(tmp_path):
    program = """
import os, sys
from memoryforge_integrations import MemoryForge
assert not os.listdir()
MemoryForge("m.db").count()
heavy = {"langchain", "langchain_core", "langgraph", "llama_index", "fastembed", "onnxruntime", "psycopg"}
print(sorted(heavy & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("[]", "")
