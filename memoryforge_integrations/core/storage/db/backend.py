"""The few things that the storage layer needs to know about a kind of database."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table

from ...errors import InvalidInputError

TIMEOUT_VARIABLE = "MEMORYFORGE_TIMEOUT"
_DEFAULT_TIMEOUT_SECONDS = 30
_MAX_TIMEOUT_SECONDS = 86_400


@dataclass(frozen=True)
class Backend:
    embedded: bool
    begin: str
    column_types: Mapping[str, str]
    create_engine: Callable[[URL], Engine]
    insert: Callable[[Table], Any]
    is_transient: Callable[[BaseException], bool]
    is_setup_race: Callable[[BaseException], bool]
    is_missing_table: Callable[[BaseException], bool]
    remedy: Callable[[BaseException], str]
    is_unreachable: Callable[[BaseException], bool] = lambda _: False
    is_ambiguous: Callable[[BaseException], bool] = lambda _: (
        False
    )  # A COMMIT that failed so may have landed.
    unhurried: Callable[[Connection], AbstractContextManager[None]] = lambda _: nullcontext()


def timeout() -> float:
    """How many seconds to wait for an answer or a lock."""
    given = os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT_SECONDS
    with suppress(ValueError):
        if 0 < (seconds := float(given)) <= _MAX_TIMEOUT_SECONDS:
            return seconds
    raise InvalidInputError(
        f"{TIMEOUT_VARIABLE} must be seconds, above 0 and at most {_MAX_TIMEOUT_SECONDS}, not {given!r}."
    )
