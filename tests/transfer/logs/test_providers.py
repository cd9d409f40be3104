"""One conversation in each provider's form, written by the library that sends it."""

import json

import pytest
from langchain_anthropic import ChatAnthropic
from langchain_aws.chat_models.bedrock_converse import _messages_to_bedrock
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    ToolMessage,
    convert_to_openai_messages,
    messages_to_dict,
)
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.transfer.logs import learn_log, replay_log
from tests.support.cli import memoryforge
from tests.support.logs import told


def asking(*cities):
    return AIMessage(
        "", tool_calls=[{"name": "weather", "args": {"city": city}, "id": city} for city in cities]
    )


# Only its flag shows that the first call failed, and its result comes second.
CONVERSATION = [
    HumanMessage("Weather?"),
    asking("Londos", "Rome"),
    ToolMessage("dry", tool_call_id="Rome"),
    ToolMessage("try another", tool_call_id="Londos", status="error"),
    asking("London"),
    ToolMessage("wet", tool_call_id="London"),
    HumanMessage("And Oslo?"),
    asking("Oslo"),
    ToolMessage("cold", tool_call_id="Oslo"),
]
EXPECTED = [
    ("Weather?", [[("Londos", "failed"), ("Rome", "worked")], [("London", "worked")]]),
    ("And Oslo?", [[("Oslo", "worked")]]),
]


def anthropic(messages):
    return ChatAnthropic(model="claude", api_key="none", max_tokens=9)._get_request_payload(messages)


def bedrock(messages):
    return {"messages": _messages_to_bedrock(messages)[0]}


def gemini(call="functionCall", response="functionResponse"):
    def turn(*answers):
        calls = [{call: {"name": "weather", "args": {"city": city}}} for city, _ in answers]
        results = [{response: {"name": "weather", "id": None, "response": said}} for _, said in answers]
        return [{"role": "model", "parts": calls}, {"role": "user", "parts": results}]

    return [
        {"parts": [{"text": "Weather?"}]},
        *turn(("Londos", {"error": "try another"}), ("Rome", {"output": "dry"})),
        *turn(("London", {"sky": "wet", "error": None})),
        {"role": "user", "parts": [{"text": "And Oslo?", call: None}]},
        *turn(("Oslo", {"result": "cold"})),
    ]


REQUESTS = {
    "anthropic": lambda: anthropic(CONVERSATION),
    "bedrock": lambda: bedrock(CONVERSATION),
    "bedrock's invocation log": lambda: {"input": {"inputBodyJson": bedrock(CONVERSATION)}},
    "gemini": lambda: {"contents": gemini()},
    "gemini's sdk": lambda: gemini("function_call", "function_response"),
}


@pytest.mark.parametrize("provider", REQUESTS)
def test_results_are_paired_flagged_and_start_no_episode(log_of, provider):
    log = log_of(REQUESTS[provider]())
    assert (told(log), log.left_out) == (EXPECTED, {})


def test_a_request_log_counts_each_call_once_and_misses_none(log_of):
    log = log_of(*(anthropic(CONVERSATION[:length]) for length in (1, 2, 4, 6, 8, 9)))
    assert ([step.args["city"] for run in log for step in run.steps], log.left_out) == (
        ["Rome", "Londos", "London", "Oslo"],
        {},
    )


def test_formats_may_be_mixed(log_of):
    assert told(log_of(bedrock(CONVERSATION[:4]), {"contents": gemini()}))[1:] == EXPECTED


def test_a_responses_request(log_of):
    items = [
        {"role": "user", "content": [{"type": "input_text", "text": "Go"}]},
        {"type": "function_call", "call_id": "c", "name": "weather", "arguments": '{"city": "X"}'},
        {"type": "function_call_output", "call_id": "c", "output": "Error: no such city"},
    ]
    log = log_of({"model": "gpt", "input": "Go"}, {"model": "gpt", "input": items})
    assert told(log) == [("Go", [[("X", "failed")]])]


def test_a_call_that_langchain_has_twice_counts_once(log_of):
    reply = asking("Rome")
    reply.content = [{"type": "tool_use", "id": "Rome", "name": "weather", "input": {"city": "Rome"}}]
    log = log_of(messages_to_dict([reply, CONVERSATION[2]]))
    assert (told(log), log.left_out) == ([("", [[("Rome", "worked")]])], {})


def test_a_llamaindex_chat_store(log_of):
    store = {}
    for key, city, result in [("ana", "X", "Error: no such city"), ("bo", "Rome", "dry")]:
        call = ToolCallBlock(tool_call_id="c", tool_name="weather", tool_kwargs={"city": city})
        answer = ChatMessage(result, role="tool", additional_kwargs={"tool_call_id": "c"})
        messages = [ChatMessage(key), ChatMessage(role="assistant", blocks=[call]), answer]
        store[key] = [message.model_dump(mode="json") for message in messages]
    assert told(log_of({"store": store})) == [("ana", [[("X", "failed")]]), ("bo", [[("Rome", "worked")]])]


def test_every_call_that_teaches_nothing_is_counted(log_of, local_forge, caplog):
    messages = [
        *convert_to_openai_messages(
            [*CONVERSATION[:3], ToolMessage("late", tool_call_id="gone"), asking("Oslo")]
        ),
        {"role": "tool", "tool_call_id": "Oslo", "content": "User rejected the tool call"},
        {"type": "web_search_call", "id": "w"},
        {"role": "assistant", "content": [{"type": "server_tool_use"}, {"type": "tool-call"}]},
    ]
    path, counts = log_of(messages).path, {"no_result": 1, "no_call": 1, "not_run": 1, "not_read": 3}
    assert replay_log(path).left_out == counts
    assert json.loads(memoryforge("replay", path, "--json").stdout)["left_out"] == counts
    assert "Left out: calls with no result (1); " in memoryforge("replay", path).stderr
    assert "Left out: " in memoryforge("learn", path, "--url", path.with_name("m.db")).stderr
    learn_log(local_forge, path)
    assert "results with no call (1)" in caplog.text


def test_a_log_with_nothing_to_learn_says_why(log_of):
    with pytest.raises(MemoryForgeError, match=r"calls with no result \(2\)"):
        log_of(anthropic(CONVERSATION[:2]))
