"""Inserting many rows at once. SQLAlchemy's work on each row would cost more than the database's."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Column, Connection, Dialect, Table, Text
from sqlalchemy.types import TypeDecorator, UserDefinedType

_ROWS_PER_STATEMENT = 500
_CHARACTERS_PER_STATEMENT = 2_000_000  # CockroachDB takes 16 MiB.


def bound(
    connection: Connection, table: Table, shared: Mapping[str, Any], given: Mapping[str, Sequence[Any]]
) -> dict[str, list[Any]]:
    """Rows with distinct keys, given by column, in the form that the driver takes.

    All of the rows have the `shared` values. A column that is left out is NULL.
    """
    dialect, count = connection.dialect, len(given["id"])
    columns = {name: _bound(table.c[name], dialect, [value]) * count for name, value in shared.items()}
    for name, values in given.items():
        if any(value is not None for value in values):
            columns[name] = _bound(table.c[name], dialect, values)
    return columns


def as_rows(connection: Connection, table: Table, columns: Mapping[str, list[Any]], *, replace: bool) -> int:
    """Run one statement for each row, which is quickest where there is no round trip."""
    statement = insertion(table, list(columns), f"VALUES ({', '.join('?' * len(columns))})", replace=replace)
    return connection.exec_driver_sql(statement, list(zip(*columns.values(), strict=True))).rowcount


def as_arrays(
    connection: Connection, table: Table, columns: Mapping[str, list[Any]], *, replace: bool
) -> int:
    """Send each column as one array, so that a server plans one short statement."""
    statement = _from_arrays(table, tuple(columns), connection.dialect, replace)
    return _send(connection, statement, columns, len(columns["id"]))


def _bound(column: Column[Any], dialect: Dialect, values: Sequence[Any]) -> list[Any]:
    convert = column.type.dialect_impl(dialect).bind_processor(dialect)
    return list(map(convert, values) if convert else values)


def _send(connection: Connection, statement: str, columns: Mapping[str, list[Any]], count: int) -> int:
    characters = sum(len(value) for values in columns.values() for value in values if type(value) is str)
    if count == 1 or (count <= _ROWS_PER_STATEMENT and characters <= _CHARACTERS_PER_STATEMENT):
        return connection.exec_driver_sql(statement, columns).rowcount
    written = 0
    for half in (range(count // 2), range(count // 2, count)):
        part = {name: values[half.start : half.stop] for name, values in columns.items()}
        written += _send(connection, statement, part, len(half))
    return written


@functools.lru_cache(maxsize=64)
def _from_arrays(table: Table, names: tuple[str, ...], dialect: Dialect, replace: bool) -> str:
    arrays, values = zip(*(_through_array(table.c[name], dialect) for name in names), strict=True)
    source = f"SELECT {', '.join(values)} FROM unnest({', '.join(arrays)}) AS given ({', '.join(names)})"
    return insertion(table, names, source, replace=replace)


def insertion(table: Table, names: Sequence[str], source: str, *, replace: bool) -> str:
    """An INSERT of these columns from `source`. A row that is there is replaced whole, or else kept."""
    key = table.primary_key.columns.keys()
    changes = ", ".join(f"{each.name} = excluded.{each.name}" for each in table.c if each.name not in key)
    action = f"UPDATE SET {changes}" if replace else "NOTHING"
    return (
        f"INSERT INTO {table.name} ({', '.join(names)}) {source} ON CONFLICT ({', '.join(key)}) DO {action}"
    )


def _through_array(column: Column[Any], dialect: Dialect) -> tuple[str, str]:
    """The array that carries a column, and the column's value from an element. Our own types go as text."""
    stored = column.type.load_dialect_impl(dialect) if isinstance(column.type, TypeDecorator) else column.type
    carried = Text() if isinstance(stored, UserDefinedType) else stored
    form = "b" if isinstance(carried, Text) else "s"  # In binary, no text is searched for what to escape.
    return (
        f"CAST(%({column.name}){form} AS {carried.compile(dialect)}[])",
        f"CAST({column.name} AS {stored.compile(dialect)})",
    )
