"""Checks on what callers pass, made in Python so that every database refuses the same input."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .errors import InvalidInputError

# Together these fit in one PostgreSQL index entry, which holds about 2,700 bytes.
MAX_NAMESPACE_BYTES = 512
MAX_ID_BYTES = 2000
_MAX_RELATION_BYTES = 200
MAX_TEXT_BYTES = 10_000_000
MAX_METADATA_CHARACTERS = 10_000_000
_MAX_METADATA_VALUES = 1_000_000
_MAX_K = 1_000_000
_MAX_HOPS = 10
_MAX_JSON_DEPTH = 64
_PLAIN_SIZE = 1000
_PLAIN_NUMBERS = 1e100
_MAX_ROWS = 2**31  # More than any store holds, and small enough for any LIMIT.

# PostgreSQL refuses NUL, and a lone surrogate has no UTF-8 form.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def checked_text(value: Any, what: str, *, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """`value`, if it is non-empty text that every database can store."""
    if not isinstance(value, str):
        raise InvalidInputError(f"The {what} must be text, not {type(value).__name__}.")
    if not value:
        raise InvalidInputError(f"The {what} is empty.")
    if len(value) <= max_bytes and value.isascii() and "\x00" not in value:
        return value
    if len(value) > max_bytes or len(value.encode(errors="replace")) > max_bytes:
        raise InvalidInputError(f"The {what} is too long: the limit is {max_bytes:,} bytes.")
    _refuse_unstorable(value, what)
    return value


def checked_id(value: Any) -> str:
    return checked_text(value, "id", max_bytes=MAX_ID_BYTES)


def checked_count(value: Any, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 0:
        raise InvalidInputError(f"{what} must be a whole number, 0 or more, not {value!r}.")
    return int(value)


def checked_limit(value: Any, what: str) -> int:
    return min(checked_count(value, what), _MAX_ROWS)


def checked_k(value: Any) -> int:
    if (k := checked_count(value, "k")) > _MAX_K:
        raise InvalidInputError(f"k is too large: the limit is {_MAX_K:,}.")
    return k


def checked_hops(value: Any) -> int:
    if (hops := checked_count(value, "hops")) > _MAX_HOPS:
        raise InvalidInputError(f"hops is {hops}; the limit is {_MAX_HOPS}.")
    return hops


def checked_score(value: Any) -> float:
    if not _is_number(value) or not 0 <= value <= 1:
        raise InvalidInputError(f"min_score must be a number from 0 to 1, not {value!r}.")
    return float(value)


def checked_relation(value: Any) -> str:
    return checked_text(value, "relation", max_bytes=_MAX_RELATION_BYTES)


def checked_choice(value: Any, choices: tuple[str, ...], what: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InvalidInputError(f"The {what} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def checked_list(value: Any, what: str) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise InvalidInputError(f"{what} must be a list, not {type(value).__name__}.")
    return list(value)


def checked_instant(value: Any, what: str) -> datetime:
    if not isinstance(value, datetime):
        raise InvalidInputError(f"{what} must be a datetime, not {type(value).__name__}.")
    if value.utcoffset() is None:
        raise InvalidInputError(f"{what} has no time zone. Add one, or call .astimezone() for local time.")
    # A server converts to its own time zone, which must not leave the years that Python can hold.
    if not MINYEAR < value.year < MAXYEAR:
        raise InvalidInputError(f"{what} is out of range: {value.isoformat()}.")
    return value.astimezone(UTC)


def checked_cursor(value: Any) -> tuple[datetime, str]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InvalidInputError("before must be a memory's (created_at, id).")
    return checked_instant(value[0], "before"), checked_id(value[1])


def checked_expiry(ttl: Any, now: datetime) -> datetime:
    """When a memory with this time to live ends."""
    seconds = ttl.total_seconds() if isinstance(ttl, timedelta) else ttl
    if not _is_number(seconds) or not seconds > 0:
        raise InvalidInputError(f"ttl must be a positive number of seconds or a timedelta, not {ttl!r}.")
    try:
        return checked_instant(now + timedelta(seconds=float(seconds)), "ttl")
    except OverflowError:
        raise InvalidInputError("ttl is too long. Leave it out to keep a memory for ever.") from None


def checked_metadata(metadata: Any, what: str = "metadata") -> dict[str, Any]:
    """A copy of `metadata` as JSON holds it."""
    if metadata is None:
        return {}
    if type(metadata) is dict and _is_plain(metadata):
        return metadata.copy()
    if not isinstance(metadata, Mapping):
        raise InvalidInputError(f"The {what} must be a mapping, not {type(metadata).__name__}.")
    _check_keys_text_and_size(metadata, what)
    copy = {}
    for key, value in metadata.items():
        try:
            copy[key] = json.loads(_strict_json(value))
        except (TypeError, ValueError, RecursionError) as error:
            raise InvalidInputError(f"The {what} is not JSON at the key {key!r:.100}: {error}.") from None
    return copy


def json_form(value: Any) -> Any:
    """For the values that loaders and data frames give, which have one plain form in JSON."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID | PurePath | Decimal):
        return storable(str(value))
    if hasattr(value, "dtype") and value.dtype.kind in "biuf":
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")


_strict_json = json.JSONEncoder(allow_nan=False, default=json_form).encode


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_plain(metadata: dict[Any, Any]) -> bool:
    """Whether it is a few short texts and small numbers, as most is. Those need no closer look."""
    if len(metadata) > _PLAIN_SIZE:
        return False
    for key, value in metadata.items():
        is_small_number = type(value) in (int, float, bool) and abs(value) < _PLAIN_NUMBERS
        if not _is_plain_text(key) or not (is_small_number or _is_plain_text(value)):
            return False
    return True


def _is_plain_text(value: Any) -> bool:
    return type(value) is str and len(value) <= _PLAIN_SIZE and value.isprintable()


def _check_keys_text_and_size(metadata: Mapping[Any, Any], what: str) -> None:
    """Done before any copy is made, since a few lists that share their items can spell out terabytes."""
    values = characters = 0
    pending: list[tuple[Any, int]] = [(metadata, 0)]
    while pending:
        value, depth = pending.pop()
        if isinstance(value, str):
            characters += len(value)
        elif is_container := isinstance(value, dict | list | tuple | Mapping):
            values += len(value)
        if depth > _MAX_JSON_DEPTH:
            raise InvalidInputError(f"The {what} is nested more than {_MAX_JSON_DEPTH} deep.")
        if values > _MAX_METADATA_VALUES or characters > MAX_METADATA_CHARACTERS:
            raise InvalidInputError(
                f"The {what} is too large: the limit is {_MAX_METADATA_VALUES:,} values "
                f"and {MAX_METADATA_CHARACTERS:,} characters."
            )
        if isinstance(value, str):
            _refuse_unstorable(value, what)
        elif isinstance(value, list | tuple):
            pending += [(item, depth + 1) for item in value]
        elif is_container:
            for key, item in value.items():
                if not isinstance(key, str):
                    raise InvalidInputError(f"The {what} key {key!r} must be text.")
                pending += (key, depth), (item, depth + 1)


def storable(text: str) -> str:
    """The text with any character that a database would refuse replaced, so that it can always be stored."""
    return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def _refuse_unstorable(text: str, what: str) -> None:
    if (not text.isascii() or "\x00" in text) and (found := UNSTORABLE.search(text)):
        name = "a NUL character" if found[0] == "\x00" else "a lone surrogate"
        raise InvalidInputError(f"The {what} holds {name} at position {found.start()}. Remove it.")


def checked_namespace(namespace: Any) -> str:
    return checked_text(namespace, "namespace", max_bytes=MAX_NAMESPACE_BYTES)
