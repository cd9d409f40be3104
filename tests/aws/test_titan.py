import threading

import numpy as np
import pytest
from botocore.exceptions import ReadTimeoutError

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.aws import TitanEmbeddings
from tests.support.fake_aws.server import AwsError
from tests.support.moving import command

TEXTS = [f"fact number {n}" for n in range(30)]


@pytest.mark.parametrize("dimensions", [1024, 512, 256])
def test_a_store_is_searched_through_titan(tmp_path, dimensions):
    titan = TitanEmbeddings(dimensions=dimensions)
    with MemoryForge(tmp_path / "m.db", embeddings=titan) as forge:
        forge.remember_many([{"text": "the disk is full"}, {"text": "lunch is at noon"}])
        assert forge.recall("full disk", mode="vector")[0].memory.text == "the disk is full"
    assert len(titan.embed_query("x")) == dimensions


def test_the_environment_names_the_model(monkeypatch):
    monkeypatch.setenv("EMBEDDING_MODEL_ID", "amazon.titan-embed-text-v2:1")
    assert TitanEmbeddings().model_id == "amazon.titan-embed-text-v2:1"
    monkeypatch.setenv("EMBEDDING_MODEL_ID", "cohere.embed-v4:0")
    with pytest.raises(MemoryForgeError, match="not Titan Text Embeddings v2"):
        TitanEmbeddings()


def test_a_size_that_titan_lacks_and_a_missing_region_are_named(monkeypatch):
    with pytest.raises(MemoryForgeError, match="1024, 512 or 256"):
        TitanEmbeddings(dimensions=384)
    monkeypatch.delenv("AWS_REGION")
    with pytest.raises(MemoryForgeError, match="AWS_REGION"):
        TitanEmbeddings()


def test_calls_run_side_by_side_up_to_the_bound(aws):
    together, running, counts = threading.Barrier(3, timeout=30), set(), []

    def enter():
        running.add(threading.get_ident())
        counts.append(len(running))
        together.wait()

    aws.disturb("InvokeModel", enter, times=30)
    aws.disturb("InvokeModel", lambda: running.discard(threading.get_ident()), after_write=True, times=30)

    vectors = TitanEmbeddings(max_parallel=3).embed_documents(TEXTS)

    assert max(counts) == 3
    assert vectors[17] == TitanEmbeddings().embed_query(TEXTS[17])


@pytest.mark.parametrize(
    "error",
    [(429, "ThrottlingException"), (429, "ModelNotReadyException"), (503, "ServiceUnavailableException")],
)
def test_a_passing_error_is_waited_out(aws, hurried, error):
    aws.disturb("InvokeModel", AwsError(*error), times=6)
    assert len(TitanEmbeddings().embed_query("x")) == 1024
    assert hurried.skipped > 0


def test_a_call_with_no_answer_is_tried_only_twice(aws, monkeypatch):
    monkeypatch.setattr("memoryforge_integrations.aws._titan._TIMEOUT", 0.2)
    answer = threading.Event()
    aws.disturb("InvokeModel", lambda: answer.wait(10), times=2)
    with pytest.raises(ReadTimeoutError):
        TitanEmbeddings().embed_query("x")
    answer.set()


def test_a_failed_batch_keeps_its_finished_vectors(aws, bedrock, tmp_path):
    aws.disturb("InvokeModel", AwsError(403, "AccessDeniedException"), skip=20)
    items = [{"text": text} for text in TEXTS]
    with MemoryForge(tmp_path / "m.db", embeddings=TitanEmbeddings()) as forge:
        with pytest.raises(MemoryForgeError, match="AccessDenied"):
            forge.remember_many(items)
        forge.remember_many(items)
        assert forge.count() == 30
    assert sorted(bedrock.embedded) == sorted(TEXTS)


@pytest.mark.parametrize("filler", ["word " * 30_000, "字" * 20_000])
def test_all_of_a_long_text_counts(bedrock, filler):
    text = f"opening {filler} closing"
    vector = TitanEmbeddings().embed_documents([text])[0]
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert all(any(word in piece for piece in bedrock.embedded) for word in ("opening", "closing"))


def test_blank_and_repeated_texts(bedrock):
    titan = TitanEmbeddings(max_parallel=1)
    vectors = titan.embed_documents(["", " \n", "same", "same"])
    assert vectors[0] == vectors[1] != vectors[2] == vectors[3]
    assert bedrock.embedded.count("same") == 1
    assert titan.embed_documents([]) == []


def test_commands_take_titan_from_the_environment_and_then_from_the_store(monkeypatch, bedrock, tmp_path):
    url = ("--url", tmp_path / "m.db")
    monkeypatch.setenv("EMBEDDING_MODEL_ID", "amazon.titan-embed-text-v2:0")
    command("remember", "the disk is full", *url)
    monkeypatch.delenv("EMBEDDING_MODEL_ID")
    command("copy", *url, "--to", tmp_path / "copy.db")

    assert "the disk is full" in command("recall", "full disk", "--url", tmp_path / "copy.db").out
    assert bedrock.embedded == ["the disk is full", "full disk"]
