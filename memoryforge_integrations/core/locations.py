"""What can be told of a store's place without opening it, which would create a missing file."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .storage import urls


def chosen(url: str | None) -> str:
    return url if url is not None else os.environ.get("MEMORYFORGE_URL") or urls.DEFAULT_FILE


def file_of(url: str) -> Path | None:
    """None for a server, and for a SQLite database in memory."""
    address = urls.resolve(url)
    name = address.database or ":memory:"
    if "uri" in address.query and name.startswith("file:"):
        name = unquote(urlsplit(name).path)
    in_memory = name == ":memory:" or address.query.get("mode") == "memory"
    return Path(name) if address.get_backend_name() == "sqlite" and not in_memory else None
