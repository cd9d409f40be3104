"""Facts from a table or a JSON Lines file: one memory for each row or object."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

from ..core import clock, writing
from ..core.digests import digest
from ..core.errors import InvalidInputError
from ..core.storage.memories import Entry
from ..core.storage.parcels import Outline, Parcel, Row
from ..core.validation import checked_metadata
from ..core.writing import Draft
from .csv_rows import column_name
from .fields import instant
from .json_lines import Item

TEXT_COLUMNS = ("text", "content", "page_content", "fact", "memory")
_ARGUMENTS = ("id", "kind", "metadata", "ttl", "steps", "links", "created_at", "expires_at")


def parcels(items: Callable[[], Iterable[Item]], namespace: str) -> Iterator[Parcel]:
    yield Outline(namespace)
    linked = False
    for draft in _drafts(items()):
        linked = linked or bool(draft.edges)
        yield Row.of(draft.entry)
    if linked:  # They come last, since one may point further down the file.
        yield from (Row.of(edge) for draft in _drafts(items()) for edge in draft.edges)


def _drafts(items: Iterable[Item]) -> Iterator[Draft]:
    start, undated = clock.now(), Counter[str]()
    for number, item in enumerate(items):
        try:
            arguments = _arguments(item.value)
            expires_at = arguments.pop("expires_at", None)
            if arguments.get("kind") == "episodic" and "id" not in arguments:
                # Every event is kept, and yet a second import must find the same ids.
                key = digest(arguments["text"], arguments["metadata"], str(arguments.get("created_at")))
                if "created_at" not in arguments:
                    undated[key] += 1
                arguments["id"] = digest(key, undated[key])
            draft = writing.draft(start + timedelta(microseconds=number), **arguments)
        except InvalidInputError as error:
            raise item.error(str(error).rstrip(".")) from None
        if expires_at:
            draft = replace(draft, entry=Entry(replace(draft.entry.memory, expires_at=expires_at)))
        yield draft


def _arguments(value: Any) -> dict[str, Any]:
    given = {"text": value} if isinstance(value, str) else value
    if not isinstance(given, dict):
        raise InvalidInputError(
            f'A fact must be text or an object such as {{"text": ...}}, not {value!r:.40}.'
        )
    keys = {column_name(key): key for key in reversed(given)}
    text = next((keys[name] for name in TEXT_COLUMNS if name in keys), None)
    if text is None:
        raise InvalidInputError("It has no `text`.")
    own = {text: "text"} | {keys[name]: name for name in _ARGUMENTS if name in keys}
    arguments = {name: given[key] for key, name in own.items() if given[key] is not None or key == text}
    for name in arguments.keys() & {"metadata", "ttl", "steps", "links"}:
        arguments[name] = _unquoted(name, arguments[name])
    for name in arguments.keys() & {"created_at", "expires_at"}:
        arguments[name] = instant(arguments[name], name)
    if type(arguments.get("id")) is int:
        arguments["id"] = str(arguments["id"])
    if isinstance(arguments.get("kind"), str):
        arguments["kind"] = arguments["kind"].strip().lower()
    metadata = checked_metadata(arguments.get("metadata"))
    others = {key: item for key, item in given.items() if key not in own}
    if twice := [key for key in others if metadata.get(key, others[key]) != others[key]]:
        raise InvalidInputError(f"{twice[0]!r} has one value in `metadata` and another beside it.")
    return arguments | {"metadata": checked_metadata(metadata | others)}


def _unquoted(name: str, value: Any) -> Any:
    """A cell holds JSON as text."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        wanted = "a plain number of seconds" if name == "ttl" else "JSON"
        raise InvalidInputError(f"`{name}` must be {wanted}, not {value!r:.40}.") from None
