"""What goes into the classifier, and what comes out."""

from dataclasses import dataclass
from typing import Any, Literal

Ending = Literal["worked", "failed", "bad_news", "doubtful", "not_run"]


@dataclass(frozen=True, slots=True)
class ToolResult:
    """A result with what its framework or log says of it.

    Attributes:
        is_error: None where nothing is said. LangChain's "success" and MCP's `isError: false` say nothing,
            since a tool that returns its error gets them too.
        data: Structured data that came beside the content, such as an exit code.
        ran: False if a person or a pause answered in the tool's place.
    """

    content: Any
    is_error: bool | None = None
    data: Any = None
    ran: bool = True


@dataclass(frozen=True, slots=True)
class Reading:
    """How a call ended. `docs/failures.md` says what each ending does to lessons.

    Attributes:
        error: Set if the call failed, and if the tool reported its bad news as an error.
        stated: A flag, an exit code or the caller said so. Otherwise it only shows no sign of failure.
    """

    ending: Ending
    output: str = ""
    error: str | None = None
    stated: bool = False


def failure(error: str) -> Reading:
    return Reading("failed", error=error)
