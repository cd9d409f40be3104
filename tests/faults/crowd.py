"""What each of many agents does to one store at once, and what the store must then hold."""

import time

from memoryforge_integrations.core.for_adapters.chats import Chat, StoredMessage
from tests.faults.inspecting import unfound

ROUNDS_PER_MERGE = 4


def work(forge, worker, rounds):
    """Returns the ids of the facts that were acknowledged, and how long the slowest round took."""
    acknowledged, slowest = [], 0
    forge.remember("port is 7001")
    forge.remember("restart it", id="runbook", kind="procedural")
    for number in range(rounds):
        started, id = time.monotonic(), f"w{worker}n{number}"
        acknowledged.append(forge.remember(id, id=id))
        forge.remember("it happened", kind="episodic")
        forge.reinforce("runbook", True)
        forge.experience.record("deploy", {"to": id}, error="quota exceeded", run=id)
        Chat(forge, "shared").append([StoredMessage("user", id, "test", {})])
        assert forge.recall(id)[0].memory.id == id
        if number % ROUNDS_PER_MERGE == 0:
            acknowledged.append(forge.versions.fork(id).remember(f"{id}b", id=f"{id}b"))
            assert forge.versions.merge(id).added == [f"{id}b"]
            forge.versions.delete(id)
        slowest = max(slowest, time.monotonic() - started)
    return acknowledged, slowest


def verify(forge, results, rounds):
    """Returns figures to report."""
    ids, total = [id for acknowledged, _ in results for id in acknowledged], len(results) * rounds
    assert unfound(forge, ids) == []
    assert (forge.count(kind="semantic"), forge.count(kind="episodic")) == (len(ids) + 1, total)
    assert forge.get("runbook").confidence == (total + 1) / (total + 2)
    assert sum(lesson.failures for lesson in forge.experience.lessons()) == total
    said = [message.text for message in Chat(forge, "shared").read()]
    assert sorted(said) == sorted(id for id in ids if not id.endswith("b"))
    assert forge.versions.branches() == ["main"]
    slowest = max(seconds for _, seconds in results)
    return {"rounds": total, "merges": len(ids) - total, "slowest_round_s": round(slowest, 1)}
