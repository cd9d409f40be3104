"""Telling the format of each record of a log, and handing it to that format's reader."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..json_lines import InputValue
from . import claude_code, langfuse, langsmith, opentelemetry
from .conversations import Conversations
from .episodes import EpisodeFormat, is_episode
from .fields import decoded, fields_of, first_of, list_of, text_of
from .messages import LoggedMessage, is_message, read_message, role_of
from .runs import LeftOut, LoggedRun
from .traces import Traces

KNOWN = (
    'episodes with "steps"; messages of OpenAI (Chat Completions and Responses), Anthropic, Bedrock '
    "Converse, Gemini, LangChain and LlamaIndex; Claude Code transcripts; LangSmith runs; Langfuse traces; "
    "and OpenTelemetry spans (GenAI and OpenInference)"
)

_LISTS = ("episodes", "runs", "traces", "data")  # An export or an API's answer has its records here.
_REQUESTS = ("request", "body", "input", "input_body_json", "chat_store")  # Envelopes of a conversation.
_SPAN_READERS = {"langsmith": langsmith.spans, "langfuse": langfuse.spans, "otel": opentelemetry.spans}


def read_runs(values: Iterable[InputValue], left_out: Counter[LeftOut]) -> Iterator[LoggedRun]:
    """The runs in a file's values. `left_out` counts the calls that are in none of them."""
    episodes, conversations, traces = EpisodeFormat(), Conversations(left_out), Traces(left_out)
    for (format, _), group in itertools.groupby(_records(values), lambda each: (each[0], each[1].array)):
        items = (item for _, item in group)
        if format == "message":
            yield from conversations.read(_messages(items), "")
        elif format == "claude code":
            for messages in claude_code.conversations(items):
                yield from conversations.read(messages, "")
        elif format == "episode":
            yield from (episode for episode in map(episodes.read, items) if episode.steps)
        elif format == "conversations":
            for item in items:
                for held in _conversations_in(item.value) or ():
                    env = text_of(fields_of(item.value).get("env"))
                    yield from conversations.read(_messages(item.parts(held, "message")), env)
        else:
            traces.add(span for item in items for span in _SPAN_READERS[format](fields_of(item.value)))
    yield from traces.runs()


def _records(values: Iterable[InputValue]) -> Iterator[tuple[str, InputValue]]:
    format = None
    for value in values:
        whole = replace(value, value=decoded(value.value)) if isinstance(value.value, str) else value
        if format := _format_of(whole.value, format):
            yield format, whole
            continue
        fields = fields_of(whole.value)
        key = next((key for key in _LISTS if isinstance(fields.get(key), list)), None)
        for item in (
            whole.parts(fields[key], "episode" if key == "episodes" else "record") if key else [whole]
        ):
            if not (format := _format_of(item.value, format)):
                raise item.error(f"this is in no known format. These are read: {KNOWN}")
            yield format, item


def _format_of(value: Any, previous: str | None) -> str | None:
    fields = fields_of(value)
    if is_episode(fields):
        return "episode"
    if langsmith.is_run(fields):
        return "langsmith"
    if langfuse.is_record(fields) and not fields.keys() & {"role", "content", "messages"}:
        return "langfuse"
    if opentelemetry.is_record(fields) and not (is_message(fields) or "messages" in fields):
        return "otel"
    if "messages" not in fields and claude_code.is_line(fields, within=previous == "claude code"):
        return "claude code"
    if is_message(value):
        return "message"
    return None if _conversations_in(value) is None else "conversations"


def _conversations_in(value: Any) -> list[list[Any]] | None:
    """The lists of messages in a list, a request to a provider, or LlamaIndex's chat store."""
    if isinstance(value, list):
        return [value]
    fields = fields_of(value)
    for key in _REQUESTS:
        fields = fields_of(fields.get(key)) | fields
    if isinstance(held := first_of(fields, "messages", "contents", "input"), list):
        return _with_output(held, first_of(fields, "output", "outputs", "response"))
    if isinstance(store := fields.get("store"), dict) and all(
        isinstance(each, list) for each in store.values()
    ):
        return list(store.values())
    return [] if isinstance(held, str) and "model" in fields else None  # A first request may be only text.


def _with_output(given: list[Any], output: Any) -> list[list[Any]]:
    """An agent returns either the whole conversation or the messages that it added."""
    returned = list_of(fields_of(output).get("messages"))
    if "tool" in map(role_of, list_of(output)):  # Any other list is data, or a reply with no result yet.
        returned = output
    if not returned or not all(map(is_message, returned)):
        return [given]
    if returned[: len(given)] == given:
        return [returned]
    first = next((role for role in map(role_of, returned) if role != "other"), None)
    return [given, returned] if first == "user" else [given + returned]


def _messages(items: Iterable[InputValue]) -> list[LoggedMessage]:
    return [message for item in items for message in read_message(item)]
