from datetime import UTC, datetime, timedelta, timezone

import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.storage.db.database import Database
from tests.faults.processes import Child, forks
from tests.support.matches import MODES, ids

NOON = datetime(2024, 3, 1, 12, tzinfo=timezone(timedelta(hours=2)))


def test_recent_orders_events_by_the_time_that_the_caller_gave(forge):
    for day in (2, 0, 1):
        forge.remember(f"day {day}", kind="episodic", created_at=NOON + timedelta(days=day))
    forge.remember("a fact")

    def texts(**options):
        return [memory.text for memory in forge.recent(**options)]

    assert texts() == ["a fact", "day 2", "day 1", "day 0"]
    assert texts(limit=2) == ["a fact", "day 2"]
    assert texts(kind="episodic", since=NOON + timedelta(days=1)) == ["day 2", "day 1"]
    assert forge.recent()[-1].created_at == datetime(2024, 3, 1, 10, tzinfo=UTC)


def test_a_batch_of_events_keeps_its_order_even_if_the_clock_stands_still(forge, monkeypatch):
    monkeypatch.setattr("memoryforge_integrations.core.util.clock.now", lambda: NOON)
    written = forge.remember_many({"text": "tick", "kind": "episodic"} for _ in range(10))
    assert [memory.id for memory in forge.recent()] == written[::-1]


@pytest.mark.parametrize("mode", MODES)
def test_a_procedure_is_found_by_its_steps(forge, mode):
    id = forge.remember("Release", kind="procedural", steps=["tag the commit", "upload wheels"])
    other = forge.remember("Release", kind="procedural", steps=["send mail"])
    (match,) = forge.recall("upload wheels", mode=mode, k=1)
    assert (match.memory.id, match.memory.text) == (id, "Release")
    assert (match.memory.steps, forge.get(other).steps) == (
        ["tag the commit", "upload wheels"],
        ["send mail"],
    )


def test_confidence_reflects_how_much_evidence_there_is(forge):
    once, often = forge.remember("once"), forge.remember("often", kind="procedural", steps=["a"])
    after_one = forge.reinforce(once, True)
    for success in [True] * 18 + [False]:
        after_many = forge.reinforce(often, success)
    assert 0.5 < after_one < after_many < 1
    assert (forge.get(often).confidence, forge.get(often).steps) == (after_many, ["a"])


@pytest.mark.parametrize("mode", MODES)
def test_a_procedure_that_fails_half_of_the_time_does_not_drift_to_the_top(forge, mode):
    histories = {"reliable": [True] * 5, "flaky": [True, False] * 12, "broken": [False] * 3}
    for id, history in histories.items():
        name = "restart the worker" + (" pool gently" if id == "reliable" else " pool")
        forge.remember(name, id=id, kind="procedural")
        for success in history:
            forge.reinforce(id, success)
    assert ids(forge.recall("restart worker", mode=mode)) == ["reliable", "flaky", "broken"]
    assert forge.get("flaky").confidence == 0.5


def test_saying_the_same_again_keeps_its_confidence_and_new_words_start_afresh(forge):
    forge.remember("port is 7001", id="port")
    forge.reinforce("port", True)
    forge.remember("port is 7001", id="port", metadata={"checked": True})
    assert forge.reinforce("port", True) == 3 / 4
    forge.remember("port is 7002", id="port")
    assert forge.get("port").confidence == 0.5


def test_reinforce_is_atomic_across_processes(forge, url):
    id = forge.remember("shared")
    start = forks.Barrier(3)

    def report():
        with MemoryForge(url) as own:
            start.wait()
            return [own.reinforce(id, True) for _ in range(15)]

    seen = [each for child in [Child(report) for _ in range(3)] for each in child.result()]
    assert sorted(seen) == [(n + 1) / (n + 2) for n in range(1, 46)]


def test_a_report_whose_commit_is_repeated_counts_once(forge, monkeypatch):
    id = forge.remember("shared")
    transact = Database.transact
    monkeypatch.setattr(Database, "transact", lambda *call: [transact(*call), transact(*call)][-1])
    assert forge.reinforce(id, True) == 2 / 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda forge: forge.reinforce("missing", True), "no memory 'missing'"),
        (lambda forge: forge.reinforce("x", "false"), "True or False"),
        (lambda forge: forge.remember("x", steps=["a"]), "procedural"),
        (lambda forge: forge.remember("x", kind="procedural", steps="a, b"), "must be a list"),
        (lambda forge: forge.remember("x", created_at=NOON.replace(tzinfo=None)), "time zone"),
        (lambda forge: forge.remember("x", links=("id", "relation")), "must be a pair"),
        (lambda forge: forge.recent(since="yesterday"), "must be a datetime"),
        (lambda forge: forge.remember_many(["just text"]), "Item 0: It must be a mapping"),
    ],
)
def test_bad_input_is_explained(local_forge, call, cause):
    with pytest.raises(MemoryForgeError, match=cause):
        call(local_forge)


def test_a_procedure_whose_steps_move_into_its_text_keeps_no_steps(forge):
    forge.remember("Deploy", id="how", kind="procedural", steps=["build"])
    forge.remember("Deploy\nbuild", id="how", kind="procedural")

    assert (forge.get("how").text, forge.get("how").steps) == ("Deploy\nbuild", [])
