"""How well a memory answers a query.

A memory's relevance is a weighted sum of its features, and its score is a fixed function of that sum.
Nothing is scaled by the best result, so a score means the same from one query to the next.
`benchmarks/fit_ranking.py` fits the weights.
"""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..records import Memory
from . import text_features

# BM25's k1, and its discount for length as a power law, so that no average length has to be kept.
_SATURATION = 0.15
_USUAL_TERMS = 30
_LENGTH_EXPONENT = 0.4
_ASSUMED_MEMORIES = 10  # Among the first few memories, a word is not common just because all have it.

# For events, when a query asks about a period. These two are chosen, not fitted.
_IN_THE_PERIOD = 2.5
_OUTSIDE_THE_PERIOD = 0.25

_RELEVANCE_SCALE = 5.0
_SAME_MEANING = 1 - 1e-5  # Closer than this, cosines differ only by rounding.


class Features(NamedTuple):
    """What is measured of a memory against a query, without regard to its links."""

    cosine: float
    sameness: float  # Grows without bound as the cosine nears 1, so that a near copy comes first.
    keywords: float = 0
    label_named: float = 0  # The memory starts with `Label: `, a speaker or a title, and the query names it.
    # These two are in proportion to the cosine and keywords, so that they never make a match by themselves.
    tells_when: float = 0  # The query asks when, and the memory names a time.
    only_asks: float = 0  # A question resembles the query, and does not answer it.


WEIGHTS = Features(
    cosine=4.0,
    sameness=0.8,
    keywords=5.7,
    label_named=1.6,
    tells_when=1.4,
    only_asks=-2.6,
)


@dataclass(frozen=True, slots=True)
class Candidate:
    memory: Memory
    terms: str  # With a space before and after each.
    cosine: float
    shares: Mapping[str, float]  # The query's terms that it holds, each with its share of the query.
    features: Features
    relevance: float

    def score(self, boost: float = 0.0) -> float:
        trust = 0.5 + self.memory.confidence  # 1 for a memory that nobody has rated.
        return -math.expm1(-trust * (self.relevance + boost) / _RELEVANCE_SCALE)


def term_shares(terms: Sequence[str], memories: int, frequencies: Sequence[int]) -> dict[str, float]:
    """Each term's share of the query, by its rarity. A term that no memory holds counts as the rarest."""
    rarities = [
        math.log((max(memories, holders) + _ASSUMED_MEMORIES) / (max(holders, 1) + 0.5))
        for holders in frequencies
    ]
    total = sum(rarities)
    return {term: rarity / total for term, rarity in zip(terms, rarities, strict=True)}


def scored_by_text(
    memory: Memory, terms: str, cosine: float, shares: Mapping[str, float], form: text_features.QueryForm
) -> Candidate:
    padded = f" {terms.replace(' ', '  ')} "
    half_saturated = _SATURATION * ((terms.count(" ") + 1) / _USUAL_TERMS) ** _LENGTH_EXPONENT
    shared, keywords = {}, 0.0
    for term, share in shares.items():
        if term in terms and (repeats := padded.count(f" {term} ")):
            shared[term] = share
            keywords += share * repeats * (_SATURATION + 1) / (repeats + half_saturated)
    likeness = min(max(cosine, 0.0), _SAME_MEANING)
    label = text_features.label_of(memory.text) if shared else ()
    named = bool(label) and all(term in shares for term in label)
    # "Error: " and "User: " begin all kinds of texts. They count as a name, or as most of the query.
    named = named and (not form.proper_terms.isdisjoint(label) or 2 * len(label) > len(shares))
    features = Features(
        cosine=likeness,
        sameness=-math.log1p(-likeness),
        keywords=keywords,
        label_named=named,
        tells_when=(likeness + keywords) * (form.asks_when and text_features.tells_when(memory.text)),
        only_asks=(likeness + keywords) * (form.is_question and text_features.question_share(memory.text)),
    )
    return Candidate(memory, padded, cosine, shared, features, weighted_sum(features, WEIGHTS))


def scored_by_vector(memory: Memory, cosine: float) -> Candidate:
    """A candidate whose score, unless it was reinforced or is boosted, is its cosine."""
    likeness = min(max(cosine, 0.0), 1 - 1e-12)
    sameness = -math.log1p(-likeness)
    return Candidate(memory, "", cosine, {}, Features(likeness, sameness), _RELEVANCE_SCALE * sameness)


def for_period(event: Candidate, is_about_it: bool) -> Candidate:
    relevance = event.relevance + _IN_THE_PERIOD if is_about_it else event.relevance * _OUTSIDE_THE_PERIOD
    return replace(event, relevance=relevance)


def weighted_sum(features: Sequence[float], weights: Sequence[float]) -> float:
    return float(sum(map(operator.mul, features, weights)))
