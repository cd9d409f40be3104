"""Reading a database URL as a console or a `.env` file gives it."""

import logging
import os
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from ...errors import InvalidInputError

logger = logging.getLogger("memoryforge")

DEFAULT_FILE = "memoryforge.db"
_DRIVERS = {
    "sqlite": "sqlite+pysqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "cockroachdb": "cockroachdb+psycopg",
}
_SECRET_OPTIONS = ("password", "sslpassword")
_PASSWORD = re.compile(r"^([\w+]+://[^:/]*:)([^?]*)(?=@)")
_NOT_A_PATH = re.compile(r"^(postgres(ql)?|cockroachdb)\b[\w+]*:|\b(host|password|dbname)=")
_EXPECTED = "Give a file path, or a URL such as postgresql://USER:PASSWORD@HOST:26257/DATABASE."


def resolve(location: str | os.PathLike[str] | None) -> URL:
    """The URL to open, with the driver that we use. Errors never repeat the text: it may hold a password."""
    if location is None:
        location = os.environ.get("MEMORYFORGE_URL") or _default_file()
    if isinstance(location, os.PathLike):
        return _file_url(os.fspath(location))
    if not isinstance(location, str):
        raise InvalidInputError(f"The database cannot be a {type(location).__name__}. {_EXPECTED}")
    text = location.strip().strip("\"'")
    if "://" in text:
        return _parse(text)
    if not text or _NOT_A_PATH.search(text):
        raise InvalidInputError(f"The database URL cannot be read. {_EXPECTED}")
    return _file_url(text)


def chosen(url: str | None) -> str:
    return url if url is not None else os.environ.get("MEMORYFORGE_URL") or DEFAULT_FILE


def file_of(url: str) -> Path | None:
    """Found without opening it, which would create it. None for a server or a database in memory."""
    address = resolve(url)
    name = address.database or ":memory:"
    if "uri" in address.query and name.startswith("file:"):
        name = unquote(urlsplit(name).path)
    in_memory = name == ":memory:" or address.query.get("mode") == "memory"
    return Path(name) if address.get_backend_name() == "sqlite" and not in_memory else None


def describe(url: URL) -> str:
    """The URL with no secret in it."""
    if url.get_backend_name() == "sqlite":
        return url.database or ":memory:"
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)


def without_secrets(message: str, url: URL) -> str:
    secrets = [
        url.password,
        *(value for key in _SECRET_OPTIONS for value in url.normalized_query.get(key, ())),
    ]
    for secret in filter(None, secrets):
        message = message.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return message


def _default_file() -> Path:
    path = Path(DEFAULT_FILE).absolute()
    if not path.exists():
        logger.warning("Creating %s. Pass a URL or set MEMORYFORGE_URL to keep memories elsewhere.", path)
    return path


def _file_url(path: str) -> URL:
    # Absolute, so that a connection opened after a change of directory finds the same file.
    database = path if path == ":memory:" else str(Path(path).expanduser().absolute())
    return URL.create(_DRIVERS["sqlite"], database=database)


def _parse(text: str) -> URL:
    # An unescaped "@" would make the rest of the password a host name, which errors then show.
    escaped = _PASSWORD.sub(lambda found: found[1] + found[2].replace("@", "%40"), text)
    try:
        url = make_url(escaped)
    except (ArgumentError, ValueError):
        raise InvalidInputError(f"The database URL cannot be read. {_EXPECTED}") from None
    backend = url.get_backend_name().lower()
    if backend not in _DRIVERS:
        raise InvalidInputError(f"MemoryForge runs on CockroachDB, PostgreSQL and SQLite, not on {backend}.")
    if backend == "sqlite":
        return url.set(drivername=_DRIVERS[backend]) if url.query else _file_url(url.database or ":memory:")
    if "@" in (url.host or ""):
        raise InvalidInputError("The password in the database URL needs escaping: write @ as %40, ? as %3F.")
    return url.set(drivername=_DRIVERS[backend])
