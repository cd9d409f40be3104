import random

from llama_index.core import llms
from llama_index.core.memory import Memory
from llama_index.core.storage.chat_store.base_db import MessageStatus
from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore

from memoryforge_integrations.llamaindex import MemoryForgeChatStore
from tests.support.llamaindex import reply_with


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
