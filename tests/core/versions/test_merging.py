"""Merges in which time, rewriting or a long history of merging plays a part."""

import pytest

from memoryforge_integrations import MergeConflictError
from memoryforge_integrations.core.for_adapters.chats import Chat, StoredMessage
from memoryforge_integrations.core.versions import three_way


def both_sides(forge):
    return forge, forge.versions.fork("trial")


@pytest.mark.parametrize("later_successes", [1, 40])
def test_shared_ratings_count_once_after_their_first_lifetime_has_ended(forge, advance_time, later_successes):
    forge.remember("restart it", id="x", ttl=60)
    for _ in range(3):
        forge.reinforce("x", False)
    for side in both_sides(forge):
        side.remember("restart it", id="x", ttl=3600)
        for _ in range(later_successes):
            side.reinforce("x", True)
    advance_time(minutes=2)
    forge.expire()

    forge.versions.merge("trial")

    assert forge.get("x").confidence == (2 * later_successes + 1) / (2 * later_successes + 3 + 2)


def test_ratings_that_both_sides_gathered_afresh_are_kept(local_forge):
    local_forge.remember("restart it", id="x")
    local_forge.reinforce("x", True)
    for side in both_sides(local_forge):
        side.forget("x")
        side.remember("restart it", id="x")
        side.reinforce("x", True)

    local_forge.versions.merge("trial")

    assert local_forge.get("x").confidence == (2 + 1) / (2 + 2)


@pytest.mark.parametrize("order", [1, -1])
def test_a_renewal_gives_way_to_an_edit_but_not_to_forgetting(local_forge, order):
    local_forge.remember_many({"text": "base", "id": id, "ttl": 60} for id in ("edited", "dropped"))
    renewer, editor = both_sides(local_forge)[::order]
    renewer.remember_many({"text": "base", "id": id, "ttl": 600} for id in ("edited", "dropped"))
    editor.remember("new", id="edited")
    editor.forget("dropped")

    with pytest.raises(MergeConflictError) as raised:
        local_forge.versions.merge("trial")
    local_forge.versions.merge("trial", on_conflict="ours")

    edited = local_forge.get("edited")
    assert (raised.value.ids, edited.text, edited.expires_at) == (["dropped"], "new", None)


def test_three_branches_that_keep_crossing_do_not_merge_ever_more_slowly(local_forge, monkeypatch):
    local_forge.remember("restart it", id="x")
    sides = {"main": local_forge} | {name: local_forge.versions.fork(name) for name in "ab"}
    joins, join, rounds = [], three_way.join, 5
    monkeypatch.setattr(three_way, "join", lambda *arguments: joins.append(1) or join(*arguments))
    for round in range(rounds):
        for name, side in sides.items():
            side.reinforce("x", True)
            side.versions.snapshot(f"{name}{round}")
        for name, side in sides.items():
            for other in sorted(sides.keys() - {name}):
                joins.clear()
                side.versions.merge(f"{other}{round}")

    assert {side.get("x").confidence for side in sides.values()} == {(3 * rounds + 1) / (3 * rounds + 2)}
    assert len(joins) <= 2 * rounds


def test_a_chat_that_both_sides_stored_whole_again_keeps_its_beginning_once(forge):
    def store(side, *texts):
        Chat(side, "session").replace([StoredMessage("user", text, "plain", {}) for text in texts])

    store(forge, "one", "two")
    for side, text in zip(both_sides(forge), ("ours", "theirs"), strict=True):
        store(side, "one", "two", text)

    forge.versions.merge("trial")

    assert [message.text for message in Chat(forge, "session").read()] == ["one", "two", "ours", "theirs"]
