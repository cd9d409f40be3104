from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    ChatMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.runnables import RunnableLambda
from langchain_core.runnables.history import RunnableWithMessageHistory

from memoryforge_integrations.langchain import MemoryForgeChatHistory
from tests.support.agents import parallel_calls


def test_messages_come_back_whole_and_in_order(open_forge, embeddings):
    usage = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}
    messages = [
        SystemMessage("Be brief."),
        HumanMessage(
            [{"type": "text", "text": "see"}, {"type": "image", "url": "x.png"}], id="1", name="ana"
        ),
        *parallel_calls(),
        ToolMessage("bad\x00frame \ud800", tool_call_id="c", status="error", artifact={"rows": [1.5]}),
        AIMessage("done", usage_metadata=usage, response_metadata={"stop": "end"}),
        AIMessageChunk("do"),
        ChatMessage("hm", role="critic"),
        *[HumanMessage("again")] * 12,
    ]
    history = MemoryForgeChatHistory(open_forge(), "s")
    history.add_messages(messages[:-2])
    history.add_user_message("again")
    history.add_message(messages[-1])
    assert MemoryForgeChatHistory(open_forge(), "s").messages == messages
    assert embeddings.calls == 0


def test_an_artifact_that_is_not_json_is_kept_as_text(local_forge):
    history = MemoryForgeChatHistory(local_forge, "s")
    history.add_message(ToolMessage("", tool_call_id="c", artifact=np.ones(2)))
    assert history.messages[0].artifact == "[1. 1.]"


def test_sessions_and_namespaces_keep_apart_and_messages_are_not_memories(forge):
    places = [(forge, "s"), (forge, "s1"), (forge.scope(forge.namespace + "b"), "s")]
    histories = [MemoryForgeChatHistory(*place) for place in places]
    for number, history in enumerate(histories):
        history.add_user_message(f"tea {number}")
    assert (forge.count(), forge.recall("tea")) == (0, [])
    histories[0].clear()
    histories[1].messages = [AIMessage("replaced")]
    assert [[each.text for each in history.messages] for history in histories] == [
        [],
        ["replaced"],
        ["tea 2"],
    ]


def test_order_survives_a_clock_that_goes_back_and_racing_writers(open_forge, advance_time):
    histories = [MemoryForgeChatHistory(open_forge(), "s") for _ in range(2)]
    histories[0].add_user_message("first")
    advance_time(hours=-1)
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: histories[n % 2].add_messages([HumanMessage(f"{n}"), AIMessage(f"{n}")]), range(8)
            )
        )
    first, *rest = [message.text for message in histories[0].messages]
    assert (first, rest[::2], sorted(rest[::2])) == ("first", rest[1::2], list("01234567"))


def test_no_window_parts_calls_from_their_results(forge):
    messages = parallel_calls() * 2
    MemoryForgeChatHistory(forge, "s").add_messages(messages)
    windows = [MemoryForgeChatHistory(forge, "s", max_messages=size).messages for size in range(14)]
    assert list(map(len, windows)) == [0, 1, 1, 1, 1, 5, 6, 6, 6, 6, 6, 6, 12, 12]
    assert all(window == messages[12 - len(window) :] for window in windows)


@pytest.mark.parametrize("content", ["", [{"type": "text", "text": "looking"}]])
def test_a_token_budget_counts_tool_arguments(local_forge, content):
    MemoryForgeChatHistory(local_forge, "s").add_messages(parallel_calls("word " * 3000, content))
    budgets = (0, 10, 30, 300, 3000, 5000)
    sizes = [len(MemoryForgeChatHistory(local_forge, "s", max_tokens=each).messages) for each in budgets]
    assert sizes == [0, 1, 1, 1, 1, 6]


@pytest.mark.filterwarnings("ignore:.*RunnableWithMessageHistory")
def test_it_serves_a_runnable_with_history(local_forge):
    counter = RunnableLambda(lambda messages: f"{len(messages)} so far")
    chain = RunnableWithMessageHistory(
        counter, lambda session_id: MemoryForgeChatHistory(local_forge, session_id)
    )
    replies = [chain.invoke([HumanMessage("hi")], {"configurable": {"session_id": id}}) for id in "aab"]
    assert replies == ["1 so far", "3 so far", "1 so far"]


def test_bytes_come_back_as_bytes(local_forge):
    image = {"type": "image", "image": {"source": {"bytes": b"\x89PNG\xff"}}}
    message = HumanMessage([image], additional_kwargs={"odd": {"memoryforge:bytes": 1}})
    MemoryForgeChatHistory(local_forge, "s").add_message(message)
    assert MemoryForgeChatHistory(local_forge, "s").messages == [message]
