"""SQLite's file itself: noticing that another has taken its place, and rewriting it after an erasure."""

# ruff: noqa: PTH116  Every read checks the file, and pathlib would double the cost.

import os
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from ...errors import StorageError

_KEY = "memoryforge_file"


class _Opened(NamedTuple):
    path: str
    inode: int | None
    log_inode: int | None


class WatchedPath:
    """Where a database's connections have found their file. Each would go on using the one that it opened."""

    _path = ""

    def inode(self) -> int | None:
        try:
            return os.stat(self._path).st_ino if self._path else None
        except FileNotFoundError:
            raise StorageError(
                f"{self._path} was moved or deleted while it was open. Put it back, or open a new forge."
            ) from None

    def was_replaced_under(self, connection: Connection) -> bool:
        opened = connection.info.get(_KEY) or connection.info.setdefault(_KEY, _opened_by(connection))
        self._path = opened.path
        return bool(self.inode() != opened.inode)


def empty_old_log(connection: Connection) -> None:
    """If the old file's write-ahead log is still there, SQLite would apply it to the new file."""
    opened: _Opened = connection.info[_KEY]
    with suppress(FileNotFoundError):
        log, file = os.stat(f"{opened.path}-wal"), os.stat(opened.path)
        # What was written after the new file came belongs to it.
        if log.st_ino == opened.log_inode and log.st_mtime_ns <= file.st_ctime_ns:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()


def rewrite(connection: Connection) -> None:
    """Even with `secure_delete`, a page that was split or merged can keep bytes of the rows that left it."""
    connection.exec_driver_sql("VACUUM")
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
        raise StorageError(
            "The rows are deleted, but SQLite's files still hold copies of them, because another connection "
            "is in a long read. Call this again once that has ended."
        )


def _opened_by(connection: Connection) -> _Opened:
    driver = connection.connection.cursor()  # No trace is to show these.
    driver.execute("PRAGMA schema_version").fetchall()  # A read opens the log.
    (_, _, path), *_ = driver.execute("PRAGMA database_list").fetchall()
    return _Opened(path, _inode(path), _inode(f"{path}-wal"))


def _inode(path: str) -> int | None:
    with suppress(FileNotFoundError):
        return os.stat(path).st_ino
    return None
