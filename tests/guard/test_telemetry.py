"""Spans and counters through OpenTelemetry's real SDK, and a hold in a LangChain trace."""

import subprocess
import sys

import pytest
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from memoryforge_integrations import Guard, InvalidInputError
from memoryforge_integrations.guard import NO_SUCH_TOOL
from memoryforge_integrations.langgraph import MemoryForgeStore
from tests.support.agents import ScriptedModel, call, graph_agent, invoke_async, invoke_sync, middleware_agent

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def spans(monkeypatch):
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)  # The real one can be set only once.
    return exporter.get_finished_spans


@pytest.fixture
def counters(monkeypatch):
    provider = MeterProvider([reader := InMemoryMetricReader()], shutdown_on_exit=False)
    monkeypatch.setattr(metrics, "get_meter_provider", lambda: provider)
    return lambda: {
        (metric.name.removeprefix("memoryforge."), *point.attributes.values()): point.value
        for metric in reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
        if metric.name.startswith("memoryforge.")
        for point in metric.data.data_points
    }


def use(forge):
    forge = forge.scope("zofia")
    forge.experience.teach("pay", {"to": "Zofia"}, "Ask before you pay Zofia.")
    run = Guard(forge).run("Pay Zofia", id="1", user="Zofia")
    assert run.advice() == run.advice()
    run.review([("mail", {"to": "Zofia"}), ("pay", {"to": "Zofia"})])
    run.record("mail", {"to": "Zofia"}, ValueError("Zofia has no address"))
    run.record("Zofia", {}, NO_SUCH_TOOL)
    run.finish(success=False, comment="Zofia is angry")
    forge.experience.feedback("1", True)
    forge.remember("Zofia likes tea", id="Zofia")
    forge.recall(f"Does Zofia like tea? {TOKEN}")
    MemoryForgeStore(forge).put(("Zofia",), "Zofia", {"text": "Zofia"})
    forge.forget("Zofia")
    with pytest.raises(InvalidInputError, match="Zofia"):
        forge.remember("Tea", links=[("Zofia", "likes")])


def test_spans_tell_what_happened_and_hold_no_users_text(local_forge, spans):
    use(local_forge)
    assert [span.name.removeprefix("memoryforge.") for span in spans()] == [
        *("advise", "review", "record", "record", "finish"),
        *("upsert_memory", "search_memory", "upsert_memory", "delete_memory", "upsert_memory"),
    ]
    advice, review, *_, refused = (span.attributes for span in spans())
    assert (review["memoryforge.hold"], review["gen_ai.tool.name"]) == (True, "pay")
    assert review["memoryforge.lesson.ids"] == advice["memoryforge.lesson.ids"] != ()
    assert spans()[6].attributes["gen_ai.memory.record.count"] == 1
    assert (refused["error.type"], spans()[-1].status.is_ok) == ("InvalidInputError", False)
    assert not [span.name for span in spans() if "zofia" in span.to_json().lower()]


def test_text_can_be_switched_on_and_is_redacted(local_forge, spans, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    use(local_forge)
    assert "Ask before you pay" in spans()[1].attributes["memoryforge.text"]
    query = spans()[6].attributes["gen_ai.memory.query.text"]
    assert (query.startswith("Does Zofia"), TOKEN in query) == (True, False)


def test_counters_need_no_tracer(local_forge, counters):
    use(local_forge)
    assert counters() == {
        ("advice", "pay"): 1,
        ("holds", "pay"): 1,
        ("calls", "mail", "failed", False): 1,
        ("calls", "_OTHER", "failed", False): 1,
        ("feedback", False): 1,
        ("feedback", True): 1,
        ("memory.operations", "upsert_memory"): 2,
        ("memory.operations", "search_memory"): 1,
        ("memory.operations", "delete_memory"): 1,
    }


def test_it_loads_nothing_until_a_provider_is_set(tmp_path):
    program = """
import sys
from memoryforge_integrations import Guard, MemoryForge
run = Guard(MemoryForge(sys.argv[1], embeddings=False)).run("Pay")
run.check("pay", {})
assert "opentelemetry" not in sys.modules
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
run.check("pay", {})
trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
run.check("pay", {})
"""
    ran = subprocess.run([sys.executable, "-c", program, tmp_path / "m.db"], capture_output=True, text=True)
    assert (ran.stderr, ran.stdout.count("memoryforge.review")) == ("", 1)


@pytest.mark.parametrize("build", [middleware_agent, graph_agent])
@pytest.mark.parametrize("invoke", [invoke_sync, invoke_async])
def test_a_hold_is_a_step_of_a_langchain_trace(local_forge, world, build, invoke):
    lesson = local_forge.experience.teach("deploy", {"strategy": "sync"}, "Go async.")
    model = ScriptedModel(replies=[call("deploy", strategy="sync"), call("deploy", strategy="async")])
    tracer = RunCollectorCallbackHandler()
    invoke(build(local_forge, model, world.tools), "Deploy", config={"callbacks": [tracer]})

    def steps(run):
        return [run, *(each for child in run.child_runs for each in steps(child))]

    (hold,) = (each for each in steps(tracer.traced_runs[0]) if each.name == "memoryforge_hold")
    assert hold.inputs["calls"] == [{"name": "deploy", "args": {"strategy": "sync"}}]
    assert hold.outputs["lessons"] == [lesson.id]
    assert "Go async." in hold.outputs["reasons"][0]
