"""`MemoryForgeChatHistory`: one session's messages."""

from collections.abc import Callable, Sequence

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import BaseMessage

from ..core.for_adapters.chats import Chat, window_start
from ..core.for_adapters.options import checked_forge
from ..core.forge import MemoryForge
from ..core.validation import checked_count
from ._messages import count_tokens, restored, role_of, stored


class MemoryForgeChatHistory(BaseChatMessageHistory):
    """Keeps whole messages, tool calls included, in order. It embeds nothing.

    The limits cut what is read, never what is stored, and never part a call from its results.

    Args:
        max_messages: Give at most this many of the latest messages.
        max_tokens: Give as many of the latest as fit.
        token_counter: Counts the tokens of a list of messages. By default an estimate from their length.
    """

    def __init__(
        self,
        forge: MemoryForge,
        session_id: str,
        *,
        max_messages: int | None = None,
        max_tokens: int | None = None,
        token_counter: Callable[[list[BaseMessage]], int] = count_tokens,
    ) -> None:
        self.session_id = session_id
        self._chat = Chat(checked_forge(forge), session_id)
        self._max_messages = None if max_messages is None else checked_count(max_messages, "max_messages")
        self._max_tokens = None if max_tokens is None else checked_count(max_tokens, "max_tokens")
        self._token_counter = token_counter

    @property
    def messages(self) -> list[BaseMessage]:
        # No message costs less than a token, so either limit bounds the read. One more shows if it cuts.
        limits = [limit for limit in (self._max_messages, self._max_tokens) if limit is not None]
        messages = restored(self._chat.read(last=min(limits) + 1 if limits else None))
        if self._max_messages is not None:
            messages = latest(messages, len, self._max_messages)
        if self._max_tokens is not None:
            messages = latest(messages, self._token_counter, self._max_tokens)
        return messages

    @messages.setter
    def messages(self, messages: Sequence[BaseMessage]) -> None:
        self._chat.replace(list(map(stored, messages)))

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        self._chat.append(list(map(stored, messages)))

    def clear(self) -> None:
        self._chat.clear()


def latest(
    messages: list[BaseMessage], count: Callable[[list[BaseMessage]], int], budget: int
) -> list[BaseMessage]:
    roles = list(map(role_of, messages))
    return messages[window_start(roles, lambda position: count([messages[position]]), budget) :]
