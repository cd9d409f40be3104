"""Inserting rows, however many and however large. SQLAlchemy's work on each would exceed the database's."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Column, Connection, Dialect, Double, Table, Text, TextClause, bindparam, text
from sqlalchemy.types import TypeDecorator, TypeEngine, UserDefinedType

_ROWS_WORTH_ARRAYS = 4
_ROWS_PER_STATEMENT = 500
_CHARACTERS_PER_STATEMENT = 3_000_000  # Of up to 4 bytes each. CockroachDB takes 16 MiB.
_LONG_VALUE = 100_000


def bound(
    connection: Connection, table: Table, shared: Mapping[str, Any], given: Mapping[str, Sequence[Any]]
) -> dict[str, list[Any]]:
    """Rows with distinct keys, given by column, in the form that the driver takes.

    All of the rows have the `shared` values. A column that is left out is NULL.
    """
    converters, count = _converters(table, connection.dialect), len(given["id"])
    columns = {name: _converted(converters[name], [value]) * count for name, value in shared.items()}
    for name, values in given.items():
        if any(value is not None for value in values):
            columns[name] = _converted(converters[name], values)
    return columns


def on_sqlite(
    connection: Connection, table: Table, columns: Mapping[str, list[Any]], *, replace: bool
) -> int:
    """Run one statement for each row, which is quickest where there is no round trip."""
    statement = _insertion(
        table, tuple(columns), f"VALUES ({', '.join('?' * len(columns))})", replace=replace
    )
    return connection.exec_driver_sql(statement, list(zip(*columns.values(), strict=True))).rowcount


def on_server(
    connection: Connection, table: Table, columns: Mapping[str, list[Any]], *, replace: bool
) -> int:
    """Send as few statements as CockroachDB's limit on their size allows."""
    count = len(columns["id"])
    characters = sum(len(value) for values in columns.values() for value in values if type(value) is str)
    if count <= _ROWS_PER_STATEMENT and characters <= _CHARACTERS_PER_STATEMENT:
        return _send(connection, table, columns, replace)
    if count == 1:
        return _send_in_pieces(
            connection, table, {name: value for name, (value,) in columns.items()}, replace
        )
    halves = slice(count // 2), slice(count // 2, count)
    parts = ({name: values[half] for name, values in columns.items()} for half in halves)
    return sum(on_server(connection, table, part, replace=replace) for part in parts)


@functools.lru_cache(maxsize=256)
def _insertion(table: Table, names: tuple[str, ...], source: str, *, replace: bool) -> str:
    """An INSERT of these columns from `source`. A row that is there is replaced whole, or else kept."""
    key = table.primary_key.columns.keys()
    changes = ", ".join(f"{each.name} = excluded.{each.name}" for each in table.c if each.name not in key)
    action = f"UPDATE SET {changes}" if replace else "NOTHING"
    return (
        f"INSERT INTO {table.name} ({', '.join(names)}) {source} ON CONFLICT ({', '.join(key)}) DO {action}"
    )


@functools.lru_cache(maxsize=64)
def _converters(table: Table, dialect: Dialect) -> dict[str, Callable[[Any], Any] | None]:
    return {
        column.name: _as_float
        if isinstance(column.type, Double)
        else column.type.dialect_impl(dialect).bind_processor(dialect)
        for column in table.c
    }


def _as_float(number: float | None) -> float | None:
    """The driver would send a whole number as an integer, and CockroachDB does not mix the two."""
    return None if number is None else float(number)


def _converted(convert: Callable[[Any], Any] | None, values: Sequence[Any]) -> list[Any]:
    return list(map(convert, values) if convert else values)


def _send(connection: Connection, table: Table, columns: Mapping[str, list[Any]], replace: bool) -> int:
    names, count, given = tuple(columns), len(columns["id"]), columns
    # With an array for each column, a server plans one short statement. Vectors go in the plainer form,
    # which CockroachDB's own client uses, since their index costs far more than the planning.
    if count >= _ROWS_WORTH_ARRAYS and "embedding" not in columns:
        source = _from_arrays(table, names, connection.dialect)
    else:
        source = _from_values(table, names, connection.dialect, count)
        given = {f"{name}_{n}": value for name, values in columns.items() for n, value in enumerate(values)}
    return connection.exec_driver_sql(_insertion(table, names, source, replace=replace), given).rowcount


def _send_in_pieces(connection: Connection, table: Table, row: Mapping[str, Any], replace: bool) -> int:
    """Insert a row without its long values, and then append each of them. It must be in a transaction."""
    long = {name: value for name, value in row.items() if type(value) is str and len(value) > _LONG_VALUE}
    if "filterable" in long:
        long["metadata"] = row["metadata"]
    if not _send(connection, table, {name: [row[name]] for name in row if name not in long}, replace):
        return 0
    key = {name: row[name] for name in table.primary_key.columns.keys()}  # noqa: SIM118
    its_row = " AND ".join(f"{name} = %({name})s" for name in key)

    def update(change: str, **given: str) -> None:
        connection.exec_driver_sql(f"UPDATE {table.name} SET {change} WHERE {its_row}", key | given)

    def append(name: str, value: str) -> None:
        for start in range(0, len(value), _CHARACTERS_PER_STATEMENT):
            piece = value[start : start + _CHARACTERS_PER_STATEMENT]
            update(f"{name} = coalesce({name}, '') || CAST(%(piece)s AS TEXT)", piece=piece)

    if filterable := long.pop("filterable", None):
        # Part of a document is not JSONB, so it is put together in a column of text.
        append("metadata", filterable)
        update("filterable = CAST(metadata AS JSONB), metadata = NULL")
    for name, value in long.items():
        append(name, value)
    return 1


@functools.lru_cache(maxsize=256)
def _from_values(table: Table, names: tuple[str, ...], dialect: Dialect, count: int) -> str:
    types = {name: _stored_type(table.c[name], dialect).compile(dialect) for name in names}
    rows = (", ".join(f"CAST(%({name}_{n})s AS {types[name]})" for name in names) for n in range(count))
    return f"VALUES ({'), ('.join(rows)})"


@functools.lru_cache(maxsize=64)
def _from_arrays(table: Table, names: tuple[str, ...], dialect: Dialect) -> str:
    arrays, values = zip(*(_through_array(table.c[name], dialect) for name in names), strict=True)
    return f"SELECT {', '.join(values)} FROM unnest({', '.join(arrays)}) AS given ({', '.join(names)})"


def _through_array(column: Column[Any], dialect: Dialect) -> tuple[str, str]:
    """The array that carries a column, and the column's value from an element. Our own types go as text."""
    stored = _stored_type(column, dialect)
    carried = Text() if isinstance(stored, UserDefinedType) else stored
    form = "b" if isinstance(carried, Text) else "s"  # In binary, no text is searched for what to escape.
    return (
        f"CAST(%({column.name}){form} AS {carried.compile(dialect)}[])",
        f"CAST({column.name} AS {stored.compile(dialect)})",
    )


def _stored_type(column: Column[Any], dialect: Dialect) -> TypeEngine[Any]:
    return column.type.load_dialect_impl(dialect) if isinstance(column.type, TypeDecorator) else column.type


@functools.cache
def upsert_into(table: Table) -> TextClause:
    """As text, because SQLAlchemy would compile an ON CONFLICT clause again for every write."""
    columns = tuple(table.c.keys())
    statement = _insertion(table, columns, f"VALUES (:{', :'.join(columns)})", replace=True)
    return text(statement).bindparams(*(bindparam(column.name, type_=column.type) for column in table.c))
