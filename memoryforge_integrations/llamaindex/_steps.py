"""Finding, in a running agent, which turn this is and what its model has just asked for."""

import json
from dataclasses import dataclass
from typing import Any, TypedDict

from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.workflow import Context
from llama_index_instrumentation.dispatcher import active_instrument_tags
from workflows.errors import WorkflowRuntimeError

_PAUSE_KEY = "memoryforge_pause"


class _Pause(TypedDict):
    """Kept in the workflow's state, because a workflow that is restored gets a new run id."""

    run: str
    number: int
    task: str
    holds: list[tuple[int, str]]
    resumed_in: str | None


@dataclass(frozen=True)
class Step:
    """One reply of the model, in one user turn."""

    context: Context
    run: str
    task: str
    number: int | None  # None in a workflow that is not an agent.
    holds_at_pause: dict[int, str] | None

    async def calls(self) -> list[tuple[str, Any]]:
        """The reply's tool calls, where the agent keeps them in the usual form."""
        scratchpad = await self.context.store.get("scratchpad", default=None)
        blocks = scratchpad[-1].blocks if scratchpad else []
        return [(each.tool_name, _arguments(each)) for each in blocks if isinstance(each, ToolCallBlock)]

    async def pause(self, holds: dict[int, str]) -> None:
        """Note that a call waits for an event, after which its step runs again."""
        if self.number is not None:
            pause = _Pause(
                run=self.run, number=self.number, task=self.task, holds=[*holds.items()], resumed_in=None
            )
            await self.context.store.set(_PAUSE_KEY, pause)


async def current_step() -> Step | None:
    """None outside a workflow."""
    try:
        context = Context.get_step_context()
    except WorkflowRuntimeError:
        return None
    if (run := active_instrument_tags.get().get("llamaindex.run_id")) is None:
        return None
    store, holds = context.store, None
    task, number = (
        await store.get("user_msg_str", default=""),
        await store.get("num_iterations", default=None),
    )
    if pause := await store.get(_PAUSE_KEY, default=None):
        at_pause = (pause["number"], pause["task"]) == (number, task)
        if at_pause and pause["resumed_in"] is None:
            await store.set(_PAUSE_KEY, pause := pause | {"resumed_in": run})
        if pause["resumed_in"] == run:
            run, holds = pause["run"], dict(pause["holds"]) if at_pause else None
    return Step(context, run, task, number, holds)


def _arguments(block: ToolCallBlock) -> Any:
    try:
        return json.loads(block.tool_kwargs) if isinstance(block.tool_kwargs, str) else block.tool_kwargs
    except ValueError:
        return {}
