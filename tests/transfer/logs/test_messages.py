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

from memoryforge_integrations.core.experience.calls.call import make_call
from memoryforge_integrations.core.experience.failures.classify import classify
from memoryforge_integrations.transfer.logs import learn_log, replay_log
from memoryforge_integrations.transfer.logs.log_file import open_log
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


def summary(episodes):
    def told(step):
        reading = classify(make_call(step.tool, step.args), step.result)
        return step.args["strategy"], reading.ending == "worked", reading.error or reading.output

    return [(each.task, list(map(told, each.steps))) for each in episodes]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_turn_is_an_episode(read, spelling, layout):
    assert summary(read(LAYOUTS[layout](SPELLINGS[spelling](CONVERSATION)))) == EXPECTED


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
    assert summary(read(functions, responses)) == [("Go", [("sync", False, "Error: no")])] * 2


def test_a_request_log_that_repeats_its_history_counts_each_call_once(read):
    messages = convert_to_openai_messages(CONVERSATION)
    growing = read(*({"messages": messages[:length]} for length in (2, 4, 6, 10)))

    def steps(episodes):
        return [(episode.run, step) for episode in episodes for step in episode.steps]

    assert steps(growing) == steps(read(messages))


def test_a_conversation_that_happened_twice_counts_twice(read):
    messages = convert_to_openai_messages(CONVERSATION)
    assert len({episode.run for episode in read(messages, messages)}) == 4


@pytest.fixture
def learned(tmp_path, local_forge):
    def lessons(messages, **options):
        (tmp_path / "log.json").write_text(json.dumps(messages))
        learn_log(local_forge, tmp_path / "log.json", **options)
        return local_forge.experience.lessons()

    return lessons


def test_a_pattern_replaces_the_guess(learned):
    messages = convert_to_openai_messages(
        [*exchange("a", "x", "Error: fine"), *exchange("b", "y", "status: red")]
    )
    assert [lesson.error for lesson in learned(messages, failure="red$")] == ["status: red"]


def test_an_exit_code_beside_the_text_is_read(learned):
    messages = messages_to_dict(exchange("a", "x", "no rule for it", artifact={"exit_code": 2}))
    assert [lesson.error for lesson in learned(messages)] == ["no rule for it\n(exit code 2)"]


@pytest.mark.parametrize("spelling", [messages_to_dict, convert_to_openai_messages])
def test_the_guards_own_answers_are_no_failures(learned, local_forge, spelling):
    live = local_forge.scope("live")
    live.experience.teach("deploy", {"strategy": "sync"}, "Go async.")
    model = ScriptedModel(replies=[call("deploy", strategy="sync"), call("deploy", strategy="async")])
    state = invoke_sync(middleware_agent(live, model, World().tools), "Go")
    assert state["messages"][2].status == "error"
    assert learned(spelling(state["messages"])) == []


def test_a_retried_request_and_a_changing_system_prompt_count_once(read):
    turn = [HumanMessage("Go"), *exchange("call_Zq8vLmT4xw9Kp2aa", "sync", "Error: no")]
    lines = [convert_to_openai_messages([SystemMessage(f"It is {hour}:00."), *turn]) for hour in (9, 10)]
    assert len(read(*lines)) == 1


def test_a_call_made_beside_a_failure_is_not_its_fix(learned, tmp_path):
    calls = [{"name": "deploy", "args": {"strategy": each}, "id": each} for each in ("sync", "async")]
    answers = [ToolMessage("Error: no", tool_call_id="sync"), ToolMessage("ok", tool_call_id="async")]
    assert learned(messages_to_dict([AIMessage("", tool_calls=calls), *answers]))[0].fix is None
    assert replay_log(tmp_path / "log.json").lessons[0].lesson.fix is None
