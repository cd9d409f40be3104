"""Run as a new process: open a store, search it, and print the time and memory that took."""

import json
import sys
import time
from pathlib import Path

from . import data, stores
from .measuring import in_turns, resident_megabytes, timed


def main(name: str, path: str, *modes: str) -> None:
    if name == "chroma":
        import langchain_chroma  # noqa: F401  Imports are not timed.
    lookup = data.Lookup()
    queries = data.questions(50).taught_to(lookup)
    before, start = resident_megabytes(), time.perf_counter()
    store = stores.OPENERS[name](Path(path), lookup)
    store.similarity_search(queries[0], data.K)
    found = {"open": (time.perf_counter() - start) * 1000}
    for mode in modes:

        def search(query: str, mode: str = mode) -> object:
            return store.similarity_search(query, data.K, mode=mode)

        found[f"first {mode}"] = timed(search, queries[0])
        found |= in_turns({mode: search}, queries)
        found[f"{mode} memory"] = resident_megabytes() - before
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
