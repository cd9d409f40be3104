"""On SQLite a connection keeps a branch's clock until something is written, and never longer."""

import pytest

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.forge import handle_of


def head_of(forge):
    return handle_of(forge).branch.read(lambda reader: reader.head)


@pytest.mark.parametrize("by_another", [False, True])
def test_the_clock_is_read_once_after_each_write(tmp_path, by_another):
    path, sent = tmp_path / "memory.db", []
    with MemoryForge(path, embeddings=False) as forge, MemoryForge(path, embeddings=False) as other:
        handle_of(forge).store.database.read(lambda each: each.connection.set_trace_callback(sent.append))
        for writes in (1, 2, 3):
            (other if by_another else forge).remember("tea", id="drink")
            sent.clear()

            assert [sum(head_of(forge).ticks.values()) for _ in range(3)] == [writes] * 3
            assert sum("memoryforge_clocks" in statement for statement in sent) == 1


def test_one_namespaces_clock_is_not_taken_for_anothers(local_forge):
    local_forge.remember("tea")

    for _ in range(2):
        assert head_of(local_forge).ticks
        assert not head_of(local_forge.scope("other")).ticks


def test_a_clock_that_was_rolled_back_is_not_kept(local_forge):
    branch, before = handle_of(local_forge).branch, head_of(local_forge)

    def fail(writer):
        assert branch.reader(writer.connection).head != before
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        branch.write(None, fail)
    assert head_of(local_forge) == before
