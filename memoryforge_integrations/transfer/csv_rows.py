"""Reading a table as a spreadsheet or a database shell saves it."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InvalidInputError
from . import text_files
from .json_lines import InputValue

_DELIMITERS = ",;\t|"
_LINES_ABOVE_THE_HEADER = 20
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")


class _Header(NamedTuple):
    start: int  # How many lines are above it.
    end: int
    delimiter: str
    headings: list[str]


def column_name(heading: str) -> str:
    return _WORD_BREAK.sub("_", heading.strip()).lower()


def read_rows(path: Path, expected: Sequence[str]) -> Iterator[InputValue]:
    """Each row's filled cells by their headings.

    The header is the first line with an `expected` column. The first of those that the table has is
    in every row, as None if it is empty, so that no other column can stand in for it.
    """
    csv.field_size_limit(text_files.MAX_CHARACTERS)
    with text_files.opened(path) as file:
        lines = (line for _, line in text_files.lines(path, file))
        top = list(itertools.islice(lines, _LINES_ABOVE_THE_HEADER))
        header = _header(path, top, expected)
        yield from _rows(path, header, itertools.chain(top[header.end :], lines), expected)


def _rows(path: Path, header: _Header, lines: Iterator[str], expected: Sequence[str]) -> Iterator[InputValue]:
    headings = header.headings
    names = Counter(map(column_name, filter(None, headings)))
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputValue(path, header.start + 1, None).error(
            f"two columns are named {twice[0]!r}. Rename one"
        )
    own = {column_name(heading): heading for heading in headings}
    main = next(own[name] for name in expected if name in own)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        start = InputValue(path, header.end + reader.line_num + 1, None)
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise start.error(f'a quoted cell is not closed properly ({error}). Write " as ""') from None
        if cells is None:
            return
        filled = [cell for cell in cells if cell.strip()]
        if len(filled) == len(names) and all(column_name(cell) in names for cell in filled):
            # Joined files repeat their header, perhaps in another order.
            headings = [own.get(column_name(cell), "") for cell in cells]
        elif filled:
            pairs = itertools.zip_longest(headings, map(_trimmed, cells), fillvalue="")
            row = {name: cell for name, cell in pairs if cell}
            if "" in row:
                raise start.error(
                    f"the cell {row['']!r:.40} has no heading. Name its column, or put text that holds "
                    f"{header.delimiter!r} in quotes"
                )
            yield InputValue(path, start.line, row if main in row else row | {main: None})


def _trimmed(cell: str) -> str:
    """Padding goes. Indentation and line breaks stay, since they can only have been quoted."""
    return cell if cell.strip() and (cell[0] == " " or "\n" in cell) else cell.strip()


def _header(path: Path, top: list[str], expected: Sequence[str]) -> _Header:
    found = [header for start in range(len(top)) if (header := _header_at(path, top, start, expected))]
    if not found:
        raise InvalidInputError(f"{path} has no header row with a column named `{expected[0]}`. Add one.")
    first, *later = found
    names = [column_name(heading) for heading in first.headings if heading]
    if len(names) == 1 and names != [expected[0]]:  # A title such as "Memory" looks like a header.
        better = (each for each in later if expected[0] in map(column_name, each.headings))
        return next(better, first)
    return first


def _header_at(path: Path, top: list[str], start: int, expected: Sequence[str]) -> _Header | None:
    # A table of one column shows no delimiter, and its name has to tell.
    delimiters = "\t" + _DELIMITERS if {".tsv", ".tab"} & {*map(str.lower, path.suffixes)} else _DELIMITERS
    for delimiter in sorted(delimiters, key=top[start].count, reverse=True):
        reader = csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True)
        try:
            headings = [cell.strip() for cell in next(reader, [])]
        except csv.Error:
            continue
        if any(column_name(heading) in expected for heading in headings):
            return _Header(start, start + reader.line_num, delimiter, headings)
    return None
