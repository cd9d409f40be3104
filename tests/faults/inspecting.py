"""Telling whether a store holds what it should."""

import hashlib
import sqlite3
from contextlib import closing

import numpy as np

EVERYTHING = 10_000


class UniqueEmbeddings:
    """Gives each text a direction of its own, so that only its own vector finds it first."""

    def __init__(self, size=16):
        self.size = size

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        return np.frombuffer(hashlib.shake_128(text.encode()).digest(self.size), dtype=np.int8).tolist()


def facts(prefix, count):
    """Each has one word, its id, that no other has."""
    return [{"id": f"{prefix}n{number}", "text": f"{prefix}n{number}"} for number in range(count)]


def unfound(forge, ids, modes=("text", "vector")):
    """The ways in which any of these facts cannot be found."""
    missing = [(id, "id") for id in ids if (memory := forge.get(id)) is None or memory.text != id]
    for id in ids:
        for mode in modes:
            if [match.memory.id for match in forge.recall(id, mode=mode)][:1] != [id]:
                missing.append((id, mode))
    return missing


def texts(forge):
    return {memory.id: memory.text for memory in forge.recent(limit=EVERYTHING)}


def searchable(forge):
    """The ids that have a vector."""
    return {match.memory.id for match in forge.recall("any", mode="vector", k=forge.count() + 1)}


def assert_file_is_sound(url):
    if "://" not in url:
        with closing(sqlite3.connect(url)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
