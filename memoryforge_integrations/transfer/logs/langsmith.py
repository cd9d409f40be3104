"""LangSmith's runs."""

from collections.abc import Iterator

from .fields import Fields, fields_of, list_of, text_of
from .spans import Span, span_at


def is_run(fields: Fields) -> bool:
    return "run_type" in fields


def spans(run: Fields) -> Iterator[Span]:
    span = span_at(*map(run.get, ("trace_id", "id", "parent_run_id", "start_time", "end_time")))
    given, output, kind = run.get("inputs"), run.get("outputs") or None, text_of(run.get("run_type")).lower()
    if kind == "tool":
        if isinstance(output, dict) and output.keys() == {"output"}:
            output = "" if output["output"] is None else output["output"]
        if isinstance(given, dict) and given.keys() == {"input"} and text_of(given["input"]).startswith("{"):
            given = given["input"]  # Earlier releases of LangChain give the arguments as one text.
        error = text_of(run.get("error")) if run.get("error") or run.get("status") == "error" else None
        call_id = fields_of(run.get("extra")).get("tool_call_id")
        yield span.of_a_tool(run.get("name"), given, output, call_id=call_id, error=error)
    elif kind == "llm":
        yield span.of_a_model(given, output)
    else:
        yield span if span.parent else span.of_an_agent(given)
    for child in list_of(run.get("child_runs")):
        yield from spans({"trace_id": span.trace, "parent_run_id": span.id} | fields_of(child))
