"""A client-side timeout for statements. The server's own timeouts are no help once it hangs."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from sqlalchemy import Connection

from .backend import TIMEOUT_VARIABLE

T = TypeVar("T")

_CANCEL_SECONDS = 2
_SCHEMA_CHANGE_FACTOR = 20


class SlowAnswerError(psycopg.OperationalError):
    """The server is alive, but a statement took too long or waited too long for a lock."""


class _NoAnswerError(Exception):
    pass


class TimeoutConnection(psycopg.Connection[Any]):
    seconds = float("inf")

    def wait(self, gen: Generator[Any, Any, T], *args: Any, **options: Any) -> T:
        """psycopg sends every exchange through here, and resumes it several times a second."""
        try:
            return super().wait(_limited(gen, self.seconds), *args, **options)
        except _NoAnswerError:
            alive = self._cancel()
            self.close()
        reason = f"no answer for {self.seconds:g} seconds"
        if alive:
            raise SlowAnswerError(f"{reason}. If the work needs longer, raise {TIMEOUT_VARIABLE}.")
        raise psycopg.OperationalError(reason)

    def _cancel(self) -> bool:
        """Spare the server the abandoned statement. Returns whether it responded."""
        if not psycopg.capabilities.has_cancel_safe():  # The older way to cancel can hang too.
            return False
        try:
            self.cancel_safe(timeout=_CANCEL_SECONDS)
        except psycopg.Error:
            return False
        return True


@contextmanager
def with_long_timeout(connection: Connection) -> Iterator[None]:
    """Allow a schema change more time, since building an index on a large table is slow."""
    driver = connection.connection.driver_connection
    if not isinstance(driver, TimeoutConnection):
        yield
        return
    usual = driver.seconds
    driver.seconds = usual * _SCHEMA_CHANGE_FACTOR
    try:
        yield
    finally:
        driver.seconds = usual


def _limited(exchange: Generator[Any, Any, T], seconds: float) -> Generator[Any, Any, T]:
    deadline = time.monotonic() + seconds
    try:
        wanted = next(exchange)
        while True:
            if ready := (yield wanted):
                deadline = time.monotonic() + seconds
            elif time.monotonic() > deadline:
                raise _NoAnswerError
            wanted = exchange.send(ready)
    except StopIteration as done:
        result: T = done.value
        return result
