"""How long the inspector's Memories panel waits for its server: python benchmarks/inspector.py [COUNT]

The store is a SQLite file with keyword search only, so no embedder's time is in the figures.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from fastapi.testclient import TestClient

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.inspector.app import create_app

REPEATS = 5


def main(count: int) -> None:
    chance, words = random.Random(0), [f"word{n}" for n in range(5000)]
    with (
        tempfile.TemporaryDirectory() as folder,
        MemoryForge(Path(folder, "m.db"), embeddings=False) as forge,
    ):
        forge.remember_many(
            {"text": " ".join(chance.choices(words, k=12)), "metadata": {"team": n % 10}}
            for n in range(count)
        )
        late = forge.recent(limit=count - 30)[-1]
        app = create_app(forge, token="token", database="benchmark")
        client = TestClient(app, "http://127.0.0.1", headers={"Authorization": "Bearer token"})
        for name, path, query in [
            ("First page", "", {}),
            ("Last page", "", {"before_time": late.created_at.isoformat(), "before_id": late.id}),
            ("A filter that 1 in 10 pass", "", {"filter": '{"team": 3}'}),
            ("A filter that none pass", "", {"filter": '{"team": 11}'}),
            ("Keyword search", "/search", {"query": "word7 word8", "mode": "text"}),
        ]:
            times = []
            for _ in range(1 + REPEATS):
                started = time.perf_counter()
                client.get(f"/api/memories{path}", params={"namespace": "default"} | query).raise_for_status()
                times.append(1000 * (time.perf_counter() - started))
            print(f"{name}: first {times[0]:.0f} ms, then a median of {statistics.median(times[1:]):.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
