"""How a mirror's columns are read: from SQLite all at once, and from a server a page at a time.

A query's first column is the memory's id. Values come in the form in which SQLite stores them.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sqlalchemy import ColumnElement, Select, and_, bindparam, func, or_, select, true

from ...util.clock import microseconds
from ..db.statement_cache import CompiledSelect
from ..db.tables import clocks, memories
from ..rows.branch import Branch, Head, Reader, chunks
from ..rows.visibility import ALIVE

Page: TypeAlias = Sequence[Sequence[Any]]
OnPage: TypeAlias = Callable[[Page], None]

LOCAL_PAGE = 2048
_SERVER_PAGE = 250
_LONGEST_CATCH_UP = 2000


class FeedPosition(NamedTuple):
    head: Head  # Every change up to here has been taken.
    unread_after: str | None = None  # The first reading of the branch has only got as far as this id.


class TooManyChangesError(Exception):
    """More was written than one search should wait for."""


def from_sqlite(
    branch: Branch, reader: Reader, query: Select[Any], known: FeedPosition | None, on_page: OnPage
) -> FeedPosition | None:
    """Pass `on_page` the rows written since `known` or, if that is None, all the rows of the branch.

    Returns None if the log was trimmed after the clock was read, so that a deletion may be missing.
    """
    for page in pages(reader, query, known and known.head):
        on_page(page)
    return FeedPosition(reader.head) if known is None or branch.has_log_since(known.head, reader) else None


def from_a_server(
    branch: Branch, reader: Reader, query: Select[Any], known: FeedPosition | None, on_page: OnPage
) -> FeedPosition | None:
    """As `from_sqlite`, but each call of the first load reads only one page."""
    head = reader.head
    if known and (positions := _log_positions(head, known.head)):
        given = {
            f"{name}{n}": value for n, position in enumerate(positions) for name, value in position.items()
        }
        given |= {"branch": branch.name, "limit": _LONGEST_CATCH_UP + 1}
        changed = reader.connection.execute(_in_server_log(query, len(positions)), given).all()
        if changed[0].horizons != sum(head.horizons.values()):
            return None
        if len(changed) > _LONGEST_CATCH_UP:
            raise TooManyChangesError
        _deliver([row[1:] for row in changed if row.id is not None], on_page)
    if (after := known.unread_after if known else "") is None:
        return FeedPosition(head)
    given = {"after": after, "limit": _SERVER_PAGE}
    page = reader.connection.execute(_next_page(query, head.sees(memories)), given).all()
    _deliver(page, on_page)
    return FeedPosition(head, page[-1][0] if len(page) == _SERVER_PAGE else None)


def by_ids(reader: Reader, query: Select[Any], ids: Sequence[str], on_page: OnPage) -> None:
    """Pass `on_page` the rows of those of these memories that the branch holds."""
    for batch in chunks(ids):
        chosen = query.where(reader.head.sees(memories), memories.c.id.in_(batch))
        _deliver(reader.connection.execute(chosen).all(), on_page)


def pages(reader: Reader, query: Select[Any], since: Head | None) -> Iterator[Page]:
    """On SQLite, the memories written since then, or all that the branch holds."""
    head = reader.head
    if since is None:
        prepared, positions = _in_branch(query, head.sees(memories)), [dict[str, object]()]
    else:
        prepared, positions = _in_local_log(query), _log_positions(head, since)
    page: list[Any] = []
    for position in positions:
        with closing(prepared.cursor(reader.connection, **position)) as rows:
            while more := rows.fetchmany(LOCAL_PAGE - len(page)):
                page += more
                if len(page) == LOCAL_PAGE:
                    yield list(zip(*page, strict=True))
                    page = []
    if page:
        yield list(zip(*page, strict=True))


def _log_positions(head: Head, since: Head) -> list[dict[str, object]]:
    """For each shard that was written to since then, where its unread part of the log begins."""
    return [
        {"namespace": head.namespace, "line": head.line, "shard": shard, "tick": known}
        for shard, tick in head.ticks.items()
        if tick != (known := since.ticks.get(shard, 0))
    ]


def _after_position(suffix: object = "") -> ColumnElement[bool]:
    row = memories.c
    log = (row[name] == bindparam(f"{name}{suffix}") for name in ("namespace", "line", "shard"))
    return and_(*log, row.tick > bindparam(f"tick{suffix}"), row.died == ALIVE)


def _deliver(rows: Sequence[Sequence[Any]], on_page: OnPage) -> None:
    if rows:
        on_page([list(map(_as_stored, column)) for column in zip(*rows, strict=True)])


def _as_stored(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.astype("<f4").tobytes()
    return microseconds(value) if isinstance(value, datetime) else value


@functools.lru_cache(maxsize=256)
def _in_branch(query: Select[Any], visible: ColumnElement[bool]) -> CompiledSelect:
    return CompiledSelect(query.where(visible))


@functools.lru_cache(maxsize=64)
def _in_local_log(query: Select[Any]) -> CompiledSelect:
    return CompiledSelect(query.where(_after_position()))


@functools.lru_cache(maxsize=256)
def _in_server_log(query: Select[Any], shards: int) -> Select[Any]:
    """The query for the changed rows.

    It returns at least one row, and each row begins with the sum of the horizons, so that one statement
    also tells whether the log was trimmed.
    """
    clock = select(func.sum(clocks.c.horizon).label("horizons")).where(
        clocks.c.namespace == bindparam("namespace0"),
        clocks.c.branch == bindparam("branch"),
        clocks.c.line == bindparam("line0"),
    )
    now, log = clock.subquery(), query.where(or_(*map(_after_position, range(shards))))
    changed = log.limit(bindparam("limit")).subquery()
    return select(now, changed).outerjoin_from(now, changed, true())


@functools.lru_cache(maxsize=256)
def _next_page(query: Select[Any], visible: ColumnElement[bool]) -> Select[Any]:
    unread = query.where(visible, memories.c.id > bindparam("after"))
    return unread.order_by(memories.c.id).limit(bindparam("limit"))
