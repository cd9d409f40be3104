"""Reading a table as a spreadsheet or a database shell saves it."""

import csv
import functools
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
_VALUE = re.compile(r"(?s)\W*\d[\W\dTZ]*\Z|(\S+\s+){3}\S")  # A number, a date or a sentence.


class _Header(NamedTuple):
    start: int  # How many lines are above it.
    end: int
    delimiter: str
    headings: list[str]


@functools.lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    return _WORD_BREAK.sub("_", heading.strip()).lower()


def read_rows(path: Path, expected: Sequence[str], is_named: bool) -> Iterator[InputValue]:
    """Each row's filled cells by their headings.

    The header is the first line with an `expected` column, unless it looks like a row of data and the user
    has not named that column. The first of those columns that the table has is in every row, as None if it
    is empty, so that no other column can stand in for it.
    """
    csv.field_size_limit(text_files.MAX_CHARACTERS)
    with text_files.opened(path) as file:
        lines = (line for _, line in text_files.lines(path, file))
        top = list(itertools.islice(lines, _LINES_ABOVE_THE_HEADER))
        header = _header(path, top, expected, is_named)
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
        elif filled and filled != ["```"]:  # A table that was copied from Markdown ends so.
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


def _header(path: Path, top: list[str], expected: Sequence[str], is_named: bool) -> _Header:
    found = [header for start in range(len(top)) if (header := _header_at(path, top, start, expected))]
    found = [header for header in found if is_named or not _is_data(header, top, expected)]
    if not found:
        first_line = next((line.strip() for line in top if line.strip()), "")
        advice = "" if is_named else " Name the column that has the text with --text-column, or add a header."
        raise InvalidInputError(
            f"{path} has no header row with a column named `{expected[0]}`. "
            f"It begins {first_line!r:.100}.{advice}"
        )
    first, *later = found
    if len(_filled(first.headings)) == 1 and (is_named or _names(first) != [expected[0]]):
        # A title such as "Memory" looks like a header.
        return next((each for each in later if len(_names(each)) > 1 or _names(each) == [expected[0]]), first)
    return first


def _is_data(header: _Header, top: list[str], expected: Sequence[str]) -> bool:
    """Whether it is a row that only has a cell such as "fact", in a table with another header or none."""
    headings, names = _filled(header.headings), _names(header)
    above = [_filled(_cells(line, header.delimiter)) for line in top[: header.start]]
    if len(headings) == 1:
        has_a_heading = any(len(" ".join(cells).split()) == 1 for cells in above)
        return bool(above and above[-1]) and (names[0] != expected[0] or has_a_heading)
    if any(len(cells) >= len(headings) and not any(map(_VALUE.match, cells)) for cells in above):
        return True
    if _VALUE.match(headings[0]) or (expected[0] not in names and any(map(_VALUE.match, headings))):
        return True
    at = next(n for n, heading in enumerate(header.headings) if column_name(heading) in expected)
    below = (list(map(column_name, _cells(line, header.delimiter))) for line in top[header.end :])
    repeats = (row for row in below if row[at : at + 1] == [column_name(header.headings[at])])
    return any(set(_filled(row)) != set(names) for row in repeats)


def _names(header: _Header) -> list[str]:
    return list(map(column_name, _filled(header.headings)))


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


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
