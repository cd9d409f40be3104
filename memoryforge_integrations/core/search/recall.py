"""`recall`: the memories that best answer a query."""

from ..filters import Selection
from ..records import Match
from ..storage.rows.branch import Branch
from ..storage.store import Store
from . import link_boost, pipeline


def recall(
    store: Store,
    branch: Branch,
    text: str,
    mode: str,
    selection: Selection,
    k: int,
    hops: int,
    min_score: float,
) -> list[Match]:
    def matches(search: pipeline.Search) -> list[Match]:
        best = search.best(k, link_boost.lifts(search, hops))
        return [Match(candidate.memory, score) for candidate, score in best if score >= min_score]

    return pipeline.run(store, branch, text, mode, selection, k, matches) if k else []
