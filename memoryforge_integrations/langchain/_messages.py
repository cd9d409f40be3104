"""LangChain's messages, in the core's terms."""

from collections.abc import Iterable, Sequence

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    message_to_dict,
    messages_from_dict,
)
from langchain_core.messages.utils import count_tokens_approximately

from ..core.for_adapters.chats import StoredMessage

_FORMAT = "langchain"
_PLAIN = {"user": HumanMessage, "assistant": AIMessage, "system": SystemMessage}


def role_of(message: BaseMessage) -> str:
    if isinstance(message, ToolMessage | FunctionMessage):
        return "tool"
    if isinstance(message, ChatMessage):
        return message.role
    return next((role for role, kind in _PLAIN.items() if isinstance(message, kind)), message.type)


def roles_and_texts(messages: Iterable[BaseMessage]) -> list[tuple[str, str]]:
    """Who said what. A summary or a notice only poses as the user, and names its source."""
    spoken = (message for message in messages if "lc_source" not in message.additional_kwargs)
    return [
        (role, f"{message.name}: {message.text}" if role == "tool" else str(message.text))
        for message in spoken
        if (role := role_of(message))
    ]


def stored(message: BaseMessage) -> StoredMessage:
    return StoredMessage(role_of(message), str(message.text), _FORMAT, message_to_dict(message))


def restored(messages: Iterable[StoredMessage]) -> list[BaseMessage]:
    """Of another framework's messages only the words are given, and no tool calls or results."""
    found: list[BaseMessage] = []
    for role, text, format, body in messages:
        if format == _FORMAT:
            found += messages_from_dict([body])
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
