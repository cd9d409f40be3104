"""What another middleware redacts is not stored by ours, wherever it stands in the list."""

import itertools

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    PIIDetectionError,
    PIIMiddleware,
    SummarizationMiddleware,
    ToolRetryMiddleware,
    before_model,
)
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import ToolException, tool

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.langchain import FailureMemoryMiddleware, LongTermMemoryMiddleware
from tests.support.agents import ScriptedModel, call, invoke_async, invoke_sync
from tests.support.stored_bytes import stored_bytes

ADDRESS = "marguerite@wildflower.org"


@tool
def send(to: str, raises: bool = False) -> str:
    """Send a message."""
    raise (RuntimeError if raises else ToolException)(f"The mailbox {ADDRESS} is full")


@tool
def look_up() -> str:
    """Find the customer."""
    return f"Found {ADDRESS}"


send.handle_tool_error = True


class Indiscreet(ScriptedModel):
    def _generate(self, *args, **options):
        result = super()._generate(*args, **options)
        if not result.generations[0].message.tool_calls:
            result.generations[0].message = AIMessage(f"I tried {ADDRESS}")
        return result


@pytest.fixture
def forge(url, embeddings):
    """On a database of its own, since all of that is searched."""
    with MemoryForge(url, embeddings=embeddings) as opened:
        yield opened


def ours(forge):
    return [FailureMemoryMiddleware(forge), LongTermMemoryMiddleware(forge, namespace="ann")]


@pytest.mark.parametrize("first", [True, False])
def test_an_address_of_a_request_a_result_or_an_answer_is_stored_nowhere(forge, url, first):
    for strategy, invoke in itertools.product(["redact", "mask", "hash"], [invoke_sync, invoke_async]):
        pii = PIIMiddleware("email", strategy=strategy, apply_to_output=True, apply_to_tool_results=True)
        retry = ToolRetryMiddleware(max_retries=0)  # It turns an exception into a result.
        middleware = [pii, retry, *ours(forge)] if first else [retry, *ours(forge), pii]
        replies = [call("look_up"), call("send", to=ADDRESS), call("send", to=strategy, raises=True)]
        agent = create_agent(Indiscreet(replies=replies), [send, look_up], middleware=middleware)
        invoke(agent, f"Write to {ADDRESS}")
    stored = stored_bytes(url)
    assert b"The mailbox" in stored
    assert b"I tried" in stored
    assert ADDRESS.encode() not in stored
    assert b"wildflow" not in stored


@pytest.mark.long_on("postgresql")
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("where", ["apply_to_input", "apply_to_output", "apply_to_tool_results"])
def test_an_address_that_is_blocked_is_stored_nowhere(forge, url, first, where):
    pii = PIIMiddleware("email", strategy="block", **{"apply_to_input": False, where: True})
    middleware = [pii, *ours(forge)] if first else [*ours(forge), pii]
    agent = create_agent(Indiscreet(replies=[call("send", to="her")]), [send], middleware=middleware)
    with pytest.raises(PIIDetectionError):
        invoke_sync(agent, f"Write to {ADDRESS}")
    assert b"wildflow" not in stored_bytes(url)


@pytest.mark.parametrize("first", [True, False])
def test_the_default_settings_keep_an_address_out_of_the_lesson(forge, url, first):
    middleware = [PIIMiddleware("email"), FailureMemoryMiddleware(forge)][:: 1 if first else -1]
    agent = create_agent(ScriptedModel(replies=[call("send", to="her")]), [send], middleware=middleware)
    invoke_sync(agent, f"Write to {ADDRESS}")
    (lesson,) = forge.experience.lessons()
    (outcome,) = forge.experience.failures(lesson.id)
    assert (outcome.task, lesson.error) == ("Write to [REDACTED_EMAIL]", "The mailbox [REDACTED] is full")
    assert b"wildflow" not in stored_bytes(url)


def test_a_request_that_any_middleware_rewrote_is_stored_as_the_model_saw_it(forge, url):
    @before_model
    def without_names(state, runtime):
        asked = [each for each in state["messages"] if "Marguerite" in each.text]
        return {"messages": [HumanMessage("Write to someone", id=each.id) for each in asked]}

    @tool
    def fail(attempt: int) -> str:
        """Fail."""
        return "Error: the line is busy"

    summary = SummarizationMiddleware(
        FakeListChatModel(responses=["so far"]), trigger=("messages", 4), keep=("messages", 2)
    )
    model = ScriptedModel(replies=[call("fail", attempt=number) for number in range(4)])
    invoke_sync(
        create_agent(model, [fail], middleware=[*ours(forge), without_names, summary]), "Ask Marguerite"
    )
    stored = stored_bytes(url).lower()
    assert b"write to someone" in stored
    assert b"marguerit" not in stored
