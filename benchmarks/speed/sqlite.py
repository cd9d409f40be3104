"""The embedded store against langchain-chroma."""

import functools
import itertools
import statistics
from collections.abc import Iterable
from pathlib import Path

from langchain_core.vectorstores import VectorStore

from . import data, searching, stores
from .data import K, Lookup, Rows
from .measuring import Settings, faster, in_new_process, in_turns, report, timed

_ADDS = 200
_FILTERED_QUERIES = 50


def run(settings: Settings) -> None:
    lookup = Lookup()
    both = {name: open(settings.folder / name, lookup) for name, open in stores.OPENERS.items()}
    rows, small = data.synthetic(settings.rows(100_000), seed=0), settings.rows(10_000)
    seconds = dict.fromkeys(both, 0.0)
    for start, end, target in ((0, small, 2.5), (small, len(rows), 1.3)):
        for batch in rows[start:end].batches():
            batch.taught_to(lookup)
            for name, store in both.items():
                seconds[name] += timed(batch.add_to, store) / 1000
        if end == len(rows):
            faster(f"ingest {end:,} in batches of 1,000", *seconds.values(), 10, "s")
            _opening(settings.folder, end)
        _top(both, lookup, rows[:end], target)
        if end == len(rows):
            _filtered(both, lookup, rows)
        searching.hybrid_against_vector(f"hybrid against vector, at {end:,}", both["ours"], lookup, 4)
    searching.after_writes(both["ours"], lookup, settings.folder / "ours")
    _single_adds(both, lookup)


def _top(both: dict[str, VectorStore], lookup: Lookup, rows: Rows, target: float) -> None:
    searches = {name: functools.partial(each.similarity_search, k=K) for name, each in both.items()}
    ours, theirs = searching.recalls(searches, lookup, rows)
    faster(f"top 10 of {len(rows):,}", *searching.times(searches, lookup), target)
    report("  recall@10", f"Chroma's is {theirs:.3f}", ours, at_least=0.99)


def _filtered(both: dict[str, VectorStore], lookup: Lookup, rows: Rows) -> None:
    def searches(groups: Iterable[int]) -> dict[str, searching.Search]:
        def of(store: VectorStore) -> searching.Search:
            turns = itertools.cycle(groups)
            return lambda query: store.similarity_search(query, K, filter={"group": next(turns)})

        return {name: of(store) for name, store in both.items()}

    ours, theirs = searching.recalls(searches([0]), lookup, rows[:: data.GROUPS], _FILTERED_QUERIES)
    taken = searching.times(searches(range(data.GROUPS)), lookup, _FILTERED_QUERIES)
    faster(f"top 10 of {len(rows):,}, filtered to another 10% each time", *taken, 20)
    report("  recall@10", f"Chroma's is {theirs:.3f}", ours, at_least=0.99)


def _opening(folder: Path, size: int) -> None:
    rounds = [
        [in_new_process("opening", name, folder / name)["open"] for name in stores.OPENERS] for _ in range(5)
    ]
    faster(f"open to first result, at {size:,}", *map(statistics.median, zip(*rounds, strict=True)), 2)


def _single_adds(both: dict[str, VectorStore], lookup: Lookup) -> None:
    rows = data.synthetic(_ADDS, seed=1)
    rows.taught_to(lookup)
    adds = {name: functools.partial(Rows.add_to, store=store) for name, store in both.items()}
    faster("one durable add", *in_turns(adds, rows.batches(1)).values(), 4)
