"""The export file: JSON Lines, as `docs/moving.md` describes them."""

import base64
import gzip
import json
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO, get_args

import numpy as np

from ..core.embeddings import Vectors
from ..core.errors import InvalidInputError, SchemaError
from ..core.experience.model.codec import decode_event
from ..core.experience.model.events import Status
from ..core.memories.drafts import checked_edge
from ..core.records import Edge
from ..core.storage.admin import foreign
from ..core.storage.admin.dump_rows import (
    DumpedBranch,
    DumpRecord,
    DumpRow,
    DumpSource,
    Lifespan,
    NamespaceHeader,
    RowType,
)
from ..core.storage.rows import links
from ..core.storage.rows.branch import MAIN
from ..core.storage.rows.embedders import EmbedderId
from ..core.storage.rows.events import Event
from ..core.storage.rows.lineage import Origin
from ..core.storage.rows.memories import Entry
from ..core.storage.rows.visibility import ALIVE, Point
from ..core.validation import (
    checked_id,
    checked_metadata,
    checked_namespace,
    checked_text,
)
from ..core.versions.api import checked_name
from .dates import instant
from .json_fields import LARGEST, optional, require_declared_types, required, to_entry, to_fields
from .json_lines import InputValue, read_values

FORMAT = "memoryforge-export"
VERSION = 2


def write(path: Path, source: DumpSource, records: Iterable[DumpRecord]) -> None:
    """The file appears only when it is whole, so a failed export leaves an earlier one as it was."""
    if foreign.is_sqlite(path) or (path.exists() and not path.is_file()):
        raise InvalidInputError(f"{path} is a database, a folder or a device. Name a file to export to.")
    if foreign.is_sqlite(Path(re.sub(r"-(wal|shm|journal)$", "", str(path)))):
        raise InvalidInputError(f"{path} is part of a database. Name another file to export to.")
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.touch(0o600)
        with _opened(partial, compressed=path.suffix.lower() == ".gz") as file:
            for line in _lines(source, records):
                file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")
        partial.replace(path)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def source_in(first: InputValue) -> DumpSource | None:
    """What the file's first line says, if the file is an export."""
    file_header = first.value
    if not isinstance(file_header, dict) or file_header.get("format") != FORMAT:
        if (
            isinstance(file_header, dict)
            and file_header.get("type") == "namespace"
            and "clock" in file_header
        ):
            raise first.error("the export's header line is missing")
        return None
    if file_header.get("version") not in range(1, VERSION + 1):
        raise first.error(
            f"the format is version {file_header.get('version')!r}, and this release reads up to {VERSION}. "
            "Upgrade memoryforge-integrations"
        )
    try:
        given = optional(file_header, "embedder", dict)
        embedder = (
            EmbedderId(required(given, "name", str), required(given, "dimensions", int)) if given else None
        )
        return DumpSource(checked_text(file_header.get("source"), "source"), embedder)
    except InvalidInputError as error:
        raise first.error(str(error).rstrip(".")) from None


def read(path: Path, source: DumpSource) -> Iterator[DumpRecord]:
    items, rows, header = read_values(path), 0, None
    next(items)
    for item in items:
        try:
            row_type: Any = required(item.value, "type", str)
            if row_type == "end":
                if (expected := required(item.value, "rows", int)) != rows:
                    raise InvalidInputError(f"The export had {expected} rows, but the file has {rows}.")
                break
            if row_type == "namespace":
                record: DumpRecord = (header := _namespace_header(item.value))
            elif row_type not in get_args(RowType) or header is None:
                raise InvalidInputError(f"A line of type {row_type!r:.40} does not belong here.")
            else:
                record, rows = _row(row_type, item.value, source, header), rows + 1
        except InvalidInputError as error:
            raise item.error(str(error).rstrip(".")) from None
        yield record
    else:
        raise InvalidInputError(f"{path} has no end line, so it was cut short. Export or copy it again.")
    if extra := next(items, None):
        raise extra.error("the export has already ended. Import each export from a file of its own")


def _opened(path: Path, *, compressed: bool) -> TextIO:
    if compressed:
        return gzip.open(path, "wt", compresslevel=4, encoding="utf-8", newline="\n")
    return path.open("w", encoding="utf-8", newline="\n")


def _lines(source: DumpSource, records: Iterable[DumpRecord]) -> Iterator[dict[str, Any]]:
    embedder = asdict(source.embedder) if source.embedder else None
    yield {"format": FORMAT, "version": VERSION, "source": source.identity, "embedder": embedder}
    rows, has_history = 0, False
    for record in records:
        if isinstance(record, NamespaceHeader):
            has_history = bool(record.tips)
            yield _header_line(record)
        else:
            rows += 1
            yield _row_line(record, has_history)
    yield {"type": "end", "rows": rows}


def _header_line(header: NamespaceHeader) -> dict[str, Any]:
    line: dict[str, Any] = {"type": "namespace", "name": header.namespace, "clock": header.clock}
    if header.tips:
        line["branches"] = [
            tip._asdict() | {"created_at": tip.created_at and tip.created_at.isoformat()}
            for tip in header.tips
        ]
        line["origins"] = [origin._asdict() for origin in header.origins]
    return line


def _namespace_header(line: dict[str, Any]) -> NamespaceHeader:
    tips = tuple(map(_tip, optional(line, "branches", list) or ()))
    if tips and (tips[0].name != MAIN or len({tip.name for tip in tips}) < len(tips)):
        raise InvalidInputError("`branches` must begin with main, and name each branch once.")
    origins = tuple(
        Origin(_point(required(origin, "at", list)), _point(required(origin, "source", list)))
        for origin in optional(line, "origins", list) or ()
    )
    namespace = checked_namespace(line.get("name"))
    return NamespaceHeader(namespace, required(line, "clock", int), tips, origins)


def _tip(given: Any) -> DumpedBranch:
    tip = DumpedBranch(
        checked_name(required(given, "name", str)),
        required(given, "line", int),
        required(given, "epoch", int),
        tuple(map(_point, required(given, "ancestors", list))),
        required(given, "frozen", bool),
    )
    if tip.name == MAIN:
        return tip
    return tip._replace(
        number=required(given, "number", int),
        parent=checked_name(given.get("parent")),
        token=checked_text(given.get("token"), "token"),
        created_at=instant(given.get("created_at"), "created_at"),
    )


def _point(pair: Any) -> Point:
    if not isinstance(pair, list) or [type(n) is int and abs(n) <= LARGEST for n in pair] != [True, True]:
        raise InvalidInputError(f"A point in history must be [line, epoch], not {pair!r:.40}.")
    return Point(*pair)


def _row_line(row: DumpRow, has_history: bool) -> dict[str, Any]:
    line: dict[str, Any] = {"type": row.row_type}
    match row.value:
        case Entry():
            line |= to_fields(row.value)
        case Edge():
            line |= asdict(row.value)
        case Event():
            line |= asdict(row.value) | {"created_at": row.value.created_at.isoformat()}
        case None:
            line |= {"id": row.id, "deleted": True}
    if has_history:
        died = None if row.lifespan.died == ALIVE else row.lifespan.died
        line["history"] = row.lifespan._asdict() | {"died": died, "on_main": row.on_main}
    if row.vector is not None:
        line["vector"] = base64.b64encode(row.vector.astype("<f4").tobytes()).decode()
    return line


def _row(row_type: RowType, line: dict[str, Any], source: DumpSource, header: NamespaceHeader) -> DumpRow:
    lifespan, on_main, value = Lifespan(), True, None
    if header.tips:
        history = required(line, "history", dict)
        lifespan = Lifespan(
            required(history, "line", int),
            required(history, "born", int),
            optional(history, "died", int) or ALIVE,
            required(history, "shadowed", bool),
        )
        on_main = required(history, "on_main", bool)
    if not (header.tips and line.get("deleted")):
        value = {"memory": to_entry, "link": _edge, "event": _event}[row_type](line)
    assert value is None or isinstance(value, Entry | Edge | Event)
    id = links.id_of(value) if isinstance(value, Edge) else checked_id(line.get("id"))
    return DumpRow(row_type, id, value, lifespan, on_main and value is not None, _vector(line, source))


def _edge(line: dict[str, Any]) -> Edge:
    return checked_edge(*(required(line, name, str) for name in ("source", "target", "relation")))


def _event(line: dict[str, Any]) -> Event:
    checked_metadata(line, "event")
    event = Event(
        required(line, "id", str),
        required(line, "status", str),
        required(line, "tool", str),
        optional(line, "run", str),
        optional(line, "lesson_id", str),
        required(line, "position", int),
        required(line, "details", dict),
        optional(line, "risk", float),
        instant(line.get("created_at"), "created_at"),
    )
    try:
        require_declared_types(decode_event(event))
    except (AttributeError, LookupError, SchemaError, TypeError, ValueError):
        raise InvalidInputError("`status` and `details` do not describe an event.") from None
    if event.status == Status.FAILED and event.lesson_id is None:
        raise InvalidInputError("A failure needs its `lesson_id`.")
    return event


def _vector(line: dict[str, Any], source: DumpSource) -> Vectors | None:
    if (text := optional(line, "vector", str)) is None:
        return None
    dimensions = source.embedder.dimensions if source.embedder else 0
    try:
        vector: Vectors = np.frombuffer(base64.b64decode(text, validate=True), dtype="<f4")
    except ValueError:
        raise InvalidInputError("`vector` is not float32 numbers in base64.") from None
    if len(vector) != dimensions or not np.isfinite(vector).all() or not vector.any():
        raise InvalidInputError(f"`vector` must be {dimensions} finite numbers, not all of them zero.")
    return vector
