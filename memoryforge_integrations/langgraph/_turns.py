"""Finding, in a graph, whose turn this is and what was asked."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypedDict

from langchain_core.messages import BaseMessage, HumanMessage

from ..core.digests import digest
from ..core.errors import InvalidInputError
from ..core.experience.gate import Turn
from ..core.forge import MemoryForge

Namespace: TypeAlias = str | Callable[[Any], str] | None

TURN_KEY = "memoryforge_turn"

_NO_USER = (
    "The `namespace` function found no user{}. Pass `context=` with every call of the graph, "
    "also when you resume it."
)


class SavedTurn(TypedDict):
    """Kept in the graph's state, so that a run outlasts a resume and a summary of its messages."""

    run: str
    task: str
    request: str | None  # Tells the user's message from their next one.


def scoped(forge: MemoryForge, namespace: Namespace, runtime: Any) -> MemoryForge:
    """The memory of this run's user. A missing user is an error, never a shared scope."""
    if namespace is None:
        return forge
    if not callable(namespace):
        return forge.scope(namespace)
    try:
        name = namespace(runtime)
    except (AttributeError, LookupError, TypeError) as error:
        raise InvalidInputError(_NO_USER.format(f" ({type(error).__name__}: {error})")) from error
    if not name:
        raise InvalidInputError(_NO_USER.format(""))
    return forge.scope(name)


def turn_in(forge: MemoryForge, saved: SavedTurn) -> Turn:
    return Turn(forge.experience, saved["run"], saved["task"])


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
