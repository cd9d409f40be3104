"""LangChain's messages, in the core's terms."""

import json
from collections.abc import Iterable, Sequence

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    messages_from_dict,
)
from langchain_core.messages.utils import count_tokens_approximately
from pydantic_core import to_jsonable_python

from ..core.adapting.chats import Message

_FORMAT = "langchain"
_PLAIN = {"user": HumanMessage, "assistant": AIMessage, "system": SystemMessage}


def role_of(message: BaseMessage) -> str:
    if isinstance(message, ToolMessage | FunctionMessage):
        return "tool"
    if isinstance(message, ChatMessage):
        return message.role
    return next((role for role, kind in _PLAIN.items() if isinstance(message, kind)), message.type)


def speeches(messages: Iterable[BaseMessage]) -> list[tuple[str, str]]:
    """Who said what. A summary or a notice only poses as the user, and names its source."""
    spoken = (message for message in messages if "lc_source" not in message.additional_kwargs)
    return [(role_of(message), str(message.text)) for message in spoken]


def stored(message: BaseMessage) -> Message:
    # An artifact may be any object. What JSON cannot hold is kept as its text.
    data = json.loads(json.dumps(message.model_dump(exclude_defaults=True), default=_jsonable, skipkeys=True))
    return Message(role_of(message), str(message.text), _FORMAT, {"type": message.type, "data": data})


def restored(messages: Iterable[Message]) -> list[BaseMessage]:
    """Of another framework's messages only the words are given, and no tool calls or results."""
    found: list[BaseMessage] = []
    for role, text, format, body in messages:
        if format == _FORMAT:
            found += messages_from_dict([{**body, "data": {"content": "", **body["data"]}}])
        elif text and role in _PLAIN:
            found.append(_PLAIN[role](text))
    return found


def count_tokens(messages: Sequence[BaseMessage]) -> int:
    """LangChain's estimate, which overlooks the calls of a reply whose content is a list without them."""
    return count_tokens_approximately(map(_with_calls_counted, messages))


def _with_calls_counted(message: BaseMessage) -> BaseMessage:
    if not isinstance(message, AIMessage) or isinstance(message.content, str):
        return message
    blocks = [block for block in message.content if isinstance(block, dict)]
    shown = {block.get(key) for block in blocks for key in ("id", "call_id")} - {None}
    hidden = [repr(call) for call in message.tool_calls if call["id"] not in shown]
    return message.model_copy(update={"content": [*message.content, *hidden]})


def _jsonable(value: object) -> object:
    return to_jsonable_python(value, bytes_mode="base64", fallback=str)
