"""Long vectors, and the extension in a schema of its own, as Supabase has it."""

import uuid

import numpy as np
import psycopg
import pytest
from sqlalchemy import make_url

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core import doctor
from memoryforge_integrations.core.storage.index import sql
from tests.support import moving
from tests.support.cli import memoryforge
from tests.support.databases import scratch_database
from tests.support.embedders import TableEmbeddings

ROWS = 120


@pytest.fixture
def url(postgres):
    with scratch_database(postgres.url) as location:
        yield location


@pytest.fixture
def owner(url):
    with psycopg.connect(url, autocommit=True) as connection:
        yield connection


def unit_vectors(dimensions):
    vectors = np.random.default_rng(0).standard_normal((ROWS, dimensions), np.float32)
    return {f"m{n}": vector / np.linalg.norm(vector) for n, vector in enumerate(vectors)}


def index_status(url, embeddings):
    findings = doctor.examine(url, "default", lambda _: embeddings)
    return next(each.status for each in findings if each.check == "vector index")


@pytest.mark.parametrize(
    ("dimensions", "schema"), [(3072, "public"), (3072, '"Our Extensions"'), (16, "extensions")]
)
def test_a_search_uses_the_index_and_scores_exactly(url, owner, monkeypatch, dimensions, schema):
    owner.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}; CREATE EXTENSION vector SCHEMA {schema}")
    embeddings = TableEmbeddings(vectors := unit_vectors(dimensions))
    if dimensions < 2000:
        url += "&options=-c%20enable_sort%3Doff"  # The planner is right to sort so few short vectors.
    with MemoryForge(url, embeddings=embeddings) as forge:
        forge.remember_many({"text": id, "id": id} for id in vectors)
        scanned = forge.recall("m5", mode="vector", k=3)
    monkeypatch.setattr(sql, "_SCANNED_VECTORS", 0)
    with MemoryForge(url, embeddings=embeddings) as forge:
        assert forge.recall("m5", mode="vector", k=3) == scanned
    assert scanned[0].memory.id == "m5"

    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    owner.execute(f"SELECT pg_terminate_backend(pid, 10000) {others}")  # They report as they end.
    used = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'memoryforge_vectors_1_near'"
    assert owner.execute(used).fetchone()[0] > 0


def test_vectors_too_long_for_an_index_are_scanned_and_doctor_says_so(url, monkeypatch):
    monkeypatch.setattr(sql, "_SCANNED_VECTORS", 0)
    with MemoryForge(url, embeddings=(embeddings := moving.WordEmbeddings(4096))) as forge:
        forge.remember_many({"text": word, "id": word} for word in ("tea", "milk"))
        assert forge.recall("tea", mode="vector")[0].memory.id == "tea"
    assert index_status(url, embeddings) == "warning"


def test_long_vectors_of_an_earlier_release_are_scanned_until_upgrade_indexes_them(
    url, owner, sent_sql, monkeypatch
):
    def goes_through_the_index():
        sent_sql.clear()
        with MemoryForge(url, embeddings=embeddings) as forge:
            assert forge.recall("tea", mode="vector")[0].memory.id == "tea"
        return any("AS halfvec" in each for each in sent_sql)

    monkeypatch.setattr(sql, "_SCANNED_VECTORS", 0)
    with MemoryForge(url, embeddings=(embeddings := moving.WordEmbeddings(3072))) as forge:
        forge.remember("tea", id="tea")
    owner.execute("DROP INDEX memoryforge_vectors_1_near")
    assert not goes_through_the_index()
    assert memoryforge("db", "upgrade", "--url", url).returncode == 0
    assert goes_through_the_index()


def test_a_granted_role_reaches_the_extension_in_its_schema(url, owner):
    role = f"app_{uuid.uuid4().hex}"
    owner.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
    owner.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'secret'")
    assert memoryforge("db", "upgrade", "--url", url, "--embeddings", moving.WORDS).returncode == 0
    owner.execute(memoryforge("db", "grants", role, "--url", url).stdout)
    as_role = make_url(url).set(username=role, password="secret").render_as_string(hide_password=False)

    with MemoryForge(as_role, embeddings=moving.WordEmbeddings(), setup=False) as forge:
        moving.fill(forge)
    assert moving.reembed_smaller(url) > 0
    with MemoryForge(as_role, embeddings=moving.smaller_embedder(), setup=False) as forge:
        assert forge.recall("note 3 topic3", k=1)[0].memory.id == "m3"
    assert index_status(as_role, moving.smaller_embedder()) == "ok"
