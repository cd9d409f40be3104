"""Looking under the API, at what a database really holds."""

from contextlib import closing

from sqlalchemy import Delete, Update, true

from memoryforge_integrations.core.storage.db.database import Database


def run_sql(url, statement):
    if isinstance(statement, Delete | Update):
        statement = statement.where(true())  # The SQL rules want a WHERE, even to change every row.

    def work(connection):
        result = connection.execute(statement)
        return result.all() if result.returns_rows else None

    with closing(Database(url)) as database:
        return database.transact(work)
