"""A LangGraph item and its indexed passages merge as one."""

import pytest
from sqlalchemy import select

from memoryforge_integrations import MergeConflictError
from memoryforge_integrations.core.for_adapters.key_value import KeyValueStore, Put
from memoryforge_integrations.core.storage.db import tables
from tests.support.sql import run_sql


def put(forge, key, *texts):
    KeyValueStore(forge).put([Put(("notes",), key, {"texts": list(texts)}, texts)])


@pytest.mark.parametrize("longer", ["ours", "theirs"])
@pytest.mark.parametrize("winner", ["ours", "theirs"])
def test_the_item_that_wins_keeps_its_own_passages_and_no_others(local_forge, tmp_path, longer, winner):
    put(local_forge, "key", "base")
    sides = {"ours": local_forge, "theirs": local_forge.versions.fork("trial")}
    texts = {name: [name, f"more of {name}"] if name == longer else [name] for name in sides}
    for name, side in sides.items():
        put(side, "key", *texts[name])
        put(side, "agreed", "same")
    with pytest.raises(MergeConflictError) as raised:
        local_forge.versions.merge("trial")

    done = local_forge.versions.merge("trial", on_conflict=winner)

    assert (len(raised.value.ids), done.changed) == (1, raised.value.ids if winner == "theirs" else [])
    local_forge.versions.delete("trial")
    local_forge.expire()
    passages = select(tables.memories.c.content).where(tables.memories.c.kind == "passage")
    assert {text for (text,) in run_sql(tmp_path / "local.db", passages)} == {"same", *texts[winner]}


@pytest.mark.parametrize("value", [None, {"text": "new"}])
def test_reading_an_item_is_no_conflict_with_changing_it(local_forge, value):
    items, key = KeyValueStore(local_forge), (("notes",), "key")
    items.put([Put(*key, {"text": "base"}, ["base"], ttl=600)])
    KeyValueStore(local_forge.versions.fork("trial")).put([Put(*key, value, ["new"], ttl=600)])
    items.refresh(items.get([key]))

    local_forge.versions.merge("trial")

    assert [item.value for item in items.search(("notes",), None, "new", 5, 0)] == ([value] if value else [])
