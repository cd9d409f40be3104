"""The check that lets the suite run most tests through one of the two server dialects."""

from types import SimpleNamespace

import pytest
from sqlalchemy import column, create_engine, make_url, select, table
from sqlalchemy.dialects.postgresql import JSONB

from tests.support import dialects


@pytest.mark.parametrize(
    ("selected", "differs"),
    [(column("id"), False), (column("role"), True), (column("metadata", JSONB)["team"], True)],
    ids=["a plain column", "a word that only CockroachDB reserves", "a JSON subscript"],
)
def test_a_statement_that_the_dialects_write_differently_is_noticed(postgres, selected, differs):
    engine = create_engine(make_url(postgres.url).set(drivername="postgresql+psycopg"))
    engine.connect().close()
    engine.dispose()
    compiled = select(selected).select_from(table("notes")).compile(engine)
    assert bool(dialects.differences(SimpleNamespace(compiled=compiled))) == differs
