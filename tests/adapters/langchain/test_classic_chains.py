import asyncio

import pytest
from langchain.agents import create_agent
from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
from langchain_classic.base_memory import BaseMemory
from langchain_classic.chains import ConversationChain
from langchain_classic.memory import (
    ConversationBufferMemory,
    ConversationBufferWindowMemory,
    ConversationTokenBufferMemory,
)
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import HumanMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.langchain import FailureCallback, MemoryForgeMemory
from tests.support.agents import RULE, ScriptedModel, call, invoke_sync

pytestmark = pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainDeprecationWarning")

PROMPT = ChatPromptTemplate(
    [
        ("system", "Be brief."),
        ("placeholder", "{history}"),
        ("user", "{input}"),
        ("placeholder", "{agent_scratchpad}"),
    ]
)
WAYS = {
    "invoke": lambda chain, *given: chain.invoke(*given),
    "ainvoke": lambda chain, *given: asyncio.run(chain.ainvoke(*given)),
    "stream": lambda chain, *given: list(chain.stream(*given)),
}


class CountsMessages(FakeListChatModel):
    def get_num_tokens_from_messages(self, messages, tools=None):
        return len(messages)


def executor(forge, tools, *replies, session_id="s"):
    model = ScriptedModel(replies=list(replies))
    memory = MemoryForgeMemory(forge, session_id=session_id, return_messages=True)
    agent = create_tool_calling_agent(model, tools, PROMPT)
    return AgentExecutor(
        agent=agent, tools=tools, memory=memory, return_intermediate_steps=True
    ), model.prompts


def test_a_conversation_chain_gets_recent_turns_and_older_ones_that_matter(forge):
    memory = MemoryForgeMemory(forge, max_token_limit=260)
    assert isinstance(memory, BaseMemory)
    chain = ConversationChain(llm=FakeListChatModel(responses=["Noted."]), memory=memory)
    assert chain.invoke("My cat is called Miso")["history"] == ""
    assert chain.invoke("Feed my cat")["history"] == "Human: My cat is called Miso\nAI: Noted."
    for number in range(6):
        chain.invoke(f"filler{number} " * 20)
    older, recent = chain.invoke("What is my cat called?")["history"].split("</memories>")
    assert ("Miso" in older, "filler5" in recent, "Miso" in recent, "filler0" in recent) == (
        True,
        True,
        False,
        False,
    )


def test_every_budget_is_kept_and_a_large_one_holds_all_three_parts(burnt):
    burnt.remember("The cart runs in Dublin")
    for number in range(8):
        MemoryForgeMemory(burnt).save_context({"input": f"filler{number} " * 20}, {"response": "Noted."})
    for budget in range(0, 601, 50):
        memory = MemoryForgeMemory(burnt, max_token_limit=budget, return_messages=True)
        messages = memory.load_memory_variables({"input": "Deploy the cart"})["history"]
        assert memory.token_counter(messages) <= budget
    assert all(part in str(messages) for part in ("filler7", "Dublin", RULE))


def test_clear_deletes_the_session_and_nothing_else(burnt):
    burnt.remember("a fact", metadata={"session_id": "a"})
    memories = [MemoryForgeMemory(burnt, session_id=id) for id in "ab"]
    for memory in memories:
        memory.save_context({"q": f"from {memory.session_id}"}, {"a": [{"type": "text", "text": "ok"}]})
    memories[0].clear()
    assert [len(memory.chat_memory.messages) for memory in memories] == [0, 2]
    assert [memory.text for memory in burnt.recent()] == ["User: from b\nAssistant: ok", "a fact"]
    assert len(burnt.experience.lessons()) == 1
    with pytest.raises(MemoryForgeError, match="input_key to one of x, y"):
        memories[0].load_memory_variables({"x": 1, "y": 2})


@pytest.mark.parametrize("run", WAYS.values(), ids=WAYS)
def test_an_executors_handled_failure_and_its_fix_reach_the_next_prompt(local_forge, world, run):
    config = {"callbacks": [FailureCallback(local_forge, tools=world.tools)]}
    first, prompts = executor(
        local_forge, world.tools, *(call("deploy", strategy=s) for s in ("sync", "async"))
    )
    run(first, {"input": "Deploy the cart"}, config)
    assert prompts[1][-1].text == "unsupported strategy 'sync'"
    assert [each.text for each in first.memory.chat_memory.messages] == ["Deploy the cart", "done"]
    (lesson,) = local_forge.experience.lessons()
    assert (lesson.error, lesson.fix) == ("unsupported strategy 'sync'", {"strategy": "async"})
    second, prompts = executor(local_forge, world.tools, session_id="later")
    run(second, {"input": "Deploy the cart again"}, config)
    assert prompts[0][0].text == "Be brief."
    assert RULE in prompts[0][1].text


def test_erasing_a_user_finds_the_calls_that_a_callback_recorded(local_forge, world):
    for user in ("ana", "ben"):
        agent, _ = executor(local_forge, world.tools, call("deploy", strategy="sync"), session_id=user)
        callback = FailureCallback(local_forge, user=user, tools=world.tools)
        agent.invoke({"input": f"Deploy for {user}"}, {"callbacks": [callback]})
    local_forge.erase(user="ana")
    assert {run.task for run in local_forge.experience.runs()} - {""} == {"Deploy for ben"}


def test_a_failure_that_ends_the_run_is_recorded_with_its_task(local_forge, world):
    world.tools[0].handle_tool_error = False
    agent, _ = executor(local_forge, world.tools, call("teleport"), call("deploy", strategy="sync"))
    with pytest.raises(ToolException):
        agent.invoke({"input": "Deploy the cart"}, {"callbacks": [FailureCallback(local_forge)]})
    xp = local_forge.experience
    assert {lesson.tool for lesson in xp.lessons()} == {"teleport", "deploy"}
    assert (len(xp.advise("the cart")), xp.advise("water plants")) == (2, [])


def test_is_failure_and_exclude_apply(local_forge, world):
    callback = FailureCallback(local_forge, is_failure=lambda result: result.text != "ok", exclude=["notify"])
    agent, _ = executor(local_forge, world.tools, call("notify", text="hi"), call("deploy", strategy="sync"))
    agent.invoke({"input": "Deploy the cart"}, {"callbacks": [callback]})
    assert [lesson.tool for lesson in local_forge.experience.lessons()] == ["deploy"]


def test_in_a_graph_a_pause_is_no_failure(local_forge, world):
    @tool
    def ship() -> str:
        """Ship it."""
        return interrupt("ship?")

    model = ScriptedModel(replies=[call("ship"), call("deploy", strategy="sync")])
    agent = create_agent(model, [ship, *world.tools], checkpointer=InMemorySaver())
    config = {"callbacks": [FailureCallback(local_forge)], "configurable": {"thread_id": "1"}}
    assert "__interrupt__" in invoke_sync(agent, "Ship the cart", config=config)
    agent.invoke(Command(resume="yes"), config)
    assert [lesson.tool for lesson in local_forge.experience.advise("Ship the cart")] == ["deploy"]
    assert len(local_forge.experience.lessons()) == 1


@pytest.mark.parametrize("return_messages", [False, True])
@pytest.mark.parametrize(
    ("replaced", "options"),
    [
        (ConversationBufferMemory, {"ai_prefix": "Bot"}),
        (ConversationBufferWindowMemory, {"k": 2}),
        (ConversationBufferWindowMemory, {"k": 0}),
        (ConversationTokenBufferMemory, {"llm": CountsMessages(responses=[""]), "max_token_limit": 4}),
    ],
)
def test_the_options_of_langchains_memories_mean_the_same(local_forge, replaced, options, return_messages):
    options = options | {"return_messages": return_messages}
    ours, theirs = MemoryForgeMemory(local_forge, **options), replaced(**options)
    for memory in (ours, theirs):
        for number in range(4):
            memory.save_context({"input": f"question {number}"}, {"output": "answer"})
    assert ours.load_memory_variables({}) == theirs.load_memory_variables({})
    assert ours.buffer == theirs.buffer
    with pytest.raises(MemoryForgeError, match="session_id="):
        MemoryForgeMemory(local_forge, chat_memory=theirs.chat_memory)


def test_an_input_may_be_content_blocks_or_messages(local_forge):
    memory = MemoryForgeMemory(local_forge)
    blocks = [{"type": "text", "text": "see"}, {"type": "image", "url": "x.png"}]
    for given in (blocks, [HumanMessage("hi")]):
        memory.save_context({"input": given}, {"output": "ok"})
    assert [each.content for each in memory.buffer_as_messages] == [blocks, "ok", "hi", "ok"]
    assert local_forge.recent()[1].text == "User: see\nAssistant: ok"
