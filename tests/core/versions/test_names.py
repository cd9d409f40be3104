import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, text

from memoryforge_integrations import Diff, MemoryForgeError, MergeConflictError
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.db import tables
from tests.support.matches import MODES, ids
from tests.support.sql import run_sql


def test_nothing_is_copied_or_embedded_again(forge, url, embeddings):
    forge.remember_many({"text": f"note {n}", "id": str(n)} for n in range(30))
    embeddings.down = True

    forge.versions.snapshot("start")
    trial = forge.versions.fork("trial")
    forge.versions.rollback("start")
    assert run_sql(url, select(func.count()).select_from(tables.memories)) == [(30,)]

    trial.reinforce("7", True)
    assert forge.versions.merge("trial") == Diff([], ["7"], [])
    assert run_sql(url, text("SELECT count(*) FROM memoryforge_vectors_1")) == [(30,)]
    embeddings.down = False
    assert ids(forge.recall("note 7", k=1, mode="vector")) == ["7"]


def test_another_process_follows_a_rollback_its_undoing_and_a_reused_name(forge, open_forge):
    def seen(reader):
        (found,) = {tuple(match.memory.text for match in reader.recall("port", mode=mode)) for mode in MODES}
        return found

    other, versions = open_forge(), forge.versions
    forge.remember("port 80", id="old")
    versions.snapshot("good")
    forge.forget("old")
    forge.remember("port 81", id="new")
    assert seen(other) == ("port 81",)

    undo = versions.rollback("good")
    assert seen(other) == ("port 80",)
    versions.rollback(undo)
    assert seen(other) == ("port 81",)

    versions.at("good").versions.fork("trial")
    on_trial = open_forge(branch="trial")
    assert seen(on_trial) == ("port 80",)
    versions.delete("trial")
    with pytest.raises(MemoryForgeError, match="no branch or snapshot 'trial'"):
        on_trial.remember("lost")
    versions.fork("trial")
    assert seen(on_trial) == ("port 81",)


def test_names_are_listed_oldest_first_and_belong_to_a_namespace(local_forge):
    versions = local_forge.versions
    assert (versions.branches(), versions.snapshots()) == (["main"], [])
    versions.snapshot("z'; DROP TABLE x")
    versions.fork("y").versions.snapshot("a")

    assert (versions.branches(), versions.snapshots()) == (["main", "y"], ["z'; DROP TABLE x", "a"])
    assert local_forge.scope("other").versions.snapshots() == []
    local_forge.scope("other").versions.snapshot("y")


@pytest.mark.parametrize("method", ["at", "checkout", "rollback", "diff", "merge", "delete"])
def test_a_mistyped_name_lists_the_near_ones(local_forge, method):
    local_forge.versions.snapshot("before-import")
    with pytest.raises(MemoryForgeError, match="Did you mean 'before-import'"):
        getattr(local_forge.versions, method)("befor-import")
    with pytest.raises(MemoryForgeError, match="It has 'main', 'before-import'"):
        getattr(local_forge.versions, method)("xyz")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda v: v.snapshot("kept"), "already a snapshot named 'kept'"),
        (lambda v: v.snapshot("trial"), "already a branch named 'trial'"),
        (lambda v: v.fork("kept"), "already a snapshot"),
        (lambda v: v.fork("main"), "already a branch"),
        (lambda v: v.fork(""), "is empty"),
        (lambda v: v.fork("x" * 201), "limit is 200"),
        (lambda v: v.delete("main"), "cannot be deleted"),
        (lambda v: v.delete("trial"), "child branches: 'deeper'"),
        (lambda v: v.rollback("trial"), "needs a snapshot"),
        (lambda v: v.merge("main"), "into itself"),
        (lambda v: v.merge("trial", on_conflict="mine"), "error, ours, theirs"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(local_forge, mistake, message):
    versions = local_forge.versions
    versions.snapshot("kept")
    versions.fork("trial").versions.fork("deeper")
    with pytest.raises(MemoryForgeError, match=message):
        mistake(versions)
    assert (versions.branches(), versions.snapshots()) == (["main", "trial", "deeper"], ["kept"])


@pytest.mark.parametrize(("name", "message"), [("kept", "is a snapshot"), ("trial", "read-only")])
def test_every_write_to_a_read_only_view_is_refused(local_forge, name, message):
    local_forge.remember_many([{"text": "one", "id": "a"}, {"text": "two", "id": "b"}])
    for create in ("kept", "other"):
        local_forge.versions.snapshot(create)
    local_forge.versions.fork("trial")
    view = local_forge.versions.at(name)

    for write in (
        lambda: view.remember("three"),
        lambda: view.relate("a", "b", "near"),
        lambda: view.unrelate("a", "b"),
        lambda: view.reinforce("a", True),
        lambda: view.forget("a", purge=True),
        view.clear,
        view.expire,
        lambda: view.experience.record("tool", {}),
        lambda: view.experience.teach("tool", {}, "no"),
        lambda: view.versions.rollback("other"),
        lambda: view.versions.merge("other"),
    ):
        with pytest.raises(MemoryForgeError, match=message):
            write()
    assert view.count() == 2


def test_a_conflict_names_the_ids_and_changes_nothing(local_forge):
    local_forge.remember_many({"text": "base", "id": id} for id in ("edited", "dropped", "typed", "calm"))
    trial = local_forge.versions.fork("trial")
    for side, word, flag in ((local_forge, "ours", 1), (trial, "theirs", True)):
        side.remember(word, id="edited")
        side.remember("base", id="typed", metadata={"flag": flag})
        side.remember("the same fact", ttl=1000)
    local_forge.forget("dropped")
    trial.remember_many([{"text": "theirs", "id": "dropped"}, {"text": "theirs", "id": "calm"}])

    with pytest.raises(MergeConflictError, match="'dropped', 'edited', 'typed'") as raised:
        local_forge.versions.merge("trial")

    assert pickle.loads(pickle.dumps(raised.value)).ids == ["dropped", "edited", "typed"]
    assert local_forge.get("calm").text == "base"
    local_forge.versions.merge("trial", on_conflict="ours")
    assert [local_forge.get(id).text for id in ("edited", "calm")] == ["ours", "theirs"]
    assert not local_forge.versions.merge("trial")


def test_ratings_add_up_once_even_when_merges_cross(local_forge):
    main = local_forge
    main.remember("restart it", id="x")
    main.reinforce("x", True)
    trial = main.versions.fork("trial")
    for round in range(3):
        for side, name in ((main, "m"), (trial, "t")):
            side.reinforce("x", True)
            side.versions.snapshot(f"{name}{round}")
        main.versions.merge(f"t{round}")
        trial.versions.merge(f"m{round}")
        for name in "mt":
            main.versions.delete(f"{name}{round}")
        main.expire()

    assert main.get("x").confidence == trial.get("x").confidence == (7 + 1) / (7 + 2)


def test_a_merge_that_was_rolled_back_can_be_made_again(local_forge):
    versions = local_forge.versions
    versions.fork("trial").remember("new", id="x")
    versions.snapshot("before")
    versions.merge("trial")
    versions.rollback("before")
    assert versions.merge("trial").added == ["x"]


def test_a_loop_of_snapshots_and_rollbacks_does_not_grow_deeper(forge):
    forge.remember("kept")
    for round in range(4):
        forge.versions.snapshot(str(round))
        forge.remember("tried")
        forge.versions.rollback(str(round))

    assert (forge.count(), handle_of(forge).branch.read(lambda reader: len(reader.head.ancestors))) == (1, 1)


def test_snapshots_taken_among_writers_never_change_or_split_a_batch(forge, open_forge):
    forge.remember("start", id="start")
    trial = open_forge().versions.fork("trial")

    def write(side):
        for n in range(12):
            side.remember_many({"text": f"round {n}", "id": id} for id in "abc")

    def texts(name):
        return {memory.text for memory in forge.versions.at(name).recent() if memory.id != "start"}

    with ThreadPoolExecutor() as pool:
        writers, taken = [pool.submit(write, side) for side in (forge, trial)], {}
        for n in range(8):
            (forge, trial)[n % 2].versions.snapshot(str(n))
            taken[str(n)] = texts(str(n))
            forge.expire()
        for writer in writers:
            writer.result()

    assert all(len(seen) <= 1 and seen == texts(name) for name, seen in taken.items())
    for side in (forge, trial):
        assert sorted(ids(side.recall("round 11", mode="vector", min_score=0.99))) == ["a", "b", "c"]


async def test_the_async_twins_work(local_forge):
    trial = await local_forge.versions.afork("trial")
    await trial.aremember("new", id="x")
    assert (await local_forge.versions.amerge("trial")).added == ["x"]


def test_a_read_only_view_deletes_no_name(local_forge):
    local_forge.versions.snapshot("kept")

    with pytest.raises(MemoryForgeError, match="read-only"):
        local_forge.versions.at("main").versions.delete("kept")
    assert local_forge.versions.snapshots() == ["kept"]
