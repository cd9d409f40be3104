"""Memories as JSON objects, and checks on the objects that come back."""

import functools
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, TypeVar

from ..core.errors import InvalidInputError, SchemaError
from ..core.experience.model.codec import decode_lesson
from ..core.experience.rules.view import view_of
from ..core.memories.confidence import UNRATED
from ..core.records import LESSON_KIND, Memory
from ..core.storage.rows.memories import Entry
from ..core.validation import checked_id, checked_metadata, checked_text
from .dates import instant

T = TypeVar("T")

LARGEST = 2**62  # A column holds twice that, which leaves a clock room to go on.

_NAMES = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}


def required(fields: Any, name: str, kind: type[T]) -> T:
    if (value := optional(fields, name, kind)) is None:
        raise InvalidInputError(f"`{name}` is missing.")
    return value


def optional(fields: Any, name: str, kind: type[T]) -> T | None:
    if not isinstance(fields, Mapping):
        raise InvalidInputError(f"An object with `{name}` was expected, not {fields!r:.40}.")
    value = fields.get(name)
    if value is None:
        return None
    too_large = type(value) is int and abs(value) > LARGEST
    if kind is float and type(value) is int and not too_large:
        value = float(value)
    if type(value) is not kind or too_large:
        raise InvalidInputError(f"`{name}` must be {_NAMES.get(kind, 'a number')}, not {value!r:.40}.")
    return value


def require_declared_types(decoded: Any) -> None:
    """Raise a `ValueError` unless a dataclass built from outside data has the types that it declares."""
    _validator(decoded.__class__)([decoded])


@functools.cache
def _validator(cls: Any) -> Callable[[list[Any]], object]:
    from pydantic import ConfigDict, TypeAdapter  # Only an import pays for loading it, not every command.

    # In a list, because pydantic takes no configuration for a bare dataclass.
    return TypeAdapter(
        list[cls], config=ConfigDict(strict=True, revalidate_instances="always")
    ).validate_python


def to_fields(entry: Entry) -> dict[str, Any]:
    memory = entry.memory
    fields = {
        "id": memory.id,
        "kind": memory.kind,
        "text": memory.text,
        "steps": memory.steps or None,
        "metadata": memory.metadata,
        "confidence": memory.confidence,
        "created_at": memory.created_at.isoformat(),
        "expires_at": memory.expires_at and memory.expires_at.isoformat(),
        "details": entry.details or None,
        "pinned": memory.pinned or None,
        "valid_until": memory.valid_until and memory.valid_until.isoformat(),
        "fact_id": memory.fact_id,
        "first_created_at": memory.first_created_at and memory.first_created_at.isoformat(),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _optional_instant(fields: Any, name: str) -> datetime | None:
    return None if fields.get(name) is None else instant(fields[name], name)


def to_entry(fields: Any) -> Entry:
    text, confidence = required(fields, "text", str), optional(fields, "confidence", float)
    if confidence is not None and not 0 <= confidence <= 1:
        raise InvalidInputError(f"`confidence` must be from 0 to 1, not {confidence}.")
    memory = Memory(
        checked_id(required(fields, "id", str)),
        text and checked_text(text, "text"),
        checked_text(required(fields, "kind", str), "kind"),
        checked_metadata(fields.get("metadata")),
        UNRATED if confidence is None else confidence,
        instant(fields.get("created_at"), "created_at"),
        _optional_instant(fields, "expires_at"),
        [checked_text(step, "step") for step in optional(fields, "steps", list) or ()],
        bool(optional(fields, "pinned", bool)),
        _optional_instant(fields, "valid_until"),
        None if fields.get("fact_id") is None else checked_id(fields["fact_id"]),
        _optional_instant(fields, "first_created_at"),
    )
    entry = Entry(memory, checked_metadata(fields.get("details"), "details") or None)
    if memory.kind == LESSON_KIND:
        try:  # One lesson that the guard cannot read would stop it for the whole namespace.
            require_declared_types(lesson := decode_lesson(entry))
            view_of(lesson)
        except (AttributeError, LookupError, SchemaError, TypeError, ValueError):
            raise InvalidInputError("`details` does not describe a lesson.") from None
    return entry
