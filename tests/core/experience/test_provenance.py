"""What stands behind a lesson: `why` shows it, and `expire()` keeps it."""

import pytest

from memoryforge_integrations.core.experience.model.events import Status
from memoryforge_integrations.core.experience.risk import tool_history
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.rows import events

TASK = "deploy the checkout service"


def learn_a_fix(xp):
    failed = xp.record("deploy", {"app": "checkout", "mode": "sync"}, error="refused", task=TASK, run="r")
    worked = xp.record("deploy", {"app": "checkout", "mode": "async"}, output="live", task=TASK, run="r")
    return failed, worked


def test_why_shows_the_failure_and_the_fix_behind_a_lesson(forge):
    failed, worked = learn_a_fix(forge.experience)

    explanation = forge.why("deploy checkout mode")

    assert [(node.memory.id, node.memory.kind, node.hop) for node in explanation.nodes] == [
        (failed.lesson_id, "failure", 0),
        (failed.id, "outcome", 1),
        (worked.id, "outcome", 1),
    ]
    assert [(edge.source, edge.relation, edge.target) for edge in explanation.edges] == [
        (failed.lesson_id, "learned_from", failed.id),
        (failed.lesson_id, "fixed_by", worked.id),
    ]
    assert explanation.nodes[1].memory.text == 'deploy(app="checkout", mode="sync") failed: refused'
    assert not explanation.truncated


def test_why_with_no_hops_says_that_it_left_the_outcomes_out(forge):
    learn_a_fix(forge.experience)

    explanation = forge.why("deploy checkout mode", hops=0)

    assert (len(explanation.nodes), explanation.edges, explanation.truncated) == (1, [], True)


def test_a_memory_can_be_linked_to_a_lesson_and_leads_to_its_outcomes(forge):
    failed, worked = learn_a_fix(forge.experience)
    forge.remember("Friday rota changed", links=[(failed.lesson_id, "because_of")])

    hops = {node.memory.id: node.hop for node in forge.why("Friday rota changed").nodes}

    assert (hops[failed.lesson_id], hops[worked.id]) == (1, 2)


@pytest.fixture
def small_windows(monkeypatch):
    for status in (Status.WORKED, Status.FAILED):
        monkeypatch.setitem(tool_history.WINDOWS, status, 3)


def stored(forge, outcomes):
    found = handle_of(forge).branch.read(
        lambda reader: events.fetch(reader, [outcome.id for outcome in outcomes])
    )
    return [found[outcome.id].status if outcome.id in found else None for outcome in outcomes]


def test_expire_prunes_only_outcomes_that_nothing_reads_or_cites(forge, small_windows):
    xp = forge.experience
    _, fix = learn_a_fix(xp)
    assert xp.check("deploy", {"app": "checkout", "mode": "sync"}, run="held").hold
    after_hold = xp.record("deploy", {"app": "checkout", "mode": "rolling"}, run="held")
    keyed = xp.record("deploy", {"app": "keyed"}, call_id="c1")
    others = [xp.record("deploy", {"app": f"app{number}"}) for number in range(5)]
    receipts, lessons = xp.receipts(), xp.lessons()

    forge.expire()

    assert stored(forge, [fix, after_hold, keyed]) == ["worked", "worked", "pruned"]
    assert stored(forge, others) == [None, None, "worked", "worked", "worked"]
    assert (xp.receipts(), xp.lessons()) == (receipts, lessons)


def test_a_pruned_failure_is_not_counted_again(forge, small_windows):
    def report_all():
        return [
            forge.experience.record("read", {"path": f"/{n}"}, error=f"no file /{n}", call_id=str(n))
            for n in range(15)
        ]

    failures = report_all()
    forge.expire()
    assert "pruned" in stored(forge, failures)

    again = report_all()

    assert [lesson.failures for lesson in forge.experience.lessons()] == [15]
    assert [outcome.error for outcome in again] == [outcome.error for outcome in failures]
