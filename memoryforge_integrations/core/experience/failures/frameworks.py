"""The texts that agent frameworks write in a tool's place, or around its error."""

import re
from collections.abc import Mapping
from typing import Any

NOT_RUN = "This call was not run, because"
UNKNOWN_TOOL = "Unknown tool: the agent has no tool of this name."

_NOT_RUN = re.compile(
    rf"{NOT_RUN}|User rejected the tool call|Tool call limit exceeded\."
    r"|Tool call \S+ with id \S+ (did not complete|was cancelled|could not be executed)"
    r"|The user doesn't want to (proceed|take this action)|\[Request interrupted by user"
)
_UNKNOWN_TOOL = re.compile(
    r"Error: .{1,200} is not a valid tool, try one of \[|\S+ is not a valid tool, try one of \["
    r"|Tool \S+ not found\. Please select a tool"
)
_BAD_ARGUMENTS = re.compile(
    r"(?>Error invoking tool '.*? with error:\n )(.*)\n Please fix the error and try again\.", re.DOTALL
)
_LOST_CAUSE = "ValidationError: the tool rejected some data, and LangGraph dropped the reason."
# Each group is the tool's own error. Under the template, unlike failures would share a lesson.
_TEMPLATES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(.*)\n Please fix your mistakes\.",  # LangGraph
        r"(.*)\n\nFix the errors and try again\.",  # Pydantic AI
        r"An error occurred while running the tool\. Please try again\. Error: (.*)",  # OpenAI Agents
        r"(An error occurred while running the tool.*)",
        r"Error executing tool [\w.-]+: (.*)",  # MCP
        r"Error calling tool '[\w.-]+': (.*)",  # FastMCP
        r"<tool_use_error>(.*)</tool_use_error>",  # Claude Code
    )
]
_GROUP_REPR = re.compile(
    r"(?:Error: )?(?:(?:Base)?ExceptionGroup\('[^']*', \[)++(.*?\))(?:\]\)){1,20}", re.DOTALL
)


def says_not_run(text: str) -> bool:
    """Whether the guard, a person or a limit answered the call, so that it says nothing of the tool."""
    return bool(_NOT_RUN.match(text))


def is_a_persons_answer(extra: Any) -> bool:
    """Whether the `additional_kwargs` of a LangChain message say that a reviewer wrote it."""
    return isinstance(extra, Mapping) and extra.get("lc_source") == "hitl_interrupt_decision"


def error_in(text: str) -> str | None:
    """The tool's error, if the text is a framework's report of one."""
    if _UNKNOWN_TOOL.match(text):
        return UNKNOWN_TOOL
    if found := _BAD_ARGUMENTS.fullmatch(text):
        reasons = "; ".join(found[1].strip().splitlines())
        return f"Invalid arguments: {reasons}" if reasons else _LOST_CAUSE
    error = next((found[1] for template in _TEMPLATES if (found := template.fullmatch(text))), None)
    return group[1] if error and (group := _GROUP_REPR.fullmatch(error)) else error
