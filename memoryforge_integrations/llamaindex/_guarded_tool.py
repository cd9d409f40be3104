"""A tool that is checked before it runs, and whose outcome is recorded."""

import asyncio
import inspect
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeAlias

from llama_index.core.tools import AsyncBaseTool, BaseTool, ToolMetadata, ToolOutput, adapt_to_async_tool
from llama_index.core.workflow import HumanResponseEvent, InputRequiredEvent
from workflows.runtime.types.results import WaitingForEvent

from ..core.adapting.failure_tests import FailureTest
from ..core.caches import Recent
from ..core.errors import InvalidInputError
from ..core.experience import wording
from ..core.experience.gate import Gate, Ruling, Turn
from ..core.forge import MemoryForge
from ._steps import Call, Step, current_step, key_of

IsFailure: TypeAlias = Callable[[ToolOutput], bool] | None
Namespace: TypeAlias = str | Callable[[Any], str | Awaitable[str]] | None

_OPEN_REPLIES = 1024
_APPROVALS = ("y", "yes", "approve", "true")
_NO_USER = (
    "The `namespace` function found no user{}. It is given the workflow's Context, or None outside one."
)
_REJECTED = "A person decided that this call must not run."

# The agent reads `return_direct` after the call, in the same task. For a held call it must differ.
_ends_run: ContextVar[tuple[object, bool] | None] = ContextVar("memoryforge_ends_run", default=None)


class Guard:
    """What the tools of one `guard_tools` call share."""

    def __init__(self, forge: MemoryForge, namespace: Namespace, gate: Gate, is_failure: IsFailure) -> None:
        self._forge = forge if namespace is None or callable(namespace) else forge.scope(namespace)
        self._find_user = namespace if callable(namespace) else None
        self.gate, self._test = gate, FailureTest(is_failure, ToolOutput)
        self.names: set[str] = set()
        self._rulings: Recent[asyncio.Future[Ruling]] = Recent(_OPEN_REPLIES)
        self._loose_run = uuid.uuid4().hex  # Outside a workflow, a run lasts until a call works.

    async def turn(self, step: Step | None) -> Turn:
        with _finding_user():
            user = self._find_user and self._find_user(step.context if step else None)
            user = await user if inspect.isawaitable(user) else user
        return self._turn_of(user, step)

    def turn_alone(self) -> Turn:
        with _finding_user():
            user = self._find_user and self._find_user(None)
        if inspect.iscoroutine(user):
            user.close()
            raise InvalidInputError("The `namespace` function is async, so call this tool with `acall`.")
        return self._turn_of(user, None)

    def _turn_of(self, user: Any, step: Step | None) -> Turn:
        """A missing user is an error, never a shared scope."""
        if self._find_user and not user:
            raise InvalidInputError(_NO_USER.format(""))
        forge = self._forge.scope(user) if self._find_user else self._forge
        return Turn(forge.experience, step.run if step else self._loose_run, step.task if step else "")

    def review_alone(self, turn: Turn, call: Call) -> Ruling:
        return self.gate.review(turn, uuid.uuid4().hex, [call])

    async def review(self, turn: Turn, step: Step | None, call: Call) -> tuple[Ruling, list[Call]]:
        """The ruling on the whole reply that the call is part of, made once for all of its calls."""
        if step is None or step.number is None:
            return await asyncio.to_thread(self.review_alone, turn, call), [call]
        calls = [each for each in await step.calls() if each[0] in self.names]
        calls = calls if call in calls else [call]
        if step.holds_at_pause is not None:
            return Ruling(step.holds_at_pause), calls
        proposal = f"{step.number}/{key_of(calls)}"
        ruling = self._rulings.obtain(
            (turn.key, proposal),
            lambda: asyncio.ensure_future(asyncio.to_thread(self.gate.review, turn, proposal, calls)),
        )
        return await asyncio.shield(ruling), calls

    def record(self, turn: Turn, call: Call, result: ToolOutput | Exception) -> None:
        if isinstance(result, Exception):
            self.gate.record(turn, *call, None, error=result)
            return
        if (failed := result.is_error or self._test.failed(call[0], result)) is None:
            return
        if failed:
            self.gate.record(turn, *call, None, error=result.exception or result.content)
        else:
            self.gate.record(turn, *call, None, output=result.content)
            if turn.run == self._loose_run:
                self._loose_run = uuid.uuid4().hex


class GuardedTool(AsyncBaseTool):
    def __init__(self, guard: Guard, tool: BaseTool) -> None:
        self.tool = adapt_to_async_tool(tool)
        self._guard, self._name = guard, tool.metadata.get_name()
        self._context_name: str | None = getattr(tool, "ctx_param_name", None)
        guard.names.add(self._name)

    @property
    def metadata(self) -> ToolMetadata:
        override = _ends_run.get()
        if override and override[0] is self:
            return replace(self.tool.metadata, return_direct=override[1])
        return self.tool.metadata

    def call(self, *args: Any, **kwargs: Any) -> ToolOutput:
        guard, call = self._guard, self._call_of(args, kwargs)
        turn = guard.turn_alone()
        if holds := guard.review_alone(turn, call).holds:
            return self._answer(call, holds[0])
        try:
            output = self.tool.call(*args, **kwargs)
        except Exception as error:
            guard.record(turn, call, error)
            raise
        guard.record(turn, call, output)
        return output

    async def acall(self, *args: Any, **kwargs: Any) -> ToolOutput:
        guard, call = self._guard, self._call_of(args, kwargs)
        step = await current_step(call)
        turn = await guard.turn(step)
        _ends_run.set(None)
        ruling, calls = await guard.review(turn, step, call)
        if step and self._context_name:
            kwargs = kwargs | {self._context_name: step.context}
        try:
            if ruling.holds and (refusal := await self._refusal(step, ruling, calls, call)):
                return refusal
            output = await self.tool.acall(*args, **kwargs)
        except WaitingForEvent:  # A pause for a person is not a failure.
            if step:
                await step.pause(call, ruling.holds)
            raise
        except Exception as error:
            await asyncio.to_thread(guard.record, turn, call, error)
            raise
        await asyncio.to_thread(guard.record, turn, call, output)
        return output

    async def _refusal(
        self, step: Step | None, ruling: Ruling, calls: list[Call], call: Call
    ) -> ToolOutput | None:
        """What to answer in place of running the call; None if a person lets it run."""
        place = calls.index(call)
        reason = ruling.holds.get(place, wording.HELD_WITH_OTHERS)
        if step and self._guard.gate.mode == "ask":
            # One question for each reply, since LlamaIndex gives an answer to every call that waits.
            if place != min(ruling.holds):
                reason = wording.HELD_WITH_OTHERS
            elif (answer := await _ask(step, call, reason)).strip().lower() in _APPROVALS:
                return None
            else:
                explanation = reason.rpartition("\n")[0]
                reason = f"{explanation}\n{_REJECTED} They said: {answer}"
        # Ending the run beside other calls would leave those without their results.
        gives_up = ruling.gives_up and len(calls) == 1
        if step and step.number is not None:
            _ends_run.set((self, gives_up))
        return self._answer(call, wording.GAVE_UP, is_error=False) if gives_up else self._answer(call, reason)

    def _answer(self, call: Call, text: str, *, is_error: bool = True) -> ToolOutput:
        return ToolOutput(self._name, text, raw_input=call[1], raw_output=text, is_error=is_error)

    def _call_of(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        schema = self.tool.metadata.fn_schema
        named = dict(zip(schema.model_fields if schema else ["input"], args, strict=False))
        return self._name, named | {
            name: value for name, value in kwargs.items() if name != self._context_name
        }


@contextmanager
def _finding_user() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(_NO_USER.format(f" ({type(error).__name__}: {error})")) from error


async def _ask(step: Step, call: Call, reason: str) -> str:
    fields: dict[str, Any] = {"prefix": f"{reason}\nRun it? ", "tool_name": call[0], "tool_kwargs": call[1]}
    answer = await step.context.wait_for_event(
        HumanResponseEvent,
        waiter_event=InputRequiredEvent(**fields),
        waiter_id=f"memoryforge/{step.run}/{step.number}",
        timeout=None,
    )
    return str(answer.get("response", ""))
