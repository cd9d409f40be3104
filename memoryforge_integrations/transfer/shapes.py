"""Checking that an object built from outside data has the types that its class declares."""

import functools
from dataclasses import is_dataclass
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

_hints: Any = functools.cache(get_type_hints)


def require_declared_types(instance: Any) -> None:
    if not _fits(instance, type(instance)):
        raise TypeError(type(instance).__name__)


def _fits(value: Any, hint: Any) -> bool:
    origin, inner = get_origin(hint), get_args(hint)
    if hint is Any:
        return True
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in inner)
    kind: Any = (int, float) if hint is float else origin or hint
    if not isinstance(value, kind):
        return False
    if inner and isinstance(value, dict):
        return all(_fits(item, inner[1]) for item in value.values())
    if inner:
        return all(_fits(item, inner[0]) for item in value)
    return not is_dataclass(hint) or all(
        _fits(getattr(value, name), own) for name, own in _hints(hint).items()
    )
