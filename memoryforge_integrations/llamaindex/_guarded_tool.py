"""A tool that is checked before it runs, and whose outcome is recorded."""

import asyncio
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from llama_index.core.tools import AsyncBaseTool, BaseTool, ToolMetadata, ToolOutput, adapt_to_async_tool
from llama_index.core.workflow import HumanResponseEvent, InputRequiredEvent
from workflows.runtime.types.results import WaitingForEvent

from ..core.util.lru import LRU
from ..guard import HELD_WITH_OTHERS, Decision, Guard, Run
from ._replies import Call, Reply, current_reply, key_of

_OPEN_REPLIES = 1024
_APPROVALS = ("y", "yes", "approve", "true")

# The agent reads `return_direct` after the call, in the same task. For a held call it must differ.
_ends_run: ContextVar[tuple[object, bool] | None] = ContextVar("memoryforge_ends_run", default=None)


class Toolset:
    """What the tools of one `guard_tools` call share."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.is_flushed = False  # By its agent, when a turn ends. Bare tools cannot tell when that is.
        self.names: set[str] = set()
        self._reviews: LRU[asyncio.Future[list[Decision]]] = LRU(_OPEN_REPLIES)

    async def run_of(self, reply: Reply | None, tools: Iterable[BaseTool] | None = None) -> Run:
        if reply is None:
            return await self.guard.arun("", id=self.guard.current_run_id, tools=tools)
        earlier = await reply.earlier_requests()
        return await self.guard.arun(
            reply.task,
            id=reply.run,
            tools=tools,
            earlier=earlier,
            context=reply.context,
            batched=self.is_flushed,
        )

    async def review(self, run: Run, reply: Reply | None, call: Call) -> tuple[list[Decision], int]:
        """The decisions on the reply that the call is part of, made once, and the call's position in it."""
        if reply is None or reply.number is None:
            return await run.areview([call]), 0
        calls = [each for each in await reply.calls() if each[0] in self.names]
        calls = calls if call in calls else [call]
        if reply.decisions_at_pause and len(reply.decisions_at_pause) == len(calls):
            return reply.decisions_at_pause, calls.index(call)
        reply_id = f"{reply.number}/{key_of(calls)}"
        review = self._reviews.obtain(
            (run.id, reply_id), lambda: asyncio.ensure_future(run.areview(calls, reply_id=reply_id))
        )
        return await asyncio.shield(review), calls.index(call)


class GuardedTool(AsyncBaseTool):
    def __init__(self, toolset: Toolset, tool: BaseTool) -> None:
        self.tool = adapt_to_async_tool(tool)
        self._toolset, self._name = toolset, tool.metadata.get_name()
        self._context_name: str | None = getattr(tool, "ctx_param_name", None)
        toolset.names.add(self._name)

    @property
    def metadata(self) -> ToolMetadata:
        override = _ends_run.get()
        if override and override[0] is self:
            return replace(self.tool.metadata, return_direct=override[1])
        return self.tool.metadata

    def call(self, *args: Any, **kwargs: Any) -> ToolOutput:
        guard, call = self._toolset.guard, self._call_of(args, kwargs)
        run = guard.run("", id=guard.current_run_id)
        if (decision := run.check(*call)).hold:
            return self._answer(call, decision.message)
        try:
            output = self.tool.call(*args, **kwargs)
        except Exception as error:
            run.record(*call, error)
            raise
        run.record(*call, output)
        return output

    async def acall(self, *args: Any, **kwargs: Any) -> ToolOutput:
        call = self._call_of(args, kwargs)
        reply = await current_reply(call)
        run = await self._toolset.run_of(reply)
        _ends_run.set(None)
        decisions, position = await self._toolset.review(run, reply, call)
        if reply and self._context_name:
            kwargs = kwargs | {self._context_name: reply.context}
        try:
            if decisions[position].hold and (
                refusal := await self._refusal(reply, decisions, position, call)
            ):
                return refusal
            output = await self.tool.acall(*args, **kwargs)
        except WaitingForEvent:  # A pause for a person is not a failure.
            if reply:
                await reply.pause(call, decisions)
            raise
        except Exception as error:
            await run.arecord(*call, error)
            raise
        await run.arecord(*call, output)
        return output

    async def _refusal(
        self, reply: Reply | None, decisions: list[Decision], position: int, call: Call
    ) -> ToolOutput | None:
        """What to answer in place of running the call; None if a person lets it run."""
        decision, text = decisions[position], decisions[position].message
        if reply and decision.question:
            # One question for each reply, since LlamaIndex gives an answer to every call that waits.
            if any(earlier.question for earlier in decisions[:position]):
                text = HELD_WITH_OTHERS.message
            elif (answer := await _ask(reply, call, decision.question)).strip().lower() in _APPROVALS:
                return None
            else:
                text = decision.refused(answer)
        # LlamaIndex would drop the results of the calls beside one that ends the run.
        last_words = decision.last_words if len(decisions) == 1 else ""
        if reply and reply.number is not None:
            _ends_run.set((self, bool(last_words)))
        return self._answer(call, last_words or text, is_error=not last_words)

    def _answer(self, call: Call, text: str, *, is_error: bool = True) -> ToolOutput:
        return ToolOutput(self._name, text, raw_input=call[1], raw_output=text, is_error=is_error)

    def _call_of(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        schema = self.tool.metadata.fn_schema
        named = dict(zip(schema.model_fields if schema else ["input"], args, strict=False))
        return self._name, named | {
            name: value for name, value in kwargs.items() if name != self._context_name
        }


async def _ask(reply: Reply, call: Call, question: str) -> str:
    fields: dict[str, Any] = {"prefix": f"{question} ", "tool_name": call[0], "tool_kwargs": call[1]}
    answer = await reply.context.wait_for_event(
        HumanResponseEvent,
        waiter_event=InputRequiredEvent(**fields),
        waiter_id=f"memoryforge/{reply.run}/{reply.number}",
        timeout=None,
    )
    return str(answer.get("response", ""))
