"""What every adapter does alike, since each only hands calls and results to `Guard`."""

import pytest

from memoryforge_integrations.guard import text_of
from memoryforge_integrations.transfer.logs import learn_log, replay_log
from tests.support import turns
from tests.support.agents import call

WITH_OPTIONS = [turns.plain, turns.middleware, turns.graph, turns.llamaindex]
HOLDING = [*WITH_OPTIONS, turns.aws_lambda]
SYNC, ASYNC = call("deploy", strategy="sync"), call("deploy", strategy="async")


def each_of(*adapters):
    return pytest.mark.parametrize("turn", adapters, ids=lambda turn: getattr(turn, "__name__", turn))


every_adapter = each_of(*HOLDING, turns.callback, "learn")


class Tools:
    """They give whatever a test puts in `results`, and note each call that really ran."""

    def __init__(self):
        self.ran, self.results = [], {"sync": "Error: unsupported strategy"}

        def deploy(strategy: str):
            """Deploy the cart."""
            return self._answer(strategy)

        def shell(command: str):
            """Run a command."""
            return self._answer(command)

        self.all = [deploy, shell]

    def _answer(self, key):
        self.ran.append(key)
        if isinstance(result := self.results.get(key, "done"), Exception):
            raise result
        return result


@pytest.fixture
def tools():
    return Tools()


@pytest.fixture
def play(turn, local_forge, tools, tmp_path):
    """Plays one turn, and returns the lessons that there then are."""

    def play(*replies, **options):
        if turn == "learn":
            log = turns.write_log(tmp_path / "log.jsonl", [turns.unguarded(tools.all, *replies)])
            learn_log(local_forge, log, **options)
        else:
            turn(local_forge, tools.all, *replies, **options)
        return local_forge.experience.lessons()

    return play


def said(result):
    """The text of what `is_failure` is given, which is each framework's own result."""
    return text_of(getattr(result, "content", result))


@every_adapter
@pytest.mark.parametrize(
    "result",
    [
        ValueError("unsupported strategy"),
        "Error: unsupported strategy",
        {"ok": False, "error": "unsupported strategy"},
    ],
    ids=["raised", "text", "body"],
)
def test_a_failure_and_its_fix_are_the_lesson_that_a_plain_guard_learns(play, tools, local_forge, result):
    tools.results["sync"] = result
    [lesson] = play(SYNC, ASYNC)
    assert "unsupported strategy" in lesson.error
    assert (lesson.args, lesson.fix, lesson.failures) == ({"strategy": "sync"}, {"strategy": "async"}, 1)
    turns.plain(plain := local_forge.scope("plain"), tools.all, SYNC)
    assert [each.id for each in plain.experience.lessons()] == [lesson.id]


@each_of(*HOLDING)
def test_a_repeat_is_held_once_and_a_success_retires_its_lesson(play, tools, local_forge):
    [lesson] = play(SYNC)
    tools.results.clear()
    assert [each.active for each in play(SYNC, SYNC)] == [False]
    assert tools.ran == ["sync", "sync"]
    [receipt] = turns.receipts(local_forge, "held")
    assert (receipt.lesson_id, receipt.outcome.ending) == (lesson.id, "worked")


@each_of(*HOLDING)
def test_the_calls_beside_a_held_one_wait(play, tools):
    play(SYNC)
    play([call("shell", command="announce"), SYNC])
    assert tools.ran == ["sync"]


@each_of(turns.callback, "learn")
def test_one_that_only_records_holds_nothing(play, local_forge):
    play(SYNC)
    assert [lesson.failures for lesson in play(SYNC)] == [2]
    assert local_forge.experience.receipts() == []


@each_of(*WITH_OPTIONS)
@pytest.mark.parametrize(("mode", "runs", "action"), [("observe", 3, "observed"), ("block", 1, "held")])
def test_a_mode(play, tools, local_forge, mode, runs, action):
    play(SYNC, mode=mode)
    play(SYNC, SYNC, mode=mode)
    assert tools.ran == ["sync"] * runs
    assert {each.action for each in local_forge.experience.receipts()} - {"advised"} == {action}


@every_adapter
def test_a_doubtful_result_neither_retires_a_lesson_nor_becomes_a_fix(play, tools):
    doubtful = {"id": 7, "status": "failed"}
    tools.results["async"] = doubtful
    play(SYNC, ASYNC)
    tools.results["sync"] = doubtful
    [lesson] = play(SYNC, SYNC)
    assert tools.ran[2] == "sync"
    assert (lesson.active, lesson.fix, lesson.failures) == (True, None, 1)


@every_adapter
def test_bad_news_is_not_held_and_teaches_no_fix(play, tools):
    tools.results = {
        "grep tea menu": {"exit_code": 1, "stdout": ""},
        "grep --nope tea menu": {"exit_code": 2, "stderr": "grep: unrecognized option '--nope'"},
    }
    empty, misused = (call("shell", command=command) for command in tools.results)
    assert play(empty, call("shell", command="grep cake menu")) == []
    [lesson] = play(misused, empty)
    assert (lesson.args, lesson.fix) == (misused["args"], None)
    assert tools.ran.count("grep tea menu") == 2


@each_of(*WITH_OPTIONS, turns.callback)
class TestIsFailure:
    def test_it_overrides_in_both_directions(self, play, tools):
        tools.results["async"] = "nope"
        [lesson] = play(SYNC, ASYNC, is_failure=lambda result: said(result) == "nope")
        assert (lesson.args, lesson.error) == (ASYNC["args"], "nope")

    def test_none_leaves_it_to_the_classifier(self, play):
        [lesson] = play(SYNC, ASYNC, is_failure=lambda _: None)
        assert (lesson.args, lesson.fix) == (SYNC["args"], ASYNC["args"])

    def test_it_is_not_asked_about_an_exception(self, play, tools):
        tools.results["sync"] = ValueError("unsupported strategy")
        assert len(play(SYNC, is_failure=lambda _: False)) == 1

    def test_when_it_raises_the_agent_goes_on_and_learns_nothing(self, play, tools, caplog):
        assert play(SYNC, ASYNC, is_failure=lambda _: 1 / 0) == []
        assert tools.ran == ["sync", "async"]
        assert "ZeroDivisionError" in caplog.text


def test_a_logs_failure_pattern_overrides_in_both_directions(local_forge, tools, tmp_path):
    tools.results["async"] = "nope"
    log = turns.write_log(tmp_path / "log.jsonl", [turns.unguarded(tools.all, SYNC, ASYNC)])
    learn_log(local_forge, log, failure="^nope")
    replayed = [each.lesson for each in replay_log(log, failure="^nope").lessons]
    assert [each.args for each in local_forge.experience.lessons() + replayed] == [ASYNC["args"]] * 2


def test_replay_holds_a_repeat_and_neither_bad_news_nor_a_doubtful_result(tools, tmp_path):
    tools.results |= {"async": {"id": 7, "status": "failed"}, "grep tea menu": {"exit_code": 1, "stdout": ""}}
    states = [
        turns.unguarded(tools.all, SYNC, ASYNC, call("shell", command="grep tea menu")) for _ in range(2)
    ]
    report = replay_log(turns.write_log(tmp_path / "log.jsonl", states))
    assert (report.calls, report.failures, report.holds, report.repeats_caught) == (6, 2, 1, 1)
    assert [each.lesson.fix for each in report.lessons] == [None]
