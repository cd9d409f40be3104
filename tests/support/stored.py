"""Everything that a database holds, as bytes to search."""

import subprocess
from pathlib import Path

from sqlalchemy import make_url

from .postgres import TOOLS


def stored_bytes(url):
    """A SQLite file with its write-ahead log, or a server's dump. Read it while the forge is open."""
    if not str(url).startswith(("postgres", "cockroach")):
        file = Path(make_url(url).database if "://" in str(url) else url)
        # Another process reads them: closing a file here would drop SQLite's locks on it.
        return subprocess.run(
            ["cat", *file.parent.glob(f"{file.name}*")], check=True, capture_output=True
        ).stdout
    address = make_url(url).set(drivername="postgresql").render_as_string(hide_password=False)
    return subprocess.run([TOOLS / "bin" / "pg_dump", address], check=True, capture_output=True).stdout
