"""A live run and a replay of its messages give the same lessons and the same holds."""

import pytest

from memoryforge_integrations.transfer.logs import learn_log, replay_log
from tests.support import turns
from tests.support.agents import call
from tests.support.real_tools import http_tool, shell_tool


def label(side: str):
    """Print a label."""
    lines = ["Error: unsupported side", "Use front."] if side == "top" else ["printed"]
    return [{"type": "text", "text": line} for line in lines]


def shell(command):
    return call("shell", command=command)


BAD_QUERY, READ = call("sql_db_query", query="SELECT * FROM purchases"), call("read_file", file_path="a.txt")
WARP, FAST, TOP = call("ship", speed="warp"), call("ship", speed="fast"), call("label", side="top")
TURNS = [
    [BAD_QUERY, WARP, FAST, shell("grep coffee menu.txt"), TOP],
    [BAD_QUERY, BAD_QUERY, shell("gti status"), shell("grep coffee menu.txt")],
    [[WARP, call("read_file", file_path="app.log")], FAST, READ],
    [shell("gti status"), TOP, call("label", side="front")],
    # The run's own earlier call has removed the cause, so this one is not held.
    [call("write_file", file_path="a.txt", text="tea"), READ],
]


def essence(lessons):
    return {
        each.id: (each.tool, each.error, each.args, each.fix, each.failures, each.active) for each in lessons
    }


@pytest.mark.parametrize(("mode", "action"), [("observe", "observed"), ("bounce", "held")])
def test_they_agree(local_forge, toolkits, shop, folder, tmp_path, mode, action):
    tools = [*toolkits, http_tool(shop, "json"), shell_tool(folder), label]
    states = [turns.middleware(local_forge, tools, *replies, mode=mode) for replies in TURNS]
    log, live = turns.write_log(tmp_path / "log.jsonl", states), essence(local_forge.experience.lessons())
    report = replay_log(log)
    learn_log(learned := local_forge.scope("learned"), log)

    assert len(live) == 5
    assert essence(each.lesson for each in report.lessons) == essence(learned.experience.lessons()) == live
    held = {(each.run, each.tool, str(each.proposed)) for each in turns.receipts(local_forge, action)}
    assert report.holds == len(held) == 4


def test_an_empty_grep_that_raised_is_bad_news_in_the_log_too(local_forge, folder, tmp_path):
    state = turns.graph(local_forge, [shell_tool(folder, "check")], shell("grep coffee menu.txt"))
    report = replay_log(turns.write_log(tmp_path / "log.jsonl", [state]))
    assert (report.calls, report.lessons, local_forge.experience.lessons()) == (1, [], [])


@pytest.mark.parametrize("turn", [turns.middleware, turns.graph])
def test_an_exception_joins_one_lesson_though_the_log_has_only_its_repr(local_forge, tmp_path, turn):
    def refund(unit: str):
        """Refund the order."""
        raise ValueError("unsupported unit")

    states = [turn(local_forge, [refund], call("refund", unit="euro")) for _ in range(2)]
    report = replay_log(turns.write_log(tmp_path / "log.jsonl", states))
    assert [each.lesson.id for each in report.lessons] == [
        each.id for each in local_forge.experience.lessons()
    ]
    assert report.holds == len(turns.receipts(local_forge, "held")) == 1
