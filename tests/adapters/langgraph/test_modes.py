"""What each mode does with a risky call, in both kinds of agent."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel, ValidationError

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.langchain import FailureMemoryMiddleware
from tests.support.agents import RULE, ScriptedModel, call, middleware_agent, results

SYNC, ASYNC = call("deploy", strategy="sync"), call("deploy", strategy="async")
THREAD = {"configurable": {"thread_id": "1"}}
MAX_HOLDS = 8  # In one run, as the manual says.


def actions(forge):
    return [receipt.action for receipt in forge.experience.receipts() if receipt.action != "advised"]


def test_one_process_learns_and_another_is_held(open_forge, build, invoke, world):
    invoke(build(open_forge(), ScriptedModel(replies=[SYNC, ASYNC]), world.tools), "Deploy the cart")
    world.ran.clear()
    forge = open_forge()
    state = invoke(build(forge, ScriptedModel(replies=[SYNC, ASYNC]), world.tools), "Deploy the cart")

    held, _ = results(state)
    assert world.ran == ["async"]
    assert held.status == "error"
    assert RULE in held.content
    assert set(state) == {"messages"}
    (lesson,) = forge.experience.lessons()
    assert lesson.failures == 1
    receipt = forge.experience.receipts()[-1]
    assert (receipt.action, receipt.lesson_id, receipt.proposed) == ("held", lesson.id, SYNC["args"])
    assert (receipt.outcome.args, receipt.outcome.failed) == (ASYNC["args"], False)


def test_a_bounced_call_runs_if_the_model_insists(burnt, build, invoke, world):
    world.broken.clear()
    invoke(build(burnt, ScriptedModel(replies=[SYNC, SYNC]), world.tools), "Deploy")
    assert world.ran == ["sync"]
    assert actions(burnt) == ["held"]
    assert not burnt.experience.lessons()[0].active


def test_insisting_works_with_a_provider_that_reuses_call_ids(burnt, build, invoke, world):
    invoke(build(burnt, ScriptedModel(replies=[SYNC | {"id": "0"}] * 2), world.tools), "Deploy")
    assert world.ran == ["sync"]


def test_each_turn_of_a_thread_is_bounced_anew(burnt, build, invoke, world):
    agent = build(burnt, ScriptedModel(replies=[SYNC, [], SYNC]), world.tools, checkpointer=InMemorySaver())
    invoke(agent, "Deploy", config=THREAD)
    invoke(agent, "Deploy", config=THREAD)
    assert world.ran == []


def test_an_input_that_is_used_twice_makes_two_runs(burnt, build, invoke, world):
    agent = build(burnt, ScriptedModel(replies=[SYNC, [], SYNC]), world.tools)
    given = {"messages": [HumanMessage("Deploy")]}
    invoke(agent, given)
    invoke(agent, given)
    assert world.ran == []


def test_no_sibling_of_a_held_call_runs(burnt, build, invoke, world):
    model = ScriptedModel(replies=[[call("notify", text="deployed"), SYNC]])
    sibling, held = results(invoke(build(burnt, model, world.tools), "Deploy"))
    assert world.ran == []
    assert "one made with it was held" in sibling.content
    assert RULE in held.content
    assert [lesson.tool for lesson in burnt.experience.lessons()] == ["deploy"]


def test_a_held_return_direct_tool_does_not_end_the_run(burnt, build, invoke):
    @tool(return_direct=True)
    def deploy(strategy: str) -> str:
        """Deploy."""
        return "deployed"

    assert (
        invoke(build(burnt, ScriptedModel(replies=[SYNC]), [deploy]), "Go")["messages"][-1].content == "done"
    )


def test_bouncing_stops_at_a_cap(local_forge, build, invoke, world):
    local_forge.experience.teach("deploy", {}, "Deploys are frozen.")
    replies = [call("deploy", strategy=f"way{number}") for number in range(MAX_HOLDS + 1)]
    invoke(build(local_forge, ScriptedModel(replies=replies), world.tools), "Deploy")
    assert world.ran == [f"way{MAX_HOLDS}"]
    assert actions(local_forge) == ["held"] * MAX_HOLDS + ["observed"]


def test_blocks_are_not_failures_and_do_not_extend_the_cooldown(forge, build, invoke, world, advance_time):
    def run(*replies):
        invoke(
            build(forge, ScriptedModel(replies=list(replies)), world.tools, mode="block", cooldown=60), "Go"
        )

    run(SYNC)
    advance_time(seconds=40)
    run(SYNC, SYNC, SYNC, SYNC)
    assert (len(world.ran), forge.experience.lessons()[0].failures, actions(forge)) == (1, 1, ["held"] * 4)

    advance_time(seconds=21)
    run(SYNC)
    assert len(world.ran) == 2


def test_a_model_that_never_gives_up_on_a_blocked_call_is_stopped(burnt, build, invoke, world):
    model = ScriptedModel(replies=[SYNC] * 50)
    state = invoke(build(burnt, model, world.tools, mode="block"), "Deploy")
    assert (world.ran, len(model.prompts)) == ([], MAX_HOLDS + 1)
    assert "I stopped" in state["messages"][-1].content


def test_observing_changes_nothing_that_the_model_sees(burnt, build, invoke, world):
    model = ScriptedModel(replies=[SYNC])
    invoke(build(burnt, model, world.tools, mode="observe"), "Deploy the cart")
    assert world.ran == ["sync"]
    assert RULE not in str(model.prompts)
    (receipt,) = burnt.experience.receipts()
    assert (receipt.action, receipt.outcome.failed) == ("observed", True)


EDIT = {"type": "edit", "edited_action": {"name": "deploy", "args": {"strategy": "canary"}}}


@pytest.mark.parametrize(
    ("answer", "ran"),
    [
        ({"decisions": [{"type": "approve"}]}, ["hi", "sync"]),
        ({"decisions": [EDIT]}, ["canary", "hi"]),
        ({"decisions": [{"type": "reject", "message": "Not on a Friday."}]}, []),
        (True, ["hi", "sync"]),
        (False, []),
    ],
)
def test_asking_a_person(burnt, build, invoke, world, answer, ran):
    model = ScriptedModel(replies=[[call("notify", text="hi"), SYNC]])
    agent = build(burnt, model, world.tools, mode="ask", checkpointer=InMemorySaver())
    (pause,) = invoke(agent, "Deploy the cart", config=THREAD)["__interrupt__"]
    assert [(each["name"], each["args"]) for each in pause.value["action_requests"]] == [
        ("deploy", SYNC["args"])
    ]
    assert pause.value["action_requests"][0]["description"].startswith("A call like this one went wrong")
    assert world.ran == []

    state = invoke(agent, Command(resume=answer), config=THREAD)
    assert sorted(world.ran) == ran
    assert ("Not on a Friday." in results(state)[1].content) == ("Friday" in str(answer))
    assert actions(burnt) == ["held"]
    assert len({receipt.run for receipt in burnt.experience.receipts()}) == 1


def test_a_rejection_stands_though_the_lesson_is_gone_by_then(burnt, build, invoke, world):
    agent = build(burnt, ScriptedModel(replies=[SYNC]), world.tools, mode="ask", checkpointer=InMemorySaver())
    invoke(agent, "Deploy", config=THREAD)
    burnt.clear()
    invoke(agent, Command(resume={"decisions": [{"type": "reject"}]}), config=THREAD)
    assert world.ran == []


def test_a_malformed_answer_can_be_given_again(burnt, build, invoke, world):
    agent = build(burnt, ScriptedModel(replies=[SYNC]), world.tools, mode="ask", checkpointer=InMemorySaver())
    invoke(agent, "Deploy", config=THREAD)
    with pytest.raises(ValidationError):
        invoke(agent, Command(resume="no way"), config=THREAD)
    assert world.ran == []
    invoke(agent, Command(resume=True), config=THREAD)
    assert world.ran == ["sync"]


@pytest.mark.parametrize("option", [{"mode": "warn"}, {"false_alarms": 2}, {"cooldown": -1}])
def test_a_wrong_option_is_refused_at_once(local_forge, build, world, option):
    with pytest.raises(MemoryForgeError, match=next(iter(option))):
        build(local_forge, ScriptedModel(replies=[]), world.tools, **option)


def test_an_agent_on_a_snapshot_is_guarded_and_learns_nothing(burnt, build, invoke, world, caplog):
    burnt.versions.snapshot("frozen")
    state = invoke(
        build(burnt.versions.at("frozen"), ScriptedModel(replies=[SYNC, SYNC]), world.tools), "Deploy"
    )
    assert [RULE in result.text for result in results(state)] == [True, False]
    assert (world.ran, burnt.experience.lessons()[0].failures, caplog.text) == (["sync"], 1, "")


def test_a_structured_answer_beside_a_held_call_is_withdrawn(burnt, invoke, world):
    class Report(BaseModel):
        deployed: bool

    model = ScriptedModel(replies=[[SYNC, call("Report", deployed=True)], call("Report", deployed=False)])
    middleware = [FailureMemoryMiddleware(burnt)]
    agent = create_agent(model, world.tools, response_format=ToolStrategy(Report), middleware=middleware)
    assert invoke(agent, "Deploy")["structured_response"] == Report(deployed=False)
    assert [message.status for message in model.prompts[-1][-2:]] == ["error", "error"]


def test_a_held_call_that_a_batched_review_also_refuses_has_one_result(burnt, invoke, world):
    model, person = ScriptedModel(replies=[SYNC]), HumanInTheLoopMiddleware({"deploy": True})
    agent = middleware_agent(burnt, model, world.tools, outer=[person], checkpointer=InMemorySaver())
    invoke(agent, "Deploy", config=THREAD)
    invoke(agent, Command(resume={"decisions": [{"type": "reject"}]}), config=THREAD)
    assert [message.type for message in model.prompts[-1]] == ["system", "human", "ai", "tool"]
