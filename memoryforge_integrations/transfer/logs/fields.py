"""Reading the values of a log, whose writers spell one key in several ways and nest JSON as text."""

import json
from typing import Any

from ...core.experience.calls.call import as_text
from ..csv_rows import column_name

Fields = dict[str, Any]


def fields_of(record: Any) -> Fields:
    """A record's own keys in snake case, less the null ones. A call's arguments keep theirs."""
    if not isinstance(record, dict):
        return {}
    return {column_name(key): value for key, value in record.items() if value is not None}


def first_of(fields: Fields, *keys: str) -> Any:
    return next((fields[key] for key in keys if key in fields), None)


def list_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text_of(value: Any) -> str:
    return "" if value is None else as_text(value)


def decoded(value: Any) -> Any:
    """What a text holds as JSON, perhaps encoded twice. Any other value, and broken JSON, as it is."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            break
    return value
