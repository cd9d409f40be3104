"""Which version of a row is seen from a point in history.

A branch writes to a *line*. A row lives from the *epoch* in which it was born to the one in which
it died, and epochs advance only when a snapshot, fork or merge needs the past kept. A line that was
forked sees its ancestors up to the epoch of each fork: these are its *layers*. Of the layers that
have a version of an id, the newest wins.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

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

ALIVE = 2**62  # The `died` of a line's newest version.
OPEN = ALIVE - 1  # An epoch that takes in all that a line will ever write.


class Point(NamedTuple):
    """A line's history up to and including an epoch. Later lines and epochs have greater numbers."""

    line: int
    epoch: int


Layers: TypeAlias = tuple[Point, ...]  # The oldest first.


@functools.lru_cache(maxsize=1024)
def held_by(namespace: str, layers: Layers, table: Table) -> ColumnElement[bool]:
    """The rows that these layers show."""
    row = table.c
    present = and_(row.namespace == namespace, row.deleted == false())
    if len(layers) == 1:
        line, epoch = layers[0]
        alive = row.died == ALIVE if epoch == OPEN else and_(row.born <= epoch, row.died > epoch)
        return and_(present, row.line == line, alive)
    newer = table.alias(f"{table.name}_newer")
    replacement = select(newer.c.line).where(
        newer.c.namespace == row.namespace,
        newer.c.id == row.id,
        newer.c.line > row.line,
        newer.c.born <= cutoff(layers[1:], newer),
    )
    # The flag spares nearly every row the lookup, which is why depth costs so little.
    uncovered = or_(row.shadowed == false(), ~exists(replacement.correlate_except(newer)))
    return and_(present, spans(layers, table), uncovered)


def spans(layers: Layers, table: Table) -> ColumnElement[bool]:
    """The version that each layer has of an id, whether or not a newer layer covers it."""
    return cutoff(layers, table).between(table.c.born, table.c.died - literal_column("1"))


def after_first_epoch(table: Table) -> ColumnElement[bool]:
    """The condition of a partial index, which leaves out the rows of those who never branch."""
    return table.c.born > literal_column("0")  # A planner cannot match the index to a parameter.


def cutoff(points: Iterable[Point], rows: FromClause) -> ColumnElement[int]:
    """The epoch of the point on a row's line; -1 if there is none."""
    # Numbers in the text, so that no depth costs an expression to build or a parameter to bind.
    arms = " ".join(f"WHEN {line:d} THEN {epoch:d}" for line, epoch in points)
    return literal_column(f"CASE {rows.description}.line {arms} ELSE -1 END", BigInteger)
