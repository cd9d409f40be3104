import json
import uuid
from dataclasses import replace

import psycopg
import pytest
from sqlalchemy import make_url

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core import doctor
from memoryforge_integrations.core.storage.admin import health
from tests.conftest import scratch_database
from tests.support.cli import memoryforge


def examine(url, embeddings):
    return {each.check: each for each in doctor.examine(url, "default", lambda _: embeddings)}


def failed(findings):
    assert all(each.remedy for each in findings.values() if each.status in ("failed", "warning"))
    return [name for name, each in findings.items() if each.status == "failed"]


@pytest.fixture
def store(postgres, embeddings):
    with scratch_database(postgres.url) as url:
        with MemoryForge(url, embeddings=embeddings) as forge:
            forge.remember("tea")
        yield url


@pytest.fixture
def posing_as(monkeypatch):
    """Changes what the server is taken to say of itself."""
    describe = health.describe
    return lambda **facts: monkeypatch.setattr(
        health, "describe", lambda each: replace(describe(each), **facts)
    )


def test_a_healthy_store_passes_and_keeps_nothing_of_the_visit(url, forge, embeddings):
    forge.remember("tea")
    findings = examine(url, embeddings)
    assert failed(findings) == []
    assert findings["write and search"].status == "ok"
    assert forge.namespaces() == ["default"]


def test_an_empty_database_is_left_empty(server_url, embeddings):
    assert [failed(examine(server_url, embeddings)) for _ in range(2)] == [["schema"]] * 2


def test_a_store_without_an_embedder_is_not_given_one(url, forge, embeddings):
    assert examine(url, None)["embedder"].status == "skipped"
    assert forge.get(forge.remember("tea"))


def test_the_wrong_embedder_and_one_that_is_down(store, embeddings):
    assert failed(examine(store, False)) == ["embedder"]
    embeddings.down = True
    assert failed(examine(store, embeddings)) == ["embedder"]


def test_a_missing_grant_is_named(store, embeddings):
    role = f"reader_{uuid.uuid4().hex[:8]}"
    with psycopg.connect(store, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'pw-{role}'")
        admin.execute(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
        admin.execute(f"REVOKE DELETE ON memoryforge_links FROM {role}")
    url = make_url(store).set(username=role, password=f"pw-{role}").render_as_string(hide_password=False)
    findings = examine(url, embeddings)
    assert failed(findings) == ["grants"]
    assert findings["grants"].detail == f"{role} lacks DELETE on memoryforge_links."
    assert "pw-" not in str(findings)


@pytest.mark.parametrize(
    ("facts", "check", "status"),
    [
        ({"host": "db.example", "encrypted": False}, "tls", "failed"),
        ({"host": "db.example", "encrypted": True, "sslmode": "require"}, "tls", "warning"),
        ({"host": "db.example", "encrypted": True, "sslmode": "verify-full"}, "tls", "ok"),
        ({"version": (12, 4)}, "version", "failed"),
    ],
)
def test_the_connection_and_the_version_are_judged(store, embeddings, posing_as, facts, check, status):
    posing_as(**facts)
    assert examine(store, embeddings)[check].status == status


@pytest.mark.parametrize(
    ("version", "status"),
    [
        ((3, 34, 1), "failed"),
        ((3, 44, 5), "warning"),
        ((3, 44, 6), "ok"),
        ((3, 45, 1), "warning"),
        ((3, 50, 7), "ok"),
        ((3, 51, 2), "warning"),
        ((3, 51, 3), "ok"),
    ],
)
def test_a_sqlite_with_the_wal_reset_bug_is_warned_of(local_forge, tmp_path, posing_as, version, status):
    posing_as(version=version)
    assert examine(str(tmp_path / "local.db"), False)["version"].status == status


def test_a_plan_without_a_vector_search_is_warned_of(store, embeddings, posing_as, monkeypatch):
    """PostgreSQL's real plan stands in for one in which CockroachDB scans."""
    posing_as(product="CockroachDB", version=(26, 2))
    finding = examine(store, embeddings)["vector index"]
    assert (finding.status, "Limit" in finding.detail) == ("warning", True)

    monkeypatch.setattr(health, "search_plan", lambda *_: "• top-k\n└── • vector search")
    assert examine(store, embeddings)["vector index"].status == "ok"


def test_a_missing_index_is_found_and_its_remedy_works(store, embeddings):
    with psycopg.connect(store) as owner:
        owner.execute("DROP INDEX memoryforge_vectors_1_near")
    assert failed(examine(store, embeddings)) == ["vector index"]
    assert memoryforge("db", "upgrade", "--url", store).returncode == 0
    assert failed(examine(store, embeddings)) == []


def test_the_command_reports_and_exits_by_the_result(tmp_path):
    path = tmp_path / "memory.db"
    missing = memoryforge("doctor", "--url", path)
    assert (missing.returncode, "db upgrade" in missing.stdout, path.exists()) == (1, True, False)

    with MemoryForge(path, embeddings=False) as forge:
        forge.remember("tea")
    healthy = memoryforge("doctor", "--url", path, "--json")
    assert (healthy.returncode, json.loads(healthy.stdout)["ok"]) == (0, True)


def test_an_unreadable_url_is_a_finding_too():
    done = memoryforge("doctor", "--url", "mysql://localhost/memory", "--json")
    first = json.loads(done.stdout)["checks"][0]
    assert (done.returncode, first["check"], first["status"]) == (1, "connection", "failed")


@pytest.mark.parametrize("form", ["sqlite:///{}?timeout=5", "sqlite:///file:{}?uri=true"])
def test_a_sqlite_url_with_options_names_its_file(tmp_path, form):
    url = form.format(path := tmp_path / "memory.db")
    assert (failed(examine(url, False)), path.exists()) == (["connection"], False)
    with MemoryForge(path, embeddings=False) as forge:
        forge.remember("tea")
    assert failed(examine(url, False)) == []
