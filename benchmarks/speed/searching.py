"""Searches that are measured alike on every database. No question is timed twice on one contender."""

import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping

from langchain_core.documents import Document
from langchain_core.vectorstores import VectorStore

from . import data
from .data import K, Lookup, Rows
from .measuring import costs, in_turns, timed

Search = Callable[[str], list[Document]]

QUERIES = 500
_WRITES = 100


def recalls(searches: Mapping[str, Search], lookup: Lookup, rows: Rows, count: int = 200) -> list[float]:
    queries = data.questions(count)
    queries.taught_to(lookup)
    return [data.recall(search, queries, rows) for search in searches.values()]


def times(searches: Mapping[str, Search], lookup: Lookup, count: int = QUERIES) -> list[float]:
    return list(in_turns(searches, data.questions(count).taught_to(lookup)).values())


def hybrid_against_vector(what: str, store: VectorStore, lookup: Lookup, at_most: float | None) -> None:
    def search(mode: str) -> Callable[[tuple[str, str]], object]:
        return lambda pair: store.similarity_search(pair[mode == "vector"], K, mode=mode)

    texts = data.questions(QUERIES).taught_to(lookup)
    pairs = zip(texts[::2], texts[1::2], strict=True)
    costs(what, *in_turns({mode: search(mode) for mode in ("hybrid", "vector")}, pairs).values(), at_most)


def after_writes(store: VectorStore, lookup: Lookup, location: object, namespace: str = "default") -> None:
    rows, texts = data.synthetic(_WRITES, seed=2), iter(data.questions(3 * _WRITES).taught_to(lookup))
    lookup.vectors |= dict(zip(rows.texts, rows.vectors.tolist(), strict=True))
    command = [sys.executable, "-m", f"{__package__}.writer", str(location), namespace]
    taken: dict[str, list[float]] = {"warm": [], "this": [], "another": []}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as other:
        assert other.stdin
        assert other.stdout
        for row in rows.batches(1):
            row.add_to(store)
            taken["this"].append(timed(store.similarity_search, next(texts), K))
            other.stdin.write(b"\n")
            other.stdout.readline()
            taken["another"].append(timed(store.similarity_search, next(texts), K))
            taken["warm"].append(timed(store.similarity_search, next(texts), K))
    warm = statistics.median(taken.pop("warm"))
    for whose, each in taken.items():
        costs(f"query after a write by {whose} process, against warm", statistics.median(each), warm, 2)
