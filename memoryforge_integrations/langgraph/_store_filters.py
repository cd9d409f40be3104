"""A LangGraph store's filters and namespace patterns, in the core's terms."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from langgraph.store.base import MatchCondition

from ..core import filters
from ..core.errors import InvalidInputError
from ..core.filters import Exists, Filter, all_of, missing_is_null, rewritten
from ..core.for_adapters.key_value import VALUE, Folder
from ..core.validation import checked_metadata


def filter_from(filter: Mapping[str, Any] | None) -> Filter | None:
    return all_of(_conditions(checked_metadata(filter, "filter"), (VALUE,)))


def matches(condition: MatchCondition, folder: Folder) -> bool:
    if condition.match_type not in ("prefix", "suffix"):
        raise InvalidInputError(f"A match must be by prefix or suffix, not {condition.match_type!r}.")
    size = len(condition.path)
    labels = folder[:size] if condition.match_type == "prefix" else folder[len(folder) - size :]
    return len(folder) >= size and all(
        wanted in ("*", label) for wanted, label in zip(condition.path, labels, strict=True)
    )


def _conditions(filter: dict[str, Any], parent: tuple[str, ...]) -> Iterator[Filter]:
    for key, wanted in filter.items():
        if isinstance(wanted, dict) and key != "$not" and not any(name.startswith("$") for name in wanted):
            yield Exists((*parent, key))
            yield from _conditions(wanted, (*parent, key))
        elif parsed := filters.parse({key: wanted}):
            yield rewritten(parsed, lambda each: missing_is_null(replace(each, key=(*parent, str(each.key)))))
