"""Ctrl-C in a notebook ends a search at any line, and the process goes on to search again."""

import itertools
import linecache
import sys

import pytest

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage import facets, mirror, sketches, term_lists

MIRROR_FILES = {module.__file__ for module in (facets, mirror, sketches, term_lists)}


def is_interrupted(work, at_line):
    """Runs `work`, and interrupts it when it has reached so many different lines of a mirror's code."""
    reached = set()

    def trace(frame, event, _):
        if (file := frame.f_code.co_filename) not in MIRROR_FILES:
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
def test_the_search_after_an_interrupted_one_is_right(embeddings, searched_before):
    def scope_that_has_changed(name):
        scope = forge.scope(name)
        fill(scope, "red door", "blue kettle", "green lamp")
        if searched_before:
            found(scope)
        fill(scope, "red kettle", "red lamp on a shelf")
        return scope

    with MemoryForge(":memory:", embeddings=embeddings) as forge:
        expected = found(scope_that_has_changed("undisturbed"))
        for line in itertools.count(1):
            scope = scope_that_has_changed(f"line {line}")
            if not is_interrupted(lambda scope=scope: found(scope), line):
                break
            assert found(scope) == expected, line

    assert line > 100
    assert expected[0][0] == "red kettle"
