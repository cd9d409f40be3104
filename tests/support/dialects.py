"""Telling whether the CockroachDB dialect would write a statement as PostgreSQL's did.

While it would, running a test through both shows nothing new, and `legs` leaves one of them out.
"""

from sqlalchemy import NullPool, create_engine, make_url
from sqlalchemy.sql.compiler import SQLCompiler

_cockroachdb = None
_compared = {}


def learn_cockroachdbs(url):
    """A dialect settles some of its SQL only when it first connects."""
    global _cockroachdb
    engine = create_engine(make_url(url).set(drivername="cockroachdb+psycopg"), poolclass=NullPool)
    engine.connect().close()
    _cockroachdb = engine.dialect


def differences(context):
    """Of the statement that is being executed. Each is compiled again only the first time that it is sent."""
    sent = getattr(context, "compiled", None)
    if _cockroachdb is None or not isinstance(sent, SQLCompiler) or sent.dialect.name != "postgresql":
        return []
    if sent.string not in _compared:
        again = sent.statement.compile(
            dialect=_cockroachdb, column_keys=sent.column_keys, for_executemany=sent.for_executemany
        )
        _compared[sent.string] = (
            [] if again.string == sent.string else [f"is this in CockroachDB's dialect: {again.string[:500]}"]
        )
    return _compared[sent.string]
