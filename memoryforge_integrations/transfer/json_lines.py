"""Reading JSON or JSON Lines, plain or gzip, with the line that each value begins on."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

from ..core.errors import InvalidInputError
from . import text_files
from .text_files import error_at

_SPACE = re.compile(r"[\s\ufeff]*")  # Each of several joined files may begin with a BOM.
_decoder = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class InputValue:
    """A value at the top of a file, or one element of an array there."""

    path: Path
    line: int
    value: Any
    array: int | None = None  # The line that its array begins on.
    within: str = ""  # Where it is in the value that begins on `line`.

    def parts(self, values: list[Any], noun: str) -> list["InputValue"]:
        return [
            replace(self, value=value, within=f"{self.within}{noun} {number}: ")
            for number, value in enumerate(values, 1)
        ]

    def error(self, problem: str) -> InvalidInputError:
        return error_at(self.path, self.line, self.within + problem)


def read_values(path: Path) -> Iterator[InputValue]:
    """JSON Lines are streamed. A document that spans lines is read whole."""
    with text_files.opened(path) as file:
        yield from _items(path, file)


def _items(path: Path, file: TextIO) -> Iterator[InputValue]:
    first = True
    for number, line in text_files.lines(path, file):
        if not line.strip():
            continue
        try:
            items = _Text(path, line.rstrip("\n"), number).items()
        except _UnfinishedError:
            if not first and line.strip() not in ("{", "["):  # Else an indented file was joined on.
                raise
            items = _Text(path, text_files.with_the_rest(path, number, line, file), number).items()
        first = False
        yield from items


class _UnfinishedError(InvalidInputError):
    pass


class _Text:
    """One or more whole values, and the number of the line that the text begins on."""

    def __init__(self, path: Path, text: str, line: int) -> None:
        self._path, self._text, self._line, self._at = path, text, line, 0

    def items(self) -> list[InputValue]:
        items = []
        while self._next_character():
            if self._next_character() == "[":
                items += self._elements()
            else:
                items.append(self._value(None))
        return items

    def _elements(self) -> list[InputValue]:
        array, elements = self._line, list[InputValue]()
        self._at += 1
        while self._next_character() != "]":
            if elements:
                if self._next_character() != ",":
                    raise self._invalid(json.JSONDecodeError("Expecting ',' or ']'", self._text, self._at))
                self._at += 1
            elements.append(self._value(array))
        self._at += 1
        return elements

    def _value(self, array: int | None) -> InputValue:
        self._next_character()
        try:
            value, end = _decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            raise self._invalid(error) from None
        except (RecursionError, ValueError):
            raise error_at(
                self._path, self._line, "a value is nested too deeply, or a number is too long"
            ) from None
        item = InputValue(self._path, self._line, value, array)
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
        failure = error_at(self._path, line, problem)
        return _UnfinishedError(str(failure)) if not self._text[error.pos :].strip() else failure
