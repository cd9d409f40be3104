"""The `is_failure` option, for tools that fail without raising."""

import inspect
import logging
from collections.abc import Callable
from typing import Generic, TypeVar

from ..errors import InvalidInputError

logger = logging.getLogger("memoryforge")

Result = TypeVar("Result")


class FailureTest(Generic[Result]):
    def __init__(self, is_failure: Callable[[Result], bool] | None, takes: type[Result]) -> None:
        # A coroutine is truthy, so an async function would make a failure of every call.
        if is_failure is not None and (not callable(is_failure) or inspect.iscoroutinefunction(is_failure)):
            raise InvalidInputError(
                f"is_failure must be a plain function, not async, that takes a {takes.__name__}."
            )
        self._is_failure = is_failure

    def failed(self, tool: str | None, result: Result) -> bool | None:
        """None if the function raised, so that nobody knows how the call ended."""
        try:
            return bool(self._is_failure and self._is_failure(result))
        except Exception:
            logger.exception("`is_failure` raised, so this call of %s is not recorded.", tool)
            return None
