"""`recall(hops=n)`: a memory gains evidence from the good matches that it is linked with."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..storage.rows import links
from . import text_cues
from .pipeline import Search
from .scoring import Candidate, weighed

_LIFTERS = 40
_LINKS_FOLLOWED = 100
_COST_OF_A_HOP = 1.0


class LinkSigns(NamedTuple):
    """What speaks for a memory because a match, the lifter, is linked with it."""

    constant: float
    lifter_cosine: float
    own_cosine: float
    added_keywords: float  # The share of the query that the lifter holds and the memory lacks.
    lifter_links: float  # Logarithms: a link says less the more of them either end has.
    own_links: float
    answers: float  # The lifter asks a question, and the memory links to it.
    named_by_lifter: float  # The lifter's text names the memory's label.
    named_by_query: float


WEIGHTS = LinkSigns(
    constant=-2.6,
    lifter_cosine=7.4,
    own_cosine=-1.4,
    added_keywords=6.4,
    lifter_links=-0.6,
    own_links=-0.9,
    answers=1.4,
    named_by_lifter=0.9,
    named_by_query=-0.8,
)


def lifts(search: Search, hops: int) -> dict[str, float]:
    """The evidence that links add to each memory, which joins the search's candidates."""
    pulls: defaultdict[str, dict[str, float]] = defaultdict(dict)  # By memory, then by lifter.
    lifted: dict[str, float] = {}
    for _ in range(hops):
        earlier = {id: dict(by_lifter) for id, by_lifter in pulls.items()}
        for lifter, id, signs in linked_pairs(search, lifted):
            cost = _COST_OF_A_HOP - signs.own_links * WEIGHTS.own_links
            # One link puts nothing ahead of the match that it comes from, except a question's answer.
            most = math.inf if signs.answers else search.candidates[lifter].evidence - cost
            # What reached the lifter passes on, weaker, but never back to where it came from.
            reached = [pull for source, pull in earlier.get(lifter, {}).items() if source != id]
            passed_on = max(reached, default=-math.inf) - cost + signs.lifter_links * WEIGHTS.lifter_links
            pulls[id][lifter] = max(min(weighed(signs, WEIGHTS), most), passed_on)
        lifted = {id: math.log1p(sum(map(math.exp, each.values()))) for id, each in pulls.items()}
    return lifted


def linked_pairs(search: Search, lifted: dict[str, float]) -> Iterator[tuple[str, str, LinkSigns]]:
    """Each of the best matches with each candidate that it is linked with, in either direction."""
    lifters = {each.memory.id for each, score in search.best(_LIFTERS, lifted) if score > 0}
    linked = {
        (edge.source, edge.target) for edge in links.around(search.reader, list(lifters), _LINKS_FOLLOWED)
    }
    ends = sorted({id for pair in linked for id in pair})
    search.consider(ends)
    degrees, candidates = links.degrees(search.reader, ends), search.candidates
    for lifter, id in sorted(linked | {(target, source) for source, target in linked}):
        if lifter in lifters and id in candidates:
            signs = _signs(
                candidates[lifter], candidates[id], degrees[lifter], degrees[id], (id, lifter) in linked
            )
            if not search.has_cosines:
                signs = signs._replace(lifter_cosine=_likely_cosine(candidates[lifter]))
            yield lifter, id, signs


def _likely_cosine(candidate: Candidate) -> float:
    """A stand-in from the keywords. Without it, links would count for little in a search by text."""
    return 0.2 + 0.4 * candidate.signs.keywords


def _signs(
    lifter: Candidate, own: Candidate, lifter_links: int, own_links: int, links_to_it: bool
) -> LinkSigns:
    label = text_cues.label_of(own.memory.text)
    has_its_own_label = bool(label) and label != text_cues.label_of(lifter.memory.text)
    return LinkSigns(
        constant=1,
        lifter_cosine=lifter.signs.cosine,
        own_cosine=own.signs.cosine,
        added_keywords=sum(share for term, share in lifter.shares.items() if term not in own.shares),
        lifter_links=math.log(max(lifter_links, 1)),
        own_links=math.log(max(own_links, 1)),
        answers=links_to_it and text_cues.question_share(lifter.memory.text) > 0,
        named_by_lifter=has_its_own_label and all(f" {term} " in lifter.terms for term in label),
        named_by_query=own.signs.label_named,
    )
