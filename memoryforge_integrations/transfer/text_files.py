"""Reading a UTF-8 or UTF-16 file, plain or gzip, in pieces of bounded size."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ..core.errors import InvalidInputError

MAX_CHARACTERS = 64_000_000  # Of one line, or of a document that spans lines.

_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED = re.compile("[\udc80-\udcff]")


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open("rb") as raw:
            source = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_MAGIC) else raw
            # PowerShell's `>` and Excel's "Unicode Text" write UTF-16.
            yield io.TextIOWrapper(source, json.detect_encoding(source.peek(4)), errors="surrogateescape")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{path} is damaged or incomplete UTF-16: {error.reason}.") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InvalidInputError(f"{path} is a damaged or incomplete gzip file: {error}") from error
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error


def lines(path: Path, file: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_CHARACTERS + 1), ""), 1):
        yield number, _checked(path, number, line).removeprefix("\ufeff")  # Joined files have several BOMs.


def with_the_rest(path: Path, number: int, line: str, file: TextIO) -> str:
    return _checked(path, number, line + file.read(MAX_CHARACTERS + 1 - len(line)))


def error_at(path: Path, line: int, problem: str) -> InvalidInputError:
    return InvalidInputError(f"{path}, line {line}: {problem}.")


def _checked(path: Path, line: int, text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise error_at(path, line, f"it runs past {MAX_CHARACTERS:,} characters. Put one record on each line")
    if found := _UNDECODED.search(text):
        line += text.count("\n", 0, found.start())
        raise error_at(path, line, "it is not UTF-8. Save the file as UTF-8")
    return text
