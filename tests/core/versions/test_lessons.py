"""Outcomes, lessons and the guard follow the branch."""

import pytest
from langchain.agents import create_agent

from memoryforge_integrations import MergeConflictError
from memoryforge_integrations.core.experience.model.events import Status
from memoryforge_integrations.core.experience.risk import tool_history
from memoryforge_integrations.demo import deployment
from memoryforge_integrations.demo.stand_in import StandInModel
from memoryforge_integrations.langchain import FailureMemoryMiddleware
from tests.support.matches import ids

SYNC, ASYNC = {"app": "checkout", "mode": "sync"}, {"app": "checkout", "mode": "async"}


def fail_to_read(forge, path, **options):
    return forge.experience.record("read", {"path": path}, error=f"no such file {path}", **options)


def holds(forge, path):
    return forge.experience.check("read", {"path": path}, false_alarms=0).hold


def failures(forge):
    return [lesson.failures for lesson in forge.experience.lessons()]


def cited(forge, query):
    return {node.memory.id for node in forge.why(query).nodes if node.memory.kind == "outcome"}


def test_an_agent_taught_a_wrong_lesson_behaves_as_before_after_a_rollback(forge, open_forge):
    good = deployment.HABIT | deployment.FIX
    model = StandInModel(tool="deploy", args=good)
    # The agent is never restarted, and shares no cache with whoever teaches and rolls back.
    agent = create_agent(model, [deployment.deploy], middleware=[FailureMemoryMiddleware(open_forge())])

    def run():
        messages = agent.invoke({"messages": [("user", deployment.TASK)]})["messages"]
        return [call["args"] for each in messages for call in getattr(each, "tool_calls", [])], messages[
            -1
        ].text

    before = run()
    assert before == ([good], "checkout-service v2.4 is live and passed its health check.")
    forge.versions.snapshot("healthy")

    wrong = {"strategy": "synchronous_deployment"}
    forge.experience.teach("deploy", deployment.FIX, "Deploy in step.", fix=wrong, task=deployment.TASK)
    assert run() == ([deployment.HABIT], "The deployment of checkout-service timed out after 30 seconds.")

    forge.versions.rollback("healthy")
    assert run() == before
    assert forge.experience.lessons() == []


def test_outcomes_from_both_sides_add_up_once(forge, open_forge):
    watcher = open_forge()
    fail_to_read(forge, "/base")
    trial = forge.versions.fork("trial")
    fail_to_read(forge, "/ours")
    fail_to_read(trial, "/theirs")
    for side in (forge, trial):
        fail_to_read(side, "/imported", call_id="the same call")
    assert (holds(watcher, "/theirs"), holds(trial, "/ours"), holds(trial, "/base")) == (False, False, True)

    (lesson,) = forge.versions.merge("trial").changed

    assert failures(watcher) == [4]
    assert all(holds(watcher, path) for path in ("/base", "/ours", "/theirs", "/imported"))
    assert len(cited(watcher, "read no such file")) == 4
    assert ids(watcher.recall("no such file", kind="failure", mode="vector")) == [lesson]
    assert not forge.versions.merge("trial")
    fail_to_read(trial, "/later")
    trial.versions.merge("main")
    forge.versions.merge("trial")
    assert failures(watcher) == failures(trial) == [5]


def test_a_fix_and_a_retirement_stay_on_their_branch_until_merged(local_forge):
    local_forge.experience.record("deploy", SYNC, error="refused", run="r")
    fail_to_read(local_forge, "/a")
    trial = local_forge.versions.fork("trial")
    trial.experience.record("deploy", ASYNC, run="r")
    trial.experience.record("read", {"path": "/a"})
    local_forge.experience.record("deploy", SYNC, error="refused", run="later")
    assert holds(local_forge, "/a")
    assert [lesson.fix for lesson in local_forge.experience.lessons()] == [None, None]

    local_forge.versions.merge("trial")

    deploy, read = local_forge.experience.lessons()
    assert (deploy.failures, deploy.fix, read.active) == (2, {"mode": "async"}, False)
    assert not holds(local_forge, "/a")


def test_a_retirement_on_both_sides_counts_once(local_forge):
    for path in ("/a", "/b", "/c"):
        fail_to_read(local_forge, path)
    trial = local_forge.versions.fork("trial")
    for side in (local_forge, trial):
        side.experience.record("read", {"path": "/a"})
    before = local_forge.experience.lessons()

    local_forge.versions.merge("trial")

    assert local_forge.experience.lessons() == before


@pytest.mark.parametrize("forgetter", ["ours", "theirs"])
@pytest.mark.parametrize("winner", ["ours", "theirs"])
def test_a_lesson_forgotten_on_one_side_and_met_on_the_other_goes_or_stays_whole(
    local_forge, forgetter, winner
):
    id = fail_to_read(local_forge, "/base").lesson_id
    sides = {"ours": local_forge, "theirs": local_forge.versions.fork("trial")}
    sides.pop(forgetter).forget(id)
    fail_to_read(*sides.values(), "/new")
    with pytest.raises(MergeConflictError, match=id):
        local_forge.versions.merge("trial")

    local_forge.versions.merge("trial", on_conflict=winner)

    stays = winner != forgetter
    assert failures(local_forge) == ([2] if stays else [])
    fail_to_read(local_forge, "/another")
    assert (holds(local_forge, "/base"), holds(local_forge, "/new")) == (stays, stays)


def test_a_snapshot_checks_advises_and_explains(forge, advance_time, caplog):
    failed = forge.experience.record("deploy", SYNC, error="refused", task="deploy checkout", run="r")
    forge.remember("so that there is a vector table")
    forge.versions.snapshot("then")
    assert len(forge.recall("table")) == 1  # Main's cache now holds the lesson, with no vector.
    then = forge.versions.at("then")

    assert then.experience.check("deploy", SYNC, run="r2").hold
    assert [lesson.id for lesson in then.experience.advise("deploy checkout", run="r2")] == [failed.lesson_id]
    assert cited(then, "deploy refused") == {failed.id}
    for side in (then, forge):
        assert ids(side.recall("refused", kind="failure", mode="vector")) == [failed.lesson_id]
    advance_time(hours=2)
    assert not then.experience.check("deploy", SYNC, run="probe").hold
    assert (then.experience.receipts(), forge.experience.receipts(), caplog.text) == ([], [], "")


@pytest.mark.parametrize("call_id", [None, "keyed"])
def test_pruning_on_one_branch_leaves_what_others_cite(local_forge, monkeypatch, call_id):
    monkeypatch.setitem(tool_history.WINDOWS, Status.FAILED, 2)
    first = fail_to_read(local_forge, "/first", call_id=call_id)
    local_forge.versions.snapshot("then")
    trial = local_forge.versions.fork("trial")
    for n in range(12):
        fail_to_read(trial, f"/{n}")
    trial.expire()
    trial.expire()
    assert first.id not in cited(trial, "read no such file")
    assert cited(local_forge.versions.at("then"), "read no such file") == {first.id}

    local_forge.experience.teach("read", {"path": "/first"}, "No such file: read another.")
    trial.versions.merge("main")
    assert first.id in cited(trial, "read no such file")
    local_forge.versions.merge("trial")
    assert first.id in cited(local_forge, "read no such file")


@pytest.mark.parametrize("retired", [False, True])
def test_a_log_that_both_sides_learned_and_pruned_counts_once(local_forge, monkeypatch, retired):
    for status in (Status.FAILED, Status.RETIRED):
        monkeypatch.setitem(tool_history.WINDOWS, status, 2)
    for side in (local_forge, local_forge.versions.fork("trial")):
        for n in range(14):
            fail_to_read(side, f"/{n}", call_id=str(n))
            if retired and n < 13:
                side.experience.record("read", {"path": f"/{n}"})
        side.expire()
    (before,) = local_forge.experience.lessons()

    local_forge.versions.merge("trial")

    assert [(each.failures, each.confidence) for each in local_forge.experience.lessons()] == [
        (14, before.confidence)
    ]


def test_a_lesson_that_both_sides_forgot_and_met_again_has_their_new_failures(local_forge):
    (id,) = {fail_to_read(local_forge, f"/{n}", call_id=str(n)).lesson_id for n in range(3)}
    for name, side in (("ours", local_forge), ("theirs", local_forge.versions.fork("trial"))):
        side.forget(id)
        fail_to_read(side, "/0", call_id="0")
        fail_to_read(side, f"/{name}")

    local_forge.versions.merge("trial")

    assert failures(local_forge) == [3]


def test_a_rewording_outlasts_new_failures_and_a_merge_and_can_be_undone(forge):
    fail_to_read(forge, "a.txt")
    (lesson,), trial = forge.experience.lessons(), forge.versions.fork("trial")
    trial.experience.reword(lesson, "List the folder first.")
    fail_to_read(trial, "b.txt")
    fail_to_read(forge, "c.txt")

    assert forge.versions.merge("trial", dry_run=True).changed == [lesson.id]
    assert failures(forge) == [2]
    forge.versions.merge("trial")

    assert {case.rule for case in forge.experience.cases()} == {"List the folder first."}
    assert (holds(forge, "b.txt"), holds(forge, "d.txt")) == (True, False)
    assert forge.experience.reword(lesson, "").rule == lesson.rule


def test_a_taught_secret_is_still_held_after_its_rule_is_reworded(forge):
    xp = forge.experience
    xp.reword(xp.teach("login", {"password": "hunter22"}, "It is old."), "Ask for a new one.")

    assert "Ask for a new one." in xp.check("login", {"password": "hunter22"}).message
    assert not xp.check("login", {"password": "another22"}).hold
    assert len(xp.cases()) == 1
