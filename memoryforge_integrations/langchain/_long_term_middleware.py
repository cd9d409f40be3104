"""`LongTermMemoryMiddleware`: a user's memories go into the turn, and the turn into their memories."""

import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, NamedTuple, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import HumanMessage
from langgraph.runtime import Runtime

from ..core.errors import InvalidInputError
from ..core.facts.messages import turns_in
from ..core.facts.turns import Speaker
from ..core.for_adapters.conversation import MIN_SCORE, ConversationMemory
from ..core.for_adapters.notes import note_of, within_budget
from ..core.for_adapters.options import checked_forge
from ..core.forge import MemoryForge
from ..core.records import Memory
from ..core.util.async_twins import as_a_step
from ..core.util.lru import LRU
from ..core.validation import checked_count
from ..guard import NameSource
from ..langgraph._shared.runs import request_position, request_text
from ._messages import count_tokens, roles_and_texts
from ._owner import memory_of
from ._prompts import with_note

_RUN_KEY = "memoryforge_recall"
_OPEN_RUNS = 1024
_EARLIER_MESSAGES = 40


class _State(AgentState[Any]):
    # Names the turn, and holds nothing of it.
    memoryforge_recall: NotRequired[Annotated[str, PrivateStateAttr]]


class _Recalled(NamedTuple):
    request: str
    memories: list[Memory]


class LongTermMemoryMiddleware(AgentMiddleware[_State, Any, Any]):
    """Gives a `create_agent` agent memory across threads.

    What it recalls is added to the model's request only: it reaches neither the state nor a checkpoint.

    Args:
        namespace: Whose memory to use: text, or a function of the runtime. It is needed unless the forge
            is scoped or the server authenticates its users.
        model: A chat model that draws short facts from each turn, after the reply. By default none is called.
        k: How many memories to show at most.
        min_score: Show none that scores less.
        max_tokens: What the memories may take of the prompt, by an estimate from their length.
        store_turns: Keep each request and its answer as an event. False only recalls.
        fail_closed: Raise if memories cannot be read. By default the agent goes on, with a warning.
    """

    state_schema = _State

    def __init__(
        self,
        forge: MemoryForge,
        *,
        namespace: NameSource = None,
        model: Any = None,
        k: int = 5,
        min_score: float = MIN_SCORE,
        max_tokens: int = 1000,
        store_turns: bool = True,
        fail_closed: bool = False,
    ) -> None:
        self._forge, self._namespace, self._store_turns = checked_forge(forge), namespace, store_turns
        self._conversation = ConversationMemory(
            k=k, min_score=min_score, fail_closed=fail_closed, model=model
        )
        self._max_tokens = checked_count(max_tokens, "max_tokens")
        # One recall serves the whole turn, so a prompt cache stays valid.
        self._recalled: LRU[_Recalled] = LRU(_OPEN_RUNS)

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        if self._store_turns and not memory_of(self._forge, self._namespace, runtime).is_scoped:
            raise InvalidInputError(
                "LongTermMemoryMiddleware must know whose memory it keeps, or it would show each person's "
                'turns to the others. Pass namespace=lambda runtime: runtime.context["user"] or, if the '
                'agent serves one person, namespace="default".'
            )
        return {_RUN_KEY: uuid.uuid4().hex}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._reminded(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await as_a_step(self._reminded, request))

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        forge, said = memory_of(self._forge, self._namespace, runtime), roles_and_texts(state["messages"])
        earlier = []
        recalled = self._recalled.pop((forge.namespace, state.get(_RUN_KEY)))
        if (position := request_position(state["messages"])) is not None:
            while position and isinstance(state["messages"][position - 1], HumanMessage):
                position -= 1  # The user sent several messages at once.
            earlier = turns_in(roles_and_texts(state["messages"][:position][-_EARLIER_MESSAGES:]))
            said = roles_and_texts(state["messages"][position:])
        elif recalled:  # A summary has taken the request's place.
            said = [("user", recalled.request), *said]
        if self._store_turns:
            self._conversation.keep(
                forge, _speaker(forge, runtime), turns_in(said), fresh=True, earlier=earlier
            )

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        await as_a_step(self.after_agent, state, runtime)

    def _reminded(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        forge = memory_of(self._forge, self._namespace, request.runtime)
        state: Mapping[str, Any] = request.state

        def recall() -> _Recalled:
            # The state's copy of the request, since other middleware may have added to the model's.
            asked = request_text(state["messages"]) or ""
            found = self._conversation.recall(
                forge,
                _speaker(forge, request.runtime),
                asked,
                set(turns_in(roles_and_texts(request.messages))),
            )
            shown = within_budget(
                found, lambda each: count_tokens([HumanMessage(note_of(each))]), self._max_tokens
            )
            if shown:
                request.runtime.stream_writer({"memoryforge": {"recalled": [memory.id for memory in shown]}})
            return _Recalled(asked, shown)

        run = state.get(_RUN_KEY)  # Missing if the thread was paused before the agent had this middleware.
        memories = (self._recalled.obtain((forge.namespace, run), recall) if run else recall()).memories
        if not memories:
            return request
        return request.override(messages=with_note(request.messages, note_of(memories)))


def _speaker(forge: MemoryForge, runtime: Runtime[Any]) -> Speaker:
    thread = runtime.execution_info.thread_id if runtime.execution_info else None
    return Speaker(forge.is_scoped, None if thread is None else str(thread))
