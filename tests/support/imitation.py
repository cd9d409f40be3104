"""PostgreSQL made to follow a few of CockroachDB's documented rules. It does not show what a cluster does.

- It says that it is CockroachDB, and takes the statements that only CockroachDB has.
- A transaction is SERIALIZABLE unless it asks for READ COMMITTED and that is switched on.
- A read waits for a SERIALIZABLE transaction that has written a row which it scans. This is imitated for the
  tables of locks, which every write begins with.
"""

import re
from contextlib import ExitStack, contextmanager

import psycopg
from psycopg.pq import TransactionStatus
from sqlalchemy import event, make_url
from sqlalchemy.dialects.postgresql.base import PGDialect

_BANNER = "CockroachDB CCL v25.4.0"
_SCAN = re.compile(r"(SELECT|DELETE)\b.*?FROM (memoryforge_(?:clocks|commits|locks))\b(\s+WHERE .*)?$", re.S)


class Imitation:
    def __init__(self, url):
        self.url, self.read_committed = url, True
        self.meanwhile = lambda statement, connection: None  # Runs before each statement.
        self._serializable, self._snapshot, self._held = set(), None, ExitStack()

    def execute(self, cursor, statement, parameters, context):
        connection = cursor.connection
        if connection.info.dbname != make_url(self.url).database:
            return None
        self.meanwhile(statement, connection)
        if statement == "SELECT now()":
            self._keep_this_moment()
        elif statement.startswith("BEGIN AS OF SYSTEM TIME"):
            statement = f"BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '{self._snapshot}'"
        elif statement.startswith("BEGIN"):
            statement = self._begin(statement, connection)
        elif statement.startswith("CREATE VECTOR INDEX"):
            statement = statement.replace(" VECTOR", "").replace("(namespace, ", "USING hnsw (")
        statements = statement.replace("vector_search_beam_size", "hnsw.ef_search").split("; ")
        for each in statements:
            self._wait_for_writers(cursor, each, parameters)
            cursor.execute(each, parameters)
        return True

    def close(self):
        self._held.close()

    def _begin(self, statement, connection):
        self._serializable.discard(connection)
        if "READ ONLY" in statement or (self.read_committed and "READ COMMITTED" in statement):
            return statement
        self._serializable.add(connection)
        return re.sub(r"^BEGIN[^;]*", "BEGIN ISOLATION LEVEL SERIALIZABLE", statement)

    def _wait_for_writers(self, cursor, statement, parameters):
        writers = [each for each in list(self._serializable) if each is not cursor.connection]
        is_open = any(each.info.transaction_status == TransactionStatus.INTRANS for each in writers)
        if is_open and (scan := _SCAN.match(statement)) and " JOIN " not in statement:
            # The sweep's condition has no index, so it scans every row.
            scanned = (scan[3] or "") if scan[1] == "SELECT" else ""
            cursor.execute(f"SELECT 1 FROM {scan[2]} {scanned} FOR SHARE", parameters)

    def _keep_this_moment(self):
        keeper = self._held.enter_context(psycopg.connect(self.url, autocommit=True))
        keeper.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        (self._snapshot,) = keeper.execute("SELECT pg_export_snapshot()").fetchone()


@contextmanager
def imitating_cockroachdb(url, monkeypatch):
    with psycopg.connect(url) as owner:
        owner.execute("CREATE EXTENSION vector")
    imitation, status = Imitation(url), psycopg.ConnectionInfo.parameter_status

    def announced(info, name):
        is_ours = name == "crdb_version" and info.dbname == make_url(url).database
        return _BANNER if is_ours else status(info, name)

    monkeypatch.setattr(psycopg.ConnectionInfo, "parameter_status", announced)
    event.listen(PGDialect, "do_execute", execute := imitation.execute)
    try:
        yield imitation
    finally:
        event.remove(PGDialect, "do_execute", execute)
        imitation.close()
