import logging
import socket
import struct
import subprocess
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import certifi
import pytest
from sqlalchemy import create_engine, text

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.storage.db import server, urls, vector_index
from memoryforge_integrations.core.storage.db.database import Database
from tests.support.postgres import PASSWORD, TOOLS, PostgresServer, free_port

CLOUD = "postgresql://ada:s3cret@demo-1.aws-us-east-1.example:26257/defaultdb?sslmode=verify-full"


@pytest.fixture
def no_root_certificate(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PGSSLROOTCERT", raising=False)


@pytest.mark.parametrize(
    "pasted",
    [
        CLOUD,
        f' "{CLOUD}"\r\n',
        CLOUD.replace("postgresql", "postgres"),
        CLOUD.replace("postgresql", "postgresql+psycopg2"),
    ],
)
def test_a_url_is_read_as_it_is_pasted(pasted):
    url = urls.resolve(pasted)
    assert (url.drivername, url.password, url.port) == ("postgresql+psycopg", "s3cret", 26257)
    assert url.query == {"sslmode": "verify-full"}


@pytest.mark.parametrize("password", ["p@ss", "a/b#c", "a:b@c@d", "what?"])
def test_a_password_needs_no_escaping(password):
    url = urls.resolve(CLOUD.replace("s3cret", password))
    assert (url.password, url.host) == (password, "demo-1.aws-us-east-1.example")


def test_the_users_own_root_certificate_comes_first(no_root_certificate, monkeypatch, tmp_path):
    def chosen(url=CLOUD):
        return server.with_defaults(urls.resolve(url)).query.get("sslrootcert")

    assert chosen() == certifi.where()
    assert chosen(CLOUD + "&sslrootcert=mine.crt") == "mine.crt"
    with monkeypatch.context() as patch:
        patch.setenv("PGSSLROOTCERT", "mine.crt")
        assert chosen() is None
    (tmp_path / ".postgresql").mkdir()
    (tmp_path / ".postgresql" / "root.crt").touch()
    assert chosen() is None


def test_verify_full_checks_the_server_against_the_public_roots(
    postgres_installed, no_root_certificate, monkeypatch, tmp_path
):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out crt -subj /CN=127.0.0.1"
    subprocess.run(
        [TOOLS / "bin" / "openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True
    )
    secure = PostgresServer("ssl=on", "ssl_cert_file=../crt", "ssl_key_file=../key")
    for name in ("crt", "key"):
        secure.write(name, (tmp_path / name).read_bytes())

    with secure:
        with pytest.raises(MemoryForgeError, match="certificate"):
            MemoryForge(f"{secure.url}?sslmode=verify-full")
        monkeypatch.setattr(certifi, "where", lambda: str(tmp_path / "crt"))
        with MemoryForge(f"{secure.url}?sslmode=verify-full") as forge:
            assert forge.count() == 0


@pytest.fixture
def announcing_cockroachdb(postgres):
    """The URL of a relay to PostgreSQL that adds CockroachDB's greeting to each connection."""
    status = b"crdb_version\0CockroachDB CCL v25.4.0\0"
    logged_in = b"R" + struct.pack("!ii", 8, 0)
    greeting = logged_in + b"S" + struct.pack("!i", len(status) + 4) + status

    def relay(source, target):
        with suppress(OSError), source:
            while data := source.recv(65536):
                target.sendall(data.replace(logged_in, greeting))

    def serve():
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                upstream = socket.create_connection(("127.0.0.1", postgres.port))
                for ends in ((client, upstream), (upstream, client)):
                    threading.Thread(target=relay, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield postgres.url.replace(str(postgres.port), str(listener.getsockname()[1]))


def test_the_server_decides_the_dialect_not_the_scheme(postgres, announcing_cockroachdb):
    def seen(url):
        with closing(Database(url)) as database:
            return database.read(
                lambda connection: (
                    connection.dialect.name,
                    database.backend.vector_index(connection) == vector_index.CockroachIndex(),
                )
            )

    assert seen(announcing_cockroachdb) == ("cockroachdb", True)
    assert seen(postgres.url) == ("postgresql", False)
    assert seen(postgres.url.replace("postgresql", "cockroachdb")) == ("cockroachdb", False)


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://postgres:hunter2@127.0.0.1:{open}/postgres",
        "cockroachdb://postgres:hunter2@127.0.0.1:{open}/postgres",
        "postgresql://postgres:x@hunter2@127.0.0.1:{open}/postgres",
        "postgresql://postgres:x?@hunter2@127.0.0.1:{open}/postgres",
        "postgresql://postgres@127.0.0.1:{open}/postgres?password=hunter2",
        "postgresql://postgres:hunter2@127.0.0.1:{closed}/postgres",
        "postgresql://postgres:hunter2@127.0.0.1:port/postgres",
        "postgresql:/postgres:hunter2@127.0.0.1/postgres",
        "DATABASE_URL=postgresql://postgres:hunter2@127.0.0.1/postgres",
        "mysql://root:hunter2@127.0.0.1/db",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_no_error_or_log_shows_the_password(postgres, caplog, template):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(MemoryForgeError) as raised:
        MemoryForge(template.format(open=postgres.port, closed=free_port()))
    assert "hunter2" not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_the_repr_shows_no_password(server_url):
    with MemoryForge(server_url) as forge:
        assert "memoryforge_test_" in repr(forge)
        assert PASSWORD not in repr(forge) + repr(vars(forge))


def test_the_default_is_the_environment_then_a_file_with_one_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    MemoryForge().close()
    MemoryForge().close()
    assert caplog.text.count("Creating") == 1
    monkeypatch.setenv("MEMORYFORGE_URL", "sqlite:///chosen.db")
    MemoryForge().close()
    assert sorted(path.name for path in tmp_path.glob("*.db")) == ["chosen.db", "memoryforge.db"]


def test_a_missing_folder_or_a_foreign_file_is_named(tmp_path):
    with pytest.raises(MemoryForgeError, match="does not exist"):
        MemoryForge(tmp_path / "nowhere" / "m.db")
    notes = tmp_path / "notes.txt"
    notes.write_text("Not a database. " * 20)
    with pytest.raises(MemoryForgeError, match="not a database"):
        MemoryForge(notes)
    assert notes.read_text() == "Not a database. " * 20


def test_threads_share_an_in_memory_store(embeddings):
    with MemoryForge(":memory:", embeddings=embeddings) as forge, ThreadPoolExecutor(4) as pool:
        list(pool.map(forge.remember, map(str, range(20))))
        assert forge.count() == 20


def test_a_callers_engine_is_used_and_left_as_it_was(url, embeddings):
    engine = create_engine(urls.resolve(url))
    with MemoryForge(engine, embeddings=embeddings) as forge:
        forge.remember("kept")
    with engine.connect() as connection:
        connection.execute(text("DELETE FROM memoryforge_memories WHERE true"))
        connection.rollback()
        assert connection.scalar(text("SELECT content FROM memoryforge_memories")) == "kept"
    engine.dispose()


def test_closing_a_scope_leaves_the_store_open(local_forge):
    local_forge.scope("other").close()
    assert local_forge.count() == 0
    local_forge.close()
    with pytest.raises(MemoryForgeError, match="closed"):
        local_forge.count()
