"""Which version of a row is seen from a point in history.

Each branch writes to its own *line* of history, which is divided into *epochs*. A new epoch begins only
when a snapshot, fork or merge needs the past kept. A version of a row lives from the epoch in which it was
written to the one in which it was replaced. A branch sees its own line and each ancestor's line up to the
fork: these are its *layers*. Of the layers that have a version of an id, the newest wins.
"""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    FromClause,
    Table,
    and_,
    exists,
    false,
    literal_column,
    or_,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

ALIVE = 2**62  # The `died` of a line's newest version.
OPEN = ALIVE - 1  # An epoch that takes in all that a line will ever write.


class Point(NamedTuple):
    """A line's history up to and including an epoch. Later lines and epochs have greater numbers."""

    line: int
    epoch: int


Layers: TypeAlias = tuple[Point, ...]  # The oldest first.


@functools.lru_cache(maxsize=1024)
def visible_in(namespace: str, layers: Layers, table: Table) -> ColumnElement[bool]:
    """The rows that these layers show."""
    row = table.c
    present = and_(row.namespace == namespace, row.deleted == false())
    if len(layers) == 1:
        return and_(present, in_layers(layers, table))
    newer = table.alias("newer")
    replacement = select(newer.c.line).where(
        newer.c.namespace == row.namespace,
        newer.c.id == row.id,
        newer.c.line > row.line,
        newer.c.born <= cutoff(layers[1:], newer),
    )
    # The flag spares nearly every row the lookup, which is why depth costs so little.
    uncovered = or_(row.shadowed == false(), ~exists(replacement.correlate_except(newer)))
    return and_(present, in_layers(layers, table), uncovered)


def in_layers(layers: Layers, table: Table) -> ColumnElement[bool]:
    """The version that each layer has of an id, whether or not a newer layer covers it."""
    row = table.c
    if len(layers) > 1:
        return cutoff(layers, table).between(row.born, row.died - literal_column("1"))
    line, epoch = layers[0]
    return and_(
        row.line == line, row.died == ALIVE if epoch == OPEN else and_(row.born <= epoch, row.died > epoch)
    )


def after_first_epoch(table: Table) -> ColumnElement[bool]:
    """The condition of a partial index, which leaves out the rows of those who never branch."""
    return table.c.born > literal_column("0")  # A planner cannot match the index to a parameter.


def cutoff(points: Iterable[Point], rows: FromClause) -> ColumnElement[int]:
    """The epoch of the point on a row's line; -1 if there is none."""
    # Numbers in the text, so that no depth costs an expression to build or a parameter to bind.
    points, column = list(points), f"{rows.description}.line"
    arms = [f"WHEN {line:d} THEN {epoch:d}" for line, epoch in points]
    # A server plans every statement afresh, and an array costs it less than an arm for each line.
    lines, epochs = _array(line for line, _ in points), _array([-1, *(epoch for _, epoch in points)])
    looked_up = f"({epochs})[coalesce(array_position({lines}, {column}), 0) + 1]"
    return _Either(
        literal_column(f"CASE {column} {' '.join(arms)} ELSE -1 END"),
        literal_column(f"CASE {column} {arms[0]} ELSE {looked_up} END"),
    )


def _array(numbers: Iterable[int]) -> str:
    return f"CAST('{{{','.join(f'{number:d}' for number in numbers)}}}' AS BIGINT[])"


class _Either(FunctionElement[int]):
    """Its first argument on SQLite, and its second on a server."""

    type = BigInteger()
    inherit_cache = True


@compiles(_Either, "sqlite")
def _compile_first(either: _Either, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(either.clauses.clauses[0], **options)


@compiles(_Either)
def _compile_second(either: _Either, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(either.clauses.clauses[1], **options)
