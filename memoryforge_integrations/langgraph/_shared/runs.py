"""Finding the current run in a graph's state: its id, its user, and what was asked."""

from collections.abc import Iterable, Sequence
from typing import Any, Final, NotRequired, TypedDict

from langchain_core.messages import BaseMessage, HumanMessage

from ...core.util.digests import digest
from ...guard import Guard, Run, new_run_id

RUN_KEY: Final = "memoryforge_turn"  # It is in users' checkpoints, so it never changes.

_EARLIER_REQUESTS = 4
_REQUEST_LENGTH = 4000


class SavedRun(TypedDict):
    """Kept in the graph's state, so that a run outlasts a resume and a summary of its messages."""

    run: str
    task: str
    earlier: NotRequired[list[str]]  # The user's messages before it.
    request: str | None  # Tells the user's message from their next one.


def run_of(guard: Guard, saved: SavedRun, runtime: Any, tools: Iterable[Any] | None = None) -> Run:
    user = None if guard.names_its_users else authenticated_user(runtime)
    earlier = saved.get("earlier", ())
    return guard.run(
        saved["task"], id=saved["run"], user=user, tools=tools, earlier=earlier, context=runtime, batched=True
    )


def authenticated_user(runtime: Any) -> str | None:
    """On LangGraph Server."""
    return getattr(getattr(getattr(runtime, "server_info", None), "user", None), "identity", None) or None


def earlier_requests(messages: Sequence[BaseMessage]) -> list[str]:
    """The user's last few messages before the latest."""
    asked = [str(each.text)[:_REQUEST_LENGTH] for each in messages if _is_a_request(each)]
    return asked[-_EARLIER_REQUESTS - 1 : -1]


def request_position(messages: Sequence[BaseMessage]) -> int | None:
    """The position of the user's last message. A summary or a notice has that role too, and is skipped."""
    for position in reversed(range(len(messages))):
        if _is_a_request(messages[position]):
            return position
    return None


def request_text(messages: Sequence[BaseMessage]) -> str | None:
    position = request_position(messages)
    return None if position is None else str(messages[position].text)


def _is_a_request(message: BaseMessage) -> bool:
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def as_the_model_saw_it(saved: SavedRun, messages: Sequence[BaseMessage]) -> SavedRun:
    """Other middleware may redact the user's messages after the run has begun."""
    for position in reversed(range(len(messages))):
        if saved["request"] and messages[position].id == saved["request"]:
            return saved | {
                "task": str(messages[position].text),
                "earlier": earlier_requests(messages[: position + 1]),
            }
    return saved


def current_run(saved: SavedRun | None, messages: Sequence[BaseMessage], task: str | None = None) -> SavedRun:
    """The saved run if it still goes on, else a new one. The task is by default the user's message."""
    position = request_position(messages)
    request = (
        None
        if position is None
        else messages[position].id or digest(position, ascii(messages[position].text))
    )
    if saved and request in (None, saved["request"]) and task in (None, saved["task"]):
        return saved
    if task is None:
        task = request_text(messages) or ""
    return {"run": new_run_id(), "task": task, "earlier": earlier_requests(messages), "request": request}
