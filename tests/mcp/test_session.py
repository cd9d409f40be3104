"""What the proxy makes of each message, with a real guard and no processes."""

import itertools
import json
import threading
from types import SimpleNamespace

import pytest

from memoryforge_integrations import MemoryForge, StorageError
from memoryforge_integrations.mcp import _guard_thread, _session
from memoryforge_integrations.mcp._guard_thread import GuardThread
from memoryforge_integrations.mcp._session import Session
from tests.support.agents import RULE

SYNC, ASYNC = {"strategy": "sync"}, {"strategy": "async"}


def line(**message):
    return json.dumps({"jsonrpc": "2.0", **message}, indent=0).replace("\n", " ").encode() + b"\n"


def said(text, **more):
    return {"result": {"content": [{"type": "text", "text": text}], **more}}


FAILED, WORKED = said("unsupported strategy 'sync'", isError=True), said("done")


class Wire:
    """Plays both the client and the server."""

    def __init__(self, open_forge, **options):
        self.thread, self.ids = GuardThread(open_forge, **options), itertools.count()
        self.session = Session(self.thread)

    def call(self, tool, args, response=WORKED, *, meanwhile=(), **params):
        """The text of the hold, or None if the server got the call."""
        id, params = next(self.ids), {"name": tool, "arguments": args, **params}
        if answer := self.session.answer_to(line(id=id, method="tools/call", params=params)):
            return json.loads(answer)["result"]["content"][0]["text"]
        for message in meanwhile:
            assert self.session.answer_to(line(**message)) is None
        assert self.session.from_server(line(id=id, **response)) == line(id=id, **response)
        self.settle()
        return None

    def list(self, *tools, cursor=None, **more):
        self.session.answer_to(line(id="list", method="tools/list", params={"cursor": cursor}))
        sent = line(id="list", result={"tools": tools, **more})
        return sent, self.session.from_server(sent)

    def settle(self):
        self.thread.ask(lambda guard: guard.run("").check("settle", {}))


@pytest.fixture
def connect(local_forge):
    return lambda **options: Wire(lambda: local_forge, **options)


@pytest.fixture
def wire(connect):
    return connect()


@pytest.fixture
def burnt(connect):
    wire = connect()
    wire.call("deploy", SYNC, FAILED)
    wire.call("deploy", ASYNC)


@pytest.fixture
def errors(local_forge):
    return lambda: [lesson.error for lesson in local_forge.experience.lessons()]


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)
    for module in (_session, _guard_thread):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.mark.parametrize(
    ("options", "held"),
    [
        ({}, [True, False]),
        ({"mode": "block"}, [True, True]),
        ({"mode": "observe"}, [False, False]),
        ({"exclude": ["deploy"]}, [False, False]),
    ],
)
def test_the_guards_options_decide(burnt, connect, options, held):
    wire = connect(**options)
    assert [bool(wire.call("deploy", SYNC, FAILED)) for _ in held] == held


def test_a_run_ends_with_a_pause_or_with_age(burnt, wire, clock):
    held = []
    for minutes in [0, 4, 6, *[4] * 8]:
        clock.now += minutes * 60
        held.append(bool(wire.call("deploy", SYNC, FAILED)))
    assert held == [True, False, True, *[False] * 7, True]


def test_a_step_that_must_come_first_is_learned_and_then_taken(connect):
    first, second = connect(), connect()
    first.call("fetch", {"page": "a"}, said("401 Unauthorized: log in first", isError=True))
    first.call("login", {})
    first.call("fetch", {"page": "a"})

    assert "Always call login first" in second.call("fetch", {"page": "b"})
    assert [second.call("login", {}), second.call("fetch", {"page": "b"})] == [None, None]


def test_a_client_may_name_the_run_and_so_give_feedback(wire, local_forge):
    meta = {"memoryforge/run": "turn-7", "memoryforge/task": "Ship the cart"}
    wire.call("deploy", SYNC, FAILED, _meta=meta)
    wire.call("deploy", ASYNC, _meta=meta)
    assert local_forge.experience.advise("Ship the cart")[0].fix == ASYNC

    local_forge.experience.feedback("turn-7", False)
    assert local_forge.experience.lessons()[0].fix is None


@pytest.mark.parametrize(
    ("response", "error"),
    [
        (said("Error: no such strategy"), "Error: no such strategy"),
        ({"error": {"code": -32602, "message": "Invalid params", "data": "day"}}, "Invalid params: day"),
        ({"result": {"content": [], "structuredContent": {"ok": False, "error": "no_seat"}}}, "no_seat"),
        ({"result": {"content": [{"type": "image", "data": "AAAA"}]}}, None),
        ({"error": {"code": -32022, "message": "Unsupported protocol version"}}, None),
        ({"error": {"code": -32042, "message": "Error: open this page first"}}, None),
        ({"result": {"resultType": "input_required", "requestState": "s", "isError": True}}, None),
        ({"method": "ping", **FAILED}, None),  # The server's own request, with the same id.
        ({"result": None}, None),
    ],
)
def test_what_is_a_failure(wire, errors, response, error):
    wire.call("deploy", SYNC, response)
    assert [error in each for each in errors()] == ([True] if error else [])


@pytest.mark.parametrize(
    "how",
    [
        {"meanwhile": [{"method": "notifications/cancelled", "params": {"requestId": 0}}]},
        {"meanwhile": [{"id": 9, "result": {"action": "decline"}}]},
        {"inputResponses": {"sure": {"action": "cancel"}}},
    ],
)
def test_a_call_that_a_person_stopped_is_no_failure(wire, errors, how):
    wire.call("deploy", SYNC, FAILED, **how)
    assert errors() == []


def test_a_call_that_goes_on_with_more_input_is_recorded_and_not_held(burnt, connect, local_forge):
    assert connect(mode="block").call("deploy", SYNC, FAILED, requestState="s") is None
    assert local_forge.experience.lessons()[0].failures == 2


def test_answers_find_their_calls_in_any_order(wire, local_forge):
    for id, args in [(1, SYNC), ("1", ASYNC)]:
        wire.session.answer_to(line(id=id, method="tools/call", params={"name": "deploy", "arguments": args}))
    wire.session.from_server(line(id="1", **WORKED))
    wire.session.from_server(line(id=1, **FAILED))
    wire.settle()
    assert [(each.args, each.fix) for each in local_forge.experience.lessons()] == [(SYNC, None)]


@pytest.mark.parametrize(
    "params",
    [None, [], {}, {"name": 3}, {"name": "deploy", "arguments": "sync"}, {"name": "a\0\ud800", "_meta": 1}],
)
def test_a_malformed_call_is_the_servers_to_refuse(burnt, wire, params):
    assert wire.session.answer_to(line(id=1, method="tools/call", params=params)) is None
    assert wire.session.from_server(line(id=1, **FAILED)) == line(id=1, **FAILED)
    assert wire.call("deploy", SYNC)


def test_only_the_descriptions_of_tools_with_rules_change(burnt, wire):
    sent, relayed = wire.list({"name": "notify", "description": "Tell."}, "odd", nextCursor="2")
    assert relayed == sent

    deploy = {"name": "deploy", "inputSchema": {"maximum": 2**70}, "x-own": ["é"]}
    for _ in range(2):
        sent, relayed = wire.list(deploy, {"name": "other"}, cursor="2", ttlMs=5)
        expected = json.loads(sent)
        expected["result"]["tools"][0]["description"] = RULE
        assert json.loads(relayed) == expected


def test_a_tool_that_the_server_lacks_is_never_held_for_other_agents(wire, connect):
    wire.list({"name": "notify"})
    wire.call("deploy", SYNC, {"error": {"code": -32602, "message": "Tool deploy not found"}})
    other = connect()
    sent, relayed = other.list({"name": "deploy"})
    assert (relayed, other.call("deploy", SYNC)) == (sent, None)


def test_a_database_that_was_down_at_the_start_is_opened_later(burnt, local_forge, clock, caplog):
    attempts = []

    def open_forge():
        attempts.append(clock.now)
        if len(attempts) == 1:
            raise StorageError("It is down.")
        return local_forge

    wire = Wire(open_forge, mode="block")
    assert [wire.call("deploy", SYNC, FAILED) for _ in range(3)] == [None] * 3
    wire.thread.tell(lambda guard: None).result(30)
    clock.now += 31
    wire.call("notify", {})
    wire.thread.tell(lambda guard: None).result(30)

    assert RULE in wire.call("deploy", SYNC)
    assert (len(attempts), caplog.text.count("It is down.")) == (2, 1)


def test_a_database_that_hangs_keeps_one_call_waiting(burnt, local_forge, monkeypatch, caplog):
    answers = threading.Event()
    with monkeypatch.context() as hurried:
        hurried.setattr(_guard_thread, "_WAIT_SECONDS", 0.05)
        wire = Wire(lambda: answers.wait(30) and local_forge, mode="block")
        assert [wire.call("deploy", SYNC, FAILED) for _ in range(3)] == [None] * 3
        assert caplog.text.count("slow to answer") == 1
        answers.set()
    wire.thread.tell(lambda guard: None).result(30)

    assert RULE in wire.call("deploy", SYNC)
    (lesson,) = local_forge.experience.lessons()
    assert (lesson.failures, len(local_forge.experience.receipts(lesson_id=lesson.id))) == (4, 1)


def test_a_store_with_any_embedder_is_left_as_it_is(local_forge, tmp_path):
    local_forge.remember("Ann likes tea.")
    wire = Wire(lambda: MemoryForge(tmp_path / "local.db", embeddings=False))
    wire.call("deploy", SYNC, FAILED)
    wire.call("deploy", ASYNC)
    assert RULE in wire.list({"name": "deploy"})[1].decode()
    assert wire.thread.close()

    assert local_forge.recall("tea")[0].memory.text == "Ann likes tea."
    assert local_forge.experience.advise("Deploy with a strategy")[0].rule == RULE
