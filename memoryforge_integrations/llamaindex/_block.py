"""`MemoryForgeBlock`: long-term memory and lessons for LlamaIndex's `Memory`."""

from typing import Any

from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.llms import ChatMessage, MessageRole
from llama_index.core.memory import BaseMemoryBlock
from pydantic import ConfigDict, Field, PrivateAttr

from ..core.facts.messages import turns_in
from ..core.facts.turns import Speaker, Turn
from ..core.for_adapters.conversation import MIN_SCORE, ConversationMemory
from ..core.for_adapters.notes import note_of
from ..core.for_adapters.options import checked_forge
from ..core.forge import MemoryForge
from ..core.util.async_twins import as_a_step
from ..core.util.lru import LRU
from ..guard import Guard
from ._replies import Reply, current_reply, earlier_requests

_OPEN_RUNS = 1024


class MemoryForgeBlock(BaseMemoryBlock[Any]):
    """Recalls the memories and lessons that bear on the user's latest message, and keeps finished turns.

    A block is by default placed in the system prompt, so its lessons leave out what tools returned.
    A turn is recalled in another session only if the forge is scoped, or `user` is given.

    Attributes:
        k: How many memories to show at most.
        min_score: Show no memory that scores less.
        lessons: How many lessons to show at most.
        show_values: Show the earlier calls as well as the rules, for an agent that serves one person.
        user: Who is asking. Only their own earlier turns and calls are shown.
        model: An LLM that draws short facts from each turn, after the reply.
        accept_short_term_memory: False only recalls, and keeps no turn.
        holdout: The share of runs that are shown no lesson. Give `guard_tools` the same.
        fail_closed: Raise if the database is down. By default the agent goes on, with a warning.
    """

    model_config = ConfigDict(extra="forbid")

    name: str = "memoryforge"
    # These are read once, so a later change is refused.
    k: int = Field(5, frozen=True)
    min_score: float = Field(MIN_SCORE, frozen=True)
    lessons: int = Field(3, frozen=True)
    show_values: bool = Field(False, frozen=True)
    user: str | None = Field(None, frozen=True)
    model: Any = Field(None, frozen=True, exclude=True)
    holdout: float = Field(0, frozen=True)
    fail_closed: bool = Field(False, frozen=True)

    _forge: MemoryForge = PrivateAttr()
    _guard: Guard = PrivateAttr()
    _conversation: ConversationMemory = PrivateAttr()
    _shown: LRU[str] = PrivateAttr()

    def __init__(self, forge: MemoryForge, **options: Any) -> None:
        super().__init__(**options)
        self._forge, self._shown = checked_forge(forge), LRU(_OPEN_RUNS)
        self._guard = Guard(
            forge,
            user=self.user,
            k=self.lessons,
            show_values=self.show_values,
            holdout=self.holdout,
            fail_closed=self.fail_closed,
        )
        self._conversation = ConversationMemory(
            k=self.k, min_score=self.min_score, fail_closed=self.fail_closed, model=self.model
        )

    async def _aget(
        self, messages: list[ChatMessage] | None = None, **block_kwargs: Any
    ) -> str | list[ChatMessage]:
        session_id, reply = block_kwargs.get("session_id"), await current_reply()
        content = await as_a_step(self._content, messages or [], session_id, reply)
        return [ChatMessage(content)] if content and reply and reply.drops_system_message else content

    async def _aput(self, messages: list[ChatMessage]) -> None:
        session_id = messages[0].additional_kwargs.get("session_id") if messages else None
        await as_a_step(self._keep, self._speaker(session_id), messages, fresh=False, only_the_last=False)

    def _keep(
        self, speaker: Speaker, messages: list[ChatMessage], *, fresh: bool, only_the_last: bool
    ) -> None:
        starts = [position for position, each in enumerate(messages) if each.role == MessageRole.USER]
        requests = [messages[start].content or "" for start in starts]
        spans = [messages[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]

        def turns_without(others: set[str]) -> list[Turn]:
            own = (span for said, span in zip(requests, spans, strict=True) if said not in others)
            return _turns([message for span in own for message in span])

        self._conversation.keep_own(
            self._forge, speaker, requests, turns_without, fresh=fresh, only_the_last=only_the_last
        )

    def _speaker(self, session_id: str | None) -> Speaker:
        return Speaker.named(self._forge.is_scoped, session_id, self.user)

    def _content(self, messages: list[ChatMessage], session_id: str | None, reply: Reply | None) -> str:
        asked = next((each.content or "" for each in reversed(messages) if each.role == MessageRole.USER), "")
        turns, speaker = _turns(messages), self._speaker(session_id)
        # `Memory` hands over only what overflows, which a short conversation never does. But an agent
        # reads its memory once more when it has answered.
        # A chat engine does not, so its turn is kept at the next read.
        in_agent = reply is not None and reply.number is not None
        answers = [position for position, each in enumerate(messages) if each.role == MessageRole.ASSISTANT]
        if self.accept_short_term_memory and answers and (answers[-1] == len(messages) - 1 or not in_agent):
            self._keep(speaker, messages[: answers[-1] + 1], fresh=in_agent, only_the_last=True)

        def compose() -> str:
            try:
                memories = self._conversation.recall(self._forge, speaker, asked, set(turns))
            finally:  # Second, since nobody waits for a write once a read has found the database silent.
                if messages and messages[-1].role == MessageRole.USER:
                    self._conversation.note_asking(self._forge, speaker, asked)
            run = self._guard.run(asked, id=reply.run if reply else None, earlier=earlier_requests(messages))
            notes = note_of(memories), run.advice(in_system_prompt=True) if asked else ""
            return "\n".join(filter(None, notes))

        # One recall serves the whole turn, so a prompt cache stays valid.
        return self._shown.obtain((reply.run, asked), compose) if reply else compose()


def _turns(messages: list[ChatMessage]) -> list[Turn]:
    blocks = (block for message in messages for block in message.blocks)
    tools = {each.tool_call_id: each.tool_name for each in blocks if isinstance(each, ToolCallBlock)}

    def text_of(message: ChatMessage) -> str:
        tool = tools.get(message.additional_kwargs.get("tool_call_id"))
        return f"{tool}: {message.content}" if message.role == MessageRole.TOOL else message.content or ""

    return turns_in((message.role.value, text_of(message)) for message in messages)
