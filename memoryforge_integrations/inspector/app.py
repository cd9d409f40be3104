"""Putting the inspector together: its page, its routes and its errors."""

import difflib
import mimetypes
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from .. import MemoryForge, MemoryForgeError, MergeConflictError
from . import branches, demo, lessons, memories, overview, runs
from .access import Access
from .common import shown
from .sql_log import REQUESTS_KEPT, SqlLog

_STATIC = Path(__file__).with_name("static")
_NAMESPACES_SUGGESTED = 50


def create_app(
    forge: MemoryForge,
    *,
    token: str,
    database: str,
    branch: str = "main",
    before_adding: Callable[[], None] = lambda: None,
) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, and no module then loads.
    app = FastAPI(openapi_url=None)
    app.state.forge, app.state.before_adding = forge, before_adding
    log: deque[dict[str, Any]] = deque(maxlen=REQUESTS_KEPT)

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/start")
    def start() -> dict[str, str]:
        return {"database": database, "namespace": forge.namespace, "branch": branch, "demo": demo.NAMESPACE}

    @app.get("/api/namespaces")
    def namespaces(query: str = "") -> list[str]:
        found = [name for name in forge.namespaces() if query.casefold() in name.casefold()]
        return found[:_NAMESPACES_SUGGESTED]

    @app.get("/api/versions")
    def versions(namespace: str) -> dict[str, Any]:
        listed, known = forge.scope(namespace).versions.listed(), forge.namespaces()
        others = [] if namespace in known else known
        return {
            "branches": [{"name": "main"}, *shown([each for each in listed if not each.is_snapshot])],
            "snapshots": shown([each for each in listed if each.is_snapshot]),
            "meant": difflib.get_close_matches(namespace, others) or others[:3],
        }

    @app.get("/api/sql")
    async def sql() -> list[dict[str, Any]]:  # On the event loop, where the log is written.
        return list(log)

    for panel in (overview, lessons, runs, memories, branches, demo):
        app.include_router(panel.routes, prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (MemoryForgeError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _error)
    app.add_middleware(SqlLog, forge=forge, log=log)
    app.add_middleware(Access, token=token)
    return app


def _error(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, RequestValidationError):
        problems = (f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())
        return JSONResponse({"error": " ".join(problems)}, 400)
    status = 409 if isinstance(error, MergeConflictError) else 400 if isinstance(error, ValueError) else 503
    return JSONResponse({"error": str(error)}, status)
