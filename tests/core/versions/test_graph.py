"""The graph's shortcuts against brute force, on more tangled histories than a database test has time for."""

import itertools
import random

import pytest

from memoryforge_integrations.core.storage.rows.lineage import Origin
from memoryforge_integrations.core.storage.rows.visibility import Point
from memoryforge_integrations.core.versions.graph import Graph


def random_history(rng):
    """The origins, the tips that were not deleted, and every point with all the points behind it."""
    origins, tips, behind = [], {0: Point(0, 0)}, {Point(0, 0): set()}
    snapshots = []

    def start(point, *parents):
        behind[point] = {each for parent in parents for each in (parent, *behind[parent])}
        tips[point.line] = point

    for number in range(1, 30):
        ours, theirs = rng.choice(list(tips.values())), rng.choice([*tips.values(), *snapshots])
        if tips.get(theirs.line) == theirs:
            start(Point(theirs.line, number), theirs)
        if rng.random() < 0.3:
            snapshots.append(theirs)
        elif ours.line == theirs.line or rng.random() < 0.2:
            origins.append(Origin(Point(number, number), theirs))
            start(*origins[-1])
        else:
            origins.append(Origin(Point(ours.line, number), theirs))
            start(*origins[-1], ours)
    return origins, rng.sample([*tips.values(), *snapshots], 4), behind


@pytest.mark.parametrize("seed", range(3))
def test_bases_are_the_latest_common_points_and_are_never_reclaimed(seed):
    rng, crossed = random.Random(seed), 0
    for _ in range(100):
        origins, tips, behind = random_history(rng)
        graph = Graph(origins)
        needed = graph.needed(tips)
        assert needed >= set(tips)
        for one, other in itertools.combinations(needed, 2):
            common = {one, *behind[one]} & {other, *behind[other]}
            latest = common.difference(*(behind[point] for point in common))
            assert set(graph.bases([one], other)) == latest <= needed
            crossed += len(latest) > 1
    assert crossed
