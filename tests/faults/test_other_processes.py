import random
import threading
from concurrent.futures import ThreadPoolExecutor

from memoryforge_integrations import MemoryForge
from tests.faults.inspecting import assert_file_is_sound, facts, searchable, texts, unfound
from tests.faults.processes import Child, forks


def test_a_long_lived_reader_sees_each_change_at_its_next_read(url, forge, embeddings, size, measured):
    ours, theirs = forks.Pipe()

    def serve():
        with MemoryForge(url, embeddings=embeddings) as writer:
            changes = {
                "write": lambda name: writer.remember(f"note {name}", id=name),
                "delete": writer.forget,
                "fail": lambda name: writer.experience.record("deploy", {"to": "eu"}, error="no such region"),
                "snapshot": writer.versions.snapshot,
                "rollback": writer.versions.rollback,
                "expire": lambda _: writer.expire(),
            }
            for change, name in iter(theirs.recv, None):
                changes[change](name)
                theirs.send("done")

    child, chance = Child(serve), random.Random(1)
    theirs.close()
    ids, failed, snapshots = frozenset(), False, {}
    script = ["write", "snapshot", "write", "fail", "delete", "rollback", "write", "expire"]
    script += chance.choices(script, k=size(10, 92))
    for number, change in enumerate(script):
        name = f"n{number}"
        if change == "write":
            ids |= {name}
        elif change == "delete":
            name = chance.choice(sorted(ids) or [name])
            ids -= {name}
        elif change == "snapshot":
            snapshots[name] = ids, failed
        elif change == "rollback":
            name = chance.choice(list(snapshots))
            ids, failed = snapshots[name]
        failed |= change == "fail"
        ours.send((change, name))
        ours.recv()

        by_keyword = {match.memory.id for match in forge.recall("note", mode="text", k=len(ids) + 1)}
        assert set(texts(forge)) == by_keyword == searchable(forge) == ids
        assert bool(forge.experience.lessons()) == failed
    ours.send(None)
    child.result()
    measured(changes=len(script))


def test_a_child_keeps_its_writes_when_the_parent_closes_the_store(url, forge, open_forge):
    """As when a server forks into the background."""
    forge.remember("parent", id="parent")
    has_written, parent_closed = forks.Event(), forks.Event()

    def carry_on():
        try:
            forge.remember("early", id="early")
        finally:
            has_written.set()
        parent_closed.wait()
        forge.remember("late", id="late")

    child = Child(carry_on)
    has_written.wait()
    forge.close()
    parent_closed.set()
    child.result()

    assert unfound(open_forge(), ["parent", "early", "late"]) == []
    assert_file_is_sound(url)


def test_a_fork_while_other_threads_use_the_store(url, forge, size, measured):
    forge.remember("first", id="first")
    done, children = threading.Event(), facts("child", size(5, 40))

    def use(fact):
        forge.remember(**fact)
        forge.experience.record("deploy", {"to": fact["id"]})
        assert forge.recall(fact["text"])[0].memory.id == fact["id"]
        return fact["id"]

    def keep_busy(prefix):
        return [use(fact) for fact in facts(prefix, 2000) if not done.is_set()]

    with ThreadPoolExecutor(3) as pool:
        busy = [pool.submit(keep_busy, prefix) for prefix in "abc"]
        try:
            ids = [Child(use, fact).result() for fact in children]
        finally:
            done.set()
    ids += [id for thread in busy for id in thread.result()]

    assert set(texts(forge)) == {"first", *ids}
    assert_file_is_sound(url)
    measured(forks=len(children), writes=len(ids))


def test_an_in_memory_store_is_copied_by_a_fork(embeddings):
    with MemoryForge(":memory:", embeddings=embeddings) as forge:
        forge.remember("kept")
        assert (Child(forge.count).result(), forge.count()) == (1, 1)
