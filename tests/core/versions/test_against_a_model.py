"""Random histories, run against the database and against a model that copies everything.

One forge writes and another, which shares no cache with it, reads. On a server the reader searches
its mirror, and the writer in SQL. `MEMORYFORGE_TEST_HISTORIES` sets how many histories run.
"""

import itertools
import math
import os
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import text

from memoryforge_integrations import MergeConflictError
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.db import tables
from memoryforge_integrations.core.storage.index import server_router
from memoryforge_integrations.core.storage.rows import links
from memoryforge_integrations.core.util import clock
from tests.core.versions.model import Note, State, merged
from tests.support.sql import run_sql

IDS = ["a", "b", "c", "d"]
WORDS = ["apple", "river", "stone"]
START = datetime(2030, 1, 1, tzinfo=UTC)

picks = st.integers(0, 11)
edits = st.lists(
    st.tuples(
        st.sampled_from(
            ["remember", "reinforce", "link", "remember", "reinforce", "link", "unlink", "forget"]
        ),
        st.permutations(IDS),
        st.sampled_from(WORDS),
        st.integers(0, 1),
        st.sampled_from([math.inf, math.inf, math.inf, 1, 2]),
    ),
    max_size=4,
)


class Histories(RuleBasedStateMachine):
    def __init__(self, url, writer, reader, monkeypatch):
        super().__init__()
        namespace = uuid.uuid4().hex
        self.url, self.writer, self.reader = url, writer.scope(namespace), reader.scope(namespace)
        self.now = 0
        monkeypatch.setattr(clock, "now", lambda: START + timedelta(seconds=self.now))
        self.branches, self.snapshots, self.parents = {"main": State()}, {}, {}

    @property
    def states(self):
        return self.branches | self.snapshots

    def pick(self, among, number):
        name = list(among)[number % len(among)]
        return name, self.writer.versions.checkout(name), among[name]

    def free_name(self):
        """The first that is free, so that a deleted name is soon used again."""
        return next(name for number in range(1000) if (name := f"n{number}") not in self.states)

    def commit(self, name):
        return self.branches[name].commit() if name in self.branches else self.snapshots[name]

    @initialize(first=edits, second=edits)
    def start_with_two_branches(self, first, second):
        self.write(0, first)
        self.fork(0, second)

    @rule(where=picks, edits=edits)
    def write(self, where, edits):
        name, forge, state = self.pick(self.branches, where)
        for action, (id, other, *_), word, flag, ttl in edits:
            held = state.live(self.now).notes
            if action == "forget":
                assert forge.forget(id) == (id in held)
                state.forget(id)
            elif action == "remember" or id not in held:
                forge.remember(word, id=id, metadata={"tag": flag}, ttl=None if ttl == math.inf else ttl)
                state.remember(id, Note(word, flag, self.now + ttl), self.now)
            elif action == "reinforce":
                forge.reinforce(id, bool(flag))
                note = held[id]
                counts = note.successes + flag, note.failures + 1 - flag
                state.notes[id] = Note(*note[:3], *counts, note.reports | {object()})
            elif action == "link" and other in held:
                forge.relate(id, other, "near")
                state.links.add((id, other))
            elif action == "unlink":
                forge.unrelate(id, other)
                state.links.discard((id, other))
        self.compare(name)

    @rule(where=picks, edits=edits)
    def snapshot(self, where, edits):
        (origin, forge, _), name = self.pick(self.branches, where), self.free_name()
        forge.versions.snapshot(name)
        self.snapshots[name] = self.commit(origin)
        self.write(where, edits)
        self.compare(name)

    @rule(where=picks, edits=edits)
    def fork(self, where, edits):
        (origin, forge, _), name = self.pick(self.states, where), self.free_name()
        forge.versions.fork(name)
        self.branches[name], self.parents[name] = self.commit(origin).live(self.now), origin
        self.write(-1, edits)

    @precondition(lambda self: self.snapshots)
    @rule(where=picks, to=picks)
    def rollback(self, where, to):
        (name, forge, _), (snapshot, _, state) = (
            self.pick(self.branches, where),
            self.pick(self.snapshots, to),
        )
        undo = forge.versions.rollback(snapshot)
        self.snapshots[undo], self.branches[name] = self.commit(name), state.live(self.now)
        self.compare(name)

    @precondition(lambda self: len(self.states) > 1)
    @rule(where=picks, source=picks, winner=st.sampled_from(["ours", "theirs"]), edits=edits)
    def merge(self, where, source, winner, edits):
        self.write(where, edits)
        name, forge, state = self.pick(self.branches, where)
        other, _, theirs = self.pick({key: each for key, each in self.states.items() if key != name}, source)
        before, there = state.live(self.now).notes, theirs.live(self.now).notes
        assert as_lists(forge.versions.diff(other)) == difference(before, there)

        self.branches[name], conflicts = merged(self.commit(name), self.commit(other), winner, self.now)
        if conflicts:
            with pytest.raises(MergeConflictError) as raised:
                forge.versions.merge(other)
            assert raised.value.ids == conflicts
        done = forge.versions.merge(other, on_conflict=winner if conflicts else "error")
        assert as_lists(done) == difference(before, self.branches[name].notes)
        self.compare(name)

    @rule(which=picks)
    def delete(self, which):
        name, _, _ = self.pick(self.states, which)
        if name != "main" and name not in self.parents.values():
            self.writer.versions.delete(name)
            for names in (self.branches, self.snapshots, self.parents):
                names.pop(name, None)

    @rule(where=picks, id=st.sampled_from(IDS))
    def purge(self, where, id):
        name, forge, _ = self.pick(self.branches, where)
        forge.forget(id, purge=True)
        for state in {each for tip in self.states.values() for each in (tip, *tip.past)}:
            state.forget(id)
        self.compare(name)

    @rule(where=picks, wait=st.integers(0, 1), look=picks)
    def expire(self, where, wait, look):
        self.now += wait
        self.pick(self.branches, where)[1].expire()
        self.compare(self.pick(self.states, look)[0])

    def teardown(self):
        self.writer.expire()
        for name in self.states:
            self.compare(name)
        for name in [*reversed(self.parents), *self.snapshots]:
            self.writer.versions.delete(name)
        self.writer.expire()
        assert self.stored(tables.memories.name, "NOT deleted") == len(self.main.notes)
        assert self.stored("memoryforge_vectors_1") == len(self.main.notes)
        assert self.stored(tables.links.name, "NOT deleted") == len(self.main.links)

    @property
    def main(self):
        return self.branches["main"].live(self.now)

    def stored(self, table, condition="1 = 1"):
        query = text(f"SELECT count(*) FROM {table} WHERE namespace = :namespace AND {condition}")
        return run_sql(self.url, query.bindparams(namespace=self.writer.namespace))[0][0]

    def compare(self, name):
        forge, state = self.reader.versions.at(name), self.states[name].live(self.now)
        notes, word = state.notes, WORDS[len(state.past) % len(WORDS)]
        assert {id: as_tuple(memory) for id in IDS if (memory := forge.get(id))} == {
            id: (*note[:3], note.confidence) for id, note in notes.items()
        }
        assert forge.count() == len(notes)
        assert forge.count(filter={"tag": 1}) == sum(note.tag for note in notes.values())
        edges = handle_of(forge).branch.read(lambda reader: links.around(reader, list(notes), 100))
        assert {(edge.source, edge.target) for edge in edges} == state.links

        matching = sorted(id for id, note in notes.items() if note.text == word)
        searchers = [forge, self.writer.versions.at(name)] if "://" in self.url else [forge]
        for searcher, mode in itertools.product(searchers, ("text", "vector", "hybrid")):
            found = [match.memory.id for match in searcher.recall(word, k=10, mode=mode)]
            assert sorted(found) == (matching if mode == "text" else sorted(notes)), mode
            assert sorted(found[: len(matching)]) == matching, mode


def as_tuple(memory):
    expires = (memory.expires_at - START).total_seconds() if memory.expires_at else math.inf
    return memory.text, memory.metadata["tag"], expires, memory.confidence


def as_lists(diff):
    return diff.added, diff.changed, diff.removed


def difference(before, after):
    changed = [id for id in sorted(before) if id in after and before[id][:5] != after[id][:5]]
    return sorted(after.keys() - before.keys()), changed, sorted(before.keys() - after.keys())


@pytest.mark.parametrize("scale", [1, pytest.param(3, marks=pytest.mark.long)])
def test_random_histories_agree_with_the_model(url, open_forge, monkeypatch, scale):
    monkeypatch.setattr(server_router, "_FIRST_WAIT", 0)
    reader = open_forge()
    monkeypatch.setenv("MEMORYFORGE_MIRROR_MB", "0")
    writer = open_forge()
    writer.remember("the vector table exists")
    histories = int(os.environ.get("MEMORYFORGE_TEST_HISTORIES", scale * (2 if "://" in url else 4)))
    run_state_machine_as_test(
        seed(url.partition("://")[0] if "://" in url else "sqlite")(
            lambda: Histories(url, writer, reader, monkeypatch)
        ),
        settings=settings(
            max_examples=histories,
            stateful_step_count=30,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
