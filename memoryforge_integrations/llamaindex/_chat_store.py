"""`MemoryForgeChatStore`: the messages behind LlamaIndex's `Memory`."""

from collections.abc import Callable, Iterable

from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store.base_db import AsyncDBChatStore, MessageStatus
from pydantic import PrivateAttr

from ..core.for_adapters import chats
from ..core.for_adapters.chats import ACTIVE, ARCHIVED, Chat, MessageState, StoredMessage
from ..core.for_adapters.options import checked_forge
from ..core.forge import MemoryForge
from ..core.util.async_twins import as_a_call
from ..core.validation import checked_count

_FORMAT = "llamaindex"
_PLAIN_ROLES = ("user", "assistant", "system")


class MemoryForgeChatStore(AsyncDBChatStore):
    """Keeps whole messages in order, for `Memory.from_defaults(chat_store=...)`. It embeds nothing."""

    _forge: MemoryForge = PrivateAttr()

    def __init__(self, forge: MemoryForge) -> None:
        super().__init__()
        self._forge = checked_forge(forge)

    @classmethod
    def class_name(cls) -> str:
        return "MemoryForgeChatStore"

    async def get_messages(
        self,
        key: str,
        status: MessageStatus | None = MessageStatus.ACTIVE,
        limit: int | None = None,
        offset: int | None = None,
    ) -> list[ChatMessage]:
        messages = await self._messages(key, lambda chat: chat.read(_state_or_both(status)))
        return messages[offset:][:limit]

    async def count_messages(self, key: str, status: MessageStatus | None = MessageStatus.ACTIVE) -> int:
        return await as_a_call(Chat(self._forge, key).count, _state_or_both(status))

    async def add_message(
        self, key: str, message: ChatMessage, status: MessageStatus = MessageStatus.ACTIVE
    ) -> None:
        await self.add_messages(key, [message], status)

    async def add_messages(
        self, key: str, messages: list[ChatMessage], status: MessageStatus = MessageStatus.ACTIVE
    ) -> None:
        await as_a_call(Chat(self._forge, key).append, list(map(_stored, messages)), _state(status))

    async def set_messages(
        self, key: str, messages: list[ChatMessage], status: MessageStatus = MessageStatus.ACTIVE
    ) -> None:
        await as_a_call(Chat(self._forge, key).replace, list(map(_stored, messages)), _state(status))

    async def delete_message(self, key: str, idx: int) -> ChatMessage | None:
        """Delete the session's message at this position, counting from 0 and archived ones too."""
        taken = await self._messages(key, lambda chat: chat.take(None, slice(idx, idx + 1 or None)))
        return taken[0] if taken else None

    async def delete_messages(self, key: str, status: MessageStatus | None = None) -> None:
        await as_a_call(Chat(self._forge, key).clear, _state_or_both(status))

    async def delete_oldest_messages(self, key: str, n: int) -> list[ChatMessage]:
        return await self._messages(key, lambda chat: chat.take(ACTIVE, slice(checked_count(n, "n"))))

    async def archive_oldest_messages(self, key: str, n: int) -> list[ChatMessage]:
        oldest = slice(checked_count(n, "n"))
        return await self._messages(key, lambda chat: chat.take(ACTIVE, oldest, archive=True))

    async def get_keys(self) -> list[str]:
        return await as_a_call(chats.sessions, self._forge)

    async def _messages(self, key: str, work: Callable[[Chat], list[StoredMessage]]) -> list[ChatMessage]:
        return await as_a_call(lambda: _restored(work(Chat(self._forge, key))))


def _state(status: MessageStatus) -> MessageState:
    return ACTIVE if MessageStatus(status) == MessageStatus.ACTIVE else ARCHIVED


def _state_or_both(status: MessageStatus | None) -> MessageState | None:
    return None if status is None else _state(status)


def _stored(message: ChatMessage) -> StoredMessage:
    return StoredMessage(
        message.role.value, message.content or "", _FORMAT, message.model_dump(mode="json", fallback=str)
    )


def _restored(messages: Iterable[StoredMessage]) -> list[ChatMessage]:
    """Of another framework's messages only the words are given, and no tool calls or results."""
    return [
        ChatMessage.model_validate(body) if format == _FORMAT else ChatMessage(role=role, content=text)
        for role, text, format, body in messages
        if format == _FORMAT or (text and role in _PLAIN_ROLES)
    ]
