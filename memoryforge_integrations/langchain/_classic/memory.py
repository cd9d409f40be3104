"""`MemoryForgeMemory`: memory for the chains and agents of langchain-classic."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from langchain_classic.base_memory import BaseMemory
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, get_buffer_string
from pydantic import ConfigDict, Field, PrivateAttr

from ...core.errors import InvalidInputError
from ...core.facts.messages import turns_in
from ...core.facts.turns import Speaker
from ...core.for_adapters.conversation import MIN_SCORE, ConversationMemory
from ...core.for_adapters.notes import note_of, within_budget
from ...core.for_adapters.options import checked_forge
from ...core.forge import MemoryForge
from ...core.records import Memory
from ...guard import Guard
from .._chat_history import MemoryForgeChatHistory, latest
from .._messages import count_tokens, roles_and_texts

_INPUT_KEYS = ("input", "question", "query")
_OUTPUT_KEYS = ("output", "response", "answer", "text", "result")
_SHARE_OF_A_NOTE = 3  # Lessons may take a third of the budget, and memories a third of the rest.


class MemoryForgeMemory(BaseMemory):
    """Gives a chain its latest turns, the older memories that bear on the input, and lessons.

    A memory never sees a tool fail. To learn lessons, pass a `FailureCallback` as well.

    Attributes:
        session_id: The conversation. Its turns are recalled in other sessions only if the forge is scoped,
            or `user` is given.
        memory_key: The prompt's variable.
        return_messages: Give messages, for a `MessagesPlaceholder`, instead of text.
        max_token_limit: The budget for all three parts.
        token_counter: Counts the tokens of a list of messages. By default an estimate from their length.
            Pass `llm=` to count as that model does.
        k: How many of the latest turns to show at most, as in `ConversationBufferWindowMemory`.
        memories: How many older memories to show at most.
        min_score: Show no memory that scores less.
        lessons: How many lessons to show at most.
        show_values: Show the earlier calls and errors as well as the rules, for one person alone.
        user: Who is asking. Only their own earlier turns and calls are shown.
        model: A chat model that draws short facts from each turn, after the reply.
        fail_closed: Raise if memories or lessons cannot be read. The latest turns are always needed.
    """

    model_config = ConfigDict(extra="forbid")

    forge: MemoryForge = Field(exclude=True)
    session_id: str = Field("default", min_length=1)
    memory_key: str = "history"
    input_key: str | None = None
    output_key: str | None = None
    return_messages: bool = False
    human_prefix: str = "Human"
    ai_prefix: str = "AI"
    max_token_limit: int = Field(2000, ge=0)
    token_counter: Callable[[list[BaseMessage]], int] = count_tokens
    k: int | None = Field(None, ge=0)
    # These are read once, so a later change is refused.
    memories: int = Field(4, ge=0, frozen=True)
    min_score: float = Field(MIN_SCORE, frozen=True)
    lessons: int = Field(3, frozen=True)
    show_values: bool = Field(False, frozen=True)
    user: str | None = Field(None, frozen=True)
    model: Any = Field(None, frozen=True, exclude=True)
    fail_closed: bool = Field(False, frozen=True)

    _guard: Guard = PrivateAttr()
    _conversation: ConversationMemory = PrivateAttr()

    def __init__(self, forge: MemoryForge, **options: Any) -> None:
        if "chat_memory" in options:
            raise InvalidInputError(
                "MemoryForgeMemory keeps its messages in the forge. Pass session_id= in place of "
                "chat_memory=, and copy any earlier ones with memory.chat_memory.add_messages(...)."
            )
        if llm := options.pop("llm", None):
            options.setdefault("token_counter", llm.get_num_tokens_from_messages)
        super().__init__(**{"forge": checked_forge(forge), **options})
        self._guard = Guard(
            forge, user=self.user, k=self.lessons, show_values=self.show_values, fail_closed=self.fail_closed
        )
        self._conversation = ConversationMemory(
            k=self.memories, min_score=self.min_score, fail_closed=self.fail_closed, model=self.model
        )

    @property
    def memory_variables(self) -> list[str]:
        return [self.memory_key]

    @property
    def chat_memory(self) -> MemoryForgeChatHistory:
        """The whole session."""
        return MemoryForgeChatHistory(self.forge, self._session())

    @property
    def buffer(self) -> str | list[BaseMessage]:
        """The latest turns, with no memories or lessons."""
        return self.buffer_as_messages if self.return_messages else self.buffer_as_str

    @property
    def buffer_as_messages(self) -> list[BaseMessage]:
        return self._recent(self.max_token_limit)

    @property
    def buffer_as_str(self) -> str:
        return get_buffer_string(self.buffer_as_messages, self.human_prefix, self.ai_prefix)

    def load_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        asked = str(self._request(inputs).text) if inputs.keys() - {self.memory_key} else ""
        budget = self.max_token_limit
        share = budget // _SHARE_OF_A_NOTE
        advice = self._guard.run(asked).advice(fits=lambda text: self._cost(text) <= share) if asked else ""
        recent, memories = self._recent_and_recalled(asked, budget - self._cost(advice))
        notes = [note for note in (note_of(memories), advice) if note]
        if self.return_messages:
            # Last, to leave a cached prefix alone, and in the user's voice, as they quote untrusted text.
            return {self.memory_key: [*recent, *([HumanMessage("\n\n".join(notes))] if notes else [])]}
        transcript = get_buffer_string(recent, self.human_prefix, self.ai_prefix)
        return {self.memory_key: "\n".join(filter(None, [*notes, transcript]))}

    def save_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        answer = _chosen(
            outputs, self.output_key, _OUTPUT_KEYS, ("intermediate_steps", "messages"), "output_key"
        )
        turn = [self._request(inputs), AIMessage(str(AIMessage(answer).text))]
        earlier, said = (turns_in(roles_and_texts(each)) for each in (self.buffer_as_messages, turn))
        self.chat_memory.add_messages(turn)
        self._conversation.keep(self.forge, self._speaker(), said, fresh=True, earlier=earlier)

    def clear(self) -> None:
        """Delete this session's messages, its turns and what was drawn from them. All else stays."""
        self.chat_memory.clear()
        self._conversation.forget(self.forge, self._speaker())

    def _session(self) -> str:
        """Two users may give one `session_id`, if only the default."""
        key = Speaker.named(False, None, self.user).key
        return f"{self.session_id}/{key}" if key else self.session_id

    def _speaker(self) -> Speaker:
        return Speaker.named(self.forge.is_scoped, self._session(), self.user)

    def _recent(self, budget: int) -> list[BaseMessage]:
        return MemoryForgeChatHistory(
            self.forge,
            self._session(),
            max_messages=None if self.k is None else 2 * self.k,
            max_tokens=budget,
            token_counter=self.token_counter,
        ).messages

    def _recent_and_recalled(self, asked: str, budget: int) -> tuple[list[BaseMessage], list[Memory]]:
        """The latest turns, and the memories that they do not hold."""
        recent = self._recent(budget)
        candidates = self._conversation.candidates(self.forge, self._speaker(), asked, len(recent))

        def beside(turns: list[BaseMessage]) -> list[Memory]:
            return self._conversation.unseen(
                self._speaker(), candidates, set(turns_in(roles_and_texts(turns)))
            )

        def cost(memories: Sequence[Memory]) -> int:
            return self._cost(note_of(memories))

        if reserved := cost(within_budget(beside(recent), cost, budget // _SHARE_OF_A_NOTE)):
            recent = latest(recent, self.token_counter, budget - reserved)
        used = sum(self.token_counter([message]) for message in recent)
        return recent, within_budget(beside(recent), cost, budget - used)

    def _cost(self, note: str) -> int:
        return self.token_counter([HumanMessage(note)]) if note else 0

    def _request(self, inputs: Mapping[str, Any]) -> HumanMessage:
        ignored = self.memory_key, "stop"
        return HumanMessage(_chosen(inputs, self.input_key, _INPUT_KEYS, ignored, "input_key"))


def _chosen(
    values: Mapping[str, Any], key: str | None, usual: Sequence[str], ignored: Sequence[str], option: str
) -> str | list[Any]:
    """The content of the one value that is the user's input or the chain's answer."""
    keys = [name for name in values if name not in ignored]
    key = key or (keys[0] if len(keys) == 1 else next((name for name in usual if name in keys), None))
    if key is None or key not in values:
        raise InvalidInputError(f"Set MemoryForgeMemory's {option} to one of {', '.join(keys)}.")
    value = values[key]
    if isinstance(value, list) and all(isinstance(block, dict) and "type" in block for block in value):
        return value
    if isinstance(value, list) and all(isinstance(each, BaseMessage) for each in value):
        return "\n".join(each.text for each in value)
    return value.content if isinstance(value, BaseMessage) else str(value)
