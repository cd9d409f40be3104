"""Langfuse's traces and their observations."""

from collections.abc import Iterator

from .fields import Fields, decoded, fields_of, list_of, text_of
from .spans import Span, span_at


def is_record(fields: Fields) -> bool:
    is_an_observation = fields.keys() >= {"trace_id", "type", "start_time"}
    return is_an_observation or isinstance(fields.get("observations"), list)


def spans(record: Fields) -> Iterator[Span]:
    if "observations" not in record:
        yield _span(record)
        return
    trace = fields_of(record.get("trace")) or record
    yield span_at(trace.get("id"), "trace", None, trace.get("timestamp"), None).of_an_agent(
        trace.get("input")
    )
    for observation in filter(None, map(fields_of, list_of(record["observations"]))):
        yield _span({"trace_id": trace.get("id")} | observation)


def _span(observed: Fields) -> Span:
    span = span_at(*map(observed.get, ("trace_id", "id", "parent_observation_id", "start_time", "end_time")))
    given, output, kind = observed.get("input"), observed.get("output"), text_of(observed.get("type")).upper()
    # Before it had a type for tools, LangGraph's were plain spans that returned a ToolMessage.
    if kind == "TOOL" or (kind == "SPAN" and "tool_call_id" in fields_of(decoded(output))):
        error = text_of(observed.get("status_message")) if observed.get("level") == "ERROR" else None
        return span.of_a_tool(observed.get("name"), given, output, error=error)
    if kind == "GENERATION":
        return span.of_a_model(given, output)
    return span if span.parent else span.of_an_agent(given)
