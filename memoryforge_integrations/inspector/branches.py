"""The routes of the Branches panel."""

from typing import Any, Literal

from fastapi import APIRouter

from .. import Diff
from .common import Forge, Page, page_of, shown

routes = APIRouter(prefix="/branches")


@routes.post("/snapshot")
def snapshot(forge: Forge, name: str) -> None:
    forge.versions.snapshot(name)


@routes.post("/fork")
def fork(forge: Forge, name: str) -> None:
    forge.versions.fork(name)


@routes.get("/diff")
def diff(forge: Forge, name: str, page: Page = 0) -> dict[str, Any]:
    found, there = forge.versions.diff(name), forge.versions.at(name)
    changes = page_of([(change, id) for change in _counts(found) for id in getattr(found, change)], page)
    changes["items"] = [
        {"change": change, "id": id, "here": shown(forge.get(id)), "there": shown(there.get(id))}
        for change, id in changes["items"]
    ]
    return changes | {"counts": _counts(found)}


@routes.post("/merge")
def merge(
    forge: Forge, name: str, on_conflict: Literal["error", "ours", "theirs"] = "error"
) -> dict[str, int]:
    return _counts(forge.versions.merge(name, on_conflict=on_conflict))


@routes.post("/rollback")
def rollback(forge: Forge, name: str) -> dict[str, str]:
    return {"undo": forge.versions.rollback(name)}


@routes.delete("")
def delete(forge: Forge, name: str) -> None:
    forge.versions.delete(name)


def _counts(found: Diff) -> dict[str, int]:
    return {"added": len(found.added), "changed": len(found.changed), "removed": len(found.removed)}
