"""Running an agent on one task while watching what its failure memory does."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

from ..langgraph._shared.record import ran_no_tool


@dataclass(frozen=True)
class Trace:
    messages: list[BaseMessage]
    notices: list[dict[str, Any]]  # What the middleware streamed, in order.

    @property
    def answer(self) -> str:
        return str(self.messages[-1].text)

    def calls_that_ran(self) -> Iterator[tuple[ToolCall, ToolMessage]]:
        calls: dict[str | None, ToolCall] = {}
        for message in self.messages:
            if isinstance(message, AIMessage):
                calls = {call["id"]: call for call in message.tool_calls}
            elif isinstance(message, ToolMessage) and not ran_no_tool(message):
                yield calls[message.tool_call_id], message


def watch(agent: Any, task: str) -> Trace:
    messages, notices = [], []
    for mode, event in agent.stream({"messages": [HumanMessage(task)]}, stream_mode=["custom", "values"]):
        if mode == "values":
            messages = event["messages"]
        elif isinstance(event, dict) and (notice := event.get("memoryforge")):
            notices.append(notice)
    return Trace(messages, notices)
