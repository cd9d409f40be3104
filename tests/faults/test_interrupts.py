"""Ctrl-C in a notebook comes at any line, and the process goes on with the caches that it left."""

import itertools
import linecache
import sys
from functools import partial

import pytest

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.experience import cache
from memoryforge_integrations.core.experience.risk import counts, neighbours, threshold, tool_history, window
from memoryforge_integrations.core.storage.index import columns, mirror, postings, quantized

MIRROR = columns, mirror, quantized, postings
GUARD_CACHES = threshold, counts, cache, tool_history, neighbours, window


def is_interrupted(work, modules, at_line):
    """Runs `work`, and interrupts it when it has reached so many different lines of these modules."""
    files, reached = {module.__file__ for module in modules}, set()

    def trace(frame, event, _):
        if (file := frame.f_code.co_filename) not in files:
            return None
        # Unlike a signal, a trace can also raise on these lines, where Python would not release the lock.
        line = linecache.getline(file, frame.f_lineno).lstrip()
        if event == "line" and not line.startswith(("with ", "try:")):
            reached.add((file, frame.f_lineno))
        if len(reached) == at_line:
            raise KeyboardInterrupt
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(earlier)
    return False


def found(forge):
    matches = forge.recall("red kettle", k=3, filter={"shelf": 1})
    return [(match.memory.text, match.score) for match in matches]


def fill(forge, *texts):
    forge.remember_many({"id": text, "text": text, "metadata": {"shelf": 1}} for text in texts)


@pytest.mark.parametrize("searched_before", [False, True])
def test_the_search_after_an_interrupted_one_is_right(embeddings, searched_before, size):
    def scope_that_has_changed(name):
        scope = forge.scope(name)
        fill(scope, "red door", "blue kettle", "green lamp")
        if searched_before:
            found(scope)
        fill(scope, "red kettle", "red lamp on a shelf")
        return scope

    with MemoryForge(":memory:", embeddings=embeddings) as forge:
        expected = found(scope_that_has_changed("undisturbed"))
        for line in itertools.count(1, size(5, 1)):
            scope = scope_that_has_changed(f"line {line}")
            if not is_interrupted(partial(found, scope), MIRROR, line):
                break
            assert found(scope) == expected, line

    assert line > 100
    assert expected[0][0] == "red kettle"


@pytest.mark.parametrize("interrupted", ["check", "record"])
def test_the_guard_judges_as_a_new_process_would_after_an_interrupt(tmp_path, interrupted, size):
    def fail(scope, table):
        scope.experience.record("sql", {"query": f"select x from {table}"}, error="no such column: x")

    def judged(scope):
        queries = "select x from a", "select x from b", "select x from c", "select y from c"
        verdicts = [scope.experience.check("sql", {"query": query}) for query in queries]
        return [(verdict.hold, verdict.risk) for verdict in verdicts]

    path = tmp_path / "memory.db"
    with MemoryForge(path, embeddings=False) as forge, MemoryForge(path, embeddings=False) as other:
        for line in itertools.count(1, size(5, 1)):
            scope, elsewhere = forge.scope(f"line {line}"), other.scope(f"line {line}")
            scope.experience.record("sql", {"query": "select y from a"})
            fail(scope, "a")
            if interrupted == "check":
                fail(elsewhere, "b")
            work = partial(judged, scope) if interrupted == "check" else partial(fail, scope, "b")
            if not is_interrupted(work, GUARD_CACHES, line):
                break
            assert judged(scope) == judged(elsewhere), line

        assert line > 50
        assert judged(scope)[1][0]
