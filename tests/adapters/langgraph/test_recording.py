"""Each way in which a tool call can end, and whether it is a failure."""

import asyncio
from typing import Annotated

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState
from langgraph.types import Command, interrupt
from pydantic import TypeAdapter

from memoryforge_integrations import MemoryForgeError
from tests.support.agents import (
    RULE,
    ScriptedModel,
    call,
    graph_agent,
    invoke_async,
    middleware_agent,
    results,
)

THREAD = {"configurable": {"thread_id": "1"}}


@tool
def crash(path: str) -> str:
    """Always raises."""
    raise FileNotFoundError(f"no such file: {path}")


def errors(forge):
    return sorted(lesson.error for lesson in forge.experience.lessons())


def test_an_exception_is_recorded_and_raised(local_forge, build, invoke):
    with pytest.raises(FileNotFoundError):
        invoke(build(local_forge, ScriptedModel(replies=[call("crash", path="a.txt")]), [crash]), "Read it")
    assert errors(local_forge) == ["FileNotFoundError: no such file: a.txt"]
    assert local_forge.experience.advise("Read it")[0].args == {"path": "a.txt"}


def test_a_handled_exception_joins_the_lesson_of_a_raised_one(local_forge, invoke):
    local_forge.experience.record("crash", {"path": "b.txt"}, error=FileNotFoundError("no such file: b.txt"))
    model = ScriptedModel(replies=[call("crash", path="a.txt")])
    invoke(graph_agent(local_forge, model, [crash], handle_tool_errors=True, mode="observe"), "Read it")
    assert [lesson.failures for lesson in local_forge.experience.lessons()] == [2]


def test_a_failure_inside_a_command_is_found(local_forge, build, invoke):
    @tool
    def book(runtime: ToolRuntime) -> Command:
        """Updates the state."""
        answer = ToolMessage("sold out", tool_call_id=runtime.tool_call_id, status="error")
        return Command(update={"messages": [answer]})

    assert results(invoke(build(local_forge, ScriptedModel(replies=[call("book")]), [book]), "Book"))
    assert errors(local_forge) == ["sold out"]


def test_a_tool_still_gets_the_state(local_forge, build, invoke):
    @tool
    def echo(state: Annotated[dict, InjectedState]) -> str:
        """Repeats the request."""
        return state["messages"][0].content

    state = invoke(build(local_forge, ScriptedModel(replies=[call("echo")]), [echo]), "Hello")
    assert results(state)[0].content == "Hello"


def test_malformed_calls_are_kinds_of_their_own(local_forge, build, invoke, world):
    @tool
    def parse() -> str:
        """Trips over its own data."""
        return str(TypeAdapter(int).validate_python("many"))

    replies = [call("deploy", way="x"), call("deploy", strategy="sync"), call("ship"), call("parse")]
    invoke(build(local_forge, ScriptedModel(replies=replies), [*world.tools, parse]), "Deploy")
    invalid, unknown, inner, own = errors(local_forge)
    assert invalid == "Invalid arguments: strategy: Field required"
    assert unknown.startswith("Unknown tool")
    assert inner.startswith("ValidationError")
    assert own == "unsupported strategy 'sync'"


def test_a_tool_that_one_agent_lacks_is_not_held_in_one_that_has_it(local_forge, invoke, world):
    def run(tools):
        model = ScriptedModel(replies=[call("notify", text="hi")])
        invoke(middleware_agent(local_forge, model, tools), "Tell the team")
        return "There is no tool notify." in model.prompts[0][-1].text

    assert [run([crash]), run([crash]), run(world.tools)] == [False, True, False]
    assert world.ran == ["hi"]


def test_an_interrupt_is_no_failure(forge, build, invoke):
    @tool
    def ship() -> str:
        """Asks first."""
        return f"shipped: {interrupt('ship?')}"

    agent = build(forge, ScriptedModel(replies=[call("ship")]), [ship], checkpointer=InMemorySaver())
    assert invoke(agent, "Ship", config=THREAD)["__interrupt__"][0].value == "ship?"
    assert results(invoke(agent, Command(resume="yes"), config=THREAD))[0].content == "shipped: yes"
    assert errors(forge) == []


def test_a_fix_is_learned_across_a_resume_in_another_process(open_forge, build, invoke, world):
    @tool
    def confirm() -> str:
        """Asks first."""
        return interrupt("go on?")

    model = ScriptedModel(
        replies=[call("deploy", strategy="sync"), call("confirm"), call("deploy", strategy="async")]
    )
    saver = InMemorySaver()
    for given in ("Deploy", Command(resume="yes")):
        invoke(build(open_forge(), model, [*world.tools, confirm], checkpointer=saver), given, config=THREAD)
    assert open_forge().experience.lessons()[0].fix == {"strategy": "async"}


def test_a_call_cancelled_by_its_siblings_crash_is_no_failure(local_forge, build):
    @tool
    async def wait() -> str:
        """Never ends."""
        await asyncio.Event().wait()

    model = ScriptedModel(replies=[[call("wait"), call("crash", path="a")]])
    with pytest.raises(FileNotFoundError):
        invoke_async(build(local_forge, model, [wait, crash]), "Go")
    assert [lesson.tool for lesson in local_forge.experience.lessons()] == ["crash"]


@pytest.mark.parametrize("interrupt_mode", ["per_call", "batched"])
@pytest.mark.parametrize("place", ["outer", "inner"])
def test_a_persons_refusal_is_no_failure(local_forge, invoke, world, interrupt_mode, place):
    options = {} if interrupt_mode == "batched" else {"interrupt_mode": interrupt_mode}
    if options:
        pytest.importorskip("langchain", minversion="1.4.10")
    person = HumanInTheLoopMiddleware({"notify": True}, **options)
    model = ScriptedModel(replies=[call("notify", text="hi")])
    agent = middleware_agent(
        local_forge, model, world.tools, checkpointer=InMemorySaver(), **{place: [person]}
    )
    invoke(agent, "Tell them", config=THREAD)
    answer = {"type": "reject"} if interrupt_mode == "per_call" else {"decisions": [{"type": "reject"}]}
    assert results(invoke(agent, Command(resume=answer), config=THREAD))[0].status == "error"
    assert errors(local_forge) == []


@pytest.mark.parametrize("place", ["outer", "inner"])
def test_the_retries_of_one_call_count_once(local_forge, invoke, place):
    retry = ToolRetryMiddleware(max_retries=2, initial_delay=0, jitter=False)
    model = ScriptedModel(replies=[call("crash", path="a")])
    invoke(middleware_agent(local_forge, model, [crash], **{place: [retry]}), "Read it")
    assert [lesson.failures for lesson in local_forge.experience.lessons()] == [1]


def test_parallel_failures_are_all_recorded(forge, build, invoke, world):
    world.broken = {f"way{number}" for number in range(6)}
    model = ScriptedModel(replies=[[call("deploy", strategy=way) for way in world.broken]])
    invoke(build(forge, model, world.tools), "Deploy")
    assert [lesson.failures for lesson in forge.experience.lessons()] == [6]


def test_an_excluded_tool_is_neither_held_nor_stored(burnt, build, invoke, world):
    model = ScriptedModel(replies=[call("deploy", strategy="sync")])
    invoke(build(burnt, model, world.tools, exclude=[world.tools[0]]), "Deploy the cart")
    assert world.ran == ["sync"]
    assert burnt.experience.lessons()[0].failures == 1
    assert RULE not in str(model.prompts)


@pytest.mark.parametrize("exclude", [[], ["notify"]])
def test_test_edit_test_is_never_held(local_forge, build, invoke, world, exclude):
    test, edit = call("deploy", strategy="sync"), call("notify", text="edit")
    model = ScriptedModel(replies=[test, edit, test, edit, test])
    invoke(build(local_forge, model, world.tools, mode="block", exclude=exclude), "Make it pass")
    assert world.ran == ["sync", "edit", "sync", "edit", "sync"]


def test_an_edit_and_a_test_in_one_reply_both_run(local_forge, build, invoke, world):
    test, edit = call("deploy", strategy="sync"), call("notify", text="edit")
    invoke(
        build(local_forge, ScriptedModel(replies=[test, [edit, test]]), world.tools, mode="block"), "Fix it"
    )
    assert sorted(world.ran) == ["edit", "sync", "sync"]


def test_arguments_that_could_only_mislead_are_refused(local_forge, build, world):
    async def is_failure(message):
        return False

    with pytest.raises(MemoryForgeError, match="not async"):
        build(local_forge, ScriptedModel(replies=[]), world.tools, is_failure=is_failure)
    with pytest.raises(MemoryForgeError, match="must be a MemoryForge"):
        build("memory.db", ScriptedModel(replies=[]), world.tools)
