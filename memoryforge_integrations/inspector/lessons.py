"""The routes of the Lessons panel."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from .. import Lesson, MemoryForge
from .common import Forge, Page, json_object, leading, mentions, page_of, shown

routes = APIRouter(prefix="/lessons")

_RECEIPTS_PER_PAGE = 5
_EXAMPLES = 3
_NOT_AS_IT_WAS = ("[REDACTED]", "[…]")


class Teaching(BaseModel):
    tool: str
    advice: str
    args: str = ""
    fix: str = ""
    drop: list[str] = []
    task: str = ""

    def call(self) -> dict[str, Any]:
        if _is_altered(self.args + self.fix):
            raise HTTPException(
                400, "A value was redacted or cut when it was stored. Type the real one, or leave it out."
            )
        args, fix = json_object(self.args, "the arguments"), json_object(self.fix, "the fix")
        return {"tool": self.tool, "args": args, "fix": fix, "drop": self.drop}


class Rewording(BaseModel):
    rule: str
    # The rest is the case to edit, as the page was given it.
    id: str
    args: list[tuple[str, str]]
    advice: str
    was: str


class Trial(BaseModel):
    tool: str
    args: str = ""
    false_alarms: float = 0.02


@routes.get("")
def list_lessons(forge: Forge, query: str = "", page: Page = 0) -> dict[str, Any]:
    lessons = forge.experience.lessons()
    if query := query.strip():
        found = {step.lesson_id for run in forge.experience.runs(query) for step in run.steps} | {
            each.id
            for each in forge.experience.cases()
            if mentions(
                query, each.id, each.tool, each.error, each.advice, each.rule, each.args, each.fix or ""
            )
        }
        lessons = [each for each in lessons if each.id in found]
    return page_of(lessons, page)


@routes.get("/one")
def describe(forge: Forge, id: str, page: Page = 0, query: str = "") -> dict[str, Any]:
    """If the search names a run that used the lesson, the receipts are that run's alone."""
    cases, receipts = _cases(forge, id), forge.experience.receipts(lesson_id=id)
    of_run = forge.experience.receipts(query.strip(), lesson_id=id) if query.strip() else []
    return {
        "lesson": shown(leading(cases)),
        "cases": shown(cases),
        "evidence": [(each.created_at, "failed") for each in forge.experience.failures(id)]
        + [(each.created_at, each.action) for each in receipts],
        "run": of_run[0].run if of_run else None,
        "receipts": page_of((of_run or receipts)[::-1], page, _RECEIPTS_PER_PAGE),
    }


@routes.post("/preview")
def preview(forge: Forge, form: Teaching) -> dict[str, Any]:
    found = forge.experience.preview(**form.call())
    return {
        "good_calls": found.good_calls,
        "held": len(found.held),
        "examples": shown(found.held[-_EXAMPLES:]),
        "replaces": shown(found.replaces),
    }


@routes.post("")
def teach(forge: Forge, form: Teaching) -> Any:
    return shown(forge.experience.teach(advice=form.advice, task=form.task, **form.call()))


@routes.post("/reword")
def reword(forge: Forge, form: Rewording) -> Any:
    for case in _cases(forge, form.id):
        if (shown(case)["args"], case.advice, case.rule) == (form.args, form.advice, form.was):
            return shown(forge.experience.reword(case, form.rule.strip()))
    raise HTTPException(409, "This lesson has changed meanwhile. Copy your text, and reload the page.")


@routes.post("/retire")
def retire(forge: Forge, id: str) -> Any:
    return shown(forge.experience.retire(id))


@routes.post("/try")
def try_call(forge: Forge, form: Trial) -> Any:
    args = json_object(form.args, "the arguments")
    verdict = forge.experience.check(form.tool.strip(), args, false_alarms=form.false_alarms)
    return shown(verdict) | {"is_altered": _is_altered(form.args)}


def _is_altered(stored: str) -> bool:
    return any(mark in stored for mark in _NOT_AS_IT_WAS)


def _cases(forge: MemoryForge, id: str) -> list[Lesson]:
    if cases := forge.experience.cases(id):
        return cases
    raise HTTPException(404, f"There is no lesson {id!r} on this branch.")
