import random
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
from llama_index.core import llms
from llama_index.core.memory import Memory
from llama_index.core.storage.chat_store.base_db import MessageStatus
from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore

from memoryforge_integrations.langchain import MemoryForgeChatHistory
from memoryforge_integrations.llamaindex import MemoryForgeChatStore
from tests.support.llamaindex import reply_with


def parallel_calls(argument="x", content=""):
    calls = [{"name": "look", "args": {"q": argument if n == 1 else "x"}, "id": f"c{n}"} for n in (1, 2, 3)]
    answers = [ToolMessage("found", tool_call_id=call["id"]) for call in calls]
    return [HumanMessage("look"), AIMessage(content, tool_calls=calls), *answers, AIMessage("done")]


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


async def test_the_chat_store_gives_what_llamaindexs_own_gives(forge):
    rng, stores = random.Random(0), (MemoryForgeChatStore(forge), SQLAlchemyChatStore("chats"))
    statuses = list(MessageStatus)
    for number in range(50):
        key, status, any_status = rng.choice("ab"), rng.choice(statuses), rng.choice([None, *statuses])
        said = [
            llms.ChatMessage(f"m{number}", additional_kwargs={"n": 1}),
            reply_with({"name": "t", "args": {}}),
        ]
        name, *arguments = rng.choice(
            [("add_message", key, said[0], status), ("add_messages", key, said)] * 3
            + [("set_messages", key, said, status), ("delete_messages", key, any_status)]
            + [
                (name, key, rng.randrange(4))
                for name in ("archive_oldest_messages", "delete_oldest_messages")
            ]
        )
        for method, given in [
            (name, arguments),
            ("get_messages", (key, any_status, rng.choice([None, 2]), rng.choice([None, 1]))),
            ("count_messages", (key, any_status)),
        ]:
            got, expected = [await getattr(store, method)(*given) for store in stores]
            assert got == expected, method
    assert await stores[0].get_keys() == sorted(await stores[1].get_keys())
    await stores[1]._async_engine.dispose()


async def test_memory_archives_what_overflows_and_a_message_is_deleted_by_its_place(local_forge):
    store = MemoryForgeChatStore(local_forge)
    memory = Memory.from_defaults("s", chat_store=store, token_limit=40, token_flush_size=10)
    said = [llms.ChatMessage(f"message number {n}", role=("user", "assistant")[n % 2]) for n in range(20)]
    for message in said:
        await memory.aput(message)
    active = await memory.aget()
    assert 0 < len(active) < 20
    assert (active, await memory.aget_all()) == (said[-len(active) :], said)
    assert [await store.delete_message("s", place) for place in (1, -1, 50)] == [said[1], said[-1], None]
    assert await memory.aget_all() == [said[0], *said[2:-1]]


def test_each_framework_reads_the_others_words(local_forge):
    history = MemoryForgeChatHistory(local_forge, "s")
    memory = Memory.from_defaults("s", chat_store=MemoryForgeChatStore(local_forge))
    history.add_messages(parallel_calls())
    memory.put(llms.ChatMessage("thanks"))
    assert list(map(str, memory.get())) == ["user: look", "assistant: done", "user: thanks"]
    assert history.messages == [*parallel_calls(), HumanMessage("thanks")]


def test_bytes_come_back_as_bytes(local_forge):
    image = {"type": "image", "image": {"source": {"bytes": b"\x89PNG\xff"}}}
    message = HumanMessage([image], additional_kwargs={"odd": {"memoryforge:bytes": 1}})
    MemoryForgeChatHistory(local_forge, "s").add_message(message)
    assert MemoryForgeChatHistory(local_forge, "s").messages == [message]
