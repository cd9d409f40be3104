"""The routes of the Memories panel."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel

from .. import Memory, MemoryForge
from .common import PAGE_SIZE, Forge, Page, json_object, shown

routes = APIRouter(prefix="/memories")


class NewMemory(BaseModel):
    text: str
    kind: str = "semantic"
    id: str = ""
    metadata: str = ""
    steps: list[str] = []
    ttl: float | None = None


class Edit(BaseModel):
    id: str
    was: tuple[str, list[str], list[tuple[str, str]]]  # The text, steps and metadata that the page showed.
    text: str
    metadata: str = ""
    steps: list[str] = []
    keep_history: bool = False


class Link(BaseModel):
    source: str
    target: str
    relation: str


class Erasure(BaseModel):
    user: str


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


@routes.get("/one")
def describe(forge: Forge, id: str) -> dict[str, Any]:
    ends = ((edge, forge.get(edge.target if edge.source == id else edge.source)) for edge in forge.links(id))
    return {
        "memory": shown(_memory(forge, id)),
        "history": shown(forge.history(id)),
        "deleted_with_it": [each.text for each in forge.history(id, same_id=True) if each.id != id],
        "links": [shown(edge) | {"other": shown(other)} for edge, other in ends if other],
    }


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


@routes.post("/edit")
def edit(request: Request, forge: Forge, form: Edit) -> None:
    old, metadata = _memory(forge, form.id), json_object(form.metadata, "the metadata")
    if (old.text, old.steps, shown(old)["metadata"]) != form.was or old.valid_until:
        raise HTTPException(409, "This memory has changed meanwhile. Copy your text, and reload the page.")
    if repr((form.text, metadata, form.steps)) == repr((old.text, old.metadata, old.steps)):
        return
    ends_the_old = form.keep_history and (form.text, form.steps) != (old.text, old.steps)
    request.app.state.before_adding()
    forge.remember(
        form.text,
        id=old.id,
        kind=old.kind,
        metadata=metadata,
        steps=form.steps,
        ttl=old.expires_at - datetime.now(UTC) if old.expires_at else None,
        pinned=old.pinned,
        created_at=None if ends_the_old else old.created_at,
        replaces=old.id if ends_the_old else None,
    )


@routes.post("/pin")
def pin(forge: Forge, id: str, pinned: bool) -> None:
    forge.pin(id, pinned=pinned)


@routes.post("/link")
def link(forge: Forge, form: Link) -> None:
    forge.relate(form.source, form.target, form.relation.strip())


@routes.post("/unlink")
def unlink(forge: Forge, form: Link) -> None:
    forge.unrelate(form.source, form.target, form.relation)


@routes.post("/erase/preview")
def preview_erasure(forge: Forge, form: Erasure) -> dict[str, str | None]:
    own = f"{forge.namespace}/{form.user}"
    return {"own_namespace": own if own in forge.namespaces() else None}


@routes.post("/erase")
def erase(forge: Forge, form: Erasure) -> dict[str, int]:
    return {"erased": forge.erase(user=form.user)}


@routes.delete("")
def delete(forge: Forge, id: str) -> dict[str, int]:
    return {"deleted": forge.forget(id)}


def _memory(forge: MemoryForge, id: str) -> Memory:
    if memory := forge.get(id):
        return memory
    raise HTTPException(404, f"There is no memory {id!r} on this branch.")
