"""LangChain's documents and filters, in the core's terms."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langchain_core.documents import Document

from ..core import filters
from ..core.filters import AnyOf, Condition, Filter, rewritten
from ..core.for_adapters.documents import StoredDocument

_JOINS = ("$and", "$or", "$not")


def document_from(entry: StoredDocument) -> Document:
    return Document(entry.searched_text, id=entry.memory.id, metadata=entry.memory.metadata)


def filter_from(filter: Mapping[str, Any] | None) -> Filter | None:
    """The core's filters, and what langchain-postgres adds to them: `$AND`, and `a.b` as a path."""
    parsed = filters.parse(_with_lowercase_joins(filter)) if filter is not None else None
    return parsed and rewritten(parsed, _key_or_path)


def _with_lowercase_joins(filter: Any) -> Any:
    if isinstance(filter, list | tuple):
        return [_with_lowercase_joins(each) for each in filter]
    if not isinstance(filter, Mapping):
        return filter
    return dict(
        (key.lower(), _with_lowercase_joins(value)) if str(key).lower() in _JOINS else (key, value)
        for key, value in filter.items()
    )


def _key_or_path(condition: Condition) -> Filter:
    if isinstance(condition.key, str) and "." in condition.key:
        return AnyOf((condition, replace(condition, key=tuple(condition.key.split(".")))))
    return condition
