"""Connections, transactions and the schema. Nothing here knows of branches."""
