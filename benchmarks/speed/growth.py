"""Time and memory from 100,000 to 1,000,000 rows, on SQLite."""

import sqlite3
import statistics
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage.db.sqlite import PRAGMAS
from memoryforge_integrations.langchain import MemoryForgeVectorStore

from . import data
from .data import Rows
from .measuring import Settings, costs, in_new_process, report, timed

_OPENINGS = 5
_GENERATED_AT_ONCE = 10_000


def run(settings: Settings) -> None:
    sizes = settings.rows(100_000), settings.rows(1_000_000)
    paths = [settings.folder / name for name in ("small", "large")]
    # Not in turns: the large store's writes slow the small one down, which would hide the growth.
    small, large = map(_ingest, paths, sizes)
    runs: dict[Path, list[dict[str, float]]] = {path: [] for path in paths}
    for path in paths * _OPENINGS:
        runs[path].append(in_new_process("opening", "ours", path, "vector", "hybrid"))
    small |= _medians(runs[paths[0]])
    large |= _medians(runs[paths[1]])
    for size, path, figures in zip(sizes, paths, (small, large), strict=True):
        raw = size * data.DIMENSIONS * 4 / 1e6
        for mode in ("vector", "hybrid"):
            what = f"memory for {mode} search of {size:,}, against raw vectors"
            costs(what, figures[f"{mode} memory"], raw, 1.5, "MB")
        report(f"file at {size:,}, against raw vectors", "", path.stat().st_size / 1e6 / raw)
    units = {"ingest": "s", "hybrid memory": "MB"}
    for what in ("open", "vector", "first hybrid", "hybrid", "hybrid memory", "ingest"):
        costs(f"ten times the rows: {what}", large[what], small[what], 10, units.get(what, "ms"))
    costs("ten times the rows: ingest by SQLite alone", large["alone"], small["alone"], None, "s")


def _medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {what: statistics.median(run[what] for run in runs) for what in runs[0]}


def _ingest(path: Path, size: int) -> dict[str, float]:
    return {"ingest": _seconds_to_fill(path, size), "alone": _seconds_of_sqlite_alone(path, size)}


def _seconds_to_fill(path: Path, size: int) -> float:
    lookup, seconds = data.Lookup(), 0.0
    with MemoryForge(path, embeddings=lookup) as forge:
        store = MemoryForgeVectorStore(forge)
        for batch in _batches(size):
            batch.taught_to(lookup)
            seconds += timed(batch.add_to, store) / 1000
    return seconds


def _seconds_of_sqlite_alone(path: Path, size: int) -> float:
    """With none of our code: the same settings, and one table of texts and vectors that is keyed by id."""

    def add(batch: Rows) -> None:
        rows = zip(batch.ids, batch.texts, map(bytes, batch.vectors), strict=True)
        with connection:
            connection.executemany("INSERT INTO plain VALUES (?, ?, ?)", rows)

    with closing(sqlite3.connect(f"{path}-alone")) as connection:
        for pragma in ("PRAGMA journal_mode = WAL", *PRAGMAS):
            connection.execute(pragma)
        connection.execute("CREATE TABLE plain (id TEXT PRIMARY KEY, text TEXT, vector BLOB)")
        return sum(timed(add, batch) for batch in _batches(size)) / 1000


def _batches(size: int) -> Iterator[Rows]:
    for first in range(0, size, _GENERATED_AT_ONCE):
        yield from data.synthetic(min(size - first, _GENERATED_AT_ONCE), seed=first).batches()
