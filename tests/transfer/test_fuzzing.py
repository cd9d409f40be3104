"""Whatever `import` is given, it is read or refused in our words. Seeded, so a failure repeats."""

import csv
import gzip
import io
import json
import random
import sqlite3
from contextlib import closing, suppress

import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.admin.dump_rows import DumpRow
from memoryforge_integrations.transfer import detect_format, load
from tests.support.better_memory import better_memory_file
from tests.support.moving import behaviour, command, fill

ODD = [None, True, 0, -1, 2**63 - 1, 10**400, 0.5, float("nan"), "", " ", "x", "\0", "\ud800", "2026-01-02"]
ODD += ["[1]", [], [[]], ["x"], [1, 2], [2**70, 0], [["a", "b"]], {}, {"x": None}]
FACT = {"id": "a", "text": "t", "kind": "procedural", "metadata": {"n": 1}, "ttl": 5, "steps": ["s"]}
FACT |= {"links": [["b", "needs"]], "created_at": "2026-01-02", "expires_at": "2036-01-02", "team": "red"}
DEMO_ROW = {"id": "u", "agent_id": "ops", "memory_type": "failure", "summary": "s", "confidence": 0.5}
DEMO_ROW |= {"task_context": "{}", "created_at": "2026-01-02", "last_accessed_at": "2026-01-02"}


@pytest.fixture
def chance():
    return random.Random(0)


def rows_in(path):
    with detect_format.opened(str(path), None) as found:
        return [record.value for record in found.records() if isinstance(record, DumpRow)]


def is_read(path):
    with suppress(MemoryForgeError):
        return rows_in(path) is not None
    return False


def mutated(value, chance):
    """A copy in which one value, at any depth, is odd or gone."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(ODD)
    copy = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = mutated(value[key], chance)
    return copy


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))


def test_any_table_that_csv_writes_is_read_back(tmp_path, chance):
    def cell():
        return "a" + "".join(chance.choices(",;\t|\"'\\ \nxé\u2028", k=chance.randrange(6))) + "z"

    for _ in range(150):
        rows, text = [(cell(), cell()) for _ in range(3)], io.StringIO(newline="")
        dialect = {"delimiter": chance.choice(",;\t|"), "quoting": chance.choice([0, 1])}
        csv.writer(text, lineterminator=chance.choice(["\n", "\r\n"]), **dialect).writerows(
            [("text", "team"), *rows]
        )
        (path := tmp_path / "f.csv").write_bytes(text.getvalue().encode())
        assert [(entry.memory.text, entry.memory.metadata["team"]) for entry in rows_in(path)] == rows


@pytest.mark.parametrize("name", ["f.csv", "f.jsonl", "f.csv.gz"])
def test_damaged_bytes(tmp_path, chance, name):
    whole = json.dumps(FACT).encode() if "json" in name else b'Title\nid,text,ttl\n1,"a, ""b""",5\n2,c,\n'
    whole, outcomes = gzip.compress(whole, mtime=0) if "gz" in name else whole, set()
    for _ in range(200):
        at = chance.randrange(len(whole))
        noise = bytes(chance.choices(b'\0\xff\r\n",;[{ 1', k=chance.randrange(3)))
        (path := tmp_path / name).write_bytes(whole[:at] + noise + whole[at + chance.randrange(3) :])
        outcomes.add(is_read(path))
    assert outcomes == {True, False}


@pytest.mark.parametrize("row", [FACT, {"text": "t", "kind": "episodic", "n": 1}, DEMO_ROW])
def test_odd_values_in_a_row(tmp_path, chance, row):
    outcomes = set()
    for _ in range(250):
        write_lines(path := tmp_path / "f.jsonl", [row, mutated(row, chance)])
        outcomes.add(is_read(path))
    assert outcomes == {True, False}


def test_odd_values_in_a_better_memory_file(tmp_path, chance):
    whole, outcomes = better_memory_file(path := tmp_path / "b.db").read_bytes(), set()
    for _ in range(150):
        path.write_bytes(whole)
        table = chance.choice(
            ["reflections"] * 4 + ["semantic_memories", "observations", "reflection_sources"]
        )
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            column = chance.choice(connection.execute(f"SELECT * FROM {table}").description)[0]
            value = chance.choice([None, -1, 2.5, "", " ", "\0", b"\xff", "[" * 2000, "[{}]", "gone"])
            if value == "gone":
                connection.execute(f"ALTER TABLE {table} DROP COLUMN {column}")
            else:
                connection.execute(f"UPDATE {table} SET {column} = ?", [value])
        outcomes.add(is_read(path))
    assert outcomes == {True, False}


@pytest.mark.parametrize("tries", [60, pytest.param(600, marks=pytest.mark.long)])
def test_an_export_that_passes_the_check_can_be_stored_and_used(local_forge, tmp_path, chance, tries):
    fill(local_forge, 4)
    local_forge.versions.fork("trial").forget("m1")
    command("export", path := tmp_path / "e.jsonl", "--url", tmp_path / "local.db")
    lines, stored = [json.loads(line) for line in path.read_bytes().splitlines()], 0
    with MemoryForge(tmp_path / "new.db", embeddings=False) as forge:
        for number in range(tries):
            at = chance.choice([1, chance.randrange(len(lines))])
            write_lines(path, [*lines[:at], line := mutated(lines[at], chance), *lines[at + 1 :]])
            if is_read(path):
                print(line)  # Shown if it fails.
                with detect_format.opened(str(path), str(number)) as found:
                    load.load(handle_of(forge).store, found.records(), found.source)
                behaviour(forge.scope(str(number)))
                stored += 1
    assert 0 < stored < tries
