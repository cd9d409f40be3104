"""What the routes share: the forge that a request names, and the form of what goes in and out."""

import json
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request

from .. import Lesson, MemoryForge

PAGE_SIZE = 25

_USERS_JSON = ("args", "fix", "metadata", "proposed")


def _forge(request: Request, namespace: str, branch: str = "main") -> MemoryForge:
    root: MemoryForge = request.app.state.forge
    return root.scope(namespace).versions.checkout(branch)


Forge = Annotated[MemoryForge, Depends(_forge)]
Page = Annotated[int, Query(ge=0)]


def page_of(items: Sequence[Any], page: int, size: int = PAGE_SIZE) -> dict[str, Any]:
    page = min(page, max(len(items) - 1, 0) // size)
    return {"items": shown(items[page * size :][:size]), "page": page, "size": size, "total": len(items)}


def shown(value: Any) -> Any:
    """Records for the page. Users' values travel as JSON text, since JavaScript would round their numbers."""
    if isinstance(value, list):
        return [shown(item) for item in value]
    if not is_dataclass(value):
        return value
    record = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Lesson):
        record["told"] = value.told
    return {name: _pairs(item) if name in _USERS_JSON else shown(item) for name, item in record.items()}


def leading(cases: Sequence[Lesson]) -> Lesson:
    """The case through which `lessons()` shows a lesson."""
    return next((case for case in cases if case.active), cases[0])


def mentions(query: str, *values: object) -> bool:
    """Whether each word of a search is in one of the values."""
    text = " ".join(map(_searched, values)).casefold()
    return all(word in text for word in query.casefold().split())


def _searched(value: object) -> str:
    """Arguments are found as the page writes them, and as they were before JSON escaped them."""
    if not isinstance(value, dict):
        return str(value)
    return " ".join([json.dumps(value, ensure_ascii=False), *map(str, value.values())])


def json_object(text: str, what: str) -> dict[str, Any]:
    """What was typed into a JSON field. A blank one is an empty object."""
    try:
        value = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The JSON in {what} is not valid: {error}.") from None
    if not isinstance(value, dict):
        raise HTTPException(400, f'Give {what} as a JSON object, such as {{"name": "value"}}.')
    return value


def _pairs(values: dict[str, Any] | None) -> list[tuple[str, str]] | None:
    if values is None:
        return None
    return [(name, json.dumps(value, ensure_ascii=False)) for name, value in values.items()]
