"""OpenTelemetry's spans, with the attributes of its GenAI conventions or of OpenInference."""

from collections.abc import Iterator
from typing import Any

from .fields import Fields, fields_of, first_of, list_of, text_of
from .spans import Span, span_at

_KINDS = ("openinference.span.kind", "gen_ai.operation.name", "langfuse.observation.type")
_MODELS = ("llm", "chat", "generate_content", "generation")
_INPUTS = ("gen_ai.input.messages", "input.value", "langfuse.observation.input")
_OUTPUTS = ("gen_ai.output.messages", "output.value", "langfuse.observation.output")
_ADK = "gcp.vertex.agent."
_ARGUMENTS = ("gen_ai.tool.call.arguments", _ADK + "tool_call_args", "tool_arguments", *_INPUTS)
_RESULTS = ("gen_ai.tool.call.result", _ADK + "tool_response", "tool_response", *_OUTPUTS)
_HIDDEN = "__REDACTED__"  # By OpenInference.
_SUMMARY = "(merged tools)"  # ADK's span for all of a reply's calls, which have their own too.
_DEEPEST = 30


def is_record(fields: Fields) -> bool:
    """An OTLP export, a trace of Jaeger's, or a span as the Python SDK prints it."""
    return (
        bool(fields.keys() & {"resource_spans", "batches", "resource_logs", "resource_metrics"})
        or fields.keys() >= {"trace_id", "spans"}
        or "span_id" in fields_of(fields.get("context"))
    )


def spans(record: Fields) -> Iterator[Span]:
    found = [record] if "context" in record else _each(record, "spans")
    for resource in _each(record, "resource_spans", "batches"):
        for scope in _each(resource, "scope_spans", "instrumentation_library_spans"):
            found += _each(scope, "spans")
    return map(_span, found)


def _span(logged: Fields) -> Span:
    logged = logged | fields_of(logged.get("context"))
    parents = [each.get("span_id") for each in _each(logged, "references")]  # Jaeger's.
    span = span_at(
        logged.get("trace_id"),
        logged.get("span_id"),
        first_of(logged, "parent_span_id", "parent_id") or next(iter(parents), None),
        first_of(logged, "start_time_unix_nano", "start_time"),
        first_of(logged, "end_time_unix_nano", "end_time"),
    )
    said, name = _attributes(logged), text_of(first_of(logged, "name", "operation_name"))
    kind = text_of(first_of(said, *_KINDS)).lower()
    tool = first_of(said, "gen_ai.tool.name", "tool.name")
    if kind in ("tool", "execute_tool") or (not kind and (tool or name.startswith("execute_tool "))):
        if tool == _SUMMARY:
            return span
        if said.get(_ADK + "tool_call_args") == said.get(_ADK + "tool_response") == "{}":
            del said[_ADK + "tool_call_args"], said[_ADK + "tool_response"]  # ADK was told to record neither.
        raised = _exception(logged)
        return span.of_a_tool(
            tool or name.removeprefix("execute_tool "),
            first_of(said, *_ARGUMENTS),
            None if raised else first_of(said, *_RESULTS),
            call_id=first_of(said, "gen_ai.tool.call.id", "tool.id"),
            error=raised or _error(logged, said),
        )
    given = first_of(said, *_INPUTS, _ADK + "llm_request")
    if kind in _MODELS or _ADK + "llm_request" in said:
        return span.of_a_model(given, first_of(said, *_OUTPUTS, _ADK + "llm_response"))
    return span.of_an_agent(given) if not span.parent or kind in ("agent", "invoke_agent") else span


def _error(logged: Fields, said: Fields) -> str | None:
    status = fields_of(logged.get("status"))
    code = text_of(first_of(status, "code", "status_code") or said.get("otel.status_code"))
    if code not in ("2", "STATUS_CODE_ERROR", "ERROR") and "error.type" not in said:
        return None
    return text_of(
        first_of(status, "message", "description") or first_of(said, "otel.status_description", "error.type")
    )


def _exception(logged: Fields) -> str:
    """The one that ended a failed span. One that the tool handled leaves the status as it is."""
    events = [
        each for each in map(_attributes, _each(logged, "events", "logs")) if "exception.message" in each
    ]
    if not events or _error(logged, _attributes(logged)) is None:
        return ""
    kind = text_of(events[-1].get("exception.type")).rpartition(".")[2]
    return f"{kind}: {text_of(events[-1]['exception.message'])}".removeprefix(": ")


def _attributes(logged: Fields) -> Fields:
    given = first_of(logged, "attributes", "tags", "fields")
    said = given if isinstance(given, dict) else _by_key(given, 0)
    return {key: value for key, value in said.items() if value not in (None, _HIDDEN)}


def _by_key(pairs: Any, depth: int) -> Fields:
    return {
        text_of(each.get("key")): _value(each.get("value"), depth) for each in map(fields_of, list_of(pairs))
    }


def _value(value: Any, depth: int) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict) or depth > _DEEPEST:
        return value
    kind, inner = next(iter(fields_of(value).items()), ("", None))
    if kind == "kvlist_value":
        return _by_key(fields_of(inner).get("values"), depth + 1)
    if kind == "array_value":
        return [_value(each, depth + 1) for each in list_of(fields_of(inner).get("values"))]
    is_a_number = (
        kind == "int_value" and text_of(inner).removeprefix("-").isdecimal() and len(str(inner)) < 21
    )
    return int(str(inner)) if is_a_number else inner


def _each(fields: Fields, *keys: str) -> list[Fields]:
    return list(map(fields_of, list_of(first_of(fields, *keys))))
