"""Checking a model's tool calls before any of them runs, and answering those that may not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolCall, ToolMessage
from langgraph.func import task
from langgraph.runtime import Runtime

from ..core.experience import wording
from ..core.experience.gate import Gate, Ruling, Turn
from ._asking import ask
from ._recording import HOLD_MARK, ran_no_tool
from ._turns import SavedTurn


@dataclass(frozen=True)
class Review:
    allowed: list[ToolCall] = field(default_factory=list)
    messages: list[BaseMessage] = field(default_factory=list)  # To add to the state.
    ends_run: bool = False


def review(gate: Gate, turn: Turn, messages: Sequence[BaseMessage], runtime: Runtime[Any]) -> Review:
    """Hold all of the latest reply's calls or none: a notice must not go out for a deploy that was held."""
    place, calls = _pending(messages)
    if not calls:
        return Review()
    reply = messages[place]
    assert isinstance(reply, AIMessage)

    def rule() -> Ruling:
        proposal = f"{reply.id or place}/{[call['id'] for call in calls]}"
        return gate.review(turn, proposal, [(call["name"], call["args"]) for call in calls])

    ruling = _checkpointed(rule) if gate.mode == "ask" else rule()
    if not ruling.holds:
        return Review(calls)
    runtime.stream_writer({"memoryforge": {"run": turn.run, "held": ruling.lesson_ids}})
    holds = ruling.holds
    if gate.mode == "ask":
        holds, edited = ask(calls, holds)
        if not holds:
            return _approved(reply, calls, edited)
    answers: list[BaseMessage] = [
        ToolMessage(
            holds.get(number, wording.HELD_WITH_OTHERS),
            name=call["name"],
            tool_call_id=call["id"],
            status="error",
            artifact={HOLD_MARK: {"run": turn.run, "lessons": ruling.lesson_ids}},
        )
        for number, call in enumerate(calls)
    ]
    if ruling.gives_up:
        answers.append(AIMessage(wording.GAVE_UP))
    return Review([], answers, ruling.gives_up)


def outlasting_a_pause(new: SavedTurn) -> SavedTurn:
    """A node that pauses saves no state, so on a resume it would begin another run."""

    @task
    def memoryforge_run() -> SavedTurn:
        return new

    return memoryforge_run().result()


def without_answered_holds(messages: list[AnyMessage]) -> list[AnyMessage]:
    """A batched human review answers even a held call, and a provider refuses two results for one call."""
    kept: list[AnyMessage] = []
    answered: set[str] = set()
    for message in reversed(messages):
        if not isinstance(message, ToolMessage):
            answered.clear()
        elif message.tool_call_id in answered and ran_no_tool(message):
            continue
        else:
            answered.add(message.tool_call_id)
        kept.append(message)
    return kept[::-1]


def _pending(messages: Sequence[BaseMessage]) -> tuple[int, list[ToolCall]]:
    """Where the latest reply is, and its calls that nothing has answered yet."""
    answered = set()
    for place in reversed(range(len(messages))):
        message = messages[place]
        if isinstance(message, AIMessage):
            return place, [call for call in message.tool_calls if call["id"] not in answered]
        if isinstance(message, ToolMessage):
            answered.add(message.tool_call_id)
    return 0, []


def _checkpointed(rule: Callable[[], Ruling]) -> Ruling:
    """A resume runs the node again. The person's answer must meet the ruling that they were asked about."""

    @task
    def memoryforge_check() -> dict[str, Any]:
        ruling = rule()
        return {"holds": list(ruling.holds.items()), "lesson_ids": ruling.lesson_ids}

    fields = memoryforge_check().result()
    return Ruling(dict(fields["holds"]), fields["lesson_ids"])


def _approved(reply: AIMessage, calls: list[ToolCall], edited: dict[str | None, ToolCall]) -> Review:
    allowed = [edited.get(call["id"], call) for call in calls]
    if not edited:
        return Review(allowed)
    tool_calls = [edited.get(call["id"], call) for call in reply.tool_calls]
    return Review(allowed, [reply.model_copy(update={"tool_calls": tool_calls})])
