"""Ranking memories against a query."""

from collections.abc import Collection

from ..records import Match
from ..storage import memories
from ..storage.branch import Branch
from ..storage.store import Store


def by_vector(store: Store, branch: Branch, query: str, k: int, kinds: Collection[str]) -> list[Match]:
    neighbours = store.nearest(branch, store.embedder.query(query), k, kinds)
    entries = branch.read(lambda reader: memories.fetch(reader, [id for id, _ in neighbours]))
    return [
        Match(entries[id].memory, min(max(cosine, 0.0), 1.0)) for id, cosine in neighbours if id in entries
    ]
