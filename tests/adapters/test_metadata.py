"""Metadata as loaders and data frames give it, and times from several zones."""

import uuid
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pytest
from llama_index.core.schema import TextNode

from memoryforge_integrations import InvalidInputError, langchain, llamaindex
from memoryforge_integrations.langgraph import MemoryForgeStore

TOKYO, PORTLAND = "2026-03-01T18:00:00+09:00", "2026-03-01T08:00:00-07:00"
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def remembered(forge, metadata):
    return forge.get(forge.remember("tea", metadata=metadata)).metadata


def in_langchain(forge, metadata):
    store = langchain.MemoryForgeVectorStore(forge)
    return store.get_by_ids(store.add_texts(["tea"], [metadata]))[0].metadata


def in_llamaindex(forge, metadata):
    store = llamaindex.MemoryForgeVectorStore(forge)
    return store.get_nodes(store.add([TextNode(text="tea", metadata=metadata)]))[0].metadata


def in_langgraph(forge, metadata):
    MemoryForgeStore(forge).put(("notes",), "tea", metadata)
    return MemoryForgeStore(forge).get(("notes",), "tea").value


each_store = pytest.mark.parametrize("stored", [remembered, in_langchain, in_llamaindex, in_langgraph])


@each_store
def test_a_loaders_values_are_stored_as_json(local_forge, stored):
    given = {"at": datetime.fromisoformat(TOKYO), "day": date(2026, 3, 1), "id": uuid.UUID(int=1)}
    given |= {"file": Path("a.pdf"), "page": np.int64(3), "box": [np.float32(0.5)], "ok": np.True_}
    texts = {"at": TOKYO, "day": "2026-03-01", "id": str(uuid.UUID(int=1)), "file": "a.pdf"}
    assert stored(local_forge, given) == texts | {"page": 3, "box": [0.5], "ok": True}


@pytest.mark.parametrize("stored", [remembered, in_langchain, in_langgraph])  # A node writes it as null.
@pytest.mark.parametrize("nan", [float("nan"), np.float32("nan"), [float("inf")]])
def test_the_key_of_what_is_no_number_is_named(local_forge, stored, nan):
    with pytest.raises(InvalidInputError, match="'price'"):
        stored(local_forge, {"page": 1, "price": nan})


@pytest.mark.parametrize("form", [str, datetime.fromisoformat])
def test_times_compare_across_zones(forge, form):
    store = MemoryForgeStore(forge)
    values = {"earlier": form(TOKYO), "later": form(PORTLAND), "no such day": "2026-02-30T23:00:00Z"}
    for key, at in values.items():
        store.put(("calls",), key, {"at": at})
        forge.remember("call", id=key, metadata={"at": at})
    after_noon = {"at": {"$gt": form(NOON.isoformat())}}
    assert [item.key for item in store.search(("calls",), filter=after_noon)] == ["later"]
    assert [match.memory.id for match in forge.recall("call", filter=after_noon)] == ["later"]
    assert forge.count(filter={"at": {"$lte": "2026-03-01T09:00Z"}}) == 2
