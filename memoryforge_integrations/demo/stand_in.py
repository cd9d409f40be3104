"""A chat model with one habit, which it breaks only when a rule in its prompt says so."""

import re
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from ..langgraph._shared.record import ran_no_tool
from ..langgraph._shared.runs import request_position

# The two sentences in which a rule gives a value.
_CALL_WITH = re.compile(r'Call (?P<tool>\S+) with (?P<name>\w+)="(?P<value>[^"]*)"')
_USE_INSTEAD = re.compile(r"In (?P<tool>\S+), use (?P<name>\w+) (?P<value>\S+) instead of")


class StandInModel(BaseChatModel):
    """Calls `tool` with `args`, once, and reports the result. It knows nothing of what they mean."""

    tool: str
    args: dict[str, Any]

    @property
    def _llm_type(self) -> str:
        return "stand-in"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Self:
        return self

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **_: Any
    ) -> ChatResult:
        last = messages[-1]
        if isinstance(last, ToolMessage) and not ran_no_tool(last):
            reply = AIMessage(last.text)
        else:
            args = self.args | next(self._fixes(messages[request_position(messages) :]), {})
            reply = AIMessage("", tool_calls=[{"name": self.tool, "args": args, "id": uuid.uuid4().hex}])
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _fixes(self, turn: list[BaseMessage]) -> Iterator[dict[str, str]]:
        for message in reversed(turn):
            for rule in (*_CALL_WITH.finditer(message.text), *_USE_INSTEAD.finditer(message.text)):
                if rule["tool"] == self.tool:
                    yield {rule["name"]: rule["value"]}
