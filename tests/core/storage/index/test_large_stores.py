"""The shortcuts that only a large store takes must find what an exact search finds."""

import numpy as np
import pytest
from sqlalchemy import func, select

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.db import tables
from memoryforge_integrations.core.storage.index import mirror, sql
from memoryforge_integrations.core.storage.index.quantized import QuantizedMatrix, quantize
from memoryforge_integrations.core.storage.index.sign_filter import SignFilter
from memoryforge_integrations.core.storage.index.slots import Subset
from tests.support.embedders import TableEmbeddings
from tests.support.sql import run_sql

ROWS = 1200


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def shaped(shape, rng, count):
    noise = rng.standard_normal((count, 300))
    clusters = noise + rng.standard_normal((50, 300))[rng.integers(50, size=count)]
    return {
        "clusters": clusters,
        "no structure": noise,
        "far from the origin": clusters + 8 * rng.standard_normal(300),
        "a few large dimensions": noise * np.where(np.arange(300) < 5, 30, 1),
        "sparse": np.abs(noise) * (rng.random((count, 300)) < 0.05),
    }[shape]


@pytest.mark.parametrize(
    "shape", ["clusters", "no structure", "far from the origin", "a few large dimensions", "sparse"]
)
def test_quantized_vectors_keep_the_nearest_whatever_the_vectors_are_like(shape):
    rng = np.random.default_rng(0)
    queries, vectors = np.split(unit(shaped(shape, rng, 20_040)), [40])
    matrix, cosines = QuantizedMatrix(300), queries @ vectors.T
    matrix.put(np.arange(len(vectors)), quantize(vectors))
    for share in (1, 0.3):
        kept, among = [], rng.random(len(vectors)) < share
        for query, exact in zip(queries, cosines, strict=True):
            slots, _ = matrix.possibly_nearest(query, Subset(among), 10)
            assert among[slots].all()
            kept += list(np.isin(np.where(among, exact, -1).argpartition(-10)[-10:], slots))
        assert np.mean(kept) >= 0.99, share


@pytest.fixture
def vectors():
    rows = unit(np.random.default_rng(0).standard_normal((ROWS + 1, 16)))
    return {f"m{number}": row for number, row in enumerate(rows)}


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "memory.db")


@pytest.fixture
def reopen(path, vectors):
    return lambda: MemoryForge(path, embeddings=TableEmbeddings(vectors))


@pytest.fixture
def filled(reopen):
    with reopen() as forge:
        fill(forge, range(ROWS))
        yield forge


def fill(forge, numbers):
    forge.remember_many({"id": f"m{n}", "text": f"m{n}", "metadata": {"n": n}} for n in numbers)


def nearest(forge, text, k=1, **options):
    return [match.memory.id for match in forge.recall(text, k=k, mode="vector", **options)]


def rows_in_segments(path):
    return run_sql(path, select(func.max(tables.segments.c.reach)))[0][0] or 0


def test_a_new_process_sees_what_changed_after_the_segments(filled, reopen, path):
    filled.forget("m1")
    filled.remember(f"m{ROWS}", id="m2")
    assert rows_in_segments(path) == ROWS

    with reopen() as fresh:
        assert nearest(fresh, "m3") == ["m3"]
        assert nearest(fresh, f"m{ROWS}") == ["m2"]
        assert len(nearest(fresh, "m1", k=ROWS)) == ROWS - 1


@pytest.mark.parametrize("in_between", [False, True])
def test_a_new_process_finds_each_large_batch_and_what_lay_between(
    filled, reopen, path, advance_time, in_between
):
    if in_between:
        filled.remember(f"m{ROWS}", id="between")
    events = [{"id": f"e{n}", "text": f"m{n % ROWS}", "kind": "episodic"} for n in range(2 * ROWS)]
    filled.remember_many([event | {"ttl": 60} for event in events[:ROWS]] + events[ROWS:])
    assert rows_in_segments(path) == 3 * ROWS + in_between

    advance_time(minutes=2)
    with reopen() as fresh:
        assert nearest(fresh, "m1100", kind="episodic") == [f"e{ROWS + 1100}"]
        assert nearest(fresh, "m1100", kind="semantic") == ["m1100"]
        assert (nearest(fresh, f"m{ROWS}") == ["between"]) == in_between


def test_segments_hold_the_vectors_that_were_kept_and_not_those_that_came_again(filled, path, vectors):
    with MemoryForge(
        path, embeddings=TableEmbeddings({text: -row for text, row in vectors.items()})
    ) as other:
        fill(other, range(ROWS))

    with MemoryForge(path, embeddings=TableEmbeddings(vectors)) as fresh:
        assert nearest(fresh, "m3") == ["m3"]


def test_segments_from_before_a_rollback_are_not_used(filled, reopen):
    filled.versions.snapshot("before")
    filled.remember_many({"id": f"m{n}", "text": "m0"} for n in range(ROWS))
    filled.versions.rollback("before")

    with reopen() as fresh:
        assert nearest(fresh, "m7") == ["m7"]


def test_segments_whose_log_was_trimmed_are_not_used(filled, reopen, path):
    kept = [row._asdict() for row in run_sql(path, select(tables.segments))]
    filled.forget(nearest(filled, "m1", k=20))
    filled.expire()
    run_sql(path, tables.segments.delete())
    run_sql(path, tables.segments.insert().values(kept))

    with reopen() as fresh:
        assert len(nearest(fresh, "m1", k=5)) == 5


def test_nothing_of_an_erased_memory_stays_in_the_segments(filled, path):
    filled.forget("m1")
    filled.expire()
    assert rows_in_segments(path) == ROWS - 1

    filled.forget("m2", purge=True)
    assert rows_in_segments(path) == 0


def test_rewriting_does_not_grow_the_segments_without_end(filled, path):
    for _ in range(8):
        fill(filled, range(ROWS))
    assert rows_in_segments(path) <= 5 * ROWS


def test_a_servers_index_widens_until_it_has_enough(server_url, vectors, monkeypatch):
    monkeypatch.setattr(sql, "_SCANNED_VECTORS", 10)
    with MemoryForge(server_url, embeddings=TableEmbeddings(vectors)) as forge:
        fill(forge, range(300))

        assert nearest(forge, "m5") == ["m5"]
        assert len(nearest(forge, "m5", k=10, filter={"n": {"$lt": 30}})) == 10
        assert nearest(forge, "m5", k=10, filter={"n": 77}) == ["m77"]


@pytest.mark.parametrize(("rows", "dimensions"), [(1024, 256), (1024, 768), (1024, 1536), (140_032, 64)])
def test_signs_are_counted_exactly(rows, dimensions):
    rng = np.random.default_rng(0)
    codes = rng.integers(-127, 128, (rows, dimensions), dtype=np.int8)
    query, signs = rng.standard_normal(dimensions, dtype=np.float32), SignFilter(codes[:512])
    codes[490:] *= -1
    signs.update(codes, np.arange(490, rows))
    among = rng.random(rows - 70) < 0.5

    largest, agreement = np.argsort(np.abs(query))[-signs.compared :], signs.compare(query, Subset(among))
    agreements = ((codes > 0) == (query > 0))[: len(among), largest].sum(axis=1)
    assert agreement.of(codes[:50]) == agreements[:50].tolist()
    for count in (1, 10, 300):
        assert (threshold := agreement.reached_by(count)) == np.sort(agreements[among])[-count]
        assert (
            agreement.at_least(threshold).tolist()
            == np.flatnonzero(among & (agreements >= threshold)).tolist()
        )


def test_a_filtered_key_forgets_the_values_that_were_written_over(local_forge, monkeypatch):
    monkeypatch.setattr(mirror, "_TOLERATED_WASTE", 5)
    for version in range(30):
        local_forge.remember("status", id="status", metadata={"version": version})
        assert nearest(local_forge, "status", filter={"version": version}) == ["status"]

    assert (
        handle_of(local_forge).store.index(handle_of(local_forge).branch)._metadata.get("version").distinct
        <= 8
    )
