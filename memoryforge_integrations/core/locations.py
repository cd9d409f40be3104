"""What can be told of a store's place without opening it, which would create a missing file."""

import os
from pathlib import Path

from .storage import urls


def chosen(url: str | None) -> str:
    return url if url is not None else os.environ.get("MEMORYFORGE_URL") or urls.DEFAULT_FILE


def file_of(url: str) -> Path | None:
    """None for a server, for `:memory:`, and for a SQLite URI, whose options say what it opens."""
    address = urls.resolve(url)
    is_file = address.get_backend_name() == "sqlite" and not address.query and address.database != ":memory:"
    return Path(address.database or "") if is_file else None
