"""The routes of the Memories panel."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel

from .common import PAGE_SIZE, Forge, Page, json_object, shown

routes = APIRouter(prefix="/memories")


class NewMemory(BaseModel):
    text: str
    kind: str = "semantic"
    id: str = ""
    metadata: str = ""
    steps: list[str] = []
    ttl: float | None = None


@routes.get("")
def browse(
    forge: Forge, kind: str = "", filter: str = "", before_time: datetime | None = None, before_id: str = ""
) -> dict[str, Any]:
    condition = json_object(filter, "the filter") or None
    before = (before_time, before_id) if before_time else None
    found = forge.recent(kind=kind or None, filter=condition, before=before, limit=PAGE_SIZE + 1)
    return {
        "items": [{"memory": shown(memory)} for memory in found[:PAGE_SIZE]],
        "size": PAGE_SIZE,
        "more": len(found) > PAGE_SIZE,
        # Counting what passes a filter would read every memory's metadata.
        "total": None if condition else forge.count(kind=kind or None),
    }


@routes.get("/search")
def search(
    forge: Forge,
    query: str,
    mode: Literal["hybrid", "vector", "text"] = "hybrid",
    kind: str = "",
    filter: str = "",
    page: Page = 0,
) -> dict[str, Any]:
    start, end = page * PAGE_SIZE, (page + 1) * PAGE_SIZE
    condition = json_object(filter, "the filter") or None
    found = forge.recall(query, k=end + 1, mode=mode, kind=kind or None, filter=condition)
    return {"items": shown(found[start:end]), "size": PAGE_SIZE, "more": len(found) > end}


@routes.get("/why")
def why(forge: Forge, query: str, hops: Annotated[int, Query(ge=0)] = 2) -> dict[str, Any]:
    explanation = forge.why(query, hops=hops)
    return {"nodes": len(explanation.nodes), "svg": explanation.to_svg()}


@routes.post("")
def add(request: Request, forge: Forge, form: NewMemory) -> dict[str, str]:
    if form.id and forge.get(form.id):
        raise HTTPException(409, f"The id {form.id!r} is taken. Choose another, or delete that memory first.")
    metadata = json_object(form.metadata, "the metadata")
    request.app.state.before_adding()
    id = forge.remember(
        form.text, id=form.id or None, kind=form.kind, metadata=metadata, steps=form.steps, ttl=form.ttl
    )
    return {"id": id}


@routes.delete("")
def delete(forge: Forge, id: str) -> dict[str, int]:
    return {"deleted": forge.forget(id)}
