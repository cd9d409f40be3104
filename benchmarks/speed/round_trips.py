"""How often each operation waits for a server, counted in libpq's own trace (Linux only)."""

import sys
from collections.abc import Callable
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


def show(forge: MemoryForge, lookup: Lookup, folder: Path) -> None:
    if sys.platform != "linux":
        return
    rows = data.synthetic(_RUNS * 103, seed=4, words=6)
    texts, store, xp = iter(rows.taught_to(lookup)), MemoryForgeVectorStore(forge), forge.experience
    query = rows.texts[0]
    operations: dict[str, Callable[[], object]] = {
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
    for name, operation in operations.items():
        counts = [_count(operation, folder / "trace") for _ in range(_RUNS)]
        report(f"round trips: {name}", "with warm caches", counts[-1])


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
