"""Message logs, as the libraries themselves write them."""

import json

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_openai_messages,
    messages_to_dict,
)

from memoryforge_integrations.transfer.logs.reading import open_log
from tests.support.agents import ScriptedModel, World, call, invoke_sync, middleware_agent


def exchange(id, strategy, result, **fields):
    proposal = AIMessage("", tool_calls=[{"name": "deploy", "args": {"strategy": strategy}, "id": id}])
    return [proposal, ToolMessage(result, tool_call_id=id, **fields)]


CONVERSATION = [
    SystemMessage("Be brief."),
    HumanMessage([{"type": "text", "text": "Deploy the cart"}]),
    *exchange("a", "sync", "Error: timed out", status="error"),
    *exchange("b", "async", "deployed"),
    AIMessage("Done."),
    HumanMessage("Again"),
    *exchange("a", "async", "deployed"),
]
EXPECTED = [
    ("Deploy the cart", [("sync", False, "Error: timed out"), ("async", True, "deployed")]),
    ("Again", [("async", True, "deployed")]),
]
SPELLINGS = {
    "openai": convert_to_openai_messages,
    "messages_to_dict": messages_to_dict,
    "dumpd": dumpd,
    "model_dump": lambda messages: [message.model_dump() for message in messages],
}
LAYOUTS = {
    "object per line": lambda messages: json.dumps({"messages": messages}),
    "list per line": json.dumps,
    "message per line": lambda messages: "\n".join(map(json.dumps, messages)),
    "list of lists": lambda messages: json.dumps([messages], indent=2),
}


@pytest.fixture
def read(tmp_path):
    def episodes(*lines, failure=None):
        path = tmp_path / "log.jsonl"
        path.write_text("\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines))
        return list(open_log(path, failure))

    return episodes


def outline(episodes):
    return [
        (each.task, [(step.args["strategy"], step.ok, step.output) for step in each.steps])
        for each in episodes
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_turn_is_an_episode(read, spelling, layout):
    assert outline(read(LAYOUTS[layout](SPELLINGS[spelling](CONVERSATION)))) == EXPECTED


def test_older_and_newer_openai_forms(read):
    asked, arguments = {"role": "user", "content": "Go"}, '{"strategy": "sync"}'
    functions = [
        asked,
        {"role": "assistant", "content": None, "function_call": {"name": "deploy", "arguments": arguments}},
        {"role": "function", "name": "deploy", "content": "Error: no"},
    ]
    responses = [
        asked,
        {"type": "web_search_call", "id": "ws_1"},
        {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "deploy", "arguments": arguments},
        {"type": "function_call_output", "call_id": "c", "output": "Error: no"},
    ]
    assert outline(read(functions, responses)) == [("Go", [("sync", False, "Error: no")])] * 2


def test_a_request_log_that_repeats_its_history_counts_each_call_once(read):
    messages = convert_to_openai_messages(CONVERSATION)
    growing = read(*({"messages": messages[:length]} for length in (2, 4, 6, 10)))

    def steps(episodes):
        return [(episode.run, step) for episode in episodes for step in episode.steps]

    assert steps(growing) == steps(read(messages))


def test_a_conversation_that_happened_twice_counts_twice(read):
    messages = convert_to_openai_messages(CONVERSATION)
    assert len({episode.run for episode in read(messages, messages)}) == 4


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ("Error: no seats", True),
        ("KeyError: 'id'", True),
        ("Traceback (most recent call last):", True),
        ('{"error": {"code": 404}}', True),
        ('{"ok": false}', True),
        ('{"error": null, "rows": 3}', False),
        ('["error", "warning"]', False),
        ("Error rate is 0.1%", False),
        ("No errors found", False),
        ("Error reading file: denied", True),
        ("Failed to connect", True),
        ("error.log\nmain.py", False),
        ("Error handling in Python", False),
        ("Failed: 0, Passed: 12", False),
    ],
)
def test_which_results_read_as_failures(read, result, failed):
    (episode,) = read(convert_to_openai_messages(exchange("a", "sync", result)))
    assert episode.steps[0].ok is not failed


def test_a_pattern_replaces_the_guess(read):
    messages = convert_to_openai_messages(
        [*exchange("a", "x", "Error: fine"), *exchange("b", "y", "exit code 2")]
    )
    assert [step.ok for step in read(messages, failure="exit code [1-9]")[0].steps] == [True, False]


def test_the_guards_own_answers_are_no_failures(read, local_forge):
    local_forge.experience.teach("deploy", {"strategy": "sync"}, "Go async.")
    model = ScriptedModel(replies=[call("deploy", strategy="sync"), call("deploy", strategy="async")])
    state = invoke_sync(middleware_agent(local_forge, model, World().tools), "Go")
    for spelling in (messages_to_dict, convert_to_openai_messages):
        assert outline(read(spelling(state["messages"]))) == [("Go", [("async", True, "deployed")])]


def test_a_retried_request_and_a_changing_system_prompt_count_once(read):
    turn = [HumanMessage("Go"), *exchange("call_Zq8vLmT4xw9Kp2aa", "sync", "Error: no")]
    lines = [convert_to_openai_messages([SystemMessage(f"It is {hour}:00."), *turn]) for hour in (9, 10)]
    assert len(read(*lines)) == 1


def test_a_call_made_beside_a_failure_is_not_its_fix(read, local_forge):
    calls = [{"name": "deploy", "args": {"strategy": each}, "id": each} for each in ("sync", "async")]
    answers = [ToolMessage("Error: no", tool_call_id="sync"), ToolMessage("ok", tool_call_id="async")]
    (episode,) = read(messages_to_dict([AIMessage("", tool_calls=calls), *answers]))
    for step in episode.steps:
        episode.record(local_forge.experience, step)
    assert local_forge.experience.lessons()[0].fix is None
