"""`why`: the best matches, and what they are linked with."""

import math
from collections import Counter
from collections.abc import Iterable

from ..filters import Selection
from ..records import LESSON_KIND, USER_KINDS, Edge, Explanation, Node
from ..storage.rows import links
from ..storage.store import Handle
from . import pipeline
from .finder import Finder

RELEVANCE_FLOOR = 0.35
MAX_NODES = 100

_STARTS = 3
_SHARE_OF_THE_BEST = 0.8  # A start far weaker than the best is about something else.
_LINKS_FOLLOWED = 25
KEPT_PER_HOP = 0.8
_FEW_LINKS = 4


def explain(handle: Handle, text: str, hops: int, min_score: float) -> Explanation:
    finder = Finder(handle, Selection((*USER_KINDS, LESSON_KIND), with_history=True))
    return finder.search(text, "hybrid", _STARTS, lambda search: _walk(search, hops, min_score))


def _walk(search: pipeline.Search, hops: int, min_score: float) -> Explanation:
    ranked = search.best(len(search.candidates))
    # History is reached from what holds now, unless nothing that holds now is a match.
    current = [(each, score) for each, score in ranked if not each.memory.valid_until and score >= min_score]
    best = (current or ranked)[:_STARTS]
    floor = max(min_score, best[0][1] * _SHARE_OF_THE_BEST) if best else min_score
    nodes = {
        each.memory.id: Node(each.memory, 0, score) for each, score in best if score >= floor and score > 0
    }
    frontier, found, truncated = list(nodes), set[Edge](), False
    # The pass after the last hop adds no node. It finds the links among the last ones, and any that lead on.
    for hop in range(1, hops + 2):
        edges = links.around(search.reader, frontier, _LINKS_FOLLOWED)
        degrees = links.degrees(search.reader, frontier)
        found.update(edges)
        search.consider(id for edge in edges for id in (edge.source, edge.target))
        reached: dict[str, float] = {}
        for near, far in _both_ways(edges):
            if near in frontier and far not in nodes and far in search.candidates:
                passed_on = nodes[near].score * KEPT_PER_HOP / math.sqrt(max(degrees[near] / _FEW_LINKS, 1))
                reached[far] = max(reached.get(far, 0.0), passed_on, search.candidates[far].score())
        followed = Counter(near for near, _ in _both_ways(edges))
        room = MAX_NODES - len(nodes) if hop <= hops else 0
        truncated |= len(reached) > room or any(followed[id] < degrees[id] for id in frontier)
        frontier = sorted(reached, key=lambda id: (-reached[id], id))[:room]
        nodes |= {id: Node(search.candidates[id].memory, hop, reached[id]) for id in frontier}
    shown = [edge for edge in found if edge.source in nodes and edge.target in nodes]
    positions = {id: position for position, id in enumerate(nodes)}
    shown.sort(
        key=lambda edge: (
            sorted((positions[edge.source], positions[edge.target])),
            edge.relation,
            edge.source,
        )
    )
    return Explanation(list(nodes.values()), shown, truncated)


def _both_ways(edges: Iterable[Edge]) -> list[tuple[str, str]]:
    return [pair for edge in edges for pair in ((edge.source, edge.target), (edge.target, edge.source))]
