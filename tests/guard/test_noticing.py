"""Results that are easily taken for what they are not. `test_real_tools.py` has the plain failures."""

import asyncio
import socket
import sys

import pytest

from memoryforge_integrations import Guard
from memoryforge_integrations.transfer.logs import learn_log
from tests.support import turns
from tests.support.agents import call
from tests.support.real_tools import http_tool, shell_tool


def test_a_live_run_adds_to_a_lesson_that_a_log_taught(local_forge, toolkits, tmp_path):
    query = call("sql_db_query", query="SELECT * FROM purchases")
    learn_log(local_forge, turns.write_log(tmp_path / "log.jsonl", [turns.unguarded(toolkits, query)]))
    turns.middleware(local_forge, toolkits, query, query)  # The model insists.
    assert [(each.active, each.failures) for each in local_forge.experience.lessons()] == [(True, 2)]


def test_a_broken_query_is_not_the_fix_of_another(local_forge, toolkits):
    queries = [call("sql_db_query", query=f"SELECT * FROM {table}") for table in ("purchases", "sales")]
    turns.middleware(local_forge, toolkits, *queries)
    assert [(each.failures, each.fix) for each in local_forge.experience.lessons()] == [(2, None)]


@pytest.mark.parametrize("turn", [turns.middleware, turns.graph, turns.llamaindex])
def test_two_causes_inside_a_task_group_are_two_lessons(local_forge, turn):
    async def work(target):
        if target == "disk":
            raise PermissionError(13, "Permission denied")
        with socket.socket() as deaf, socket.socket() as client:
            deaf.bind(("127.0.0.1", 0))  # It is ours, and does not listen.
            client.connect(deaf.getsockname())

    async def in_a_group(target):
        async with asyncio.TaskGroup() as group:
            group.create_task(work(target))
            group.create_task(asyncio.sleep(60))

    def back_up(target: str):
        """Back up the shop."""
        asyncio.run(in_a_group(target))

    turn(local_forge, [back_up], call("back_up", target="server"), call("back_up", target="disk"))
    errors = sorted(lesson.error.partition(":")[0] for lesson in local_forge.experience.lessons())
    assert errors == ["ConnectionRefusedError", "PermissionError"]


@pytest.mark.parametrize("style", ["httpx raises", "requests raises", "urllib raises"])
def test_raise_for_status_keeps_the_reason_and_not_the_link(local_forge, shop, style):
    turns.graph(local_forge, [http_tool(shop, style)], call("ship", speed="warp"))
    [lesson] = local_forge.experience.lessons()
    assert lesson.error.startswith("HTTP 422")
    assert "Input should be 'slow' or 'fast'" in lesson.error
    assert "mozilla" not in lesson.error


def test_a_failing_test_run_is_sound_and_a_missing_test_file_is_not(local_forge, folder):
    (folder / "test_tea.py").write_text("def test_hot():\n    open('kettle')\n\ndef test_wet():\n    pass\n")
    shell, guard = shell_tool(folder), Guard(local_forge)

    def endings(*commands):
        run = guard.run("Test the tea")
        for command in (f"{sys.executable} -m pytest -q {each}" for each in commands):
            assert not run.check("shell", {"command": command}).hold
            yield run.record("shell", {"command": command}, shell(command)).ending

    assert list(endings("test_tea.py", "test_tea.py -k wet")) == ["bad_news", "worked"]
    assert local_forge.experience.lessons() == []
    assert list(endings("test_tea.py", "test_cake.py")) == ["bad_news", "failed"]


def test_finding_nothing_is_not_held_and_finding_something_is_not_its_fix(local_forge, toolkits, folder):
    calls = [
        *(call("shell", command=f"grep {item} menu.txt") for item in ("coffee", "tea")),
        *(call("sql_db_query", query=f"SELECT * FROM orders WHERE id = {id}") for id in (2, 1)),
    ]
    for _ in range(2):
        turns.middleware(local_forge, [*toolkits, shell_tool(folder, "check")], *calls)
    assert (local_forge.experience.lessons(), local_forge.experience.receipts()) == ([], [])
