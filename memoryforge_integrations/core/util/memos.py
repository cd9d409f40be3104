"""Emptying the caches that modules keep, whose keys are texts that an erasure must not leave behind."""

import sys
from typing import Any

from .lru import LRU

_PACKAGE = __name__.partition(".")[0] + "."

dictionaries: list[dict[Any, Any]] = []  # Those that a module uses as a memo.


def clear() -> None:
    """A function's cache with no limit is left alone: those hold models and statements, not users' texts."""
    for each in dictionaries:
        each.clear()
    for name, module in list(sys.modules.items()):
        for value in list(vars(module).values()) if name.startswith(_PACKAGE) else ():
            if hasattr(type(value), "cache_clear") and value.cache_info().maxsize is not None:
                value.cache_clear()
            elif type(value) is LRU:
                value.clear()
