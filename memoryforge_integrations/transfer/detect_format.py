"""Telling what `import` was given, and checking all of it before anything is stored."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InvalidInputError
from ..core.storage.admin import foreign
from ..core.storage.admin.dump_rows import DumpRecord, DumpSource, NamespaceHeader
from ..core.storage.db import urls
from ..core.util.digests import digest
from ..core.validation import checked_namespace
from . import agent_memories, better_memory, csv_rows, export_format, facts, mem0, text_files
from .json_lines import InputValue, read_values

FACTS = ("facts", "mem0")  # The formats whose rows replace a memory with their id.

_TABLES = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Importable:
    format: str
    records: Callable[[], Iterator[DumpRecord]]
    source: DumpSource | None = None
    notes: Sequence[str] = ()

    def checked(self) -> tuple[set[str], int]:
        """The namespaces and the number of rows, after reading all of it."""
        namespaces, rows = set(), 0
        for record in self.records():
            if isinstance(record, NamespaceHeader):
                namespaces.add(record.namespace)
            else:
                rows += 1
        return namespaces, rows


@contextmanager
def opened(location: str, namespace: str | None, text_column: str | None = None) -> Iterator[Importable]:
    with _opened(location, namespace, text_column) as found:
        if text_column is not None and found.format not in FACTS:
            raise InvalidInputError(f"--text-column is for a file of facts, and this is {found.format}.")
        if mem0.USER in (namespace or "") and found.format != "mem0":
            raise InvalidInputError(f"{mem0.USER} in --namespace is for mem0's memories that name a user.")
        yield found


@contextmanager
def _opened(location: str, namespace: str | None, text_column: str | None) -> Iterator[Importable]:
    if namespace is not None:
        checked_namespace(namespace)
    if location.startswith("sqlite://"):  # Opening it as a database would create a mistyped one.
        location = urls.resolve(location).database or ""
    path = Path(location).expanduser()
    if "://" in location:
        yield _agent_memories(lambda: foreign.agent_memories(location), namespace)
    elif not os.path.exists(path):  # noqa: PTH110  Path.exists raises on a name that is too long.
        urls.resolve(location)  # Refuses a mistyped URL without repeating its password.
        raise InvalidInputError(f"There is no file {path}.")
    elif not path.is_file():
        raise InvalidInputError(f"{path} is not a regular file, and import has to read it twice.")
    elif foreign.is_sqlite(path):
        with foreign.sqlite_file(path) as file:
            yield _from_sqlite(path, file, namespace)
    else:
        yield _from_text(path, namespace, text_column)


def _from_sqlite(path: Path, file: foreign.SqliteFile, namespace: str | None) -> Importable:
    if better_memory.is_one(file):
        return Importable("better-memory", lambda: better_memory.records(path, file, namespace))
    if "agent_memories" in file.tables:
        return _agent_memories(lambda: file.rows("agent_memories"), namespace)
    if "memoryforge_memories" in file.tables:
        raise InvalidInputError(
            f"{path} is a MemoryForge database. Use `memoryforge copy --url {path} --to URL`."
        )
    raise InvalidInputError(f"{path} has neither better-memory's tables nor a table agent_memories.")


def _from_text(path: Path, namespace: str | None, text_column: str | None) -> Importable:
    if path.suffix.lower() in _SPREADSHEETS:
        raise InvalidInputError(f'{path} is a spreadsheet. Save it as "CSV UTF-8".')
    is_table, is_named = _is_table(path), text_column is not None
    columns = facts.TEXT_COLUMNS if text_column is None else [csv_rows.column_name(text_column)]

    def items() -> Iterator[InputValue]:
        if is_table:
            return csv_rows.read_rows(path, columns if is_named else [*columns, "memory_type"], is_named)
        return facts.unwrapped(read_values(path), columns)

    first = next(items(), None)
    if first is None:
        raise InvalidInputError(f"{path} holds nothing to import.")
    if source := export_format.source_in(first):
        return _export(path, source, namespace)
    if not is_named and facts.by_name(first.value).keys() >= agent_memories.COLUMNS:
        return _agent_memories(lambda: map(_object, items()), namespace)
    if "memory" in columns and mem0.is_an_export(items, columns):
        export = mem0.Export(items, namespace)
        return Importable("mem0", export.records, notes=export.notes())
    into = namespace or "default"
    notes = mem0.notes_on_mixing(items(), into)
    return Importable("facts", lambda: facts.records(items, into, columns), notes=notes)


def _is_table(path: Path) -> bool:
    with text_files.opened(path) as file:
        start = file.read(1000).lstrip()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _TABLES:
        return not start.startswith('{"')
    return suffix not in _JSON and bool(start) and not start.startswith(("{", "["))


def _export(path: Path, source: DumpSource, namespace: str | None) -> Importable:
    first = next(export_format.read(path, source), None)
    if isinstance(first, NamespaceHeader) and namespace not in (None, first.namespace):
        # Two namespaces of one database, brought into one, are no older and newer copy of each other.
        source = dataclasses.replace(source, identity=digest(source.identity, first.namespace))
    return Importable("export", lambda: _renamed(export_format.read(path, source), namespace), source)


def _agent_memories(rows: Callable[[], Iterator[dict[str, Any]]], namespace: str | None) -> Importable:
    return Importable("agent_memories", lambda: agent_memories.records(rows(), namespace))


def _object(item: InputValue) -> dict[str, Any]:
    if not isinstance(item.value, dict):
        raise item.error("a row of agent_memories must be an object")
    return facts.by_name(item.value)


def _renamed(records: Iterator[DumpRecord], namespace: str | None) -> Iterator[DumpRecord]:
    seen: set[str] = set()
    for record in records:
        if isinstance(record, NamespaceHeader):
            if record.namespace in seen:
                raise InvalidInputError(f"The export has the namespace {record.namespace!r} twice.")
            if seen and namespace is not None:
                raise InvalidInputError(
                    "The export has several namespaces, which --namespace would mix. Leave it out, or "
                    "export one namespace."
                )
            seen.add(record.namespace)
            record = dataclasses.replace(record, namespace=namespace or record.namespace)
        yield record
