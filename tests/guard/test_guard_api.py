"""`Guard` and `Run`, as an agent with no framework uses them."""

import json
import sqlite3
from contextlib import closing

import pytest

from memoryforge_integrations import Guard, InvalidInputError, MemoryForgeError
from memoryforge_integrations.guard import Decision

TASK = "Deploy the cart"
SYNC, ASYNC = ("deploy", {"strategy": "sync"}), ("deploy", {"strategy": "async"})
NOTIFY = ("notify", {"text": "deployed"})


@pytest.fixture
def burnt(local_forge):
    run = Guard(local_forge).run(TASK)
    run.record(*SYNC, ValueError("unsupported strategy"))
    run.record(*ASYNC, "deployed")
    return local_forge


def test_an_empty_memory_says_nothing(local_forge):
    run = Guard(local_forge).run(TASK)
    assert (run.advice(), run.check(*SYNC), run.review([])) == ("", Decision(), [])


def test_record_tells_what_was_stored(local_forge):
    run = Guard(local_forge).run(TASK, id="r1")
    outcome = run.record(*SYNC, {"error": "unsupported strategy"})
    assert (outcome.failed, outcome.ending, outcome.run, outcome.task) == (True, "failed", "r1", TASK)
    assert local_forge.experience.failures(outcome.lesson_id) == [outcome]


def test_a_call_that_is_recorded_twice_under_one_id_counts_once(local_forge):
    for _ in range(2):
        Guard(local_forge).run(TASK, id="r1").record(*SYNC, "Error: no", call_id="c1")
    assert [lesson.failures for lesson in local_forge.experience.lessons()] == [1]


def test_advice_is_for_the_tools_that_the_agent_has(burnt):
    guard = Guard(burnt)
    assert guard.run(TASK, tools=["notify"]).advice() == ""
    for tools in (None, ["deploy"], [{"type": "function", "function": {"name": "deploy"}}]):
        run = guard.run(TASK, tools=tools)
        assert run.advice()
        assert [receipt.action for receipt in burnt.experience.receipts(run.id)] == ["advised"]


@pytest.mark.parametrize(
    ("mode", "holds"),
    [("bounce", [True, False]), ("block", [True, True]), ("ask", [True, True]), ("observe", [False, False])],
)
def test_what_each_mode_does_when_the_model_insists(burnt, mode, holds):
    run = Guard(burnt, mode=mode).run(TASK)
    decisions = [run.check(*SYNC), run.check(*SYNC)]
    assert [each.hold for each in decisions] == [bool(each.message) for each in decisions] == holds
    assert (bool(decisions[0].question), bool(run.advice())) == (mode == "ask", mode != "observe")
    assert not run.check(*ASYNC).hold


def test_a_run_goes_on_under_its_id_in_another_guard(burnt):
    assert [Guard(burnt).run(TASK, id=id).check(*SYNC).hold for id in "aab"] == [True, False, True]


def test_a_reply_is_held_as_a_whole_and_a_second_review_of_it_is_no_insisting(burnt):
    run = Guard(burnt).run(TASK)
    for _ in range(2):
        beside, held = run.review([NOTIFY, SYNC], reply_id="first")
        assert (beside.hold, beside.lessons, held.hold) == (True, [], True)
    assert [lesson.fix for lesson in held.lessons] == [ASYNC[1]]
    assert Decision(**json.loads(json.dumps(held.to_json()))).message == held.message
    assert not any(each.hold for each in run.review([NOTIFY, SYNC], reply_id="second"))


@pytest.mark.parametrize("mode", ["bounce", "block", "ask"])
def test_a_holds_own_message_is_not_taken_for_the_tools_result(burnt, mode):
    run = Guard(burnt, mode=mode).run(TASK)
    beside, held = run.review([NOTIFY, SYNC])
    texts = [beside.message, held.message, *([held.refused("no")] if mode == "ask" else [])]
    assert {run.record(*SYNC, text).ending for text in texts} == {"not_run"}
    assert [(lesson.active, lesson.failures) for lesson in burnt.experience.lessons()] == [(True, 1)]


def test_an_excluded_tool_is_neither_held_nor_learned_from(burnt):
    run = Guard(burnt, exclude=["deploy"]).run(TASK)
    assert (run.advice(), run.check(*SYNC).hold) == ("", False)
    assert run.record(*SYNC, ValueError("unsupported strategy")).failed
    assert [lesson.failures for lesson in burnt.experience.lessons()] == [1]


async def test_the_async_twins(local_forge):
    async def namespace(context):
        return context["team"]

    guard = Guard(local_forge, namespace=namespace)
    first, second, other = [await guard.arun(TASK, context={"team": team}) for team in "aab"]
    assert (await first.arecord(*SYNC, "Error: unsupported strategy")).failed
    await first.arecord(*ASYNC, "deployed")
    assert await second.aadvice()
    assert (await second.acheck(*SYNC)).hold
    assert [each.hold for each in await other.areview([SYNC])] == [False]


@pytest.mark.parametrize(
    "options", [{"mode": "warn"}, {"is_failure": "error"}, {"k": -1}, {"false_alarms": 2}]
)
def test_a_bad_option_is_refused(local_forge, options):
    with pytest.raises(InvalidInputError):
        Guard(local_forge, **options)


@pytest.fixture
def broken(burnt, tmp_path):
    with closing(sqlite3.connect(tmp_path / "local.db")) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'm%'")
        connection.executescript("".join(f"DROP TABLE IF EXISTS {name};" for (name,) in tables.fetchall()))
    return burnt


def test_without_its_database_the_agent_goes_on_with_one_warning(broken, caplog):
    run = Guard(broken).run(TASK)
    assert (run.advice(), run.check(*SYNC).hold) == ("", False)
    outcome = run.record(*SYNC, "Error: unsupported strategy")
    assert (outcome.failed, outcome.lesson_id) == (True, None)
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_failing_closed_raises_before_a_tool_runs_and_not_after(broken):
    run = Guard(broken, fail_closed=True).run(TASK)
    for before in (run.advice, lambda: run.check(*SYNC)):
        with pytest.raises(MemoryForgeError):
            before()
    assert run.record(*SYNC, "deployed").ending == "worked"
