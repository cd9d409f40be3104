"""Telling what `import` was given, and checking all of it before anything is stored."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InvalidInputError
from ..core.storage.admin import foreign
from ..core.storage.admin.dump_rows import DumpRecord, DumpSource, NamespaceHeader
from ..core.storage.db import urls
from ..core.util.digests import digest
from ..core.validation import MAX_NAMESPACE_BYTES, checked_text
from . import agent_memories, better_memory, csv_rows, export_format, facts, text_files
from .json_lines import InputValue, read_values

_TABLES = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Importable:
    format: str
    records: Callable[[], Iterator[DumpRecord]]
    source: DumpSource | None = None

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
def opened(location: str, namespace: str | None) -> Iterator[Importable]:
    if namespace is not None:
        checked_text(namespace, "namespace", max_bytes=MAX_NAMESPACE_BYTES)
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
        yield _from_text(path, namespace)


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


def _from_text(path: Path, namespace: str | None) -> Importable:
    if path.suffix.lower() in _SPREADSHEETS:
        raise InvalidInputError(f'{path} is a spreadsheet. Save it as "CSV UTF-8".')
    items: Callable[[], Iterator[InputValue]] = functools.partial(read_values, path)
    if _is_table(path):
        items = functools.partial(csv_rows.read_rows, path, (*facts.TEXT_COLUMNS, "memory_type"))
    first = next(items(), None)
    if first is None:
        raise InvalidInputError(f"{path} holds nothing to import.")
    if source := export_format.source_in(first):
        return _export(path, source, namespace)
    if isinstance(first.value, dict) and _object(first).keys() >= agent_memories.COLUMNS:
        return _agent_memories(lambda: map(_object, items()), namespace)
    return Importable("facts", lambda: facts.records(items, namespace or "default"))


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
    return {csv_rows.column_name(name): value for name, value in item.value.items()}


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
