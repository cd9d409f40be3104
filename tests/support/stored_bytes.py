"""Searching all that a database has stored."""

import subprocess
from pathlib import Path

from tests.support.postgres import TOOLS


def stored_bytes(url):
    """SQLite's file and log, free pages included, or a server's dump."""
    if "://" in str(url):
        dump = [TOOLS / "bin" / "pg_dump", f"postgresql://{url.partition('://')[2]}"]
        return subprocess.run(dump, check=True, capture_output=True).stdout
    # Another process reads them: closing a file would release this one's locks on it.
    files = Path(url).parent.glob(f"{Path(url).name}*")
    return subprocess.run(["cat", *files], check=True, capture_output=True).stdout


def stored(url, *words):
    """Those of the words that the database holds, in any case."""
    everything = stored_bytes(url).lower()
    return [word for word in words if word.lower().encode() in everything]
