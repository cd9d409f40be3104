"""An exception as text that names its real cause: inside a group, behind a wrapper, or in an HTTP body."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..calls.call import as_text
from . import http

_LONGEST_CHAIN = 10
_SHORT = 10  # Characters. A shorter message may be in another by chance.
_ONLY_REPORTS = re.compile(r"(?i)fail|error|exception|went wrong|could ?n.t|unable|problem|gave up|^$")
_GIVES_A_REASON = re.compile(
    r"(?i)invalid|\bmust\b|expected|should|required|missing|unknown|unsupported|not (found|a valid|allowed)"
)


def members(error: BaseException) -> Iterator[BaseException]:
    """The exceptions inside a group, however deep. Any other is its own only member."""
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from members(member)
    else:
        yield error


def describe(error: BaseException, depth: int = 0) -> str:
    # Sorted, since tasks that fail together do so in any order.
    return "\n".join(sorted({_with_cause(member, depth) for member in members(error)}))


def _with_cause(error: BaseException, depth: int) -> str:
    """The first line decides the lesson, so the cause is there unless the error gives a reason itself."""
    if response := _http_error(error):
        return response
    text = as_text(error)
    cause = _cause_of(error)
    # A library's own wrapper often only repeats the one inside it.
    while cause is not None and depth < _LONGEST_CHAIN and len(str(cause)) > _SHORT and str(cause) in text:
        cause, depth = _cause_of(cause), depth + 1
    if cause is None or depth == _LONGEST_CHAIN:
        return text
    root, message = describe(cause, depth + 1), text.partition(": ")[2]
    if _GIVES_A_REASON.search(message) or not (error.__cause__ or _ONLY_REPORTS.search(message)):
        return f"{text}\nCaused by {root}" if error.__cause__ else text
    first, newline, rest = text.partition("\n")
    return f"{first.rstrip('.')}, caused by {root}{newline}{rest}"


def _cause_of(error: BaseException) -> BaseException | None:
    return error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _http_error(error: BaseException) -> str | None:
    """The status and body, from the exceptions of httpx, requests and urllib."""
    if (failed := http.failed_response(getattr(error, "response", None))) is not None:
        return failed
    if http.is_error(status := getattr(error, "status", None)) and hasattr(error, "fp"):
        with suppress(AttributeError, OSError, ValueError):
            # A read would take the body from whoever handles the error next.
            return http.error_text(status, error.fp.peek().decode(errors="replace")) + http.wait_asked_by(
                error
            )
    return None
