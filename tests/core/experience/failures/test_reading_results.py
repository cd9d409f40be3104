"""How `Guard` reads what a tool returned or raised, with default settings."""

import asyncio
import json
import random
import subprocess
import time
from dataclasses import dataclass
from datetime import date

import httpx
import pytest
from langchain_core.messages import ToolMessage
from pydantic import BaseModel

from memoryforge_integrations import Guard, MemoryForge


@pytest.fixture(scope="module")
def read():
    with MemoryForge(":memory:", embeddings=False) as forge:
        names = iter(range(10**6))

        def outcome_of(result, tool="act", **args):
            return Guard(forge.scope(str(next(names)))).run("Do it").record(tool, args, result)

        yield outcome_of


@dataclass
class Reply:
    ok: bool
    reason: str


class Answer(BaseModel):
    success: bool
    error: str | None = None


FAILED_TEXTS = [
    "Error: no seats",
    "\x1b[31mError:\x1b[0m no seats",
    "❌ Error: no seats",
    "[ERROR] no seats",
    "Database error: no such table: o",
    "Error reading file: denied",
    "Error 404: gone",
    "Failed to connect",
    "fatal: not a git repository",
    "KeyError: 'id'",
    "KeyError('sku')",
    "sqlite3.OperationalError: no such column",
    "Traceback (most recent call last):\n  File ...\nValueError: no",
    "1 validation error for Order\namount\n  Field required",
    "An error occurred (NoSuchKey) when calling the GetObject operation: gone",
    "An error occurred while running the tool. Please try again. Error: no seats",
    "No seats.\n\nFix the errors and try again.",
    "<tool_use_error>File does not exist.</tool_use_error>",
    "Error executing tool fetch: no route",
    "Invalid date: use YYYY-MM-DD",
    "Permission denied",
    "Not Found",
    "401 Unauthorized",
    "HTTP 503: try later",
    "<Response [422 Unprocessable Entity]>",
    "<!DOCTYPE html><html><head><title>502 Bad Gateway</title>",
    "Exit code: 2\nWall time: 0.1 seconds\nOutput:\nno rule",
    "Chunk ID: 1a\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\nno rule",
    "[stderr] no rule\n\nExit code: 2\n[Command failed with exit code 2]",
    "<returncode>2</returncode>\n<output>\nno rule\n</output>",
    "Command: make\nOutput: no rule\nExit Code: 2\nSignal: (none)",
    "Fehler: keine Plätze",
    "Erreur : plus de places",
    "错误\uff1a没有座位",
    "**Error**: no seats",
    "<error>no seats</error>",
    '<?xml version="1.0"?>\n<Error><Code>NoSuchKey</Code></Error>',
    "(psycopg.errors.UndefinedTable) relation o is missing",
    "requests.exceptions.ReadTimeout: too slow",
    "ORA-00942: table or view does not exist",
    "ENOENT: no such file or directory, open 'a'",
    "error[E0425]: cannot find value",
    "panic: runtime error: index out of range",
    "npm ERR! code E404",
    'Exception in thread "main" java.lang.NullPointerException',
    'File "<string>", line 1\n    x =\nSyntaxError: invalid syntax',
    "MCP error -32602: no seats",
    "Error calling tool 'book': no seats",
    "Server error '500 Internal Server Error' for url 'http://shop'",
    "Command '['make']' returned non-zero exit status 2.",
    "API request failed: no seats",
    "Sorry, something went wrong.",
]
FAILED_BODIES = [
    {"ok": False},
    {"ok": False, "error": "not_in_channel"},
    {"success": False, "message": "No seats"},
    {"error": "no seats", "when": date(2027, 1, 1)},
    {"error": {"code": 404}},
    {"status": "rejected", "error_text": "No seats"},
    {"error": True, "message": "No seats"},
    {"errorMessage": "No seats", "errorType": "Error"},
    {"errors": [{"message": "No field"}]},
    {"errors": [{"message": "No field"}], "data": {"user": None}},
    {"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "Bad"}},
    {"status": "error", "order_id": 5, "message": "No seats"},
    {"status": "failed", "message": "No seats", "request_id": "r1"},
    {"title": "Sold out", "status": 409},
    {"type": "https://example.com/sold-out", "title": "Sold out"},
    {"detail": "Not authenticated"},
    {"detail": [{"loc": ["body", "n"], "msg": "Field required", "type": "missing"}]},
    {"statusCode": 500, "body": "Oops"},
    {"status_code": 200, "json": {"ok": False}},
    {"code": 403, "message": "No seats"},
    {"message": "Not Found", "documentation_url": "https://example.com"},
    {"Error": {"Code": "NoSuchKey", "Message": "gone"}},
    {"content": [{"type": "text", "text": "No seats"}], "isError": True},
    {"content": [{"type": "text", "text": "Error: no seats"}], "isError": False},
    {"result": "Error: no seats"},
    {"exitCode": 2, "stdout": "", "stderr": "no rule"},
    {"output": "no rule", "metadata": {"exit_code": 2}},
    {"stderr": "no rule", "outcome": {"type": "exit", "exit_code": 2}},
    {"code": "2", "stdout": "", "stderr": "no rule"},
    {"exit_code": None, "timed_out": True, "stdout": ""},
    {"errcode": 40013, "errmsg": "no seats"},
    {"errorMessages": ["No seats"], "errors": {}},
    {"result": "error", "message": "No seats"},
    {"success": "false", "message": "No seats"},
    {"status": False, "message": "No seats"},
    [{"error": "No seats"}],
]
WORKED = [
    "",
    None,
    0,
    False,
    "No errors found",
    "Error rate is 0.1%",
    "Error: 0.03",
    "Errors: 0",
    "Standard error: 0.2",
    "error.log\nmain.py",
    "Error handling in Python: a guide",
    "ValueError is raised when a value is wrong",
    "app.py:9: Error: retry",
    "404 orders were shipped",
    "Failure is not an option",
    "done\n[Command succeeded with exit code 0]",
    "Exit code: 0\nOutput:\nError: this is what it printed",
    ["error", "warning"],
    [{"id": 1, "error": "disk full"}],
    {"error": None, "rows": 3},
    {"errors": []},
    {"error": "", "data": 1},
    {"errors": 3, "warnings": 2},
    {"error": 0.03},
    {"ok": True, "warning": "missing_charset"},
    {"ok": True, "error": "a stale field"},
    {"valid": False},
    {"detail": "Item deleted"},
    {"title": "Note", "detail": "Buy milk"},
    {"status_code": 200, "body": "Error: the page's own text"},
    {"code": 404, "city": "Atlanta"},
    {"exit_code": 0, "stderr": "warning: old"},
    {"id": "c1", "exit_code": 137},
    "Relative error: -1e-5",
    "Status: 500 items processed",
    {"error": {"code": 0, "message": ""}, "data": [1]},
    {"error_code": "0000", "data": 1},
    {"errors": {"count": 0}},
    {"name": "v2", "rc": 5},
    {"status": 200, "stdout": "built"},
    {"type": "/docs/page", "title": "Welcome"},
]
DOUBTFUL = [
    {"id": 7, "status": "failed"},
    {"job_id": 7, "status": "failed", "error": "out of memory"},
    {"id": 7, "success": False, "amount": 5, "payee": "x"},
    {"id": 3, "status": 500, "method": "GET", "route": "/x"},
    {"name": "nightly", "status": "failed"},
    {"valid": False, "errors": ["line 3"]},
    {"errors": [{"message": "No email"}], "data": {"user": {"name": "x"}}},
    "Order 5 was not found",
    "Failed: 0, Passed: 12",
    {"name": "web", "state": "error", "cpu": 3},
    {"status": "ok", "error": "a stale field"},
]


def spellings(value):
    """As the tool returned it, and as frameworks and logs hand it on."""
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    blocks = [{"type": "text", "text": text}]
    return [
        value,
        text,
        str(value),
        ToolMessage(text, tool_call_id="1"),
        ToolMessage(blocks, tool_call_id="1"),
    ]


@pytest.mark.parametrize("result", FAILED_TEXTS + FAILED_BODIES, ids=str)
def test_a_failure_is_one_lesson_however_it_is_spelled(read, result):
    outcomes = list(map(read, spellings(result)))
    assert {(outcome.ending, outcome.failed) for outcome in outcomes} == {("failed", True)}
    assert len({outcome.lesson_id for outcome in outcomes}) == 1


@pytest.mark.parametrize(
    ("result", "ending"),
    [(each, "worked") for each in WORKED] + [(each, "doubtful") for each in DOUBTFUL],
    ids=str,
)
def test_a_look_alike_is_no_failure(read, result, ending):
    assert {(outcome.ending, outcome.failed) for outcome in map(read, spellings(result))} == {(ending, False)}


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        (Reply(False, "no seats"), Reply(True, "booked")),
        (Answer(success=False, error="no seats"), Answer(success=True)),
        (httpx.Response(409, text="no seats"), httpx.Response(200, text="booked")),
        (
            subprocess.CompletedProcess("x", 2, b"", b"no seats"),
            subprocess.CompletedProcess("x", 0, b"", b""),
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_python_object_and_its_text(read, bad, good):
    assert "no seats" in read(bad).error
    assert [read(each).failed for each in (str(bad), repr(bad), good, str(good))] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("tool", "args", "result", "ending"),
    [
        ("read_file", {"path": "app.log"}, "Error: disk full", "doubtful"),
        ("read_file", {"path": "app.log"}, '{"error": "disk full"}', "doubtful"),
        ("get_logs", {"pod": "web"}, "Traceback (most recent call last):\n  ...\nKeyError: 1", "doubtful"),
        ("shell", {"command": "tail app.log"}, "Error: disk full", "doubtful"),
        ("read_file", {"path": "a.txt"}, "Error: no such file or directory: a.txt", "failed"),
        ("get_logs", {"pod": "web"}, 'Error from server (NotFound): pods "web" not found', "failed"),
        ("validate_iban", {"iban": "DE1"}, "Invalid IBAN", "doubtful"),
        ("shell", {"command": "ls x"}, "ls: cannot access 'x': No such file or directory", "failed"),
        (
            "shell",
            {"command": "ls x | wc -l"},
            "ls: cannot access 'x': No such file or directory\n0",
            "doubtful",
        ),
        ("shell", {"commands": ["cd /tmp", "gti log"]}, "bash: line 2: gti: command not found", "failed"),
        ("shell", {"command": "grep x a.txt"}, "", "bad_news"),
        ("sql_db_query", {"query": "SELECT 1 WHERE 0"}, "", "bad_news"),
        ("sql_db_query", {"query": "DELETE FROM t"}, "", "worked"),
        ("search", {"query": "tea"}, {"results": [], "total": 0}, "bad_news"),
        ("search", {"query": "tea"}, "No results found.", "bad_news"),
        ("search", {"query": "tea"}, ValueError("No files found. Try another query."), "bad_news"),
        ("search", {"query": "tea"}, ValueError("No API key found"), "failed"),
        ("search", {"query": "tea"}, "Found 0 results", "bad_news"),
        ("search", {"query": "tea"}, "Zero Trust results in fewer breaches", "worked"),
        ("search", {"query": "tea"}, ValueError("No column matching 'tea'"), "failed"),
        ("get_messages", {"room": "C1"}, {"ok": False, "error": "channel_not_found"}, "failed"),
        ("get_document", {"key": "d1"}, {"detail": "Not authenticated"}, "failed"),
        ("write_log", {"line": "started"}, "Error: disk full", "failed"),
        ("shell", {"command": "grep x a.txt"}, TimeoutError(), "failed"),
        ("shell", {"command": "grep x a.txt"}, PermissionError("blocked by policy"), "failed"),
        ("shell", {"command": "grep x a.txt"}, RuntimeError("Exit code: 1"), "bad_news"),
        ("shell", {"command": "pytest"}, ConnectionError("the sandbox is gone"), "failed"),
        ("shell", {"command": "pytest"}, "Gone\n Please fix your mistakes.", "failed"),
        ("shell", {"command": "pytest"}, RuntimeError("1 failed, 2 passed"), "bad_news"),
        ("shell", {"command": "pytest"}, str(subprocess.CalledProcessError(1, "pytest")), "bad_news"),
        (
            "shell",
            {"command": "grep x a"},
            f"Error: {subprocess.CalledProcessError(1, 'grep')!r}",
            "bad_news",
        ),
        ("shell", {"command": "grep x a"}, f"Error: {subprocess.CalledProcessError(2, 'grep')!r}", "failed"),
        ("deploy", {}, "Error: no manifest found", "failed"),
        ("act", {}, "User rejected the tool call for `act` with reason: no", "not_run"),
        ("act", {}, asyncio.CancelledError(), "not_run"),
    ],
    ids=str,
)
def test_what_the_call_was_for_decides(read, tool, args, result, ending):
    outcome = read(result, tool, **args)
    assert (outcome.ending, outcome.lesson_id is not None) == (ending, ending == "failed")


@pytest.mark.parametrize(
    ("command", "code", "output", "ending"),
    [
        ("grep -r tea .", 1, "", "bad_news"),
        ("cd src && LC_ALL=C /bin/grep -c 'a|b; c' x", 1, "0", "bad_news"),
        ("grep tea x && echo found", 1, "", "bad_news"),
        ("diff a b", 1, "1c1\n< cat: x: No such file or directory", "bad_news"),
        (
            "python -m pytest -q",
            1,
            "FileNotFoundError: No such file or directory\n1 failed, 2 passed",
            "bad_news",
        ),
        ("cargo test", 101, "test result: FAILED. 1 passed; 1 failed", "bad_news"),
        ("ruff check .", 1, "a.py:1:1: F401 unused\nFound 1 error.", "bad_news"),
        ("pytest || true", 0, "1 failed, 2 passed", "bad_news"),
        ("pytest | tail", 0, "sh: 1: pytest: not found", "doubtful"),
        ("yes | head -1", 141, "y", "doubtful"),
        ("grep --nope tea x", 2, "grep: unrecognized option '--nope'", "failed"),
        ("grep tea x", 2, "grep: x: No such file or directory", "failed"),
        ("cat x | grep tea", 1, "cat: x: No such file or directory", "failed"),
        ("pytest", 127, "sh: 1: pytest: not found", "failed"),
        ("python -m pytest", 1, "/usr/bin/python: No module named pytest", "failed"),
        ("pytest --nope", 4, "ERROR: usage: pytest [options]", "failed"),
        (
            "python -m unittest nope",
            1,
            "ERROR: nope (unittest.loader._FailedTest)\nFAILED (errors=1)",
            "failed",
        ),
        ("./deploy.sh", 1, "", "failed"),
        ("./deploy_latest.sh", 1, "no route to the host", "failed"),
        ("docker-inspect web", 1, "no route to the host", "failed"),
        ("./upload.sh", 1, "3 failed attempts to connect", "failed"),
    ],
)
def test_an_exit_code_is_a_mistake_unless_it_is_the_answer(read, command, code, output, ending):
    forms = [
        {"exit_code": code, "output": output},
        f"{output}\n\nExit code: {code}",
        ToolMessage(
            output, tool_call_id="1", status="error" if code else "success", artifact={"exit_code": code}
        ),
        subprocess.CalledProcessError(code, command, output) if code else {"returncode": 0, "stdout": output},
    ]
    outcomes = [read(form, "shell", command=command) for form in forms]
    assert {(outcome.ending, outcome.failed) for outcome in outcomes} == {(ending, ending == "failed")}


@pytest.mark.parametrize(
    "frame",
    [
        '{"errcode": 1, "errmsg": "%s"}',
        '{"title": "%s", "status": 409}',
        '{"error": "invalid_request", "error_description": "%s"}',
        "<Error><Message>%s</Message></Error>",
        '{"exit_code": 1, "stdout": "Building...\\n%s"}',
    ],
)
def test_unlike_failures_in_one_frame_have_a_lesson_each(read, frame):
    lessons = {read(frame % said).lesson_id for said in ("no space left", "unknown target")}
    assert len(lessons - {None}) == 2


def raised(outer, cause, *, explicit=True):
    try:
        try:
            raise cause
        except type(cause):
            if explicit:
                raise outer from cause
            raise outer  # noqa: B904
    except type(outer) as error:
        return error


@pytest.mark.parametrize(
    "wrap",
    [
        lambda cause: ExceptionGroup("unhandled errors in a TaskGroup", [ExceptionGroup("inner", [cause])]),
        lambda cause: raised(RuntimeError("The sync was aborted."), cause),
        lambda cause: raised(RuntimeError("tool failed"), cause, explicit=False),
        lambda cause: f"Error: {ExceptionGroup('unhandled errors', [cause])!r}\n Please fix your mistakes.",
    ],
)
def test_each_cause_has_a_lesson_that_names_it(read, wrap):
    refused, denied = (
        read(wrap(ConnectionRefusedError("port closed"))),
        read(wrap(PermissionError("read only"))),
    )
    assert ("port closed" in refused.error, "read only" in denied.error) == (True, True)
    assert refused.lesson_id != denied.lesson_id


def test_an_error_that_gives_its_reason_keeps_its_lesson_whatever_caused_it(read):
    errors = [raised(ValueError("invalid date"), KeyError("x"), explicit=each) for each in (True, False)]
    assert {read(error).lesson_id for error in errors} == {read(ValueError("invalid date")).lesson_id}


def test_a_chain_that_is_a_circle(read):
    first, second = RuntimeError("failed"), OSError("broke")
    first.__cause__, second.__cause__ = second, first
    assert read(first).error.startswith("RuntimeError: failed, caused by OSError: broke")


def test_a_result_that_cannot_be_looked_at_is_doubtful(read):
    class Hostile:
        def __getattr__(self, name):
            raise RuntimeError(name)

    assert read(Hostile()).ending == "doubtful"


@pytest.mark.parametrize(
    "make",
    [
        lambda n: "done" + "\nExit code: 1" * n,
        lambda n: "Exit code: " + "1" * n,
        lambda n: "Error invoking tool 'x" + " with error:\n " * n,
        lambda n: "ExceptionGroup('a', [" * n + "\n Please fix your mistakes.",
        lambda n: "ExceptionGroup('a', [X()" + "])" * n + "x\n Please fix your mistakes.",
        lambda n: {"error": "-" * n + "x"},
        lambda n: "Error" + " " * n + "x",
        lambda n: "a=b " * n,
    ],
)
def test_a_huge_result_is_read_in_linear_time(read, make, caplog):
    result, began = make(100_000), time.process_time()
    read(result, "shell", command="pytest")
    assert time.process_time() - began < 2  # Quadratic time would be minutes.
    assert caplog.text == ""


def test_no_mixture_of_results_breaks_the_reader(read, caplog):
    pick = random.Random(0).choice
    keys = [
        "error",
        "errors",
        "status",
        "content",
        "exit_code",
        "metadata",
        "detail",
        "ok",
        "id",
        "result",
        3,
    ]
    leaves = [None, True, 404, -1, 1.5, "", "failed", b"\xff", "{", "a=", "\ud800", *FAILED_TEXTS[:5]]

    def value(depth):
        kinds = [lambda: pick(leaves), lambda: [value(depth - 1)], lambda: str(value(depth - 1))]
        return pick(
            [*kinds, lambda: {pick(keys): value(depth - 1) for _ in range(3)}] if depth else kinds[:1]
        )()

    endings = {read(value(3), pick(["act", "search", "shell"]), command=value(1)).ending for _ in range(300)}
    assert {"worked", "failed"} <= endings
    assert caplog.text == ""
