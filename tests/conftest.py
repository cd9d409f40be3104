"""One suite for every database: a test that takes `url` or `forge` runs on each of them."""

import gc
import os
import shutil
from contextlib import ExitStack, closing, contextmanager, nullcontext
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import event
from sqlalchemy.dialects.postgresql.base import PGDialect

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage.db.server import is_cockroachdb
from memoryforge_integrations.core.util import clock
from tests.support import compiled_sql, dialects, legs, missing, portable_sql
from tests.support.databases import ReusedDatabase, scratch_database
from tests.support.embedders import WordEmbeddings
from tests.support.postgres import TOOLS, PostgresServer, free_port

# No test may find a real AWS account, or its settings.
for name in [name for name in os.environ if name.startswith("AWS_") or name.endswith("_MODEL_ID")]:
    del os.environ[name]
os.environ.update(
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    OPENBLAS_NUM_THREADS="1",  # The workers fill the processors already, and its idle threads spin.
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="dummy-key-id",
    AWS_SECRET_ACCESS_KEY="dummy-secret-key",
    AWS_REGION="us-east-1",
    AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)
os.environ.pop("MEMORYFORGE_URL", None)
os.environ.pop("COLUMNS", None)  # The commands would read it once, as they are imported.

LIVE_URL = os.environ.get("MEMORYFORGE_TEST_URL")
SERVERS = ["live"] if LIVE_URL else ["postgresql", "cockroachdb-dialect"]


# Parts of the ids of tests that begin with no tables, since making them is among what they test.
FROM_AN_EMPTY_DATABASE = ("tests/faults/", "tests/core/storage/db/", "tests/promises/", "empty_database")


def pytest_configure():
    compiled_sql.share_between_engines()
    # The databases sync at every commit, which costs nothing in memory. Containers often have too little.
    if "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK):
        memory = os.statvfs("/dev/shm")
        if memory.f_bavail * memory.f_frsize > 3 * 2**30 and not memory.f_flag & os.ST_NOEXEC:
            os.environ["PYTEST_DEBUG_TEMPROOT"] = "/dev/shm"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    # Walking the imported frameworks' objects again and again would take a twentieth of the run.
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in legs.left_for_later(items):
        item.add_marker("long")


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    if lines := missing.summary(terminalreporter.stats.get("skipped", [])):
        terminalreporter.section("not everything was tested", yellow=True)
        for line in lines:
            terminalreporter.line(line)


@pytest.fixture(scope="session")
def postgres_installed():
    if not (TOOLS / "bin" / "postgres").exists():
        missing.skip_without("PostgreSQL")


@pytest.fixture(scope="session")
def postgres(postgres_installed):
    with PostgresServer("autovacuum=off", "full_page_writes=off", "jit=off") as running:
        dialects.learn_cockroachdbs(running.url)
        yield running


@pytest.fixture(scope="session")
def reused_database(postgres):
    with closing(ReusedDatabase(postgres.url)) as database:
        yield database


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """A file with the tables, which are quicker to copy than to make."""
    path = tmp_path_factory.mktemp("template") / "memory.db"
    MemoryForge(path, embeddings=False).close()
    return path


@contextmanager
def empty_database(request, tmp_path):
    """A database of the kind in `request.param`. It may have the tables, if the test would only make them."""
    opens_it = "forge" in request.fixturenames or (
        {"open_forge", "connect"} & set(request.fixturenames)
        and not any(part in request.node.nodeid for part in FROM_AN_EMPTY_DATABASE)
    )
    with_tables = opens_it and request.scope == "function"
    scheme = request.param.removesuffix("-dialect")
    if request.param == "sqlite":
        if with_tables:
            shutil.copy(request.getfixturevalue("sqlite_template"), tmp_path / "memory.db")
        database = nullcontext(str(tmp_path / "memory.db"))
    elif request.param == "live":
        database = scratch_database(LIVE_URL)
    elif with_tables:
        database = request.getfixturevalue("reused_database").lent(scheme)
    else:
        database = scratch_database(request.getfixturevalue("postgres").url, scheme)
    with database as location:
        yield location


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
def local_forge(tmp_path, embeddings, sqlite_template):
    """SQLite alone, for tests in which the database plays no part."""
    if not (tmp_path / "local.db").exists():
        shutil.copy(sqlite_template, tmp_path / "local.db")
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
    """Holds every statement that any test sends to a server against the portable rules, in both dialects."""
    sent, problems = [], []

    def inspect(cursor, statement, parameters, context):
        sent.append(statement)
        rows = [parameters] if isinstance(parameters, dict) else parameters
        in_transaction = cursor.connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE
        in_transaction |= not cursor.connection.autocommit
        found = portable_sql.violations(statement, rows, in_transaction, is_cockroachdb(cursor.connection))
        if found := found + dialects.differences(context):
            problems.append(f"{statement[:500]}\n  " + "; ".join(found))

    # Not on the engines, since SQLite's shortcuts step aside for a listener there and would go untested.
    for name in ("do_execute", "do_executemany"):
        event.listen(PGDialect, name, inspect)
    yield sent
    for name in ("do_execute", "do_executemany"):
        event.remove(PGDialect, name, inspect)
    assert not problems, "SQL that is not portable:\n" + "\n".join(problems[:5])
