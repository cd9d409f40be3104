"""A database for each test, at less cost than making one and its tables each time."""

import uuid
from contextlib import ExitStack, contextmanager

import psycopg
from sqlalchemy import make_url

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage.db import server, urls


@contextmanager
def scratch_database(admin_url, scheme=None):
    """A new, empty database on a server."""
    admin = server.with_defaults(urls.resolve(admin_url))
    name = f"memoryforge_test_{uuid.uuid4().hex}"

    def run(statement):
        address = admin.set(drivername="postgresql").render_as_string(hide_password=False)
        with psycopg.connect(address, autocommit=True) as connection:
            cockroach = connection.info.parameter_status("crdb_version")
            connection.execute(statement.format(force="CASCADE" if cockroach else "WITH (FORCE)"))

    run(f"CREATE DATABASE {name}")
    try:
        scratch = admin.set(drivername=scheme or admin.get_backend_name(), database=name)
        yield scratch.render_as_string(hide_password=False)
    finally:
        run(f"DROP DATABASE {name} {{force}}")


class ReusedDatabase:
    """A PostgreSQL database with the tables, emptied after each test, and replaced if a test altered it."""

    _OTHER_CLIENTS = """FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND backend_type = 'client backend'"""
    _TABLES = "FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'"
    _SHAPE = """SELECT
        (SELECT array_agg((oid, relname, relnatts, relchecks, relhastriggers, relacl, relowner)::text
            ORDER BY oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace),
        (SELECT array_agg(version ORDER BY version) FROM memoryforge_migrations),
        (SELECT count(*) FROM pg_statistic),
        (SELECT count(*) FROM pg_db_role_setting WHERE setdatabase = own.oid),
        (SELECT count(*) FROM pg_default_acl),
        (SELECT array_agg((oid, nspacl)::text ORDER BY oid) FROM pg_namespace),
        own.datacl::text FROM pg_database own WHERE datname = current_database()"""

    def __init__(self, admin_url):
        self._admin_url, self._held, self._url = admin_url, ExitStack(), None

    @contextmanager
    def lent(self, scheme):
        if self._url is None:
            self._create()
        try:
            yield make_url(self._url).set(drivername=scheme).render_as_string(hide_password=False)
        finally:
            if not self._emptied():
                self.close()

    def close(self):
        self._url = None
        self._held.close()

    def _create(self):
        self._url = self._held.enter_context(scratch_database(self._admin_url))
        MemoryForge(self._url, embeddings=False).close()
        self._connection = self._held.enter_context(psycopg.connect(self._url, autocommit=True))
        self._connection.execute("CREATE EXTENSION vector")
        self._tables = {name for (name,) in self._rows(f"SELECT relname {self._TABLES}")}
        self._shape = self._rows(self._SHAPE)

    def _emptied(self):
        """Whether it is now as it was when new."""
        try:
            self._rows(f"SELECT pg_terminate_backend(pid) {self._OTHER_CLIENTS}")
            tables = dict(self._rows(f"SELECT relname, pg_relation_size(oid) > 0 {self._TABLES}"))
            if added := tables.keys() - self._tables:  # The vectors' tables, whose width is the embedder's.
                self._connection.execute(f"DROP TABLE {', '.join(added)}")
            if used := {name for name in self._tables if tables.get(name)} - {"memoryforge_migrations"}:
                self._connection.execute(f"TRUNCATE {', '.join(used)}")
            return self._rows(self._SHAPE) == self._shape
        except psycopg.Error:
            return False

    def _rows(self, query):
        return self._connection.execute(query).fetchall()
