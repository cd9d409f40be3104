"""The one classifier, for live results and logs: flags first, then structure, then a text's opening."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

from ..calls import purpose, shell
from ..calls.call import Call
from . import bodies, commands, exceptions, frameworks, openings
from .envelopes import innermost, text_of, unwrap
from .reading import Reading, ToolResult, failure

logger = logging.getLogger("memoryforge")

IsFailure: TypeAlias = Callable[[Any], object] | None


def classify(call: Call, result: Any, is_failure: IsFailure = None) -> Reading:
    """How a call ended, from whatever it returned or raised."""
    try:
        given = unwrap(result)
        reading = _read(call, given)
        is_settled = given.is_error is not None or isinstance(given.content, BaseException)
        if is_failure is None or is_settled or reading.ending == "not_run":
            return reading
        failed = is_failure(result)
    except Exception:
        # `is_failure` or a property of the result raised it. The tool has run, so the agent goes on.
        logger.exception("The result of %s could not be read, so nothing is learned from it.", call.tool)
        return Reading("doubtful")
    if failed is None:
        return reading
    text = reading.output if reading.error is None else reading.error
    return failure(text) if failed else Reading("worked", text, stated=True)


def _read(call: Call, given: ToolResult) -> Reading:
    if isinstance(given.content, BaseException):
        reading = _raised(call, given.content)
    elif frameworks.says_not_run(text := text_of(given.content)) or not given.ran:
        return Reading("not_run", text)
    elif given.is_error is False:
        return Reading("worked", text, stated=True)
    else:
        reading = _returned(call, given := innermost(given))
    if purpose.searches(call) and (
        openings.says_nothing_was_found(reading.error or reading.output)
        or (reading.ending == "worked" and bodies.is_empty(given.content))
    ):
        return replace(reading, ending="bad_news")
    return reading


def _raised(call: Call, error: BaseException) -> Reading:
    if not any(isinstance(member, Exception) for member in exceptions.members(error)):
        return Reading("not_run")  # It was cancelled, or the process is ending.
    body, described = bodies.body_in(error), exceptions.describe(error)
    if reading := body and _from_exit_code(call, body, flagged=True):
        return reading
    message, command = described.partition(": ")[2], purpose.command_in(call)
    if ended := commands.exit_in(message):
        reading = commands.read_exit(ended, command, searches=purpose.searches(call))
        return reading if reading.ending == "bad_news" else failure(described)
    return Reading("bad_news", message) if commands.has_a_report(message, command) else failure(described)


def _returned(call: Call, given: ToolResult) -> Reading:
    # As JSON, so that a dictionary, an object and their reprs give one lesson.
    fields = bodies.fields_in(given.content)
    text, body = text_of(given.content if fields is None else dict(fields)), bodies.body_in(fields)
    reported = frameworks.error_in(text)
    flagged, text = bool(given.is_error) or reported is not None, reported or text
    if reading := body and _from_exit_code(call, body, flagged=flagged):
        return reading
    reading = _from_output(call, text, bodies.body_in(given.data), flagged=flagged)
    if flagged:
        return reading or failure(text)
    if reading is None:
        reading = openings.read_opening(text, call) if body is None else bodies.read_body(body, text, call)
        command = purpose.command_in(call)
        if reading and reading.error is not None and command and shell.prints_content(command):
            return Reading("doubtful", text)
    # A file's text may begin like an error. It is this call's error only if it is about this call.
    if reading and reading.error is not None and purpose.shows_content(call):
        return reading if openings.is_about(call, text) else Reading("doubtful", text)
    return reading or Reading("worked", text)


def _from_exit_code(call: Call, body: bodies.Body, *, flagged: bool) -> Reading | None:
    ended, flag = bodies.exit_of(body), bodies.flag_of(body)
    if ended is None or flag or (ended.code == 0 and (flagged or flag is False)):
        return None
    command = purpose.as_command(body.get("cmd") or body.get("args")) or purpose.command_in(call)
    return commands.read_exit(ended, command, searches=purpose.searches(call))


def _from_output(call: Call, text: str, data: bodies.Body | None, *, flagged: bool) -> Reading | None:
    """The reading of a text as a program's output. None if it is none, or says nothing."""
    ended, command = commands.exit_in(text), purpose.command_in(call)
    if data and (beside := bodies.exit_of(data)):
        ended = replace(ended, code=beside.code) if ended else commands.split_streams(beside.code, text)
    if flagged and not (ended and ended.code):
        ended = commands.Exit(None, text) if command else None
    if ended:
        return commands.read_exit(ended, command, searches=purpose.searches(call))
    return commands.read_output(text, command) if command else None
