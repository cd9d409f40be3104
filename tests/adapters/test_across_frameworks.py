import asyncio
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.messages import HumanMessage
from llama_index.core import VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores import VectorStoreQuery
from sqlalchemy import Engine, event

from memoryforge_integrations import MemoryForgeError, langchain, llamaindex
from memoryforge_integrations.langgraph import MemoryForgeStore
from tests.support.agents import RULE, ScriptedModel, call, invoke_sync, middleware_agent, parallel_calls
from tests.support.llamaindex import Deployer, WordEmbedding, scripted, text_of

SYNC, ASYNC = call("deploy", strategy="sync"), call("deploy", strategy="async")
OPENING = """
import sys
from memoryforge_integrations import MemoryForge
forge = MemoryForge(sys.argv[1], embeddings=False)
replies = [{"name": "deploy", "args": {"strategy": way}} for way in ("sync", "async")]
"""
LANGCHAIN_FAILS = """
from memoryforge_integrations.langchain import *
from tests.support.agents import *
invoke_sync(middleware_agent(forge, ScriptedModel(replies=replies), World().tools), "Deploy the cart")
assert "llama_index" not in sys.modules
"""
LLAMAINDEX_FAILS = """
from memoryforge_integrations.llamaindex import *
assert not {"langchain", "langchain_core", "langgraph"} & set(sys.modules)
import asyncio
from llama_index.core.agent.workflow import FunctionAgent
from tests.support.llamaindex import *
async def main():
    agent = FunctionAgent(tools=Deployer().tools, llm=scripted(*replies)[0])
    await guard_tools(forge, agent).run("Deploy the cart")
asyncio.run(main())
"""


def in_another_process(script, *arguments):
    script = f"import gc; gc.disable()\n{script}"  # Collecting would take a quarter of the imports' time.
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("embeddings", [False])
async def test_a_langchain_agents_mistake_is_avoided_by_a_llamaindex_agent(local_forge, tmp_path):
    in_another_process(OPENING + LANGCHAIN_FAILS, tmp_path / "local.db")
    world, (llm, prompts) = Deployer(), scripted(SYNC, ASYNC)
    await llamaindex.guard_tools(local_forge, FunctionAgent(tools=world.tools, llm=llm)).run(
        "Deploy the cart"
    )
    assert RULE in text_of(prompts[0])
    assert world.ran == ["async"]


@pytest.mark.parametrize("embeddings", [False])
def test_a_llamaindex_agents_mistake_is_avoided_by_a_langchain_agent(local_forge, tmp_path, world):
    in_another_process(OPENING + LLAMAINDEX_FAILS, tmp_path / "local.db")
    model = ScriptedModel(replies=[SYNC, ASYNC])
    invoke_sync(middleware_agent(local_forge, model, world.tools), "Deploy the cart")
    assert RULE in model.prompts[0][-1].text
    assert world.ran == ["async"]


def test_a_document_written_through_either_framework_is_retrieved_through_the_other(open_forge):
    store = langchain.MemoryForgeVectorStore(open_forge())
    nodes = llamaindex.MemoryForgeVectorStore(open_forge())
    index = VectorStoreIndex.from_vector_store(nodes, WordEmbedding())
    store.add_documents([Document("green tea", id="tea", metadata={"cups": 2})])
    index.insert_nodes([TextNode(text="brown rice", id_="rice", metadata={"bowls": 1})])
    assert index.as_retriever().retrieve("tea")[0].node == TextNode(
        text="green tea", id_="tea", metadata={"cups": 2}
    )
    assert store.similarity_search("rice", 1) == [Document("brown rice", id="rice", metadata={"bowls": 1})]


def test_each_framework_reads_the_others_words(local_forge):
    history = langchain.MemoryForgeChatHistory(local_forge, "s")
    memory = Memory.from_defaults("s", chat_store=llamaindex.MemoryForgeChatStore(local_forge))
    history.add_messages(parallel_calls())
    memory.put(ChatMessage("thanks"))
    assert list(map(str, memory.get())) == ["user: look", "assistant: done", "user: thanks"]
    assert history.messages == [*parallel_calls(), HumanMessage("thanks")]


def test_a_missing_extra_gives_the_install_command_and_spoils_nothing_else():
    script = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in ("llama_index", "langchain_classic"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent())
from memoryforge_integrations.langchain import MemoryForgeVectorStore
for name in ("llamaindex import guard_tools", "langchain import MemoryForgeMemory"):
    try:
        exec(f"from memoryforge_integrations.{name}")
    except ImportError as error:
        print(str(error).partition(": ")[2])
"""
    commands = [f'pip install "memoryforge-integrations[{extra}]"' for extra in ("llamaindex", "classic")]
    assert in_another_process(script).splitlines() == commands


def test_sync_calls_work_inside_a_loop_and_objects_outlive_it(forge):
    history, store = langchain.MemoryForgeChatHistory(forge, "s"), MemoryForgeStore(forge)
    documents = langchain.MemoryForgeVectorStore(forge)
    memory = Memory.from_defaults(chat_store=llamaindex.MemoryForgeChatStore(forge))

    async def use(word):
        await history.aadd_messages([HumanMessage(word)])
        await store.aput(("u",), word, {"text": word})
        await documents.aadd_texts([word])
        await memory.aput(ChatMessage(word))
        return list(
            map(len, [history.messages, store.search(()), documents.similarity_search(word), memory.get()])
        )

    assert [asyncio.run(use(word)) for word in ("tea", "rice")] == [[1] * 4, [2] * 4]


@pytest.fixture
def work(embeddings, monkeypatch):
    """For each statement and each embedding, whether it ran on an event loop's thread."""
    seen, embed = [], embeddings.embed_query

    def note(*_):
        seen.append(asyncio._get_running_loop() is not None)

    monkeypatch.setattr(embeddings, "embed_query", lambda text: note() or embed(text))
    event.listen(Engine, "before_cursor_execute", note)
    yield seen
    event.remove(Engine, "before_cursor_execute", note)


async def test_no_async_method_works_on_the_event_loop(burnt, embeddings, work):
    vector, message = [1.0] * embeddings.size, ChatMessage("tea")
    arguments = {
        **dict.fromkeys(["query", "input", "key", "ref_doc_id", "str_or_query_bundle"], "tea"),
        **dict.fromkeys(["ids", "texts", "node_ids"], ("tea",)),
        **dict.fromkeys(["namespace", "namespace_prefix"], ("u",)),
        **{name: {"text": "tea"} for name in ("inputs", "outputs", "value")},
        "embedding": vector,
        "embeddings": [vector],
        "documents": [Document("tea")],
        "search_type": "mmr",
        "nodes": [TextNode(text="tea")],
        "message": message,
        "messages": [message],
        "n": 1,
        "idx": 0,
    }
    adapters = [
        (langchain.MemoryForgeVectorStore(burnt), {}),
        (langchain.MemoryForgeChatHistory(burnt, "s"), {"messages": [HumanMessage("tea")]}),
        (langchain.MemoryForgeMemory(burnt), {}),
        (MemoryForgeStore(burnt), {}),
        (llamaindex.MemoryForgeVectorStore(burnt), {"query": VectorStoreQuery(vector)}),
        (llamaindex.MemoryForgeRetriever(burnt), {}),
        (llamaindex.MemoryForgeChatStore(burnt), {}),
        (llamaindex.MemoryForgeBlock(burnt, user="ann"), {}),
    ]
    unnamed = {"adelete": [["tea"]], "adelete_nodes": [["tea"]], "asimilarity_search_with_score": ["tea"]}
    # The others call these, or do no work.
    skipped = {"abatch", "afrom_texts", "afrom_documents", "atruncate"}
    for adapter, own in adapters:
        names = [
            name
            for name in dir(type(adapter))
            if not name.startswith(("_", "model_")) and name not in skipped
        ]
        for name in [name for name in names if inspect.iscoroutinefunction(getattr(type(adapter), name))]:
            method, known = getattr(adapter, name), arguments | own
            parameters = inspect.signature(method).parameters.values()
            required = [
                known[each.name] for each in parameters if each.default is each.empty and each.name in known
            ]
            work.clear()
            await method(*required or unnamed.get(name, []))
            assert not any(work), f"{type(adapter).__name__}.{name}"
            assert work or name == "aget", f"{type(adapter).__name__}.{name}"


async def test_no_agent_works_on_the_event_loop(burnt, world, work):
    await langchain.MemoryForgeRetriever(burnt).ainvoke("cart")
    model = ScriptedModel(replies=[call("remember", text="the cart is red"), SYNC])
    tools, middleware = (
        [*world.tools, *langchain.memory_tools(burnt)],
        [langchain.LongTermMemoryMiddleware(burnt, namespace="default")],
    )
    config = {"callbacks": [langchain.FailureCallback(burnt)]}
    await create_agent(model, tools, middleware=middleware).ainvoke({"messages": "Deploy the cart"}, config)
    memory = Memory.from_defaults(
        chat_store=llamaindex.MemoryForgeChatStore(burnt),
        memory_blocks=[llamaindex.MemoryForgeBlock(burnt, lessons=0)],
    )
    agent = FunctionAgent(tools=Deployer().tools, llm=scripted(SYNC, SYNC, ASYNC)[0])
    await llamaindex.guard_tools(burnt, agent).run("Deploy the cart", memory=memory)
    assert work
    assert not any(work)


def test_every_adapter_says_when_its_first_argument_is_no_forge(embeddings):
    named = [getattr(module, name) for module in (langchain, llamaindex) for name in module.__all__]
    others = {langchain.MemoryForgeChatHistory: ["s"], llamaindex.guard_tools: [[]]}
    for adapter in [*named, MemoryForgeStore]:
        with pytest.raises(MemoryForgeError, match="must be a MemoryForge, not a WordEmbeddings"):
            adapter(embeddings, *others.get(adapter, []))


@pytest.mark.parametrize("adapter", [langchain.MemoryForgeMemory, llamaindex.MemoryForgeBlock])
def test_a_change_that_would_have_no_effect_is_refused(local_forge, adapter):
    with pytest.raises(ValueError, match="frozen"):
        adapter(local_forge).show_values = False
