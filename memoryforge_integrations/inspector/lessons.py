"""The routes of the Lessons panel."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from .. import Lesson, MemoryForge
from .common import Forge, Page, json_object, page_of, shown

routes = APIRouter(prefix="/lessons")

_RECEIPTS_PER_PAGE = 5


class Correction(BaseModel):
    advice: str
    fix: str = ""
    drop: list[str] = []


class Teaching(Correction):
    tool: str
    args: str = ""
    task: str = ""


class LessonEdit(Correction):
    id: str
    args: list[tuple[str, str]]  # Those of the case to edit, as the page was given them.


class Trial(BaseModel):
    tool: str
    args: str = ""
    false_alarms: float = 0.02


@routes.get("")
def list_lessons(forge: Forge, query: str = "", page: Page = 0) -> dict[str, Any]:
    lessons = forge.experience.lessons()
    if query := query.strip():
        of_run = {receipt.lesson_id for receipt in forge.experience.receipts(query)}
        lessons = [each for each in lessons if each.id in of_run or _mentions(each, query)]
    return page_of(lessons, page)


@routes.get("/one")
def describe(forge: Forge, id: str, page: Page = 0, query: str = "") -> dict[str, Any]:
    """If the search names a run that used the lesson, the receipts are that run's alone."""
    cases, receipts = _cases(forge, id), forge.experience.receipts(lesson_id=id)
    of_run = forge.experience.receipts(query.strip(), lesson_id=id) if query.strip() else []
    return {
        "lesson": shown(next((case for case in cases if case.active), cases[0])),
        "cases": shown(cases),
        "evidence": [(each.created_at, "failed") for each in forge.experience.failures(id)]
        + [(each.created_at, each.action) for each in receipts],
        "run": of_run[0].run if of_run else None,
        "receipts": page_of((of_run or receipts)[::-1], page, _RECEIPTS_PER_PAGE),
    }


@routes.post("")
def teach(forge: Forge, form: Teaching) -> Any:
    args = json_object(form.args, "the arguments")
    return _teach(forge, form.tool, args, form, form.task)


@routes.post("/edit")
def edit(forge: Forge, form: LessonEdit) -> Any:
    for case in _cases(forge, form.id):
        if shown(case)["args"] == form.args:
            if not case.holds_by_args:
                raise HTTPException(409, "This rule is about no one call. Edit its file, or retire it.")
            return _teach(forge, case.tool, case.args, form)
    raise HTTPException(409, "This lesson has changed meanwhile. Reload the page.")


@routes.post("/retire")
def retire(forge: Forge, id: str) -> Any:
    return shown(forge.experience.retire(id))


@routes.post("/try")
def try_call(forge: Forge, form: Trial) -> Any:
    args = json_object(form.args, "the arguments")
    return shown(forge.experience.check(form.tool, args, false_alarms=form.false_alarms))


def _teach(forge: MemoryForge, tool: str, args: dict[str, Any], form: Correction, task: str = "") -> Any:
    fix = json_object(form.fix, "the fix")
    return shown(forge.experience.teach(tool, args, form.advice, fix=fix, drop=form.drop, task=task))


def _cases(forge: MemoryForge, id: str) -> list[Lesson]:
    if cases := forge.experience.cases(id):
        return cases
    raise HTTPException(404, f"There is no lesson {id!r} on this branch.")


def _mentions(lesson: Lesson, query: str) -> bool:
    text = f"{lesson.id} {lesson.tool} {lesson.error} {lesson.advice} {lesson.args}".casefold()
    return all(word in text for word in query.casefold().split())
