"""HTTP errors, as a response object or as the text that is left of one."""

import re
from http import HTTPStatus
from typing import Any, TypeGuard

_PHRASES = "|".join(
    {
        *(re.escape(status.phrase) for status in HTTPStatus if status >= 400),
        "Unprocessable (?:Entity|Content)",
    }
)
_STATUS_LINE = re.compile(
    r"(?i)<(?:Client)?Response[^\n]{0,200}?\[[45]\d\d\b"
    r"|(?:HTTP(?:/[\d.]+| error| status)?|status(?:[ _]code)?):? [45]\d\d\b(?! (?-i:[a-z]+s\b))"
    r"|(?:client|server) error '[45]\d\d "
    rf"|[45]\d\d\W{{1,3}}(?:{_PHRASES}|(?:client|server) error)"
    r"|(?:unauthori[sz]ed|forbidden|not found|bad request|too many requests|method not allowed"
    r"|internal server error|bad gateway|service unavailable|gateway time-?out)(?:\.?\s*\Z|: )"
    rf"|<(?:!doctype|html)[\s\S]{{0,1000}}?<title>\s*(?:error:? )?[45]\d\d\W{{1,3}}(?:{_PHRASES})"
)


def is_error(status: Any) -> TypeGuard[int]:
    return isinstance(status, int) and 400 <= status < 600


def error_text(status: int, body: str) -> str:
    return f"HTTP {status:d}: {body.strip()}".removesuffix(": ")


def begins_as_an_error(text: str) -> bool:
    return bool(_STATUS_LINE.match(text))


def failed_response(response: Any) -> str | None:
    """The error of a response object whose status is one."""
    if not is_error(status := getattr(response, "status_code", None)):
        return None
    return error_text(status, body_of(response)) + wait_asked_by(response)


def wait_asked_by(response: Any) -> str:
    """The `Retry-After` header, as a last line for the error's text."""
    headers = getattr(response, "headers", None)
    wait = headers.get("Retry-After") if headers is not None and hasattr(headers, "get") else None
    return f"\n(Retry-After: {wait[:40]})" if isinstance(wait, str) else ""


def body_of(response: Any) -> str:
    # Clients keep a body that was read in `_content`. Reading a stream here would block, or use it up.
    is_unread = not isinstance(getattr(response, "_content", b""), bytes) or (
        hasattr(response, "is_stream_consumed") and not hasattr(response, "_content")
    )
    text = None if is_unread else getattr(response, "text", None)
    return text if isinstance(text, str) else ""
