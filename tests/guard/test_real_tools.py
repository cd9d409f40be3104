"""With default settings, a real tool's failure makes a lesson, and its repeat in a later run is held."""

import sys
import warnings
from pathlib import Path

import mcp
import pytest
from langchain.agents.middleware import ShellToolMiddleware
from llama_index.core.tools import FunctionTool

from tests.support import mcp_shop, turns
from tests.support.agents import call
from tests.support.real_tools import HTTP_STYLES, PROCESS_STYLES, http_tool, shell_tool


@pytest.fixture(params=[turns.middleware, turns.llamaindex], ids=["langchain", "llamaindex"])
def turn(request):
    return request.param


def assert_each_failed_once_and_was_held(forge, reasons):
    """`reasons` has, for each lesson, some words of its error."""
    lessons = forge.experience.lessons()
    assert [sum(reason in lesson.error for lesson in lessons) for reason in reasons] == [1] * len(reasons)
    assert [lesson.failures for lesson in lessons] == [1] * len(reasons)
    assert sorted(each.lesson_id for each in turns.receipts(forge, "held")) == sorted(x.id for x in lessons)


def assert_nothing_was_learned(forge):
    assert (forge.experience.lessons(), forge.experience.receipts()) == ([], [])


def test_the_sql_and_file_toolkits(local_forge, turn, toolkits):
    mistakes = {
        "no such table": call("sql_db_query", query="SELECT * FROM purchases"),
        "syntax error": call("sql_db_query", query="SELECT TOP 1 id FROM orders"),
        "not found in database": call("sql_db_schema", table_names="purchases"),
        "no such file or directory: a.txt": call("read_file", file_path="a.txt"),
        "Access denied": call("write_file", file_path="../a.txt", text="tea"),
        "No such file or directory": call("list_directory", dir_path="drafts"),
    }
    for _ in range(2):
        turn(local_forge, toolkits, *mistakes.values())
    assert_each_failed_once_and_was_held(local_forge, mistakes)


def test_sound_calls_to_the_toolkits(local_forge, turn, toolkits):
    for _ in range(2):
        turn(
            local_forge,
            toolkits,
            call("sql_db_query", query="SELECT * FROM orders WHERE id = 2"),
            call("sql_db_query", query="SELECT 'Error: disk full'"),
            call("read_file", file_path="app.log"),
            call("file_search", pattern="*.csv"),
        )
    assert_nothing_was_learned(local_forge)


MISUSES = {"not found": "gti status", "--colour-me": "grep --colour-me tea menu.txt"}
SOUND_COMMANDS = ["grep coffee menu.txt", "grep -Hn Error app.py", "cat app.log", "diff menu.txt app.log"]


@pytest.mark.parametrize("style", PROCESS_STYLES)
def test_a_subprocess(local_forge, turn, folder, style):
    for commands in (SOUND_COMMANDS, MISUSES.values()) * 2:
        turn(local_forge, [shell_tool(folder, style)], *(call("shell", command=each) for each in commands))
    assert_each_failed_once_and_was_held(local_forge, MISUSES)


@pytest.mark.filterwarnings("ignore:unclosed file:ResourceWarning")  # The middleware leaves its pipes open.
def test_the_shell_middleware(local_forge, folder):
    for commands in (SOUND_COMMANDS, MISUSES.values()) * 2:
        shell = ShellToolMiddleware(folder, env={"LC_ALL": "C"})
        turns.middleware(local_forge, [], *(call("shell", command=each) for each in commands), outer=[shell])
    assert_each_failed_once_and_was_held(local_forge, MISUSES)


@pytest.mark.parametrize("style", HTTP_STYLES)
def test_an_http_service(local_forge, turn, shop, style):
    tools = [http_tool(shop, style)]
    for _ in range(2):
        turn(local_forge, tools, call("ship", speed="warp"), call("ship", speed="slow", role="guest"))
    turn(local_forge, tools, call("ship", speed="fast"))
    # LangChain keeps only the repr of a response that is returned.
    lost_body = style == "response" and turn is turns.middleware
    reasons = ["401", "422"] if lost_body else ["Not authenticated", "Input should be 'slow' or 'fast'"]
    assert_each_failed_once_and_was_held(local_forge, reasons)


MCP_MISTAKES = {
    "unsupported speed": call("ship", speed="warp"),
    "unsupported paper": call("wrap", paper="gold"),
    "unsupported_plan": call("insure", plan="full"),
    "valid integer": call("weigh", grams="heavy"),
}


async def assert_an_mcp_server_is_guarded(forge, turn, tools):
    for _ in range(2):
        await turn(forge, tools, *MCP_MISTAKES.values())
    for _ in range(2):
        await turn(forge, tools, call("fetch", page="home"), call("insure", plan="basic"))
    assert_each_failed_once_and_was_held(forge, MCP_MISTAKES)


async def test_an_mcp_server_in_langchain(local_forge):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*is in beta")
        MCPAdapter = pytest.importorskip("langchain.mcp", reason="It came in LangChain 1.4.").MCPAdapter
    from fastmcp.client.transports import PythonStdioTransport

    async with MCPAdapter(PythonStdioTransport(Path(mcp_shop.__file__), keep_alive=False)) as adapter:
        await assert_an_mcp_server_is_guarded(local_forge, turns.amiddleware, await adapter.list_tools())


async def test_an_mcp_server_in_llamaindex(local_forge):
    async with mcp.Client(
        mcp.StdioServerParameters(command=sys.executable, args=[mcp_shop.__file__])
    ) as client:

        def as_tool(listed):
            async def call_tool(**args):
                return await client.call_tool(listed.name, args)

            return FunctionTool.from_defaults(
                async_fn=call_tool, name=listed.name, description=listed.description
            )

        tools = list(map(as_tool, (await client.list_tools()).tools))
        await assert_an_mcp_server_is_guarded(local_forge, turns.allamaindex, tools)


def test_answers_that_look_like_failures(local_forge, turn):
    answers = [
        "app.py:9: Error: retry",
        "2 failed, 9 passed",
        "",
        {"error": None},
        {"errors": []},
        {"id": 7, "status": "failed"},
        {"ok": True, "warning": "missing_charset"},
    ]

    def report(number: int):
        """Give a report."""
        return answers[number]

    for _ in range(2):
        turn(local_forge, [report], *(call("report", number=n) for n in range(len(answers))))
    assert_nothing_was_learned(local_forge)
