"""Deleting the versions that no branch or snapshot shows and that no merge will compare with."""

import bisect
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..storage.db.tables import VERSIONED
from ..storage.rows import lineage, old_versions
from ..storage.rows.branch import Branch, Reader, Writer
from ..storage.rows.old_versions import Version
from ..storage.rows.visibility import Point
from .graph import Graph


class _ReachablePoints:
    """The points from which a namespace's rows can still be looked at."""

    def __init__(self, reader: Reader) -> None:
        graph = Graph(lineage.origins_of(reader))
        self._epochs: defaultdict[int, list[int]] = defaultdict(list)
        for line, epoch in sorted(graph.needed(lineage.tips(reader))):
            self._epochs[line].append(epoch)
        # The last epoch of each line that any of them shows.
        self.reach = {line: epochs[-1] for line, epochs in self._epochs.items()}
        self._parents: dict[int, Point | None] = {}  # Children before their parents.
        for line in sorted({0, *(origin.at.line for origin in graph.origins)}, reverse=True):
            if line in self.reach:
                parent = self._parents[line] = graph.parent(line)
                if parent:
                    self.reach[parent.line] = max(self.reach.get(parent.line, 0), parent.epoch)

    def unseen(self, versions: Sequence[Version]) -> Iterator[Version]:
        """Those of one id's versions, given the oldest first, that can go."""
        seen, hides_something = self._seen(versions), False
        for version in versions:
            if version not in seen or (version.deleted and not hides_something):
                yield version
            else:
                hides_something = True

    def _seen(self, versions: Sequence[Version]) -> set[Version]:
        by_line = {line: list(own) for line, own in itertools.groupby(versions, lambda each: each.line)}
        from_children: defaultdict[int, list[int]] = defaultdict(list)
        seen = set()
        for line, parent in self._parents.items():
            epochs, own = self._epochs[line], by_line.get(line, [])
            if line in from_children:
                epochs = sorted(epochs + from_children[line])
            seen |= {
                v for v in own if bisect.bisect_left(epochs, v.born) < bisect.bisect_left(epochs, v.died)
            }
            # From before the line first wrote the id, one looks through to its parent.
            if parent and epochs and (not own or epochs[0] < own[0].born):
                from_children[parent.line].append(parent.epoch)
        return seen


def collect(branch: Branch, limit: int) -> None:
    """Go through the whole namespace, locking it for `limit` ids at a time."""
    reach = [Point(*point) for point in branch.read(_ReachablePoints).reach.items()]
    for table in VERSIONED:
        maybe_unused = functools.partial(old_versions.maybe_unused, table=table, reach=reach, limit=limit)
        after = ""
        while ids := branch.read(functools.partial(maybe_unused, after=after)):
            branch.maintain(None, functools.partial(_drop_unseen, table, ids))
            after = ids[-1]
    if branch.read(lineage.origins_of):
        branch.maintain(None, _drop_idle_origins)


def _drop_unseen(table: Any, ids: Sequence[str], writer: Writer) -> None:
    viewpoints = _ReachablePoints(writer)
    by_id = itertools.groupby(
        sorted(old_versions.versions_of(writer, table, ids)), lambda version: version.id
    )
    old_versions.drop(writer, table, [each for _, own in by_id for each in viewpoints.unseen(list(own))])


def _drop_idle_origins(writer: Writer) -> None:
    origins, tips = lineage.origins_of(writer), lineage.tips(writer)
    # With main alone left, nothing that was merged can be merged again.
    graph = Graph(origin for origin in origins if origin.is_fork or len(tips) > 1)
    past = graph.past(tips)
    useful = {origin for origin in graph.origins if origin.at.epoch <= past.get(origin.at.line, -1)}
    lineage.drop_origins(writer, set(origins) - useful)
