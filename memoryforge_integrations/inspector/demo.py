"""The routes of the Demo panel. It keeps to a namespace of its own."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request

from .. import MemoryForge
from .common import shown

routes = APIRouter(prefix="/demo")

NAMESPACE = "memoryforge-demo"


@routes.post("")
def run(request: Request, afresh: bool) -> dict[str, Any]:
    from ..demo import deployment, runs  # Here, so that the inspector starts without waiting for LangChain.

    forge: MemoryForge = request.app.state.forge.scope(NAMESPACE).versions.checkout("main")
    if afresh:
        forge.forget([each.id for each in forge.experience.lessons() if each.tool == deployment.deploy.name])
    result = runs.run_agent(runs.stand_in(), forge)
    taught = None if result.succeeded else runs.teach(forge)
    lessons = [
        each for each in forge.experience.lessons() if each.id in (taught, *result.recalled_memory_ids)
    ]
    return asdict(result) | {"task": deployment.TASK, "written_memory_id": taught, "lessons": shown(lessons)}
