"""The local model as a LangChain chat model, with the help that so weak a model needs in every arm.

It is made to call a tool. It has no role for a tool's result and repeats its call after a bare one, so
a result comes as the user's turn, followed by what to do next.
"""

import itertools
import json
import re
import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from . import engine

OPENING = '[{"name": "'  # Written for the model, as tool_choice="required" would.
ERROR = re.compile(r"error|exit code [1-9]", re.IGNORECASE)


class SmallModel(BaseChatModel):
    request: str  # Restated after a call that worked.

    @property
    def _llm_type(self) -> str:
        return "smollm2"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Any:
        specs = [convert_to_openai_tool(tool) for tool in tools]
        for spec in specs:  # "type" first, as in the model's card.
            spec["function"]["parameters"] = {"type": "object", **spec["function"]["parameters"]}
        return self.bind(tools=specs)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        system = engine.system_prompt().replace("{{ tools }}", json.dumps(kwargs.get("tools", [])))
        turns = [("system", system), *turns_of(messages, self.request)]
        reply = engine.complete(f"{engine.chat_prompt(turns)}<tool_call>{OPENING}")
        calls = calls_in(text := OPENING + reply["text"])
        read, written = reply["input_tokens"], reply["output_tokens"]
        message = AIMessage(
            "" if calls else text,
            tool_calls=calls,
            usage_metadata={"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
            response_metadata={"model_name": engine.REPO},
        )
        return ChatResult(generations=[ChatGeneration(message=message)])


def turns_of(messages: list[BaseMessage], request: str) -> list[tuple[str, str]]:
    turns = []
    for kind, group in itertools.groupby(messages, lambda message: message.type):
        if kind == "tool":
            results = [message for message in group if isinstance(message, ToolMessage)]
            failed = any(each.status == "error" or ERROR.search(each.text) for each in results)
            ask = "Fix this error and try again." if failed else f"Now do this: {request}"
            turns.append(("user", "\n".join([*(each.text for each in results), ask])))
            continue
        for message in group:
            if isinstance(message, AIMessage):
                calls = [{"name": call["name"], "arguments": call["args"]} for call in message.tool_calls]
                text = f"<tool_call>{json.dumps(calls)}</tool_call>" if calls else message.text
                turns.append(("assistant", text))
            else:
                turns.append(("system" if kind == "system" else "user", message.text))
    return turns


def calls_in(text: str) -> list[ToolCall]:
    try:
        return [
            ToolCall(name=call["name"], args=dict(call.get("arguments") or {}), id=uuid.uuid4().hex)
            for call in json.JSONDecoder().raw_decode(text)[0]
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        return []
