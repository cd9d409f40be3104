"""The embedded store against langchain-chroma."""

import functools
import statistics
import subprocess
import sys
from pathlib import Path

from langchain_core.vectorstores import VectorStore

from . import data, stores
from .data import K, Lookup, Rows
from .measuring import Settings, costs, faster, in_new_process, in_turns, report, timed

_QUERIES = 200
_WRITES = 60


def run(settings: Settings) -> None:
    lookup, queries = Lookup(), data.questions(_QUERIES)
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
        queries.taught_to(lookup)
        _top(both, queries, rows[:end], f"top 10 of {end:,}", target)
        if end == len(rows):
            kept = rows[data.FILTER["group"] :: data.GROUPS]
            _top(both, queries[:50], kept, f"top 10 of {end:,}, filtered to 10%", 20, filter=data.FILTER)
        _hybrid(both["ours"], queries, end)
    _after_writes(both["ours"], settings.folder / "ours", lookup, queries)
    _single_adds(both, lookup)


def _top(
    both: dict[str, VectorStore], queries: Rows, rows: Rows, what: str, target: float, **options: object
) -> None:
    searches = {
        name: functools.partial(each.similarity_search, k=K, **options) for name, each in both.items()
    }
    ours, theirs = (data.recall(search, queries, rows) for search in searches.values())
    faster(what, *in_turns(searches, queries.texts).values(), target)
    report("  recall@10", f"Chroma's is {theirs:.3f}", ours, at_least=0.99)


def _hybrid(store: VectorStore, queries: Rows, size: int) -> None:
    searches = {
        mode: functools.partial(store.similarity_search, k=K, mode=mode) for mode in ("hybrid", "vector")
    }
    costs(f"hybrid against vector, at {size:,}", *in_turns(searches, queries.texts).values(), 4)


def _opening(folder: Path, size: int) -> None:
    rounds = [
        [in_new_process("opening", name, folder / name)["open"] for name in stores.OPENERS] for _ in "123"
    ]
    faster(f"open to first result, at {size:,}", *map(statistics.median, zip(*rounds, strict=True)), 2)


def _single_adds(both: dict[str, VectorStore], lookup: Lookup) -> None:
    rows = data.synthetic(_QUERIES, seed=1)
    rows.taught_to(lookup)
    adds = {name: functools.partial(Rows.add_to, store=store) for name, store in both.items()}
    faster("one durable add", *in_turns(adds, rows.batches(1)).values(), 4)


def _after_writes(store: VectorStore, path: Path, lookup: Lookup, queries: Rows) -> None:
    rows = data.synthetic(_WRITES, seed=2)
    lookup.vectors |= dict(zip(rows.texts, rows.vectors.tolist(), strict=True))
    command = [sys.executable, "-m", f"{__package__}.writer", str(path), "3"]
    times: dict[str, list[float]] = {"warm": [], "this": [], "another": []}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as other:
        assert other.stdin
        assert other.stdout
        texts = iter(queries.texts)
        for row in rows.batches(1):
            row.add_to(store)
            times["this"].append(timed(store.similarity_search, next(texts), K))
            other.stdin.write(b"\n")
            other.stdout.readline()
            times["another"].append(timed(store.similarity_search, next(texts), K))
            times["warm"].append(timed(store.similarity_search, next(texts), K))
    warm = statistics.median(times.pop("warm"))
    for whose, each in times.items():
        costs(f"query after a write by {whose} process, against warm", statistics.median(each), warm, 2)
