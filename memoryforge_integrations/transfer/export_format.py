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
from ..core.storage.admin.dump_rows import Outline, Parcel, Row, Sort, Source, Span, Tip
from ..core.storage.rows import links
from ..core.storage.rows.branch import MAIN
from ..core.storage.rows.embedders import Signature
from ..core.storage.rows.events import Event
from ..core.storage.rows.lineage import Origin
from ..core.storage.rows.memories import Entry
from ..core.storage.rows.visibility import ALIVE, Point
from ..core.validation import MAX_NAMESPACE_BYTES, checked_id, checked_metadata, checked_text
from ..core.versions.api import checked_name
from .fields import LARGEST, instant, optional, require_declared_types, required, to_entry, to_fields
from .json_lines import Item, read_items

FORMAT = "memoryforge-export"
VERSION = 2


def write(path: Path, source: Source, parcels: Iterable[Parcel]) -> None:
    """The file appears only when it is whole, so a failed export leaves an earlier one as it was."""
    if foreign.is_sqlite(path) or (path.exists() and not path.is_file()):
        raise InvalidInputError(f"{path} is a database, a folder or a device. Name a file to export to.")
    if foreign.is_sqlite(Path(re.sub(r"-(wal|shm|journal)$", "", str(path)))):
        raise InvalidInputError(f"{path} is part of a database. Name another file to export to.")
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.touch(0o600)
        with _opened(partial, compressed=path.suffix.lower() == ".gz") as file:
            for line in _lines(source, parcels):
                file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")
        partial.replace(path)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def source_in(first: Item) -> Source | None:
    """What the file's first line says, if the file is an export."""
    header = first.value
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        if isinstance(header, dict) and header.get("type") == "namespace" and "clock" in header:
            raise first.error("the export's header line is missing")
        return None
    if header.get("version") not in range(1, VERSION + 1):
        raise first.error(
            f"the format is version {header.get('version')!r}, and this release reads up to {VERSION}. "
            "Upgrade memoryforge-integrations"
        )
    try:
        given = optional(header, "embedder", dict)
        embedder = (
            Signature(required(given, "name", str), required(given, "dimensions", int)) if given else None
        )
        return Source(checked_text(header.get("source"), "source"), embedder)
    except InvalidInputError as error:
        raise first.error(str(error).rstrip(".")) from None


def read(path: Path, source: Source) -> Iterator[Parcel]:
    items, rows, outline = read_items(path), 0, None
    next(items)
    for item in items:
        try:
            sort: Any = required(item.value, "type", str)
            if sort == "end":
                if (expected := required(item.value, "rows", int)) != rows:
                    raise InvalidInputError(f"The export had {expected} rows, but the file has {rows}.")
                break
            if sort == "namespace":
                parcel: Parcel = (outline := _outline(item.value))
            elif sort not in get_args(Sort) or outline is None:
                raise InvalidInputError(f"A line of type {sort!r:.40} does not belong here.")
            else:
                parcel, rows = _row(sort, item.value, source, outline), rows + 1
        except InvalidInputError as error:
            raise item.error(str(error).rstrip(".")) from None
        yield parcel
    else:
        raise InvalidInputError(f"{path} has no end line, so it was cut short. Export or copy it again.")
    if extra := next(items, None):
        raise extra.error("the export has already ended. Import each export from a file of its own")


def _opened(path: Path, *, compressed: bool) -> TextIO:
    if compressed:
        return gzip.open(path, "wt", compresslevel=4, encoding="utf-8", newline="\n")
    return path.open("w", encoding="utf-8", newline="\n")


def _lines(source: Source, parcels: Iterable[Parcel]) -> Iterator[dict[str, Any]]:
    embedder = asdict(source.embedder) if source.embedder else None
    yield {"format": FORMAT, "version": VERSION, "source": source.identity, "embedder": embedder}
    rows, has_history = 0, False
    for parcel in parcels:
        if isinstance(parcel, Outline):
            has_history = bool(parcel.tips)
            yield _outline_line(parcel)
        else:
            rows += 1
            yield _row_line(parcel, has_history)
    yield {"type": "end", "rows": rows}


def _outline_line(outline: Outline) -> dict[str, Any]:
    line: dict[str, Any] = {"type": "namespace", "name": outline.namespace, "clock": outline.clock}
    if outline.tips:
        line["branches"] = [
            tip._asdict() | {"created_at": tip.created_at and tip.created_at.isoformat()}
            for tip in outline.tips
        ]
        line["origins"] = [origin._asdict() for origin in outline.origins]
    return line


def _outline(line: dict[str, Any]) -> Outline:
    tips = tuple(map(_tip, optional(line, "branches", list) or ()))
    if tips and (tips[0].name != MAIN or len({tip.name for tip in tips}) < len(tips)):
        raise InvalidInputError("`branches` must begin with main, and name each branch once.")
    origins = tuple(
        Origin(_point(required(origin, "at", list)), _point(required(origin, "source", list)))
        for origin in optional(line, "origins", list) or ()
    )
    namespace = checked_text(line.get("name"), "namespace", max_bytes=MAX_NAMESPACE_BYTES)
    return Outline(namespace, required(line, "clock", int), tips, origins)


def _tip(given: Any) -> Tip:
    tip = Tip(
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


def _row_line(row: Row, has_history: bool) -> dict[str, Any]:
    line: dict[str, Any] = {"type": row.sort}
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
        died = None if row.span.died == ALIVE else row.span.died
        line["history"] = row.span._asdict() | {"died": died, "on_main": row.on_main}
    if row.vector is not None:
        line["vector"] = base64.b64encode(row.vector.astype("<f4").tobytes()).decode()
    return line


def _row(sort: Sort, line: dict[str, Any], source: Source, outline: Outline) -> Row:
    span, on_main, value = Span(), True, None
    if outline.tips:
        history = required(line, "history", dict)
        span = Span(
            required(history, "line", int),
            required(history, "born", int),
            optional(history, "died", int) or ALIVE,
            required(history, "shadowed", bool),
        )
        on_main = required(history, "on_main", bool)
    if not (outline.tips and line.get("deleted")):
        value = {"memory": to_entry, "link": _edge, "event": _event}[sort](line)
    assert value is None or isinstance(value, Entry | Edge | Event)
    id = links.id_of(value) if isinstance(value, Edge) else checked_id(line.get("id"))
    return Row(sort, id, value, span, on_main and value is not None, _vector(line, source))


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


def _vector(line: dict[str, Any], source: Source) -> Vectors | None:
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
