"""Metadata filters: parsing them into one form, testing them in Python, and rewriting them for adapters.

`storage/rows/filter_sql.py` turns the same form into SQL for the servers.
"""

import functools
import json
import operator
import re
import string
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Final, TypeAlias

from .errors import InvalidInputError
from .records import Memory
from .validation import checked_metadata

COMPARISONS: Final[Mapping[str, Callable[[Any, Any], Any]]] = {
    "$lt": operator.lt,
    "$lte": operator.le,
    "$gt": operator.gt,
    "$gte": operator.ge,
}
_OPERATORS = ("$eq", "$ne", *COMPARISONS, "$between", "$in", "$nin", "$exists", "$like", "$ilike")
_MAX_CONDITIONS = 1000

# An ISO time with its zone. It admits only days that exist, since a server's cast would raise on another.
INSTANT: Final = re.compile(
    "([1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    "|([1-9][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)-02-29)"
    "[T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6})?)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])"
)

MetadataKey: TypeAlias = str | tuple[str, ...]  # A tuple is a path into nested objects.
MISSING: Final = object()


@dataclass(frozen=True)
class Exists:
    key: MetadataKey

    def accepts(self, value: Any) -> bool:
        return True


@dataclass(frozen=True)
class OneOf:
    key: MetadataKey
    values: frozenset[str]  # In canonical form.

    def accepts(self, value: Any) -> bool:
        return canonical(value) in self.values


@dataclass(frozen=True)
class Contains:
    key: MetadataKey
    item: str  # A scalar, in canonical form.

    def accepts(self, value: Any) -> bool:
        return isinstance(value, list) and self.item in map(canonical, value)


@dataclass(frozen=True)
class Compare:
    key: MetadataKey
    operator: str
    bound: str | float

    def accepts(self, value: Any) -> bool:
        if self.instant and isinstance(value, str) and INSTANT.fullmatch(value):
            return bool(COMPARISONS[self.operator](datetime.fromisoformat(value), self.instant))
        alike = isinstance(value, str) if isinstance(self.bound, str) else type(value) in (int, float)
        return alike and COMPARISONS[self.operator](value, self.bound)

    @functools.cached_property
    def instant(self) -> datetime | None:
        is_one = isinstance(self.bound, str) and INSTANT.fullmatch(self.bound)
        return datetime.fromisoformat(str(self.bound)) if is_one else None


@dataclass(frozen=True)
class Like:
    key: MetadataKey
    parts: tuple[str, ...]  # Regular expressions for what lies between the `%` signs.

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str) and self._pattern.fullmatch(value) is not None

    @functools.cached_property
    def _pattern(self) -> re.Pattern[str]:
        first, *rest = self.parts
        # Atomic groups keep a pattern with many `%` from backtracking without end.
        middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
        return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""), re.DOTALL)


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Filter", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Filter", ...]


@dataclass(frozen=True)
class Not:
    part: "Filter"


Condition: TypeAlias = Exists | OneOf | Contains | Compare | Like  # Each is false where its key is missing.
Filter: TypeAlias = Condition | AllOf | AnyOf | Not


@dataclass(frozen=True)
class Selection:
    """The memories that a read is about: by default, the current ones of these kinds that pass the filter."""

    kinds: tuple[str, ...]
    filter: Filter | None = None
    since: datetime | None = None
    until: datetime | None = None  # It is itself left out.
    as_of: datetime | None = None
    with_history: bool = False

    @property
    def only_current(self) -> bool:
        return not (self.with_history or self.as_of)

    def admits(self, memory: Memory) -> bool:
        as_of, end = self.as_of, memory.valid_until
        return (
            memory.kind in self.kinds
            and (self.filter is None or passes(self.filter, memory.metadata))
            and (self.since is None or memory.created_at >= self.since)
            and (self.until is None or memory.created_at < self.until)
            and (as_of is None or memory.valid_from <= as_of)
            and (end is None or (as_of < end if as_of else self.with_history))
        )


def passes(filter: Filter, metadata: Mapping[str, Any]) -> bool:
    match filter:
        case AllOf(parts):
            return all(passes(part, metadata) for part in parts)
        case AnyOf(parts):
            return any(passes(part, metadata) for part in parts)
        case Not(part):
            return not passes(part, metadata)
        case _:
            return (value := value_at(metadata, filter.key)) is not MISSING and filter.accepts(value)


def value_at(metadata: Mapping[str, Any], key: MetadataKey) -> Any:
    if isinstance(key, str):
        return metadata.get(key, MISSING)
    value: Any = metadata
    for name in key:
        value = value.get(name, MISSING) if isinstance(value, dict) else MISSING
    return value


def canonical(value: Any) -> str:
    """JSON that is the same for equal values: 1 and 1.0 are equal, 1 and true are not."""
    return _encode(_with_whole_numbers(value))


def parse(filter: Any) -> Filter | None:
    """A caller's filter, checked. None and `{}` filter nothing."""
    clauses = checked_metadata(filter, "filter")
    if not clauses:
        return None
    parsed = _clauses(clauses)
    if (size := _size(parsed)) > _MAX_CONDITIONS:
        raise InvalidInputError(f"The filter has {size:,} conditions; the limit is 1,000. Use $in for lists.")
    return parsed


_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode


def _with_whole_numbers(value: Any) -> Any:
    # Written as 1e+22, a large float would be another number to a server than it is to Python.
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    return [_with_whole_numbers(item) for item in value] if isinstance(value, list) else value


def _size(filter: Filter) -> int:
    if isinstance(filter, AllOf | AnyOf):
        return sum(map(_size, filter.parts))
    return _size(filter.part) if isinstance(filter, Not) else 1


def _all_of(parts: list[Filter]) -> Filter:
    return parts[0] if len(parts) == 1 else AllOf(tuple(parts))


def _clauses(clauses: dict[str, Any]) -> Filter:
    return _all_of([_clause(key, value) for key, value in clauses.items()])


def _clause(key: str, value: Any) -> Filter:
    if key == "$and":
        return _all_of(_filters(key, value))
    if key == "$or":
        return AnyOf(tuple(_filters(key, value)))
    if key == "$not":
        return Not(AnyOf(tuple(_filters(key, [value] if isinstance(value, dict) else value))))
    if isinstance(value, dict) and any(name.startswith("$") for name in value):
        return _all_of([_condition(key, name, operand) for name, operand in value.items()])
    if key.startswith("$"):
        raise InvalidInputError(
            f"The filter has the unknown operator {key!r} where a key, $and, $or or $not belongs. "
            f'If it is a key, write {{"{key}": {{"$eq": ...}}}}.'
        )
    return _condition(key, "$eq", value)


def _filters(name: str, value: Any) -> list[Filter]:
    # An empty one would match everything, and forget() would delete it all.
    if not isinstance(value, list) or not value or not all(isinstance(item, dict) and item for item in value):
        raise InvalidInputError(f"{name} takes a list of one or more filters, none of them empty.")
    return [_clauses(item) for item in value]


def _condition(key: str, name: str, operand: Any) -> Filter:
    match name, operand:
        case "$eq", _:
            return one_of(key, [operand])
        case "$in", list():
            return one_of(key, operand)
        case ("$ne", _) | ("$nin", list()):
            return Not(_condition(key, "$eq" if name == "$ne" else "$in", operand))
        case "$exists", bool():
            return Exists(key) if operand else Not(Exists(key))
        case "$like" | "$ilike", str():
            return Like(key, _like_parts(operand, any_case=name == "$ilike"))
        case "$between", [low, high]:
            return AllOf((_condition(key, "$gte", low), _condition(key, "$lte", high)))
        case _ if name in COMPARISONS and type(operand) in (int, float, str):
            return Compare(key, name, operand)
        case _ if name in _OPERATORS:
            raise InvalidInputError(f"{name} on {key!r} takes {_operand_of(name)}, not {operand!r}.")
    raise InvalidInputError(
        f"The filter has the unknown operator {name!r} on {key!r}. Use one of {', '.join(_OPERATORS)}."
    )


def _operand_of(name: str) -> str:
    if name in COMPARISONS:
        return "a number or text"
    return {"$between": "[low, high]", "$exists": "true or false", "$like": "text", "$ilike": "text"}.get(
        name, "a list"
    )


def _like_parts(pattern: str, *, any_case: bool) -> tuple[str, ...]:
    """Spelled so that Python and both servers read them alike; their own ILIKE depends on the locale."""
    parts = [""]
    for token in re.findall(r"\\.|.", pattern, re.DOTALL):
        if token == "%":
            parts.append("")
        else:
            parts[-1] += "." if token == "_" else _literal(token[-1], any_case)
    return tuple(parts)


def _literal(character: str, any_case: bool) -> str:
    forms = {character, character.lower(), character.upper(), character.upper().lower()}
    if any_case and len(cases := sorted(form for form in forms if len(form) == 1)) > 1:
        return f"[{''.join(cases)}]"
    return "\\" + character if character in string.punctuation else character


def all_of(parts: Iterable[Filter | None]) -> Filter | None:
    """A filter that requires every part. None, as a part or as the result, filters nothing."""
    given = tuple(part for part in parts if part is not None)
    return AllOf(given) if len(given) > 1 else given[0] if given else None


def one_of(key: MetadataKey, values: Iterable[Any]) -> OneOf:
    return OneOf(key, frozenset(map(canonical, values)))


def rewritten(filter: Filter, rewrite: Callable[[Condition], Filter]) -> Filter:
    """The filter with each of its conditions replaced."""
    if isinstance(filter, AllOf | AnyOf):
        return type(filter)(tuple(rewritten(part, rewrite) for part in filter.parts))
    return Not(rewritten(filter.part, rewrite)) if isinstance(filter, Not) else rewrite(filter)


def keys_of(filter: Filter | None) -> set[MetadataKey]:
    """The keys and paths that it tests."""
    if isinstance(filter, AllOf | AnyOf):
        return set().union(*map(keys_of, filter.parts))
    if isinstance(filter, Not):
        return keys_of(filter.part)
    return set() if filter is None else {filter.key}


def missing_is_null(condition: Condition) -> Filter:
    """Make a test for null also accept a missing key, as frameworks that use `dict.get` expect."""
    if isinstance(condition, OneOf) and condition.accepts(None):
        return AnyOf((condition, Not(Exists(condition.key))))
    return condition
