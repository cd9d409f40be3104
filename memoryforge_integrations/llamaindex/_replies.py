"""Finding, in a running agent, which run this is and what its model has just asked for."""

import json
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

from llama_index.core.agent.workflow import ReActAgent
from llama_index.core.base.llms.types import ChatMessage, MessageRole, ToolCallBlock
from llama_index.core.workflow import Context
from llama_index_instrumentation.dispatcher import active_instrument_tags
from workflows.errors import WorkflowRuntimeError

from ..core.util.digests import digest
from ..guard import Decision, text_of

Call: TypeAlias = tuple[str, Any]

_PAUSE_KEY = "memoryforge_pause"
_EARLIER_KEY = "memoryforge_earlier_requests"
_EARLIER_REQUESTS = 4


class _Pause(TypedDict):
    """Kept in the workflow's state, because a workflow that is restored gets a new run id."""

    run: str
    number: int
    task: str
    decisions: list[dict[str, Any]]
    workflow_run: str  # The run id under which the run now goes on.
    waiting: str | None  # The call that has yet to be resumed.


@dataclass(frozen=True)
class Reply:
    """One reply of the model, in one run."""

    context: Context
    run: str
    workflow_run: str
    task: str
    number: int | None  # None in a workflow that is not an agent.
    decisions_at_pause: list[Decision] | None

    async def calls(self) -> list[Call]:
        """The reply's tool calls, where the agent keeps them in the usual form."""
        scratchpad = await self.context.store.get("scratchpad", default=None)
        blocks = scratchpad[-1].blocks if scratchpad else []
        return [(each.tool_name, _arguments(each)) for each in blocks if isinstance(each, ToolCallBlock)]

    @property
    def drops_system_message(self) -> bool:
        """A `ReActAgent` discards the first one, which is the memory's unless the agent has a prompt."""
        workflow = getattr(getattr(self.context, "_face", None), "_workflow", None)
        agents = getattr(workflow, "agents", {"": workflow}).values()
        return any(isinstance(each, ReActAgent) and not each.system_prompt for each in agents)

    async def earlier_requests(self) -> list[str]:
        return list(await self.context.store.get(_EARLIER_KEY, default=()))

    async def note_requests(self, messages: list[ChatMessage]) -> None:
        """Keep what the user said before, for the tools, which are not given the conversation."""
        await self.context.store.set(_EARLIER_KEY, earlier_requests(messages))

    async def pause(self, call: Call, decisions: list[Decision]) -> None:
        """Note that a call waits for an event, after which it is made again."""
        if self.number is not None:
            pause = _Pause(
                run=self.run,
                number=self.number,
                task=self.task,
                decisions=[decision.to_json() for decision in decisions],
                workflow_run=self.workflow_run,
                waiting=key_of([call]),
            )
            await self.context.store.set(_PAUSE_KEY, pause)


async def current_reply(call: Call | None = None) -> Reply | None:
    """None outside a workflow. A tool gives its call, which may be the one that was paused."""
    try:
        context = Context.get_step_context()
    except WorkflowRuntimeError:
        return None
    if (workflow_run := active_instrument_tags.get().get("llamaindex.run_id")) is None:
        return None
    store, run, decisions = context.store, workflow_run, None
    task = await store.get("user_msg_str", default="")
    number = await store.get("num_iterations", default=None)
    if pause := await store.get(_PAUSE_KEY, default=None):
        at_pause = (pause["number"], pause["task"]) == (number, task)
        if at_pause and call and pause["waiting"] == key_of([call]):
            pause = pause | {"workflow_run": workflow_run, "waiting": None}
            await store.set(_PAUSE_KEY, pause)
        if pause["workflow_run"] == workflow_run:
            run = pause["run"]
            decisions = _decisions_in(pause) if at_pause else None
    return Reply(context, run, workflow_run, task, number, decisions)


def _decisions_in(pause: _Pause) -> list[Decision] | None:
    """None for a workflow that an earlier release saved, whose reply is then reviewed again."""
    return [Decision(**each) for each in pause.get("decisions", ())] or None


def earlier_requests(messages: list[ChatMessage]) -> list[str]:
    """The user's last few messages before the latest."""
    return [each.content or "" for each in messages if each.role == MessageRole.USER][
        -_EARLIER_REQUESTS - 1 : -1
    ]


def key_of(calls: list[Call]) -> str:
    return digest(text_of([list(call) for call in calls]))


def _arguments(block: ToolCallBlock) -> Any:
    try:
        return json.loads(block.tool_kwargs) if isinstance(block.tool_kwargs, str) else block.tool_kwargs
    except ValueError:
        return {}
