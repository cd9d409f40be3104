"""LlamaIndex's `MetadataFilters`, in the core's terms."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from llama_index.core.vector_stores import FilterCondition, FilterOperator, MetadataFilter, MetadataFilters

from ..core import filters
from ..core.errors import InvalidInputError
from ..core.filters import (
    AllOf,
    AnyOf,
    Condition,
    Contains,
    Exists,
    Filter,
    Not,
    all_of,
    canonical,
    missing_is_null,
    one_of,
    rewritten,
)
from ._nodes import SOURCE_KEY

_SAME_MEANING = {
    FilterOperator.EQ: "$eq",
    FilterOperator.NE: "$ne",
    FilterOperator.GT: "$gt",
    FilterOperator.GTE: "$gte",
    FilterOperator.LT: "$lt",
    FilterOperator.LTE: "$lte",
}
_SOURCE_ALIASES = ("doc_id", "document_id")  # Other stores add these to every node's metadata.


def filter_from(given: MetadataFilters | Mapping[str, Any] | None) -> Filter | None:
    """None where nothing is filtered out. A mapping is read as one of the core's own filters."""
    if not isinstance(given, MetadataFilters):
        return filters.parse(given)
    translated = (
        filter_from(each) if isinstance(each, MetadataFilters) else rewritten(_condition(each), _with_aliases)
        for each in given.filters
    )
    parts = tuple(part for part in translated if part is not None)
    if not parts or given.condition in (None, FilterCondition.AND):
        return all_of(parts)
    return AnyOf(parts) if given.condition == FilterCondition.OR else Not(AnyOf(parts))


def _condition(filter: MetadataFilter) -> Filter:
    key, value, operator = filter.key, filter.value, filter.operator
    values = value if isinstance(value, list) else [value]
    match operator:
        case FilterOperator.IS_EMPTY:
            return missing_is_null(one_of(key, [None, "", []]))
        case FilterOperator.IN | FilterOperator.NIN:
            return _parsed(key, "$in" if operator == FilterOperator.IN else "$nin", values)
        case FilterOperator.TEXT_MATCH | FilterOperator.TEXT_MATCH_INSENSITIVE:
            if not isinstance(value, str):
                raise InvalidInputError(f"{operator.name} on {key!r} takes text, not {value!r}.")
            return _holds_text(key, value, "$like" if operator == FilterOperator.TEXT_MATCH else "$ilike")
        case FilterOperator.ANY:
            return AnyOf((one_of(key, []), *(_contains(key, each) for each in values)))
        case FilterOperator.ALL | FilterOperator.CONTAINS:
            present = Exists(key), Not(one_of(key, [None]))
            return AllOf((*present, *(_contains(key, each) for each in values)))
        case _:
            return rewritten(_parsed(key, _SAME_MEANING[operator], value), missing_is_null)


def _parsed(key: str, operator: str, operand: Any) -> Filter:
    parsed = filters.parse({key: {operator: operand}})
    assert parsed is not None
    return parsed


def _contains(key: str, value: Any) -> Filter:
    """As Python's `in`: an item of a list, or a part of a text."""
    _parsed(key, "$eq", value)  # Refuses what no database can hold.
    item = Contains(key, canonical(value))
    return AnyOf((item, _holds_text(key, value, "$like"))) if isinstance(value, str) else item


def _holds_text(key: str, text: str, operator: str) -> Filter:
    return _parsed(key, operator, "%" + re.sub(r"[\\%_]", r"\\\g<0>", text) + "%")


def _with_aliases(condition: Condition) -> Filter:
    if condition.key not in _SOURCE_ALIASES:
        return condition
    return AnyOf((condition, AllOf((Not(Exists(condition.key)), replace(condition, key=SOURCE_KEY)))))
