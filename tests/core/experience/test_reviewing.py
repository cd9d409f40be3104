"""What a person who reviews lessons needs: their cases, their history, and retiring them."""

import pytest

from memoryforge_integrations import MemoryForgeError

WRONG, RIGHT = {"since": "05/01/2026"}, {"since": "2026-01-05"}


def learn(xp, run="first"):
    id = xp.record("orders", WRONG, error="invalid date", task="List orders", run=run).lesson_id
    xp.record("orders", RIGHT, output="3 orders", task="List orders", run=run)
    return id


def test_a_lesson_gives_its_own_cases_failures_and_receipts(forge):
    xp = forge.experience
    id = learn(xp)
    xp.record("orders", {"since": "yesterday"}, error="invalid date", run="second")
    other = xp.record("mail", {"to": "ana"}, error="no such mailbox").lesson_id
    xp.check("orders", WRONG, run="third")
    xp.check("mail", {"to": "ana"}, run="third")

    assert [(case.args, case.fix) for case in xp.cases(id)] == [
        (WRONG, RIGHT),
        ({"since": "yesterday"}, None),
    ]
    assert [failure.run for failure in xp.failures(id)] == ["first", "second"]
    assert [receipt.proposed for receipt in xp.receipts(lesson_id=id)] == [WRONG]
    assert [receipt.tool for receipt in xp.receipts("third", lesson_id=other)] == ["mail"]
    assert xp.cases("nothing") == xp.failures("nothing") == xp.receipts(lesson_id="nothing") == []


def test_a_retired_lesson_stops_acting_in_every_process_and_keeps_its_history(forge, open_forge):
    xp, elsewhere = forge.experience, open_forge().experience
    id = learn(xp)
    xp.teach("orders", WRONG, "Use ISO dates.", fix=RIGHT)
    assert elsewhere.check("orders", WRONG, run="second").hold

    assert not xp.retire(id).active

    assert not elsewhere.check("orders", WRONG).hold
    assert elsewhere.advise("List orders") == []
    assert elsewhere.adapt_plan({"tool": "orders", "args": WRONG}, "List orders")["args"] == WRONG
    assert len(elsewhere.failures(id)) == len(elsewhere.receipts(lesson_id=id)) == 1


def test_teaching_or_failing_again_brings_a_retired_lesson_back(local_forge):
    xp = local_forge.experience
    id = learn(xp)
    xp.teach("orders", WRONG, "Use ISO dates.")
    xp.retire(id)
    for run in "abc":
        xp.record("orders", WRONG, error="invalid date", run=run)
    [held] = xp.check("orders", WRONG, run="d").lessons
    assert (held.id, held.taught) == (id, False)
    assert held.confidence < 1

    xp.retire(id)
    assert xp.teach("orders", WRONG, "Still wrong.").id == id
    assert xp.check("orders", WRONG).lessons[0].advice == "Still wrong."


def test_only_a_lesson_can_be_retired(local_forge):
    with pytest.raises(MemoryForgeError, match="no lesson"):
        local_forge.experience.retire("nothing")


def test_a_taught_fix_can_leave_an_argument_out(local_forge):
    xp = local_forge.experience
    xp.teach("push", {"force": True}, "Never force.", drop=["force"])

    plan = xp.adapt_plan({"tool": "push", "args": {"to": "main", "force": True}}, "Push")

    assert plan["args"] == {"to": "main"}
