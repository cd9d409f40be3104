"""Reading a table as a spreadsheet or a database shell saves it."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TextIO

from ..core.errors import InvalidInputError
from .json_lines import MAX_CHARACTERS, Item

_DELIMITERS = ",;\t|"
_LINES_ABOVE_THE_HEADER = 20


def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def read_rows(path: Path, expected: Collection[str]) -> Iterator[Item]:
    """Each row's filled cells by their headings. The header is the first line with an expected column."""
    csv.field_size_limit(MAX_CHARACTERS)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows(path, file, expected)
    except UnicodeDecodeError:
        raise InvalidInputError(f'{path} is not UTF-8. Save it as "CSV UTF-8".') from None
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from None


def _rows(path: Path, file: TextIO, expected: Collection[str]) -> Iterator[Item]:
    above, delimiter, headings = _header(path, file, expected)
    if twice := [name for name, count in Counter(map(column_name, headings)).items() if name and count > 1]:
        raise Item(path, above, None).error(f"two columns are named {twice[0]!r}. Rename one")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = Item(path, above + reader.line_num + 1, None)
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise place.error(f'a quoted cell is not closed properly ({error}). Write " as ""') from None
        if cells is None:
            return
        cells = [cell.replace("\r\n", "\n").strip() for cell in cells]
        row = {name: cell for name, cell in itertools.zip_longest(headings, cells, fillvalue="") if cell}
        if "" in row:
            raise place.error(
                f"the cell {row['']!r:.40} has no heading. Name its column, or put text that holds "
                f"{delimiter!r} in quotes"
            )
        if row and any(name != cell for name, cell in row.items()):  # Joined files repeat their header.
            yield Item(path, place.line, row)


def _header(path: Path, file: TextIO, expected: Collection[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(file, _LINES_ABOVE_THE_HEADER), 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if any(column_name(cell) in expected for cell in cells):
                return number, delimiter, [cell.strip() for cell in cells]
    raise InvalidInputError(f"{path} has no header row with a column named `text`. Add one.")
