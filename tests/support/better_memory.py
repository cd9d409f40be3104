"""A better-memory file with the columns of a given schema version."""

import sqlite3
from contextlib import closing

_WHEN = "2026-05-01T10:00:00+00:00"
_ADDED = {
    9: {"useful_count": 5, "last_useful_at": _WHEN, "times_misled": 2, "last_misled_at": None},
    10: {"times_overlooked": 1, "last_overlooked_at": _WHEN},
    13: {"times_ignored": 7, "last_ignored_at": _WHEN},
    19: {"triggers": '["Bash"]'},
}


def better_memory_file(path, version=19):
    added = {
        name: value for since, group in _ADDED.items() if since <= version for name, value in group.items()
    }
    common = {"project": "shop", "created_at": "2026-04-20 08:30:00", "updated_at": _WHEN} | added
    reflection = common | {
        "title": "Do not force-push",
        "tech": None,
        "phase": "general",
        "polarity": "dont",
        "use_cases": "When a push is rejected",
        "hints": '["Fetch first", "Rebase"]',
        "confidence": 0.8,
        "status": "confirmed",
        "superseded_by": None,
        "evidence_count": 3,
    }
    reflection |= {"scope": "project"} if version >= 7 else {}
    tables = {
        "reflections": [
            reflection | {"id": "r1"},
            reflection | {"id": "r0", "status": "superseded", "superseded_by": "r1"},
            reflection | {"id": "r2", "project": "blog", "polarity": "do"},
        ],
        "observations": [
            {"id": "o1", "content": "A push lost commits", "project": "shop", "created_at": _WHEN}
        ],
        "reflection_sources": [{"reflection_id": "r1", "observation_id": "o1"}],
    }
    if version >= 8:
        tables["semantic_memories"] = [common | {"id": "s1", "content": "Prefers tabs", "scope": "general"}]
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, rows in tables.items():
            connection.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            connection.executemany(f"INSERT INTO {name} VALUES ({', '.join(f':{c}' for c in rows[0])})", rows)
    return path
