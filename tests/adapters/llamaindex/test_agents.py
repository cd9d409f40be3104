import json

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, CodeActAgent, FunctionAgent, ReActAgent
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.memory import Memory
from llama_index.core.objects import ObjectIndex
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.llamaindex import MemoryForgeBlock, MemoryForgeChatStore, guard_tools
from tests.support.agents import RULE, call
from tests.support.llamaindex import Deployer, WordEmbedding, scripted, text_of

TASK = "Deploy the cart"
SYNC, ASYNC, NOTIFY = (
    call("deploy", strategy="sync"),
    call("deploy", strategy="async"),
    call("notify", text="hi"),
)


def from_tools(forge, tools, llm, **options):
    return FunctionAgent(tools=guard_tools(forge, tools, **options), llm=llm)


def from_agent(forge, tools, llm, **options):
    return guard_tools(forge, FunctionAgent(tools=tools, llm=llm, system_prompt="Be brief."), **options)


def from_workflow(forge, tools, llm, **options):
    return guard_tools(forge, AgentWorkflow.from_tools_or_functions(tools, llm=llm), **options)


@pytest.fixture(params=[from_tools, from_agent, from_workflow])
def build(request):
    return request.param


@pytest.fixture
def world():
    return Deployer()


async def question_of(handler):
    async for event in handler.stream_events():
        if isinstance(event, InputRequiredEvent):
            return event
    raise AssertionError("Nobody was asked.")


async def test_a_failure_is_learned_and_its_repeat_is_held_with_the_calls_beside_it(
    local_forge, world, build
):
    await build(local_forge, world.tools, scripted(SYNC, ASYNC)[0]).run(TASK)
    (lesson,) = local_forge.experience.lessons()
    assert (lesson.error, lesson.fix) == ("ValueError: unsupported strategy 'sync'", {"strategy": "async"})

    llm, prompts = scripted([NOTIFY, SYNC], ASYNC)
    handler = build(local_forge, world.tools, llm).run(TASK)
    await handler
    assert world.ran == ["sync", "async", "async"]
    assert all(part in text_of(prompts[1], "tool") for part in (RULE, "one made with it was held"))
    assert local_forge.experience.lessons()[0].failures == 1
    (held,) = [each for each in local_forge.experience.receipts(handler.run_id) if each.action == "held"]
    assert held.outcome.args == {"strategy": "async"}


@pytest.mark.parametrize("build", [from_agent, from_workflow])
async def test_an_agent_is_shown_lessons_that_its_memory_does_not_keep(burnt, world, build):
    (llm, prompts), memory = (
        scripted(ASYNC, call("teleport")),
        Memory.from_defaults(chat_store=MemoryForgeChatStore(burnt)),
    )
    await guard_tools(burnt, build(burnt, world.tools, llm)).run(TASK, memory=memory)
    assert [text_of(prompt, "user").count(RULE) for prompt in prompts] == [1, 1, 1]
    assert RULE not in text_of(prompts[0], "system") + text_of(await memory.aget_all())
    assert {lesson.tool: lesson.failures for lesson in burnt.experience.lessons()} == {
        "deploy": 1,
        "teleport": 1,
    }


@pytest.mark.parametrize(("mode", "ran"), [("bounce", 1), ("block", 0), ("observe", 2)])
async def test_the_modes(burnt, world, mode, ran):
    await from_agent(burnt, world.tools, scripted(SYNC, SYNC)[0], mode=mode).run(TASK)
    assert world.ran == ["sync"] * ran


async def test_each_turn_of_one_context_is_a_run_of_its_own(burnt, world):
    agent = from_tools(burnt, world.tools, scripted(SYNC, [], NOTIFY, SYNC)[0])
    context, store = Context(agent), MemoryForgeChatStore(burnt)
    memory = Memory.from_defaults("s", chat_store=store, memory_blocks=[MemoryForgeBlock(burnt)])
    for _ in range(2):
        await agent.run(TASK, ctx=context, memory=memory)
    assert (world.ran, await store.count_messages("s")) == (["hi"], 10)


async def test_block_ends_a_run_that_will_not_change_its_call(burnt, world, build):
    response = await build(burnt, world.tools, scripted(*[SYNC] * 30)[0], mode="block").run(TASK)
    assert str(response).startswith("I stopped, because the calls")
    assert world.ran == []


async def test_a_held_call_of_a_direct_tool_goes_back_to_the_model(burnt, world):
    llm, prompts = scripted(SYNC, ASYNC)
    response = await from_tools(
        burnt, [FunctionTool.from_defaults(world.tools[0], return_direct=True)], llm
    ).run(TASK)
    assert (str(response), prompts[1][-1].role) == ("deployed", "tool")


@pytest.mark.parametrize(("answer", "ran"), [("Yes", ["sync"]), ("not today", [])])
async def test_a_person_is_asked_and_may_answer_in_another_process(burnt, world, answer, ran):
    handler = from_tools(burnt, world.tools, scripted([SYNC, *[NOTIFY] * 6])[0], mode="ask").run(TASK)
    assert (await question_of(handler)).tool_kwargs == {"strategy": "sync"}
    saved = json.dumps(handler.ctx.to_dict())
    await handler.cancel_run()

    llm, prompts = scripted(ASYNC)
    agent = from_tools(burnt, world.tools, llm, mode="ask")
    resumed = agent.run(ctx=Context.from_dict(agent, json.loads(saved)))
    # LlamaIndex leaves the memory out of a saved context.
    await resumed.ctx.store.set("memory", Memory.from_defaults(chat_store=MemoryForgeChatStore(burnt)))
    resumed.ctx.send_event(HumanResponseEvent(response=answer))
    await resumed
    assert world.ran == [*ran, "async"]
    assert (answer in text_of(prompts[0], "tool")) == (not ran)
    assert burnt.experience.receipts(handler.run_id)[0].outcome.args == {"strategy": world.ran[0]}


async def test_a_tool_gets_its_context_and_its_pause_is_no_failure(local_forge, build):
    async def ship(ctx: Context, what: str) -> str:
        """Ship it."""
        async with ctx.store.edit_state() as state:
            state["shipping"] = what
        answer = await ctx.wait_for_event(HumanResponseEvent, waiter_event=InputRequiredEvent(prefix="ship?"))
        return answer.response

    llm, prompts = scripted(call("ship", what="cart"))
    memory = Memory.from_defaults(
        chat_store=MemoryForgeChatStore(local_forge), memory_blocks=[MemoryForgeBlock(local_forge)]
    )
    handler = build(local_forge, [ship], llm).run(TASK, memory=memory)
    await question_of(handler)
    handler.ctx.send_event(HumanResponseEvent(response="shipped"))
    await handler
    assert (text_of(prompts[1], "tool"), local_forge.experience.lessons()) == ("shipped", [])


async def test_the_guard_follows_a_handoff(burnt, world):
    lead = FunctionAgent("lead", "Leads.", llm=scripted(call("handoff", to_agent="ops", reason="theirs"))[0])
    ops = FunctionAgent("ops", "Deploys.", tools=world.tools, llm=scripted(SYNC, ASYNC)[0])
    await guard_tools(burnt, AgentWorkflow([lead, ops], root_agent="lead")).run(TASK)
    assert (world.ran, len(burnt.experience.lessons())) == (["async"], 1)


async def test_a_react_agent_is_guarded_too(burnt, world):
    actions = [
        f'Thought: go\nAction: deploy\nAction Input: {{"strategy": "{way}"}}' for way in ("sync", "async")
    ]
    replies = iter([*actions, "Thought: ok\nAnswer: done"])
    llm = MockFunctionCallingLLM(
        response_generator=lambda *_, **__: ChatMessage(next(replies), role="assistant")
    )
    await guard_tools(burnt, ReActAgent(tools=world.tools, llm=llm)).run(TASK)
    assert world.ran == ["async"]


@pytest.mark.parametrize("system_prompt", [None, "Be brief."])
@pytest.mark.parametrize("wrap", [lambda agent: agent, lambda agent: AgentWorkflow([agent])])
async def test_a_react_agent_is_shown_its_memories(local_forge, system_prompt, wrap):
    def answer(messages, **_):
        shown.append("".join(each.content for each in messages))
        return ChatMessage("Thought: ok\nAnswer: done", role="assistant")

    shown, llm = [], MockFunctionCallingLLM(response_generator=answer)
    local_forge.remember("The cart runs in Dublin")
    memory = Memory.from_defaults(
        chat_store=MemoryForgeChatStore(local_forge), memory_blocks=[MemoryForgeBlock(local_forge)]
    )
    await wrap(ReActAgent(llm=llm, system_prompt=system_prompt)).run("Where is the cart?", memory=memory)
    assert [each.count("Dublin") for each in shown] == [1]


async def test_is_failure_exclude_and_outages(local_forge, world, caplog):
    options = {"is_failure": lambda output: output.content == "sent", "exclude": [world.tools[0]]}
    await from_tools(local_forge, world.tools, scripted(SYNC, NOTIFY)[0], **options).run(TASK)
    assert [lesson.tool for lesson in local_forge.experience.lessons()] == ["notify"]
    local_forge.close()
    await from_agent(local_forge, world.tools, scripted(ASYNC)[0]).run(TASK)
    assert (world.ran[-1], "without its failure memory" in caplog.text) == ("async", True)
    with pytest.raises(MemoryForgeError):
        await from_agent(local_forge, world.tools, scripted(ASYNC)[0], fail_closed=True).run(TASK)


def test_an_async_is_failure_is_refused(local_forge, world):
    async def is_failure(output):
        return False

    with pytest.raises(MemoryForgeError, match="not async"):
        guard_tools(local_forge, world.tools, is_failure=is_failure)


def test_a_guarded_tool_can_be_called_with_no_agent(burnt, world):
    deploy, _ = guard_tools(burnt, world.tools)
    assert deploy("sync").is_error
    with pytest.raises(ValueError, match="unsupported"):
        deploy(strategy="sync")
    assert (deploy("async").content, world.ran) == ("deployed", ["sync", "async"])


async def test_the_block_carries_turns_and_lessons_to_other_sessions(burnt):
    async def ask(session_id, text):
        llm, prompts = scripted()
        memory = Memory.from_defaults(
            session_id,
            chat_store=MemoryForgeChatStore(burnt),
            memory_blocks=[MemoryForgeBlock(burnt, user="ann")],
        )
        await FunctionAgent(llm=llm).run(text, memory=memory)
        assert "<memor" not in text_of(await memory.aget_all())
        return text_of(prompts[0], "system")

    await ask("1", "My cat is called Miso")
    assert "Miso" not in await ask("1", "Feed my cat")  # The session holds that turn already.
    assert "Miso" in await ask("2", "What is my cat called?")
    system = await ask("3", TASK)
    assert (RULE in system, "unsupported" in system) == (True, False)
    assert burnt.count(kind="episodic") == 3  # The answer about the cat only repeated an earlier one.


@pytest.mark.parametrize(("keeps", "count"), [(True, 6), (False, 0)])
async def test_the_block_keeps_each_turn_that_overflows_once(local_forge, keeps, count):
    block = MemoryForgeBlock(local_forge, accept_short_term_memory=keeps)
    options = {"chat_store": MemoryForgeChatStore(local_forge), "token_limit": 8, "token_flush_size": 1}
    memory = Memory.from_defaults(memory_blocks=[block], **options)
    for number in range(6):
        await memory.aput_messages(
            [ChatMessage(f"question {number}"), ChatMessage("an answer", role="assistant")]
        )
        if number % 2:
            await memory.aget()
    assert local_forge.count() == count


def test_the_block_keeps_a_chat_engines_turn_at_the_next_read(local_forge):
    blocks, store = [MemoryForgeBlock(local_forge)], MemoryForgeChatStore(local_forge)
    memory = Memory.from_defaults(chat_store=store, memory_blocks=blocks)
    engine = SimpleChatEngine.from_defaults(llm=scripted()[0], memory=memory)
    for word in ("one", "two", "three"):
        engine.chat(word)
    assert [each.text.split()[1] for each in local_forge.recent()] == ["two", "one"]
    memory.get()
    assert local_forge.count() == 3


async def test_what_is_said_again_to_an_agent_is_the_latest_word(local_forge):
    blocks, store = [MemoryForgeBlock(local_forge)], MemoryForgeChatStore(local_forge)
    memory = Memory.from_defaults(chat_store=store, memory_blocks=blocks)
    for city in ("Paris", "Rome", "Paris"):
        await FunctionAgent(llm=scripted()[0]).run(city, memory=memory)
    assert [each.text.split()[1] for each in local_forge.recent()] == ["Paris", "Rome"]


async def test_one_agent_keeps_its_users_lessons_apart(local_forge, world, build):
    llm, prompts = scripted(SYNC, [], SYNC, [], SYNC, [], SYNC)
    agent = build(local_forge, world.tools, llm, namespace=lambda ctx: ctx.store.get("user"))
    for user in ("ana", "bo", "ana"):
        context = Context(agent)
        await context.store.set("user", user)
        await agent.run(TASK, ctx=context)
    assert (world.ran, RULE in text_of(prompts[2])) == (["sync", "sync"], False)
    lessons = [len(local_forge.scope(user).experience.lessons()) for user in ("ana", "bo", "default")]
    assert lessons == [1, 1, 0]
    if build is from_tools:  # LlamaIndex gives whatever a tool raises to the model.
        await agent.run(TASK)
        assert (len(world.ran), "found no user" in text_of(prompts[-1], "tool")) == (2, True)
    else:
        with pytest.raises(MemoryForgeError, match="found no user"):
            await agent.run(TASK)


def test_a_namespace_applies_with_no_agent(burnt, world):
    async def later(_):
        return "default"

    for namespace in ("default", lambda _: "default"):
        assert guard_tools(burnt.scope("other"), world.tools, namespace=namespace)[0]("sync").is_error
    for namespace, complaint in [(later, "acall"), (lambda _: "", "found no user")]:
        with pytest.raises(MemoryForgeError, match=complaint):
            guard_tools(burnt, world.tools, namespace=namespace)[0]("async")
    assert world.ran == []


async def test_retrieved_tools_are_guarded(burnt, world):
    tools = list(map(FunctionTool.from_defaults, world.tools))
    retriever = ObjectIndex.from_objects(tools, embed_model=WordEmbedding()).as_retriever()
    agent = FunctionAgent(tool_retriever=retriever, llm=scripted([NOTIFY, SYNC], ASYNC)[0])
    await guard_tools(burnt, guard_tools(burnt, agent)).run(TASK)
    assert (world.ran, agent.tool_retriever.retriever) == (["async"], retriever.retriever)


async def test_a_code_agents_code_is_guarded(local_forge, world):
    def execute(code: str) -> str:
        return world.tools[0](code)

    for _ in range(2):
        replies = iter(["<execute>sync</execute>", "done"])
        llm = MockFunctionCallingLLM(
            response_generator=lambda *_, replies=replies, **__: ChatMessage(next(replies), role="assistant")
        )
        await guard_tools(local_forge, CodeActAgent(execute, tools=[*world.tools], llm=llm)).run(TASK)
    assert world.ran == ["sync"]


async def test_a_copy_of_a_guarded_agent_runs_its_own_model(burnt, world):
    llm, prompts = scripted(SYNC)
    await from_agent(burnt, world.tools, scripted()[0]).model_copy(update={"llm": llm}).run(TASK)
    assert (RULE in text_of(prompts[0]), world.ran) == (True, [])
