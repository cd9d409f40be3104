"""Claude Code's transcripts: Anthropic messages, one to a line, among lines of other kinds."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..json_lines import InputValue
from .fields import Fields, fields_of, first_of, text_of
from .messages import LoggedMessage, is_message, read_message

_MARKS = {"session_id", "uuid", "leaf_uuid", "message_id"}
# Claude Code writes these in the user's name.
_NO_REQUEST = re.compile(
    r"\s*(\Z|<(local-command-\w+|bash-\w+|task-notification)>|\[Request interrupted by user)"
)
_NOT_RUN = re.compile(
    r"Claude requested permissions|Permission (to use|for this action) .* denied"
    r"|<tool_use_error>(Sibling tool call errored|Cancelled: parallel tool call)"
)
_SHELLS_WORDS = re.compile(
    r"(?i)[:<\n]|\A\Z|exit code|error|fail|timed out|not found|no such|denied|invalid|unknown|cannot|killed"
)


def is_line(fields: Fields, *, within: bool) -> bool:
    """Releases keep adding kinds of line, so `within` a transcript any kind will do."""
    if _has_a_message(fields):
        return True
    is_typed = "type" in fields and (fields["type"] == "system" or not is_message(fields))
    return is_typed and (within or (not is_message(fields) and bool(fields.keys() & _MARKS)))


def conversations(items: Iterable[InputValue]) -> Iterator[list[LoggedMessage]]:
    """One for each session, and one for each of its subagents."""
    for _, session in itertools.groupby(_new_messages(items), lambda each: each[1].get("session_id")):
        agents: defaultdict[str, list[LoggedMessage]] = defaultdict(list)
        agent_of: dict[str, str] = {}
        tools: dict[str, str] = {}
        for item, line in session:
            agent, uuid = text_of(first_of(line, "agent_id", "parent_tool_use_id")), text_of(line.get("uuid"))
            if not agent and line.get("is_sidechain"):  # Earlier releases have only the chain of parents.
                agent = agent_of[uuid] = agent_of.get(text_of(line.get("parent_uuid")), uuid)
            agents[agent] += _messages(item, line, tools)
        yield from agents.values()


def _has_a_message(fields: Fields) -> bool:
    message = fields_of(fields.get("message"))
    return bool(message) and (
        fields.get("type") in ("user", "assistant") or ("uuid" in fields and "role" in message)
    )


def _new_messages(items: Iterable[InputValue]) -> Iterator[tuple[InputValue, Fields]]:
    """A session that was resumed or forked begins with a copy of the earlier one's lines."""
    seen: set[int] = set()
    for item in items:
        if _has_a_message(line := fields_of(item.value)):
            key = hash(text_of([line.get("uuid"), fields_of(line["message"]).get("content")]))
            if "uuid" not in line or key not in seen:
                seen.add(key)
                yield item, line


def _messages(item: InputValue, line: Fields, tools: dict[str, str]) -> Iterator[LoggedMessage]:
    logged = {"role": line.get("type")} | fields_of(line["message"])
    is_added = line.get("is_meta") or line.get("is_compact_summary")
    for message in read_message(replace(item, value=logged)):
        tools.update((call.id, call.tool) for call in message.calls)
        answer = message.answer
        if answer and answer.result.is_error:
            ran = not _was_declined(line, tools.get(answer.call_id), answer.result.content)
            yield replace(message, answer=replace(answer, result=replace(answer.result, ran=ran)))
        elif message.role != "user" or not (is_added or _NO_REQUEST.match(message.text)):
            yield replace(message, reply=text_of(logged.get("id")))


def _was_declined(line: Fields, tool: str | None, error: str) -> bool:
    # Earlier releases have no mark, and give a person's reason for declining a command as its error.
    is_a_reason = tool == "Bash" and not _SHELLS_WORDS.search(error)
    return "tool_denial_kind" in line or is_a_reason or bool(_NOT_RUN.match(error))
