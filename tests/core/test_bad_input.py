"""Bad input is refused in our words, alike on every database, and loses nothing."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from langchain_core.embeddings import Embeddings

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.validation import MAX_TEXT_BYTES

NAN = float("nan")
BAD_ROWS = [
    ({"text": "bad\x00frame"}, "NUL"),
    ({"text": "half \ud83d"}, "surrogate"),
    ({"text": ""}, "empty"),
    ({"text": None}, "must be text"),
    ({"text": "x", "id": "a\x00"}, "NUL"),
    ({"text": "x", "id": "i" * 2001}, "limit"),
    ({"text": "x", "metadata": {"n": NAN}}, "not JSON"),
    ({"text": "x", "metadata": {"n": {1, 2}}}, "not JSON"),
    ({"text": "x", "metadata": {"n": 10**5000}}, "not JSON"),
    ({"text": "x", "metadata": {"k\x00": 1}}, "NUL"),
    ({"text": "x", "metadata": {"k": ["\udc80"]}}, "surrogate"),
    ({"text": "x", "metadata": {1: 1}}, "must be text"),
    ({"text": "x", "ttl": NAN}, "ttl"),
    ({"text": "x", "links": [("nobody", "cites")]}, "no memory 'nobody'"),
    ({"text": "x", "id": "kept", "kind": "episodic"}, "belongs to a semantic"),
    ({"text": "vector nan"}, "non-finite"),
    ({"text": "vector zero"}, "zero"),
    ({"text": "vector short"}, "dimensions"),
]


class Faulty(Embeddings):
    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        return {"vector nan": [NAN, 1, 1], "vector zero": [0, 0, 0], "vector short": [1, 1]}.get(
            text, [1, 2, 3]
        )


def test_a_batch_with_one_bad_row_writes_nothing_and_names_the_row_and_the_cause(open_forge):
    forge = open_forge(embeddings=Faulty())
    forge.remember("kept", id="kept")
    for row, cause in BAD_ROWS:
        with pytest.raises(MemoryForgeError, match=f"^Item 1: .*({cause})"):
            forge.remember_many([{"text": "before"}, row, {"text": "after"}])
    assert [memory.text for memory in forge.recent()] == ["kept"]


def test_of_two_rows_with_one_id_the_later_is_kept(forge):
    assert forge.remember_many([{"id": "a", "text": "tea"}, {"id": "a", "text": "rice"}]) == ["a", "a"]
    assert [match.memory.text for match in forge.recall("tea rice")] == ["rice"]


def test_the_largest_text_and_metadata_are_stored_and_found(forge):
    text = " ".join(f"word{number}" for number in range(150_000)).ljust(MAX_TEXT_BYTES)
    metadata = {"blob": "é" * 3_000_000, "n": 1e308, "big": 10**400}
    id = forge.remember(text, metadata=metadata)
    (match,) = forge.recall(text[:200_000], filter={"big": {"$gt": 1e308}})
    assert (match.memory.id, match.memory.text == text, match.memory.metadata == metadata) == (id, True, True)


PAST_THE_LIMITS = """
import functools, resource, sys
from memoryforge_integrations import MemoryForge, MemoryForgeError

forge = MemoryForge(":memory:", embeddings=False)
forge.remember("tea", metadata={"a": 1})
forge.experience.record("warm", {}, error="up")
used = resource.getrusage(resource.RUSAGE_SELF)
resource.setrlimit(resource.RLIMIT_CPU, (int(used.ru_utime + used.ru_stime) + 30,) * 2)
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)

def nested(wrap, times, inner):
    return functools.reduce(lambda value, _: wrap(value), range(times), inner)

shared = nested(lambda inner: [inner] * 10, 30, "ha")
for attempt in [
    lambda: forge.remember("a" * 200_000_000),
    lambda: forge.recall("a " * 100_000_000),
    lambda: forge.remember("x", kind="procedural", steps=["s" * 9_000_000] * 1000),
    lambda: forge.remember("x", metadata={"a": "a" * 200_000_000}),
    lambda: forge.remember("x", metadata={"a": shared}),
    lambda: forge.remember("x", metadata=nested(lambda inner: {"a": inner}, 100_000, 1)),
    lambda: forge.count(filter=nested(lambda inner: {"$not": inner}, 100_000, {"a": 1})),
    lambda: forge.count(filter=nested(lambda inner: {"$or": [inner] * 10}, 20, {"a": 1})),
    lambda: forge.count(filter={"a": shared}),
    lambda: forge.recall("tea", k=10**12),
    lambda: forge.why("tea", hops=10**6),
]:
    try:
        attempt()
    except MemoryForgeError as error:
        print(str(error)[:200])
    else:
        print("accepted")

for unit in ["a", "a ", "'", "{", "/a", "1", "password=", "Traceback (most recent call last)", "<html"]:
    text = (unit * 1_000_000)[: int(sys.argv[1])]
    forge.experience.record("t", {"text": text}, error=text, task=text)
"""


@pytest.mark.parametrize("characters", [200_000, pytest.param(40_000_000, marks=pytest.mark.long)])
def test_past_a_limit_the_refusal_needs_little_memory_and_time(characters):
    command = [sys.executable, "-c", PAST_THE_LIMITS, str(characters)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-1500:]
    refusals = done.stdout.splitlines()
    assert len(refusals) == 11
    assert all("limit" in refusal or "deep" in refusal for refusal in refusals), refusals


def make_foreign_database(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE invoices (total)")


def make_newer_store(path):
    MemoryForge(path).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("INSERT INTO memoryforge_migrations VALUES (99, 0)")
        connection.execute("PRAGMA journal_mode = DELETE")  # As a backup has it.


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (make_foreign_database, "another program's database"),
        (make_newer_store, "newer MemoryForge"),
        (lambda path: path.write_text("name,total\ntea,3\n"), "not a database"),
        (lambda path: path.write_text("x"), "not a database"),
    ],
)
def test_a_file_that_is_not_ours_or_is_newer_is_refused_untouched(tmp_path, make, cause):
    path = tmp_path / "file.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(MemoryForgeError, match=cause):
        MemoryForge(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
