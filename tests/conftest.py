"""One suite for every database: a test that takes `url` or `forge` runs on each of them."""

import gc
import os
import uuid
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import event
from sqlalchemy.dialects.postgresql.base import PGDialect

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage.db import server, urls
from memoryforge_integrations.core.util import clock
from tests.support import portable_sql
from tests.support.embedders import WordEmbeddings
from tests.support.postgres import TOOLS, PostgresServer, free_port

# No test may find a real AWS account, or its settings.
for name in [name for name in os.environ if name.startswith("AWS_") or name.endswith("_MODEL_ID")]:
    del os.environ[name]
os.environ.update(
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="dummy-key-id",
    AWS_SECRET_ACCESS_KEY="dummy-secret-key",
    AWS_REGION="us-east-1",
    AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)
os.environ.pop("MEMORYFORGE_URL", None)

LIVE_URL = os.environ.get("MEMORYFORGE_TEST_URL")
SERVERS = ["live"] if LIVE_URL else ["postgresql", "cockroachdb-dialect"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for mark in item.iter_markers("long_on"):
            if item.callspec.params["url"] in mark.args:
                item.add_marker("long")


def pytest_collection_finish():
    # Walking the imported frameworks' objects again and again would take a twentieth of the run.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def postgres_installed():
    if not (TOOLS / "bin" / "postgres").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "PostgreSQL is not installed: run `make test`."
        )


@pytest.fixture(scope="session")
def postgres(postgres_installed):
    with PostgresServer() as running:
        yield running


@pytest.fixture(scope="session")
def template(postgres):
    """The name of a database with the tables and pgvector, which are quicker to copy than to make."""
    with scratch_database(postgres.url) as location:
        MemoryForge(location, embeddings=False).close()
        with psycopg.connect(location) as connection:
            connection.execute("CREATE EXTENSION vector")
        yield urls.resolve(location).database


@contextmanager
def scratch_database(admin_url, scheme=None, template=None):
    admin = server.with_defaults(urls.resolve(admin_url))
    name = f"memoryforge_test_{uuid.uuid4().hex}"

    def run(statement):
        address = admin.set(drivername="postgresql").render_as_string(hide_password=False)
        with psycopg.connect(address, autocommit=True) as connection:
            cockroach = connection.info.parameter_status("crdb_version")
            connection.execute(statement.format(force="CASCADE" if cockroach else "WITH (FORCE)"))

    run(f"CREATE DATABASE {name}" + (f" TEMPLATE {template} STRATEGY FILE_COPY" if template else ""))
    try:
        scratch = admin.set(drivername=scheme or admin.get_backend_name(), database=name)
        yield scratch.render_as_string(hide_password=False)
    finally:
        run(f"DROP DATABASE {name} {{force}}")


@contextmanager
def empty_database(request, tmp_path):
    if request.param == "sqlite":
        yield str(tmp_path / "memory.db")
    elif request.param == "live":
        with scratch_database(LIVE_URL) as scratch:
            yield scratch
    else:
        scheme = request.param.removesuffix("-dialect")
        # `forge` would make the tables before the test begins.
        template = request.getfixturevalue("template") if "forge" in request.fixturenames else None
        with scratch_database(request.getfixturevalue("postgres").url, scheme, template) as scratch:
            yield scratch


@pytest.fixture(params=["sqlite", *SERVERS])
def url(request, tmp_path):
    """An empty database of each kind."""
    with empty_database(request, tmp_path) as location:
        yield location


@pytest.fixture(params=SERVERS)
def server_url(request, tmp_path):
    with empty_database(request, tmp_path) as location:
        yield location


@pytest.fixture
def embeddings():
    return WordEmbeddings()


@pytest.fixture
def open_forge(url, embeddings):
    """Opens the test's database again, sharing no cache with earlier openings, as another process would."""
    with ExitStack() as opened:
        yield lambda **options: opened.enter_context(MemoryForge(url, **{"embeddings": embeddings} | options))


@pytest.fixture
def forge(open_forge):
    return open_forge()


@pytest.fixture
def local_forge(tmp_path, embeddings):
    """SQLite alone, for tests in which the database plays no part."""
    with MemoryForge(tmp_path / "local.db", embeddings=embeddings) as opened:
        yield opened


@pytest.fixture
def world():
    from tests.support.agents import World

    return World()


@pytest.fixture
def advance_time(monkeypatch):
    """Moves the package's clock forward, by the arguments of a timedelta."""
    real_now, offset = clock.now, timedelta()

    def advance(**duration):
        nonlocal offset
        offset += timedelta(**duration)

    monkeypatch.setattr(clock, "now", lambda: real_now() + offset)
    return advance


@pytest.fixture(autouse=True)
def sent_sql():
    """Holds every statement that any test sends to a server against the portable rules."""
    sent, problems = [], []

    def inspect(cursor, statement, parameters, context):
        sent.append(statement)
        rows = [parameters] if isinstance(parameters, dict) else parameters
        in_transaction = cursor.connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE
        if found := portable_sql.violations(statement, rows, in_transaction):
            problems.append(f"{statement[:500]}\n  " + "; ".join(found))

    # Not on the engines, since SQLite's shortcuts step aside for a listener there and would go untested.
    for name in ("do_execute", "do_executemany"):
        event.listen(PGDialect, name, inspect)
    yield sent
    for name in ("do_execute", "do_executemany"):
        event.remove(PGDialect, name, inspect)
    assert not problems, "SQL that is not portable:\n" + "\n".join(problems[:5])
