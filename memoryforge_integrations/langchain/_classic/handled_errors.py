"""Telling a tool's handled error from its result, when a callback gets both as plain text."""

from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool


class HandledError(str):
    """The text that the model is given in place of an error, which it carries along."""

    reason: str


class _Marking:
    """An error handler that answers as LangChain's `handle_...` option did."""

    def __init__(self, option: Any, default: Callable[[Exception], Any]) -> None:
        self._option, self._default = option, default

    def __call__(self, error: Exception) -> Any:
        option = self._option
        answer = (
            option(error) if callable(option) else option if isinstance(option, str) else self._default(error)
        )
        if not isinstance(answer, str):
            return answer
        marked = HandledError(answer)
        marked.reason = str(error) or type(error).__name__
        return marked


def reveal_handled_errors(tool: BaseTool) -> None:
    """Make the tool's handlers return a `HandledError`. What the model reads stays the same."""
    defaults: dict[str, Callable[[Exception], Any]] = {
        "handle_tool_error": lambda error: error.args[0] if error.args else "Tool execution error",
        "handle_validation_error": lambda _: "Tool input validation error",
    }
    for name, default in defaults.items():
        if (option := getattr(tool, name)) and not isinstance(option, _Marking):
            setattr(tool, name, _Marking(option, default))
