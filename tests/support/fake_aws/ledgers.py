"""What the tests of a migration do to its database, and count at the other end."""

from memoryforge_integrations.core.storage.db import tables
from tests.support.sql import run_sql

CREATE, UPDATE, DELETE = (f"Batch{verb}MemoryRecords" for verb in ("Create", "Update", "Delete"))


def writes(aws):
    return sum(aws.calls[operation] for operation in (CREATE, UPDATE, DELETE, "CreateMemory"))


def lose_ledger(url):
    for table in (tables.ledger, tables.ledger_batches, tables.ledger_scopes):
        run_sql(url, table.delete())
