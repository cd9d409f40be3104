"""How often each operation waits for a server, counted in libpq's own trace (Linux only)."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from psycopg import pq
from sqlalchemy import Pool, event

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.langchain import MemoryForgeVectorStore

from . import data
from .data import K, Lookup
from .measuring import report

_RUNS = 3


def show(mirrored: MemoryForge, unmirrored: MemoryForge, lookup: Lookup, folder: Path) -> None:
    if sys.platform != "linux":
        return
    rows = data.synthetic(2 * _RUNS * 104, seed=4, words=6)
    texts = iter(rows.taught_to(lookup))
    with_mirror, without = _operations(mirrored, texts), _operations(unmirrored, texts)
    for name in with_mirror:
        counts = [
            [_count(each[name], folder / "trace") for _ in range(_RUNS)][-1]
            for each in (with_mirror, without)
        ]
        report(f"round trips: {name}", f"{counts[1]} with no mirror", counts[0])


def _operations(forge: MemoryForge, texts: Iterator[str]) -> dict[str, Callable[[], object]]:
    store, xp, query = MemoryForgeVectorStore(forge), forge.experience, next(texts)
    return {
        "remember": lambda: forge.remember(next(texts)),
        "remember_many, 100": lambda: forge.remember_many([{"text": next(texts)} for _ in range(100)]),
        "get": lambda: forge.get("absent"),
        "similarity_search": lambda: store.similarity_search(query, K),
        "recall, vector": lambda: forge.recall(query, mode="vector"),
        "recall, text": lambda: forge.recall(next(texts), mode="text"),
        "recall, hybrid": lambda: forge.recall(next(texts)),
        "record, a success": lambda: xp.record("deploy", {"service": "cart"}, output="done"),
        "record, a failure": lambda: xp.record("deploy", {"service": "shop"}, error="no such service"),
        "check": lambda: xp.check("deploy", {"service": "cart"}),
    }


def _count(operation: Callable[[], object], path: Path) -> int:
    with path.open("w") as trace:

        def start(connection: Any, *_: object) -> None:
            connection.pgconn.trace(trace.fileno())
            connection.pgconn.set_trace_flags(pq.Trace.SUPPRESS_TIMESTAMPS)

        def stop(connection: Any, *_: object) -> None:
            connection.pgconn.untrace()

        event.listen(Pool, "checkout", start)
        event.listen(Pool, "checkin", stop)
        operation()
        event.remove(Pool, "checkout", start)
        event.remove(Pool, "checkin", stop)
    # The server sends this when it has answered all that the client waits for.
    return path.read_bytes().count(b"\tReadyForQuery\t")
