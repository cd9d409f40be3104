"""A filter as SQL for the servers. No condition is ever NULL, so that NOT means what it says."""

from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import (
    ColumnElement,
    DateTime,
    Numeric,
    Text,
    and_,
    case,
    cast,
    false,
    func,
    literal,
    literal_column,
    not_,
    or_,
    select,
)
from sqlalchemy.dialects.postgresql import JSONB

from ...filters import (
    COMPARISONS,
    INSTANT,
    AllOf,
    AnyOf,
    Compare,
    Condition,
    Contains,
    Exists,
    Filter,
    Like,
    Not,
    OneOf,
    canonical,
)
from ..db.tables import memories

_LISTED_VALUES = 10  # More go as one parameter, since a statement takes only 65,535.
_LONG_TEXT = 1000
_INSTANT_TYPE = DateTime(timezone=True)
# A statement may have the filter once for each kind of memory, and should send a long value only once.
_long_texts: WeakValueDictionary[str, ColumnElement[str]] = WeakValueDictionary()


def compiled(filter: Filter) -> ColumnElement[bool]:
    match filter:
        case AllOf(parts):
            return and_(*map(compiled, parts))
        case AnyOf(parts):
            return or_(*map(compiled, parts))
        case Not(part):
            return not_(compiled(part))
        case _:
            return _condition(filter)


def _condition(condition: Condition) -> ColumnElement[bool]:
    *path, key = (condition.key,) if isinstance(condition.key, str) else condition.key
    parent: ColumnElement[Any] = memories.c.filterable
    for name in path:
        parent = parent.op("->", return_type=Text)(_text(name))
    value = parent.op("->", return_type=Text)(_text(key))
    text = parent.op("->>", return_type=Text)(_text(key))

    def if_it_is(json_type: str, test: ColumnElement[bool]) -> ColumnElement[bool]:
        # Unlike AND, CASE keeps a cast from meeting a row of another type.
        return case((func.jsonb_typeof(value) == _text(json_type), test), else_=false())

    match condition:
        case Exists():
            return value.is_not(None)
        case OneOf(values=values) if not values:
            return false()
        case OneOf(values=values) if len(values) <= _LISTED_VALUES:
            return and_(value.is_not(None), value.in_([_json(each) for each in sorted(values)]))
        case OneOf(values=values):
            choices = func.jsonb_array_elements(_json(f"[{','.join(sorted(values))}]"))
            return and_(value.is_not(None), value.in_(select(choices)))
        case Contains(item=item):
            return if_it_is("array", value.bool_op("@>")(_json(f"[{item}]")))
        case Like(parts=parts):
            return if_it_is("string", text.bool_op("~")(_text(f"(?s)^{'.*'.join(parts)}$")))
        case Compare(operator=name, bound=str(bound)):
            test = COMPARISONS[name](_utf8(text), _utf8(_text(bound)))
            if condition.instant:
                in_time = COMPARISONS[name](cast(text, _INSTANT_TYPE), cast(_text(bound), _INSTANT_TYPE))
                test = case((text.bool_op("~")(_text(f"^{INSTANT.pattern}$")), in_time), else_=test)
            return if_it_is("string", test)
        case Compare(operator=name, bound=bound):
            exact = cast(_text(canonical(bound)), Numeric)
            return if_it_is("number", COMPARISONS[name](cast(text, Numeric), exact))


def _text(value: str) -> ColumnElement[str]:
    bound = cast(literal(value, Text), Text)
    return _long_texts.setdefault(value, bound) if len(value) > _LONG_TEXT else bound


def _json(text: str) -> ColumnElement[Any]:
    return cast(_text(text), JSONB)


def _utf8(text: ColumnElement[str]) -> ColumnElement[Any]:
    """Bytes sort by code point, whatever the database's collation."""
    return func.convert_to(text, literal_column("'UTF8'"))
