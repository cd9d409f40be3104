"""The few things that the storage layer needs to know about a kind of database."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import URL, Engine, Table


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
