"""Checks on what callers pass, made in Python so that every database refuses the same input."""

import json
import re
from collections.abc import Mapping
from typing import Any

from .errors import InvalidInputError

# Together these fit in one PostgreSQL index entry, which holds about 2,700 bytes.
MAX_NAMESPACE_BYTES = 512
MAX_ID_BYTES = 2000

# PostgreSQL refuses NUL, and a lone surrogate has no UTF-8 form.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def checked_text(value: Any, what: str, *, max_bytes: int | None = None) -> str:
    """`value`, if it is non-empty text that every database can store."""
    if not isinstance(value, str):
        raise InvalidInputError(f"The {what} must be text, not {type(value).__name__}.")
    if not value:
        raise InvalidInputError(f"The {what} is empty.")
    _refuse_unstorable(value, what)
    if max_bytes is not None and (size := len(value.encode())) > max_bytes:
        raise InvalidInputError(f"The {what} is {size:,} bytes long; the limit is {max_bytes:,}.")
    return value


def checked_id(value: Any) -> str:
    return checked_text(value, "id", max_bytes=MAX_ID_BYTES)


def checked_count(value: Any, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise InvalidInputError(f"{what} must be a whole number, 0 or more, not {value!r}.")
    return value


def checked_metadata(metadata: Any) -> dict[str, Any]:
    """A copy of `metadata`, if JSON can hold it without changing it."""
    if metadata is None:
        return {}
    if not isinstance(metadata, Mapping):
        raise InvalidInputError(f"The metadata must be a mapping, not {type(metadata).__name__}.")
    try:
        copy: dict[str, Any] = json.loads(json.dumps(dict(metadata), allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"The metadata is not JSON: {error}") from None
    _check_keys_and_text(metadata)
    return copy


def _check_keys_and_text(value: Any) -> None:
    if isinstance(value, str):
        _refuse_unstorable(value, "metadata")
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if not isinstance(key, str):
                raise InvalidInputError(f"The metadata key {key!r} must be text.")
            _refuse_unstorable(key, "metadata")
            _check_keys_and_text(item)
    elif isinstance(value, list | tuple):
        for item in value:
            _check_keys_and_text(item)


def _refuse_unstorable(text: str, what: str) -> None:
    if found := UNSTORABLE.search(text):
        name = "a NUL character" if found[0] == "\x00" else "a lone surrogate"
        raise InvalidInputError(f"The {what} holds {name} at position {found.start()}. Remove it.")
