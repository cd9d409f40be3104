"""What branching costs: a fork against a copy, and reads with deep or long history against reads with none.

    python benchmarks/branches.py [--url POSTGRESQL_URL] [--rows 100000]

With no URL it uses a temporary SQLite file. A server's database must be empty, and is left filled.
Contenders take turns, and each figure is a median. Vectors are synthetic, so no model is loaded.
"""

import argparse
import functools
import itertools
import random
import statistics
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage.db import tables
from memoryforge_integrations.core.storage.db.database import Database

SMALL = 1000
DEPTH = 20
REWRITTEN_PER_LEVEL = 100
SNAPSHOTS = 1000
REWRITTEN_PER_SNAPSHOT = 2
VECTORS = "memoryforge_vectors_1"

_ROUNDS = 200
_WORDS = [f"w{number}x" for number in range(20_000)]
_ZIPF = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(_WORDS))))


class Clusters:
    """Vectors around 256 centres, the same for the same text."""

    def __init__(self, dimensions: int) -> None:
        self._centres = np.random.default_rng(0).standard_normal((256, dimensions))

    def embed_query(self, text: str) -> list[float]:
        seed = zlib.crc32(text.encode())
        noise = np.random.default_rng(seed).standard_normal(self._centres.shape[1])
        return list((self._centres[seed % 256] + noise / 2).tolist())

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]


def sentence(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(_WORDS, cum_weights=_ZIPF, k=words))


def write(forge: MemoryForge, rng: random.Random, numbers: range | list[int]) -> None:
    forge.remember_many({"id": f"m{number}", "text": sentence(rng, 25)} for number in numbers)


@contextmanager
def bulk_load(database: Database, dimensions: int) -> Iterator[None]:
    """Build a server's vector index afterwards, which is many times quicker than keeping it up."""
    if database.backend.has_search_indexes:
        database.alter(f"DROP INDEX IF EXISTS {VECTORS}_near")
    yield
    if database.backend.has_search_indexes:
        index = database.read(database.backend.vector_index)
        if index and (statement := index.creation(VECTORS, dimensions)):
            database.alter(statement)
        database.alter("VACUUM ANALYZE")


def medians(contenders: Mapping[str, Callable[[int], object]], rounds: int) -> dict[str, float]:
    """Milliseconds for each contender, called with the round's number. The first round only warms up."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for number in range(rounds + 1):
        for name in random.Random(number).sample(list(contenders), len(contenders)):
            start = time.perf_counter()
            contenders[name](number)
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def copy_ms(database: Database, namespace: str) -> tuple[float, float]:
    """The cheapest copy, inside the database: with no index at all, and with a key to find rows by."""
    copied, start = (tables.memories.name, VECTORS), time.perf_counter()
    for table in copied:
        database.alter(f"CREATE TABLE copy_{table} AS SELECT * FROM {table} WHERE namespace = '{namespace}'")
    bare = time.perf_counter()
    for table in copied:
        database.alter(f"CREATE UNIQUE INDEX copy_{table}_key ON copy_{table} (namespace, id)")
    keyed = time.perf_counter()
    for table in copied:
        database.alter(f"DROP TABLE copy_{table}")
    return 1000 * (bare - start), 1000 * (keyed - start)


def report_forks(small: MemoryForge, large: MemoryForge, database: Database, rows: int) -> None:
    fork = medians(
        {
            "small": lambda number: small.versions.fork(f"fork {number}"),
            "large": lambda number: large.versions.fork(f"fork {number}"),
        },
        rounds=100,
    )
    copies = zip(*(copy_ms(database, large.namespace) for _ in range(3)), strict=True)
    print(f"Fork of {SMALL:,} rows: {fork['small']:.2f} ms")
    print(f"Fork of {rows:,} rows: {fork['large']:.2f} ms ({fork['large'] / fork['small']:.2f}x)")
    for kind, copy in zip(("no index", "one key"), map(statistics.median, copies), strict=True):
        print(f"Copy of {rows:,} rows, {kind}: {copy:,.0f} ms ({copy / fork['large']:,.0f}x the fork)")


def report_reads(title: str, plain: MemoryForge, versioned: MemoryForge, rows: int) -> None:
    rng = random.Random(1)
    queries = [sentence(rng, 4) for _ in range(_ROUNDS + 1)]
    reads: dict[str, Callable[[MemoryForge, int], object]] = {
        "hybrid": lambda forge, number: forge.recall(queries[number], k=10),
        "vector": lambda forge, number: forge.recall(queries[number], k=10, mode="vector"),
        "text": lambda forge, number: forge.recall(queries[number], k=10, mode="text"),
        "get": lambda forge, number: forge.get(f"m{number * 7919 % rows}"),
        "recent": lambda forge, _: forge.recent(),
        "count": lambda forge, _: forge.count(),
    }
    print(f"{title:<24}{'none, ms':>10}{'ms':>10}{'ratio':>8}")
    for name, read in reads.items():
        pair = {"plain": functools.partial(read, plain), "versioned": functools.partial(read, versioned)}
        none, some = medians(pair, _ROUNDS).values()
        print(f"  {name:<22}{none:>10.2f}{some:>10.2f}{some / none:>8.2f}", flush=True)


def report_history(opened: Callable[..., MemoryForge], versioned: MemoryForge, rows: int) -> None:
    """Both namespaces start with the same rows. One never branches, and the other gets the history."""

    def compare(title: str, branch: str) -> None:
        with (
            opened(namespace="plain") as plain,
            opened(namespace=versioned.namespace, branch=branch) as other,
        ):
            report_reads(title, plain, other, rows)  # Newly opened, so that neither has the warmer caches.

    rng, deep = random.Random(2), versioned
    for level in range(1, DEPTH + 1):
        deep = deep.versions.fork(f"level {level}")
        write(deep, rng, rng.sample(range(rows), REWRITTEN_PER_LEVEL))
    compare(f"At fork depth {DEPTH}", f"level {DEPTH}")

    for number in range(SNAPSHOTS):
        versioned.versions.snapshot(f"snapshot {number}")
        write(versioned, rng, rng.sample(range(rows), REWRITTEN_PER_SNAPSHOT))
    compare(f"After {SNAPSHOTS:,} snapshots", "main")


def run(url: str, rows: int, dimensions: int, forks_only: bool) -> None:
    opened = functools.partial(MemoryForge, url, embeddings=Clusters(dimensions))
    with opened() as small, closing(Database(url)) as database:
        plain, versioned = small.scope("plain"), small.scope("versioned")
        write(small, random.Random(0), range(SMALL))
        with bulk_load(database, dimensions):
            for start in range(0, rows, SMALL):
                for forge in [plain] if forks_only else [plain, versioned]:
                    write(forge, random.Random(start), range(start, min(start + SMALL, rows)))
        if not forks_only:
            report_history(opened, versioned, rows)
        report_forks(small, plain, database, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url", help="An empty PostgreSQL database with pgvector.")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--dimensions", type=int, default=384)
    parser.add_argument("--forks-only", action="store_true", help="Leave out the reads.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run(
            options.url or str(Path(folder, "branches.db")),
            options.rows,
            options.dimensions,
            options.forks_only,
        )


if __name__ == "__main__":
    main()
