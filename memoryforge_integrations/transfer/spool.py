"""Batches of rows that wait on disk for the transaction that stores them, which may have to be repeated."""

import os
import pickle
from collections.abc import Iterator
from typing import IO

from ..core.errors import StorageError
from ..core.storage.admin.dump_rows import DumpRow


class Spool:
    """Several may share a file. It must be a private, temporary one, since it is unpickled."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._offsets)

    def add(self, batch: list[DumpRow]) -> None:
        try:
            self._offsets.append(self._file.seek(0, os.SEEK_END))
            pickle.dump(batch, self._file)
            self._file.flush()
        except OSError as error:
            raise StorageError(
                f"The temporary folder cannot hold the rows: {error.strerror}. Set TMPDIR to a larger one."
            ) from None

    def __iter__(self) -> Iterator[list[DumpRow]]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)
