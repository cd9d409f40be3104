"""Checking a model's tool calls before any of them runs, and answering those that may not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.func import task
from langgraph.runtime import Runtime

from ...guard import HELD_WITH_OTHERS, Decision, Run
from .ask import ask
from .record import HOLD_MARK, ran_no_tool
from .runs import SavedRun


class _Decided(TypedDict):
    decisions: list[dict[str, Any]]
    lesson_ids: list[str]


@dataclass(frozen=True)
class Review:
    allowed: list[ToolCall] = field(default_factory=list)
    messages: list[BaseMessage] = field(default_factory=list)  # To add to the state.
    ends_run: bool = False


def review(run: Run, messages: Sequence[BaseMessage], runtime: Runtime[Any], *, asks: bool) -> Review:
    """The guard's decisions on the latest reply, as messages."""
    position, calls = _pending(messages)
    if not calls:
        run.flush()  # The turn is over.
        return Review()
    reply = messages[position]
    assert isinstance(reply, AIMessage)

    def decide() -> _Decided:
        reply_id = f"{reply.id or position}/{[call['id'] for call in calls]}"
        decisions = run.review([(call["name"], call["args"]) for call in calls], reply_id=reply_id)
        lesson_ids = list(dict.fromkeys(each.lessons[0].id for each in decisions if each.lessons))
        return {"decisions": [each.to_json() for each in decisions], "lesson_ids": lesson_ids}

    decided = _checkpointed(decide) if asks else decide()
    decisions, lesson_ids = [Decision(**each) for each in decided["decisions"]], decided["lesson_ids"]
    if not decisions[0].hold:
        return Review(calls)
    runtime.stream_writer({"memoryforge": {"run": run.id, "held": lesson_ids}})
    texts = [decision.message for decision in decisions]
    _trace_hold(calls, texts, lesson_ids)
    if asks:
        refusals, edited = ask(calls, decisions)
        if not refusals:
            return _approved(reply, calls, edited)
        texts = [refusals.get(number, HELD_WITH_OTHERS.message) for number in range(len(calls))]
    mark = {HOLD_MARK: {"run": run.id, "lessons": lesson_ids}}
    answers: list[BaseMessage] = [
        ToolMessage(text, name=call["name"], tool_call_id=call["id"], status="error", artifact=mark)
        for call, text in zip(calls, texts, strict=True)
    ]
    if last_words := decisions[0].last_words:
        answers.append(AIMessage(last_words))
    return Review([], answers, bool(last_words))


def checkpointed_run(new: SavedRun) -> SavedRun:
    """Save a new run in a task. A node that pauses saves no state, so a resume would begin another run."""

    @task
    def memoryforge_run() -> SavedRun:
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


def _trace_hold(calls: list[ToolCall], reasons: list[str], lesson_ids: list[str]) -> None:
    """A held call starts no tool, so it would leave no step of its own in a trace."""
    outputs = {"lessons": lesson_ids, "reasons": reasons}
    step = RunnableLambda[Any, Any](lambda _: outputs, name="memoryforge_hold")
    step.invoke({"calls": [{"name": call["name"], "args": call["args"]} for call in calls]})


def _pending(messages: Sequence[BaseMessage]) -> tuple[int, list[ToolCall]]:
    """Where the latest reply is, and its calls that nothing has answered yet."""
    answered = set()
    for position in reversed(range(len(messages))):
        message = messages[position]
        if isinstance(message, AIMessage):
            return position, [call for call in message.tool_calls if call["id"] not in answered]
        if isinstance(message, ToolMessage):
            answered.add(message.tool_call_id)
    return 0, []


def _checkpointed(decide: Callable[[], _Decided]) -> _Decided:
    """A resume runs the node again. The person's answer must meet the question that they were asked."""

    @task
    def memoryforge_check() -> _Decided:
        return decide()

    return memoryforge_check().result()


def _approved(reply: AIMessage, calls: list[ToolCall], edited: dict[str | None, ToolCall]) -> Review:
    allowed = [edited.get(call["id"], call) for call in calls]
    if not edited:
        return Review(allowed)
    tool_calls = [edited.get(call["id"], call) for call in reply.tool_calls]
    return Review(allowed, [reply.model_copy(update={"tool_calls": tool_calls})])
