"""A chat model with one habit, which it breaks only when its prompt gives a fix."""

import json
import re
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from ..core.experience.fixes import Fix
from ..langgraph._recording import ran_no_tool
from ..langgraph._turns import request_place

_LESSON_LINE = re.compile(r'^\{"id": .*\}$', re.MULTILINE)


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
            fix = next(self._fixes(messages[request_place(messages) :]), None)
            args = fix.applied_to(self.args) if fix else self.args
            reply = AIMessage("", tool_calls=[{"name": self.tool, "args": args, "id": uuid.uuid4().hex}])
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _fixes(self, turn: list[BaseMessage]) -> Iterator[Fix]:
        for message in reversed(turn):
            for lesson in map(json.loads, _LESSON_LINE.findall(message.text)):
                if lesson["tool"] == self.tool and ("fix" in lesson or "drop" in lesson):
                    yield Fix(lesson.get("fix", {}), tuple(lesson.get("drop", ())))
