"""Traces: LangSmith's as its tracer writes them, and the others in the shapes of real exports."""

import json
from unittest import mock

import pytest
from langchain.agents import create_agent
from langchain_core.tracers import LangChainTracer
from langsmith import Client
from langsmith._internal._serde import dumps_json

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.transfer.logs import learn_log
from tests.support.agents import ScriptedModel, World, call
from tests.support.logs import told

FIXED = [("Deploy", [[("sync", "failed")], [("async", "worked")]])]


@pytest.fixture(scope="module")
def langsmith_runs():
    runs, client = {}, mock.MagicMock(spec=Client)

    def keep(run_id=None, **fields):
        sent = {key: value for key, value in json.loads(dumps_json(fields)).items() if value is not None}
        runs.setdefault(run_id or fields["id"], {}).update(sent)

    client.create_run.side_effect = client.update_run.side_effect = keep
    replies = [call("deploy", strategy="sync"), call("deploy", strategy="async")]
    replies += [[call("notify", words="hi"), call("tweet", text="ho"), call("notify", text="hu")]]
    agent = create_agent(ScriptedModel(replies=replies), World().tools)
    agent.invoke({"messages": [("user", "Deploy")]}, {"callbacks": [LangChainTracer(client=client)]})
    return list(runs.values())


@pytest.mark.parametrize("kept", [("chain", "llm", "tool"), ("llm",)])
def test_a_langsmith_trace_has_every_call_also_those_that_reached_no_tool(log_of, langsmith_runs, kept):
    log = log_of(*(run for run in reversed(langsmith_runs) if run["run_type"] in kept))
    last = [("hi", "failed"), ("ho", "failed"), ("hu", "worked")]
    assert (told(log), log.left_out) == ([("Deploy", [*FIXED[0][1], last])], {})
    assert not any("Traceback" in step.result.content for run in log for step in run.steps)


def test_requests_that_are_each_a_trace_make_one_run(log_of, langsmith_runs):
    alone = [run | {"trace_id": run["id"]} for run in langsmith_runs if run["run_type"] == "llm"]
    assert told(log_of(alone)) == told(log_of(langsmith_runs))


def test_exports_that_overlap_are_learned_once(log_of, langsmith_runs, local_forge):
    learn_log(local_forge, log_of({"runs": langsmith_runs}).path)
    once = local_forge.experience.lessons()
    learn_log(local_forge, log_of(*langsmith_runs[::-1], *langsmith_runs).path)
    assert local_forge.experience.lessons() == once
    assert [(each.failures, each.fix) for each in once if each.tool == "deploy"] == [
        (1, {"strategy": "async"})
    ]


def test_nested_runs_and_arguments_as_one_text(log_of):
    tool = {"id": "2", "run_type": "tool", "name": "deploy", "inputs": {"input": "{'strategy': 'sync'}"}}
    root = {"id": "1", "run_type": "chain", "inputs": {"question": "Deploy"}}
    log = log_of(root | {"child_runs": [tool | {"outputs": {"output": None}}]})
    assert told(log) == [("Deploy", [[("sync", "worked")]])]


def test_a_pause_is_no_failure(log_of):
    paused = {"run_type": "tool", "name": "pay", "inputs": {"sum": 3}, "error": "GraphInterrupt(())Traceback"}
    assert told(log_of(paused)) == [("", [[(3, "not_run")]])]


def observation(second, type, **fields):
    start = f"2026-01-01T00:00:0{second}Z"
    return {"id": str(second), "traceId": "t", "type": type, "name": "deploy", "startTime": start} | fields


FAILED = observation(1, "TOOL", input="{'strategy': 'sync'}", level="ERROR", statusMessage="try another")
MESSAGE = {"type": "tool", "content": "deployed", "tool_call_id": "c", "status": "success"}
WORKED = observation(2, "SPAN", input=json.dumps('{"strategy": "async"}'), output=json.dumps(MESSAGE))
TRACE = {"id": "t", "input": {"messages": [{"role": "user", "content": "Deploy"}]}}


@pytest.mark.parametrize(
    "export",
    [
        {"trace": TRACE, "observations": [WORKED, FAILED]},
        TRACE | {"observations": [WORKED, FAILED]},
        {"data": [WORKED, FAILED, observation(0, "AGENT", input="Deploy")], "meta": {}},
    ],
)
def test_langfuse(log_of, export):
    assert told(log_of(export)) == FIXED


def span(start, attributes, parent=0, end=None, **fields):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": str(start), "endTimeUnixNano": str(end or start)}
    return (
        {"traceId": "t", "spanId": str(start), "parentSpanId": str(parent), "attributes": pairs}
        | times
        | fields
    )


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def tool(strategy=None, result=None, name="deploy"):
    said = {"gen_ai.tool.call.arguments": strategy and json.dumps({"strategy": strategy})}
    said |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return said | {"gen_ai.tool.call.result": result}


def chat(strategy, task="Deploy"):
    asked = {"type": "tool_call", "name": "deploy", "arguments": {"strategy": strategy}}
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": task}]}]),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [asked]}]),
    }


GENAI = [
    span(1, chat("sync")),
    span(2, tool("sync"), status={"code": 2, "message": "try another"}),
    span(4, chat("async")),
    span(6, tool("async", "deployed")),
]


def test_genai_spans_in_any_batch_and_order(log_of):
    assert told(log_of(otlp(*GENAI[2:]), {"resourceLogs": []}, otlp(GENAI[1], GENAI[0]))) == FIXED


def test_spans_that_repeat_another_count_once(log_of):
    server, provider = span(3, tool("sync", "no"), parent=2), span(5, chat("async"), parent=4)
    log = log_of(otlp(*GENAI, server, provider, span(7, tool("both", "done", "(merged tools)"))))
    assert (told(log), log.left_out) == (FIXED, {})


def test_a_subagent_is_a_run_of_its_own(log_of):
    inner = [span(7, chat("slow", "Help"), parent=6), span(8, tool("slow", "deployed"), parent=6)]
    assert told(log_of(otlp(*GENAI, *inner))) == [*FIXED, ("Help", [[("slow", "worked")]])]


def test_with_no_model_spans_calls_that_overlap_are_one_reply(log_of):
    spans = [span(start, tool(str(start), "ok"), end=start + 2) for start in (1, 2, 5)]
    assert told(log_of(otlp(*spans))) == [("", [[("1", "worked"), ("2", "worked")], [("5", "worked")]])]


def test_openinference_gets_a_lone_arguments_name_from_the_model(log_of):
    raised = span(0, {"exception.type": "app.PlanError", "exception.message": "try another"})
    said = {"openinference.span.kind": "TOOL", "tool.name": "deploy", "input.value": "sync"}
    failed = span(2, said, status={"code": "STATUS_CODE_ERROR"}, events=[raised])
    ((step,),) = (run.steps for run in log_of(otlp(GENAI[0], failed)))
    assert (step.args, step.result.content) == ({"strategy": "sync"}, "PlanError: try another")


def test_the_sdks_and_jaegers_json(log_of):
    printed = {"context": {"trace_id": "a", "span_id": "1"}, "attributes": tool("sync", "no")}
    tags = [{"key": key, "value": value} for key, value in tool("async", "deployed").items()]
    jaeger = {"data": [{"traceID": "b", "spans": [{"traceID": "b", "spanID": "1", "tags": tags}]}]}
    log = log_of(printed | {"status": {"status_code": "ERROR"}}, jaeger)
    assert told(log) == [("", [[("sync", "failed")]]), ("", [[("async", "worked")]])]


@pytest.mark.parametrize(
    "content", [{}, {"gcp.vertex.agent.tool_call_args": "{}", "gcp.vertex.agent.tool_response": "{}"}]
)
def test_spans_without_content_teach_nothing(log_of, content):
    with pytest.raises(MemoryForgeError, match=r"arguments were not recorded \(1\)"):
        log_of(otlp(span(1, tool() | content, status={"code": 2})))
