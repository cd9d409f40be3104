"""All SQL: tables, migrations, the retry loop, and what differs between the databases."""
