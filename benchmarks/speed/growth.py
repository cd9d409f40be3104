"""Time and memory from 100,000 to 1,000,000 rows, on SQLite."""

import statistics

from . import data, stores
from .measuring import Settings, costs, in_new_process, report, timed

_GENERATED_AT_ONCE = 10_000


def run(settings: Settings) -> None:
    lookup, path = data.Lookup(), settings.folder / "ours"
    store, stored, seconds, found = stores.ours(path, lookup), 0, 0.0, []
    for size in (settings.rows(100_000), settings.rows(1_000_000)):
        while stored < size:
            for batch in data.synthetic(min(size - stored, _GENERATED_AT_ONCE), seed=stored).batches():
                batch.taught_to(lookup)
                seconds += timed(batch.add_to, store) / 1000
                stored += len(batch)
        runs = [in_new_process("opening", "ours", path, "vector", "hybrid") for _ in range(3)]
        figures = {what: statistics.median(run[what] for run in runs) for what in runs[0]} | {
            "ingest": seconds
        }
        raw = size * data.DIMENSIONS * 4 / 1e6
        for mode in ("vector", "hybrid"):
            costs(
                f"memory for {mode} search of {size:,}, against raw vectors",
                figures[f"{mode} memory"],
                raw,
                1.5,
                "MB",
            )
        report(f"file at {size:,}, against raw vectors", "", path.stat().st_size / 1e6 / raw)
        found.append(figures)
    small, large = found
    units = {"ingest": "s", "hybrid memory": "MB"}
    for what in ("ingest", "open", "vector", "first hybrid", "hybrid", "hybrid memory"):
        costs(f"ten times the rows: {what}", large[what], small[what], 10, units.get(what, "ms"))
