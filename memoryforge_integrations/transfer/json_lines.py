"""Reading JSON or JSON Lines, plain or gzip, with the line that each value begins on."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

from ..core.errors import InvalidInputError

MAX_CHARACTERS = 64_000_000  # Of one line, or of a document that spans lines.

_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED = re.compile("[\udc80-\udcff]")
_SPACE = re.compile(r"\s*")
_decoder = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class Item:
    """A value at the top of a file, or one element of an array there."""

    path: Path
    line: int
    value: Any
    array: int | None = None  # The line that its array begins on.
    within: str = ""  # Where it is in the value that begins on `line`.

    def parts(self, values: list[Any], noun: str) -> list["Item"]:
        return [
            replace(self, value=value, within=f"{self.within}{noun} {number}: ")
            for number, value in enumerate(values, 1)
        ]

    def error(self, problem: str) -> InvalidInputError:
        return _error(self.path, self.line, self.within + problem)


def read_items(path: Path) -> Iterator[Item]:
    """JSON Lines are streamed. A document that spans lines is read whole."""
    try:
        with path.open("rb") as raw:
            source = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_MAGIC) else raw
            yield from _items(path, io.TextIOWrapper(source, encoding="utf-8-sig", errors="surrogateescape"))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InvalidInputError(f"{path} is a damaged or incomplete gzip file: {error}") from error
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error


def _items(path: Path, file: TextIO) -> Iterator[Item]:
    first = True
    for number, line in enumerate(iter(lambda: file.readline(MAX_CHARACTERS + 1), ""), 1):
        if line.isspace() and len(line) <= MAX_CHARACTERS:
            continue
        try:
            items = _Text(path, line.rstrip("\n"), number).items()
        except _UnfinishedError:
            if not first:
                raise
            items = _Text(path, line + file.read(MAX_CHARACTERS + 1 - len(line)), number).items()
        first = False
        yield from items


class _UnfinishedError(InvalidInputError):
    pass


class _Text:
    """One or more whole values, and the number of the line that the text begins on."""

    def __init__(self, path: Path, text: str, line: int) -> None:
        self._path, self._text, self._line, self._at = path, text, line, 0
        if len(text) > MAX_CHARACTERS:
            raise _error(
                path, line, f"it runs past {MAX_CHARACTERS:,} characters. Put one record on each line"
            )
        if found := _UNDECODED.search(text):
            raise _error(
                path, line + text.count("\n", 0, found.start()), "it is not UTF-8. Save the file as UTF-8"
            )

    def items(self) -> list[Item]:
        items = []
        while self._next_character():
            if self._next_character() == "[":
                items += self._elements()
            else:
                items.append(self._value(None))
        return items

    def _elements(self) -> list[Item]:
        array, elements = self._line, list[Item]()
        self._at += 1
        while self._next_character() != "]":
            if elements:
                if self._next_character() != ",":
                    raise self._invalid(json.JSONDecodeError("Expecting ',' or ']'", self._text, self._at))
                self._at += 1
            elements.append(self._value(array))
        self._at += 1
        return elements

    def _value(self, array: int | None) -> Item:
        self._next_character()
        try:
            value, end = _decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            raise self._invalid(error) from None
        except (RecursionError, ValueError):
            raise _error(
                self._path, self._line, "a value is nested too deeply, or a number is too long"
            ) from None
        item = Item(self._path, self._line, value, array)
        self._move_to(end)
        return item

    def _next_character(self) -> str:
        space = _SPACE.match(self._text, self._at)
        self._move_to(space.end() if space else self._at)
        return self._text[self._at : self._at + 1]

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _invalid(self, error: json.JSONDecodeError) -> InvalidInputError:
        line = self._line + self._text.count("\n", self._at, error.pos)
        begun = f", in the value that begins on line {self._line}" if line != self._line else ""
        problem = f"it is not valid JSON at column {error.colno}{begun}: {error.msg.removesuffix(' at')}"
        failure = _error(self._path, line, problem)
        return _UnfinishedError(str(failure)) if not self._text[error.pos :].strip() else failure


def _error(path: Path, line: int, problem: str) -> InvalidInputError:
    return InvalidInputError(f"{path}, line {line}: {problem}.")
