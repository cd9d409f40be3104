"""The routes of the Runs panel."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from .. import MemoryForge, Outcome, Receipt, RunReport
from .common import Forge, Page, leading, mentions, page_of, shown

routes = APIRouter(prefix="/runs")


class Feedback(BaseModel):
    id: str
    success: bool
    comment: str = ""


@routes.get("")
def list_runs(forge: Forge, query: str = "", page: Page = 0) -> dict[str, Any]:
    """An id also finds a run that is too old for the list."""
    runs = (query.strip() and forge.experience.runs(query.strip())) or [
        run
        for run in forge.experience.runs()
        if mentions(query, run.id, run.task, *(s.tool for s in run.steps))
    ]
    return page_of(list(map(_summary, runs)), page)


@routes.get("/one")
def describe(forge: Forge, id: str) -> dict[str, Any]:
    run = _run(forge, id)
    used = {step.lesson_id for step in run.steps if isinstance(step, Receipt)}
    rules = {id: leading(cases).told for id in used if (cases := forge.experience.cases(id))}
    return _summary(run) | {"steps": shown(run.steps), "rules": rules}


@routes.post("/feedback")
def feedback(forge: Forge, form: Feedback) -> None:
    forge.experience.feedback(_run(forge, form.id).id, form.success, form.comment.strip())


def _run(forge: MemoryForge, id: str) -> RunReport:
    if found := forge.experience.runs(id):
        return found[0]
    raise HTTPException(404, f"There is no run {id!r} on this branch. An old one may have been pruned.")


def _summary(run: RunReport) -> dict[str, Any]:
    calls = [step for step in run.steps if isinstance(step, Outcome)]
    return {
        name: getattr(run, name) for name in ("id", "task", "created_at", "success", "comment", "held_out")
    } | {
        "calls": len(calls),
        "failures": sum(call.ending == "failed" for call in calls),
        "holds": sum(isinstance(step, Receipt) and step.action == "held" for step in run.steps),
    }
