"""The embedded store against langchain-chroma."""

import functools
import statistics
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
        _top(f"top 10 of {end:,}", both, lookup, rows[:end], searching.QUERIES, target)
        if end == len(rows):
            kept, what = rows[data.FILTER["group"] :: data.GROUPS], f"top 10 of {end:,}, filtered to 10%"
            _top(what, both, lookup, kept, _FILTERED_QUERIES, 20, filter=data.FILTER)
        searching.hybrid_against_vector(f"hybrid against vector, at {end:,}", both["ours"], lookup, 4)
    searching.after_writes(both["ours"], lookup, settings.folder / "ours")
    _single_adds(both, lookup)


def _top(
    what: str,
    both: dict[str, VectorStore],
    lookup: Lookup,
    rows: Rows,
    queries: int,
    target: float,
    **options: object,
) -> None:
    searches = {
        name: functools.partial(each.similarity_search, k=K, **options) for name, each in both.items()
    }
    ours, theirs = searching.recalls(searches, lookup, rows, queries)
    faster(what, *searching.times(searches, lookup, queries), target)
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
