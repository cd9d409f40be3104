"""The shape of a namespace's history: what lies behind a point, and what two points have in common."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable

from ..storage.rows.lineage import Origin
from ..storage.rows.visibility import Layers, Point


class Graph:
    def __init__(self, origins: Iterable[Origin]) -> None:
        self.origins = sorted(origins)
        self._of_line: defaultdict[int, list[Origin]] = defaultdict(list)
        for origin in self.origins:
            self._of_line[origin.at.line].append(origin)

    def parent(self, line: int) -> Point | None:
        """Where the line was forked from."""
        return next((origin.source for origin in self._of_line[line][:1] if origin.is_fork), None)

    def layers(self, point: Point) -> Layers:
        layers = [point]
        while parent := self.parent(layers[-1].line):
            layers.append(parent)
        return tuple(reversed(layers))

    def past(self, points: Iterable[Point]) -> dict[int, int]:
        """The last epoch of each line that these points include, through forks and merges."""
        reached: dict[int, int] = {}
        pending = list(points)
        while pending:
            line, epoch = pending.pop()
            if (known := reached.get(line, -1)) < epoch:
                reached[line] = epoch
                pending += self._sources(line, known, epoch)
        return reached

    def bases(self, ours: Iterable[Point], theirs: Point) -> list[Point]:
        """The latest points that both sides include. There are several after merges that cross."""
        one, other = self.past(ours), self.past([theirs])
        common = [Point(line, min(epoch, other[line])) for line, epoch in one.items() if line in other]
        behind = self.past(source for line, epoch in common for source in self._sources(line, -1, epoch))
        return sorted(point for point in common if behind.get(point.line, -1) < point.epoch)

    def needed(self, tips: Iterable[Point]) -> set[Point]:
        """The tips, and every point that a merge between them or their descendants may take as a base."""
        needed = set(tips)
        points = sorted({*needed, *(point for origin in self.origins for point in origin)})
        successors: defaultdict[Point, list[Point]] = defaultdict(list)
        for earlier, later in itertools.pairwise(points):
            if earlier.line == later.line:
                successors[earlier].append(later)
        for at, source in self.origins:
            successors[source].append(at)
        # A point is no base if all who include it also include one and the same later point.
        includers: dict[Point, int] = {}  # A bit for each needed point that includes this one.
        for point in sorted(points, key=lambda point: -point.epoch):
            inherited, bits = [includers[later] for later in successors[point]], 0
            for each in inherited:
                bits |= each
            if point in needed or (bits and bits not in inherited):
                needed.add(point)
                bits |= 1 << len(includers)
            includers[point] = bits
        return needed

    def _sources(self, line: int, after: int, until: int) -> list[Point]:
        origins = self._of_line[line]
        start, stop = (
            bisect.bisect(origins, epoch, key=lambda origin: origin.at.epoch) for epoch in (after, until)
        )
        return [origin.source for origin in origins[start:stop]]
