"""What the proxy makes of the messages of a client and its server. Any other line passes as it is."""

import json
import logging
import threading
import time
import uuid
from dataclasses import dataclass
from typing import Any

from ..guard import NO_SUCH_TOOL, Guard, Run, ToolResult
from ._guard_thread import GuardThread

logger = logging.getLogger("memoryforge")

_RUN_KEY, _TASK_KEY = "memoryforge/run", "memoryforge/task"
_PAUSE_SECONDS = 5 * 60
_LONGEST_RUN_SECONDS = 30 * 60  # Or a busy client would use up its run's holds for good.
_REFUSALS = ("decline", "cancel")
# These errors are about the message, the client or the connection, and say nothing of the tool.
_NOT_THE_TOOLS = {-32700, -32600, -32601, -32800, -32020, -32021, -32022, -32042}
_CRASH = ToolResult("The server crashed before it answered.", is_error=True)


@dataclass(frozen=True)
class _Turn:
    run: str
    task: str
    tools: tuple[dict[str, Any], ...] | None

    def open(self, guard: Guard) -> Run:
        return guard.run(self.task, id=self.run, tools=self.tools)


@dataclass(frozen=True)
class _Call:
    tool: str
    args: dict[str, Any]
    turn: _Turn


class _Runs:
    """MCP does not mark a user's turn, so a run is the calls that follow each other with no long pause."""

    def __init__(self) -> None:
        self._id = uuid.uuid4().hex
        self._began: float | None = None  # At its first call.
        self._active = 0.0

    def current(self) -> str:
        now = time.monotonic()
        if self._began is not None and (
            now - self._active > _PAUSE_SECONDS or now - self._began > _LONGEST_RUN_SECONDS
        ):
            self._id, self._began = uuid.uuid4().hex, None
        return self._id

    def note_activity(self) -> None:
        self._active = time.monotonic()
        self._began = self._began or self._active


class Session:
    """One client's connection. Each direction has a thread, which calls one of its methods."""

    def __init__(self, guard: GuardThread) -> None:
        self._guard, self._runs = guard, _Runs()
        self._lock = threading.Lock()
        # By the id of the client's request. The server's own requests may have the same ids.
        self._calls: dict[str | int, _Call] = {}
        self._listings: dict[str | int, dict[str, Any]] = {}
        self._tools: dict[str, dict[str, Any]] = {}
        self._knows_every_tool = False

    def answer_to(self, line: bytes) -> bytes | None:
        """The answer to a client's line if it is a call that is held, and None if the server is to get it."""
        match _parsed(line):
            case {"method": "tools/call", "id": str() | int() as id, "params": dict(params)}:
                return self._check(id, params)
            case {"method": "tools/list", "id": str() | int() as id} as request:
                self._listings[id] = _object(request.get("params"))
            case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as id}}:
                self._calls.pop(id, None)
            case {"result": {"action": action}} if action in _REFUSALS:
                self._calls.clear()  # A person said no, to we cannot tell which call. That is no failure.
        return None

    def from_server(self, line: bytes) -> bytes:
        """The line for the client: the same, unless it lists a tool that has rules."""
        if not (self._calls or self._listings):
            return line
        match _parsed(line):
            case {"id": str() | int() as id} as response if "method" not in response:
                if call := self._calls.pop(id, None):
                    self._record(call, _result_in(response))
                elif (params := self._listings.pop(id, None)) is not None and self._advise(params, response):
                    return _line(response)
        return line

    def server_died(self) -> None:
        if len(calls := list(self._calls.values())) == 1:  # Of several, any may be to blame.
            self._record(calls[0], _CRASH)

    def _check(self, id: str | int, params: dict[str, Any]) -> bytes | None:
        tool, args = params.get("name"), params.get("arguments") or {}
        # A call that is run as a task cannot be answered with a result.
        if not (tool and isinstance(tool, str) and isinstance(args, dict)) or params.get("task") is not None:
            return None
        call = _Call(tool, args, self._turn(params, is_a_call=True))
        answers = _object(params.get("inputResponses")).values()
        # With these, the client goes on with a call for which the server wanted more input.
        if not answers and params.get("requestState") is None:
            decision = self._guard.ask(lambda guard: call.turn.open(guard).check(tool, args))
            if decision and decision.hold:
                logger.info("Held a call of %r in run %r.", tool, call.turn.run)
                content = [{"type": "text", "text": decision.message}]
                held = {"content": content, "isError": True, "resultType": "complete"}
                return _line({"jsonrpc": "2.0", "id": id, "result": held})
        if not any(_object(each).get("action") in _REFUSALS for each in answers):
            self._calls[id] = call
        return None

    def _record(self, call: _Call, result: ToolResult | None) -> None:
        with self._lock:
            self._runs.note_activity()
            is_unknown = self._knows_every_tool and call.tool not in self._tools
        if result:
            ending = NO_SUCH_TOOL if result.is_error and is_unknown else result
            self._guard.tell(lambda guard: call.turn.open(guard).record(call.tool, call.args, ending))

    def _advise(self, params: dict[str, Any], response: dict[str, Any]) -> bool:
        """Take note of a page of tools, and add their rules to it. Returns whether any has one."""
        page = _object(response.get("result"))
        if not isinstance(page.get("tools"), list):
            return False
        tools = [each for each in page["tools"] if isinstance(_object(each).get("name"), str)]
        with self._lock:
            earlier = self._tools if params.get("cursor") else {}
            self._tools = earlier | {each["name"]: dict(each) for each in tools}
            self._knows_every_tool = not page.get("nextCursor")
        turn = self._turn(params, is_a_call=False)
        rules = self._guard.ask(lambda guard: turn.open(guard).advice_by_tool()) or {}
        advised = [each for each in tools if each["name"] in rules]
        for tool in advised:
            tool["description"] = f"{tool.get('description') or ''}\n\n{rules[tool['name']]}".lstrip()
        return bool(advised)

    def _turn(self, params: dict[str, Any], *, is_a_call: bool) -> _Turn:
        meta = _object(params.get("_meta"))
        with self._lock:
            run = self._runs.current()
            if is_a_call:
                self._runs.note_activity()
            tools = tuple(self._tools.values()) or None
        return _Turn(str(meta.get(_RUN_KEY) or run), str(meta.get(_TASK_KEY) or ""), tools)


def _result_in(response: dict[str, Any]) -> ToolResult | None:
    """How a call ended. None if it has not, or if the tool had no part in it."""
    match response:
        case {"error": {"code": int(code), "message": str(message)} as error} if code not in _NOT_THE_TOOLS:
            details = error.get("data")
            text = f"{message}: {details}" if details and isinstance(details, str) else message
            return ToolResult(text, is_error=True)
        case {"result": dict(result)} if result.get("resultType", "complete") == "complete":
            blocks, data = result.get("content"), result.get("structuredContent")
            texts = [each for each in (blocks if isinstance(blocks, list) else ()) if "text" in _object(each)]
            return ToolResult(texts or data or "", result.get("isError") is True or None, data)
    return None


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"
