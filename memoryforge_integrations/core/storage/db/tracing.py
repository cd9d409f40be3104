"""Collecting the statements that a block of code sends, with their times."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from sqlalchemy import Connection, Engine, event

from ...records import Statement

_STARTED = "memoryforge_started"

_open_traces: ContextVar[tuple[tuple["Tracer", list[Statement]], ...]] = ContextVar("traces", default=())


class Tracer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._listening = False
        self._lock = threading.Lock()

    @contextmanager
    def trace(self) -> Iterator[list[Statement]]:
        self._listen()
        statements: list[Statement] = []
        token = _open_traces.set((*_open_traces.get(), (self, statements)))
        try:
            yield statements
        finally:
            _open_traces.reset(token)

    def commit(self, connection: Connection) -> None:
        """The driver sends COMMIT itself, past the listeners, and it is often a write's slowest part."""
        started = time.perf_counter()
        connection.commit()
        self._note("COMMIT", started)

    def _listen(self) -> None:
        # Only at first use, since a listener slows down every statement.
        with self._lock:
            if not self._listening:
                event.listen(self._engine, "before_cursor_execute", self._before)
                event.listen(self._engine, "after_cursor_execute", self._after)
                self._listening = True

    def _before(self, connection: Connection, *_: Any) -> None:
        connection.info[_STARTED] = time.perf_counter()

    def _after(self, connection: Connection, _cursor: Any, sql: str, *_: Any) -> None:
        if started := connection.info.pop(_STARTED, None):
            self._note(sql, started)

    def _note(self, sql: str, started: float) -> None:
        for tracer, statements in _open_traces.get():
            if tracer is self:
                statements.append(Statement(sql, time.perf_counter() - started))
