"""Pieces for translating a framework's filters into the core's."""

from collections.abc import Callable, Iterable
from typing import Any

from ..filters import AllOf, AnyOf, Condition, Exists, Filter, Key, Not, OneOf, canonical


def all_of(parts: Iterable[Filter | None]) -> Filter | None:
    """What passes every part. None passes everything."""
    given = tuple(part for part in parts if part is not None)
    return AllOf(given) if len(given) > 1 else given[0] if given else None


def one_of(key: Key, values: Iterable[Any]) -> OneOf:
    return OneOf(key, frozenset(map(canonical, values)))


def rewritten(filter: Filter, rewrite: Callable[[Condition], Filter]) -> Filter:
    """The filter with each of its conditions replaced."""
    if isinstance(filter, AllOf | AnyOf):
        return type(filter)(tuple(rewritten(part, rewrite) for part in filter.parts))
    return Not(rewritten(filter.part, rewrite)) if isinstance(filter, Not) else rewrite(filter)


def missing_is_null(condition: Condition) -> Filter:
    """For frameworks that read a key with `dict.get`."""
    if isinstance(condition, OneOf) and condition.accepts(None):
        return AnyOf((condition, Not(Exists(condition.key))))
    return condition
