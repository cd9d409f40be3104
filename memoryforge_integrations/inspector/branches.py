"""The routes of the Branches panel."""

from dataclasses import asdict
from hashlib import sha256
from typing import Any, Literal

from fastapi import APIRouter

from .. import MemoryForge, MergeConflictError
from .common import PAGE_SIZE, Forge, Page, page_of, shown

routes = APIRouter(prefix="/branches")

OnConflict = Literal["error", "ours", "theirs"]

_PREVIEWED = 5


@routes.post("/snapshot")
def snapshot(forge: Forge, name: str) -> None:
    forge.versions.snapshot(name)


@routes.post("/fork")
def fork(forge: Forge, name: str) -> None:
    forge.versions.fork(name)


@routes.get("/diff")
def diff(forge: Forge, name: str, page: Page = 0) -> dict[str, Any]:
    return _changes(forge, name, asdict(forge.versions.diff(name)), page, PAGE_SIZE)


@routes.get("/merge")
def preview_merge(forge: Forge, name: str, on_conflict: OnConflict, page: Page = 0) -> dict[str, Any]:
    try:
        ids = asdict(forge.versions.merge(name, on_conflict=on_conflict, dry_run=True))
    except MergeConflictError as error:
        ids = {"conflict": error.ids}
    lost = {change: sorted(each) for change, each in ids.items() if change != "added"}
    return _changes(forge, name, ids, page, _PREVIEWED) | {"losses": sha256(repr(lost).encode()).hexdigest()}


@routes.post("/merge")
def merge(forge: Forge, name: str, on_conflict: OnConflict = "error") -> dict[str, int]:
    return _counts(asdict(forge.versions.merge(name, on_conflict=on_conflict)))


@routes.get("/rollback")
def preview_rollback(forge: Forge, name: str, page: Page = 0) -> dict[str, Any]:
    return _changes(forge, name, asdict(forge.versions.diff(name)), page, _PREVIEWED)


@routes.post("/rollback")
def rollback(forge: Forge, name: str) -> dict[str, str]:
    return {"undo": forge.versions.rollback(name)}


@routes.delete("")
def delete(forge: Forge, name: str) -> None:
    forge.versions.delete(name)


def _changes(
    forge: MemoryForge, name: str, ids: dict[str, list[str]], page: int, size: int
) -> dict[str, Any]:
    there = forge.versions.at(name)
    changes = page_of([(change, id) for change in ids for id in ids[change]], page, size)
    changes["items"] = [
        {"change": change, "id": id, "here": _side(forge, id), "there": _side(there, id)}
        for change, id in changes["items"]
    ]
    return changes | {"counts": _counts(ids)}


def _side(forge: MemoryForge, id: str) -> Any:
    """A lesson's text stays the same when it is reworded or retired, so its cases go with it."""
    memory = forge.get(id)
    if memory and memory.kind == "failure":
        return shown(memory) | {"cases": shown(forge.experience.cases(id))}
    return shown(memory)


def _counts(ids: dict[str, list[str]]) -> dict[str, int]:
    return {change: len(each) for change, each in ids.items()}
