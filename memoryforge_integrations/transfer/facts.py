"""Facts from a table or a JSON Lines file: one memory for each row or object."""

import json
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from ..core.errors import InvalidInputError
from ..core.memories import drafts
from ..core.memories.drafts import Draft
from ..core.storage.admin.dump_rows import DumpRecord, DumpRow, NamespaceHeader
from ..core.storage.rows.memories import Entry
from ..core.util import clock
from ..core.util.digests import digest
from ..core.validation import checked_metadata, checked_text
from .csv_rows import column_name
from .dates import DateReader
from .json_lines import InputValue

TEXT_COLUMNS = (
    "text",
    "content",
    "page_content",
    "fact",
    "memory",
    "fact_text",
    "fact_content",
    "memory_text",
    "memory_content",
    "text_content",
)
_ARGUMENTS = ("id", "kind", "metadata", "ttl", "steps", "links", "created_at", "expires_at")
_DATES = ("created_at", "expires_at")
_LISTS = ("results", "records", "data", "memories", "facts")


def text_column_of(names: Collection[str], columns: Sequence[str] = TEXT_COLUMNS) -> str | None:
    return next((name for name in columns if name in names), None)


def unwrapped(items: Iterable[InputValue], columns: Sequence[str]) -> Iterator[InputValue]:
    """The records themselves, where an API's answer or an export has them in a list."""
    for item in items:
        fields = by_name(item.value)
        key = next((key for key in _LISTS if isinstance(fields.get(key), list)), None)
        if key is None or text_column_of(fields, columns):
            yield item
            continue
        # mem0's command names the owner once, for all of them.
        scope = {name: value for name, value in by_name(fields.get("scope")).items() if value}
        yield from item.parts(
            [scope | each if isinstance(each, dict) else each for each in fields[key]], "record"
        )


def records(
    items: Callable[[], Iterable[InputValue]], namespace: str, columns: Sequence[str] = TEXT_COLUMNS
) -> Iterator[DumpRecord]:
    dates = DateReader(lambda: (by_name(item.value).get(name) for item in items() for name in _DATES))

    def read() -> Iterator[tuple[InputValue, Draft]]:
        return _drafts(items(), columns, dates)

    yield NamespaceHeader(namespace)
    linked, named = False, array("q")
    for _, draft in read():
        linked = linked or bool(draft.edges)
        if draft.has_own_id:
            named.append(hash(draft.entry.memory.id))
        yield DumpRow.of(draft.entry)
    hashes, counts = np.unique(named, return_counts=True)
    if repeated := set(hashes[counts > 1].tolist()):
        _refuse_conflicting_ids(read(), repeated)
    if linked:  # They come last, since one may point further down the file.
        yield from (DumpRow.of(edge) for _, draft in read() for edge in draft.edges)


def _refuse_conflicting_ids(read: Iterable[tuple[InputValue, Draft]], hashes_of_ids: set[int]) -> None:
    """Two joined files that both count from 1 would lose half of their facts."""
    first: dict[str, tuple[str, str]] = {}
    for item, draft in read:
        if hash((memory := draft.entry.memory).id) in hashes_of_ids:
            meaning = digest(memory.kind, memory.text, memory.metadata, *memory.steps)
            place = item.within.removesuffix(": ") or f"line {item.line}"
            place, earlier = first.setdefault(memory.id, (place, meaning))
            if meaning != earlier:
                raise item.error(f"{place} has another fact with the id {memory.id!r:.40}. Change one id")


def _drafts(
    items: Iterable[InputValue], columns: Sequence[str], dates: DateReader
) -> Iterator[tuple[InputValue, Draft]]:
    start, undated = clock.now(), Counter[str]()
    for number, item in enumerate(items):
        try:
            arguments = _arguments(item.value, columns, dates)
            expires_at = arguments.pop("expires_at", None)
            if arguments.get("kind") == "episodic" and "id" not in arguments:
                # Every event is kept, and yet a second import must find the same ids.
                key = digest(
                    checked_text(arguments["text"], "text"),
                    arguments["metadata"],
                    str(arguments.get("created_at")),
                )
                if "created_at" not in arguments:
                    undated[key] += 1
                arguments["id"] = digest(key, undated[key])
            draft = drafts.draft(start + timedelta(microseconds=number), **arguments)
        except InvalidInputError as error:
            raise item.error(str(error).rstrip(".")) from None
        if expires_at:
            draft = replace(draft, entry=Entry(replace(draft.entry.memory, expires_at=expires_at)))
        yield item, draft


def _arguments(value: Any, columns: Sequence[str], dates: DateReader) -> dict[str, Any]:
    given = {columns[0]: value} if isinstance(value, str) else value
    if not isinstance(given, dict):
        raise InvalidInputError(
            f'A fact must be text or an object such as {{"text": ...}}, not {value!r:.40}.'
        )
    keys = {column_name(key): key for key in reversed(given)}
    text = keys[column] if (column := text_column_of(keys, columns)) else None
    if text is None or given[text] is None:
        others = ", ".join(key for key in given if key != text)
        advice = "" if text else ". --text-column names the key that has the text"
        raise InvalidInputError(f"It has no `{columns[0]}`{others and f', only {others:.80}{advice}'}.")
    own = {keys[name]: name for name in _ARGUMENTS if name in keys} | {text: "text"}
    arguments = {name: given[key] for key, name in own.items() if given[key] is not None}
    for name in arguments.keys() & {"metadata", "ttl", "steps", "links"}:
        arguments[name] = unquoted(name, arguments[name])
    for name in arguments.keys() & _DATES:
        arguments[name] = dates.read(arguments[name], name)
    if type(arguments.get("id")) is int:
        arguments["id"] = str(arguments["id"])
    if isinstance(arguments.get("kind"), str):
        arguments["kind"] = arguments["kind"].strip().lower()
    metadata = checked_metadata(arguments.get("metadata"))
    beside = checked_metadata({key: item for key, item in given.items() if key not in own})
    if twice := [key for key in beside if metadata.get(key, beside[key]) != beside[key]]:
        raise InvalidInputError(f"{twice[0]!r} has one value in `metadata` and another beside it.")
    return arguments | {"metadata": checked_metadata(metadata | beside)}


def by_name(value: Any) -> dict[str, Any]:
    return {column_name(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def unquoted(name: str, value: Any) -> Any:
    """A cell holds JSON as text."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        wanted = "a plain number of seconds" if name == "ttl" else "JSON"
        raise InvalidInputError(f"`{name}` must be {wanted}, not {value!r:.40}.") from None
