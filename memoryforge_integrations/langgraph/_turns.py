"""Finding, in a graph, whose turn this is and what was asked."""

import uuid
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from langchain_core.messages import BaseMessage, HumanMessage

from ..core.digests import digest
from ..guard import Guard, Run

TURN_KEY = "memoryforge_turn"


class SavedTurn(TypedDict):
    """Kept in the graph's state, so that a run outlasts a resume and a summary of its messages."""

    run: str
    task: str
    request: str | None  # Tells the user's message from their next one.


def run_of(guard: Guard, saved: SavedTurn, runtime: Any, tools: Iterable[Any] | None = None) -> Run:
    return guard.run(saved["task"], id=saved["run"], tools=tools, context=runtime)


def request_place(messages: Sequence[BaseMessage]) -> int | None:
    """Where the user last spoke. A summary or a notice only poses as the user, and names its source."""
    for place in reversed(range(len(messages))):
        if isinstance(messages[place], HumanMessage) and "lc_source" not in messages[place].additional_kwargs:
            return place
    return None


def current_turn(
    saved: SavedTurn | None, messages: Sequence[BaseMessage], task: str | None = None
) -> SavedTurn:
    """The saved turn if it still goes on, else a new one. The task is by default the user's message."""
    place = request_place(messages)
    request = None if place is None else messages[place].id or digest(place, ascii(messages[place].text))
    if saved and request in (None, saved["request"]) and task in (None, saved["task"]):
        return saved
    if task is None:
        task = "" if place is None else str(messages[place].text)
    return {"run": uuid.uuid4().hex, "task": task, "request": request}
