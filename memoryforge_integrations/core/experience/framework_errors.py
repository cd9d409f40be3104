"""The error texts that LangGraph writes itself. Under its templates, unlike failures would share a lesson."""

import re

UNKNOWN_TOOL = "Unknown tool: the agent has no tool of this name."

_UNKNOWN_TOOL = re.compile(r"Error: .* is not a valid tool, try one of \[")
_BAD_ARGUMENTS = re.compile(
    r"Error invoking tool '.*? with error:\n (.*)\n Please fix the error and try again\.", re.DOTALL
)
_LOST_CAUSE = "ValidationError: the tool rejected some data, and LangGraph dropped the reason."


def error_in(text: str) -> str:
    if _UNKNOWN_TOOL.match(text):
        return UNKNOWN_TOOL
    if found := _BAD_ARGUMENTS.fullmatch(text):
        reasons = "; ".join(found[1].strip().splitlines())
        return f"Invalid arguments: {reasons}" if reasons else _LOST_CAUSE
    return text.removesuffix("\n Please fix your mistakes.")
