"""`recall(hops=n)`: a memory gains relevance from the good matches, the *seeds*, that it is linked with."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..storage.rows import links
from . import text_features
from .pipeline import Search
from .scoring import Candidate, weighted_sum

_SEEDS = 40
_LINKS_FOLLOWED = 100
_COST_OF_A_HOP = 1.0


class LinkFeatures(NamedTuple):
    """What is measured of one link between a seed and a candidate."""

    constant: float
    seed_cosine: float
    own_cosine: float
    added_keywords: float  # The share of the query that the seed holds and the memory lacks.
    seed_links: float  # Logarithms: a link says less the more of them either end has.
    own_links: float
    answers: float  # The seed asks a question, and the memory links to it.
    named_by_seed: float  # The seed's text names the memory's label.
    named_by_query: float


WEIGHTS = LinkFeatures(
    constant=-2.6,
    seed_cosine=7.4,
    own_cosine=-1.4,
    added_keywords=6.4,
    seed_links=-0.6,
    own_links=-0.9,
    answers=1.4,
    named_by_seed=0.9,
    named_by_query=-0.8,
)


def boosts(search: Search, hops: int) -> dict[str, float]:
    """The relevance that links add to each memory. The linked memories become candidates of the search."""
    gains: defaultdict[str, dict[str, float]] = defaultdict(dict)  # By memory, then by seed.
    boosted: dict[str, float] = {}
    for _ in range(hops):
        earlier = {id: dict(by_seed) for id, by_seed in gains.items()}
        for seed, id, features in linked_pairs(search, boosted):
            cost = _COST_OF_A_HOP - features.own_links * WEIGHTS.own_links
            # One link puts nothing ahead of the match that it comes from, except a question's answer.
            most = math.inf if features.answers else search.candidates[seed].relevance - cost
            # What reached the seed passes on, weaker, but never back to where it came from.
            reached = [gain for source, gain in earlier.get(seed, {}).items() if source != id]
            passed_on = max(reached, default=-math.inf) - cost + features.seed_links * WEIGHTS.seed_links
            gains[id][seed] = max(min(weighted_sum(features, WEIGHTS), most), passed_on)
        boosted = {id: math.log1p(sum(map(math.exp, each.values()))) for id, each in gains.items()}
    return boosted


def linked_pairs(search: Search, boosted: dict[str, float]) -> Iterator[tuple[str, str, LinkFeatures]]:
    """Each of the best matches with each candidate that it is linked with, in either direction."""
    seeds = {each.memory.id for each, score in search.best(_SEEDS, boosted) if score > 0}
    linked = {
        (edge.source, edge.target) for edge in links.around(search.reader, list(seeds), _LINKS_FOLLOWED)
    }
    ends = sorted({id for pair in linked for id in pair})
    search.consider(ends)
    degrees, candidates = links.degrees(search.reader, ends), search.candidates
    for seed, id in sorted(linked | {(target, source) for source, target in linked}):
        if seed in seeds and id in candidates:
            features = _features(
                candidates[seed], candidates[id], degrees[seed], degrees[id], (id, seed) in linked
            )
            if not search.has_cosines:
                features = features._replace(seed_cosine=_likely_cosine(candidates[seed]))
            yield seed, id, features


def _likely_cosine(candidate: Candidate) -> float:
    """A cosine estimated from the keywords, without which links would count for little in a text search."""
    return 0.2 + 0.4 * candidate.features.keywords


def _features(
    seed: Candidate, own: Candidate, seed_links: int, own_links: int, links_to_it: bool
) -> LinkFeatures:
    label = text_features.label_of(own.memory.text)
    has_its_own_label = bool(label) and label != text_features.label_of(seed.memory.text)
    return LinkFeatures(
        constant=1,
        seed_cosine=seed.features.cosine,
        own_cosine=own.features.cosine,
        added_keywords=sum(share for term, share in seed.shares.items() if term not in own.shares),
        seed_links=math.log(max(seed_links, 1)),
        own_links=math.log(max(own_links, 1)),
        answers=links_to_it and text_features.question_share(seed.memory.text) > 0,
        named_by_seed=has_its_own_label and all(f" {term} " in seed.terms for term in label),
        named_by_query=own.features.label_named,
    )
