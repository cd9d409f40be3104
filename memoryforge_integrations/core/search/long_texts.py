"""Finding a long memory by the vector of any of its parts."""

from dataclasses import replace
from typing import NamedTuple

from ..filters import Selection
from ..records import PART_KIND, USER_KINDS
from ..storage.index.base import FetchedRow, Index, QueryVector
from ..storage.rows import parts
from ..storage.rows.branch import Reader

_WIDENING = 4


class Nearest(NamedTuple):
    rows: list[FetchedRow]  # A long memory has the cosine of its nearest part.
    parts: dict[str, float]  # The cosines of the parts that were met, by their text.


def nearest(index: Index, reader: Reader, query: QueryVector, selection: Selection, count: int) -> Nearest:
    """The `count` nearest of the selection's memories, nearest first."""
    has_parts = not set(USER_KINDS).isdisjoint(selection.kinds)
    with_parts = replace(selection, kinds=(*selection.kinds, PART_KIND)) if has_parts else selection
    asked = count
    while True:
        found = index.nearest(reader, query, with_parts, asked)
        cut = [row for row in found if row.entry.memory.kind == PART_KIND]
        if not cut:
            return Nearest(found, {})
        ids = list({parts.whole_of(row.entry)[0] for row in cut})
        wholes = {row.entry.vector_key: row for row in index.fetch(reader, query, ids)}
        best: dict[str, FetchedRow] = {}
        for row in found:
            whole = wholes.get(parts.whole_of(row.entry)) if row.entry.memory.kind == PART_KIND else row
            if whole and selection.admits(whole.entry.memory):
                best.setdefault(whole.entry.memory.id, whole._replace(cosine=row.cosine))
        if len(best) >= count or len(found) < asked:
            return Nearest(
                list(best.values())[:count], {row.entry.memory.text: row.cosine or 0.0 for row in cut}
            )
        asked *= _WIDENING
