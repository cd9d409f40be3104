"""`recall_failures` and `add_guarded_tools` in graphs that users build."""

from dataclasses import dataclass, field
from typing import TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command

from memoryforge_integrations import Guard, MemoryForgeError
from memoryforge_integrations.langgraph import add_guarded_tools, recall_failures
from tests.support.agents import RULE, ScriptedModel, call

PLAN = {
    "steps": [{"tool": "deploy", "args": {"strategy": "sync"}}, {"tool": "notify", "args": {"text": "hi"}}]
}


class ChatState(MessagesState):
    lessons: list


class PlanState(MessagesState):
    task: str
    lessons: list
    plan: dict
    step: int


def alone(state_type, node):
    return StateGraph(state_type).add_node("recall", node).add_edge(START, "recall").compile()


def test_a_tool_calling_graph(burnt, invoke, world):
    model = ScriptedModel(replies=[call("deploy", strategy="sync"), call("deploy", strategy="async")])
    builder = StateGraph(ChatState)
    builder.add_node("recall", recall_failures(burnt))
    builder.add_node("think", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "recall").add_edge("recall", "think")
    add_guarded_tools(burnt, builder, world.tools, model_node="think")
    graph = builder.compile()

    state = invoke(graph, "Deploy the cart")
    assert state["lessons"] == [{"id": burnt.experience.lessons()[0].id, "tool": "deploy", "advice": RULE}]
    assert world.ran == ["async"]
    advised, held = burnt.experience.receipts()
    assert (advised.action, held.action, advised.run) == ("advised", "held", held.run)
    assert {("guard", "tools"), ("guard", END)} <= {edge[:2] for edge in graph.get_graph().edges}


def plan_and_execute(forge, world, **options):
    def execute(state):
        steps = state["plan"]["steps"][state["step"] :]
        calls = [{"name": step["tool"], "args": step["args"], "id": str(state["step"])} for step in steps[:1]]
        return {"messages": [AIMessage("", tool_calls=calls)], "step": state["step"] + 1}

    builder = StateGraph(PlanState)
    builder.add_node("plan", lambda _: {"plan": PLAN, "step": 0})
    builder.add_node("recall", recall_failures(forge, task_key="task", plan_key="plan"))
    builder.add_node("execute", execute)
    builder.add_node("report", lambda _: {"step": -1})
    builder.add_edge(START, "plan").add_edge("plan", "recall").add_edge("recall", "execute")
    add_guarded_tools(forge, builder, world.tools, "execute", done_node="report")
    return builder.compile(**options)


def test_an_executor_of_ones_own_can_join_the_nodes_run(local_forge):
    class State(TypedDict):
        task: str
        plan: dict
        lessons: list
        memoryforge_turn: dict

    def execute(state):
        run, step = Guard(local_forge).run(state["task"], id=state["memoryforge_turn"]["run"]), state["plan"]
        run.record("deploy", step["steps"][0]["args"], "live")

    local_forge.experience.teach("deploy", {"strategy": "sync"}, "Go async.", fix={"strategy": "async"})
    builder = StateGraph(State).add_sequence([recall_failures(local_forge, plan_key="plan"), execute])
    builder.set_entry_point("recall_failures").compile().invoke({"task": "Deploy the cart", "plan": PLAN})
    assert [each.outcome.args for each in local_forge.experience.receipts()] == [{"strategy": "async"}]


def test_a_plan_and_execute_graph(open_forge, invoke, world):
    first = invoke(plan_and_execute(open_forge(), world), {"task": "Deploy the cart"})
    assert (world.ran, first["plan"]["adapted_from_memory"], first["step"]) == (["sync", "hi"], None, -1)
    lesson = open_forge().experience.teach(
        "deploy", {"strategy": "sync"}, "Go async.", fix={"strategy": "async"}
    )

    second = invoke(plan_and_execute(open_forge(), world), {"task": "Deploy the cart"})
    assert world.ran[2:] == ["async", "hi"]
    assert second["plan"]["adapted_from_memory"] == second["lessons"][0]["id"] == lesson.id
    assert PLAN["steps"][0]["args"] == {"strategy": "sync"}


def test_the_same_task_on_one_thread_is_a_new_run(local_forge, invoke, world):
    graph = plan_and_execute(local_forge, world, checkpointer=InMemorySaver())
    for _ in range(3):
        invoke(graph, {"task": "Deploy the cart"}, config={"configurable": {"thread_id": "1"}})
    assert world.ran == ["sync", "hi", "hi", "hi"]


@pytest.mark.parametrize("missing", ["task", "lessons", "plan"])
def test_an_undeclared_key_is_an_error(burnt, invoke, missing):
    keys = {key: object for key in ("task", "lessons", "plan") if key != missing}
    graph = alone(TypedDict("State", keys), recall_failures(burnt, plan_key="plan"))
    with pytest.raises(MemoryForgeError, match=f"declare '{missing}'"):
        invoke(graph, {"task": "Deploy the cart", "plan": PLAN})


def test_a_langgraph_that_hides_the_state_is_an_error(burnt, monkeypatch):
    monkeypatch.setattr("memoryforge_integrations.langgraph._recall_node._READ_STATE", "renamed")
    graph = alone(TypedDict("State", {"task": str, "lessons": list}), recall_failures(burnt))
    with pytest.raises(MemoryForgeError, match="cannot read a graph's state in LangGraph 1"):
        graph.invoke({"task": "Deploy the cart"})


def test_a_dataclass_state_and_no_plan_yet(burnt):
    @dataclass
    class State:
        goal: str
        plan: dict | None = None
        lessons: list = field(default_factory=list)

    state = alone(State, recall_failures(burnt, task_key="goal", plan_key="plan")).invoke(
        {"goal": "Deploy the cart"}
    )
    assert (len(state["lessons"]), state.get("plan")) == (1, None)


def test_the_node_is_a_plain_function_too(burnt):
    update = recall_failures(burnt, plan_key="plan")({"task": "Deploy the cart", "plan": PLAN})
    assert update["plan"]["steps"][0]["args"] == {"strategy": "async"}


def test_a_plan_in_another_form_is_an_error(burnt):
    with pytest.raises(MemoryForgeError, match="A plan is"):
        recall_failures(burnt, plan_key="plan")({"task": "Deploy", "plan": "deploy it"})


def test_an_edge_past_the_guard_is_an_error(burnt, invoke, world):
    model = ScriptedModel(replies=[call("deploy", strategy="sync")])
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition)
    add_guarded_tools(burnt, builder, world.tools)
    with pytest.raises(MemoryForgeError, match="past the guard"):
        invoke(builder.compile(), "Deploy")
    assert world.ran == []


def test_a_shared_namespace_gets_only_taught_fixes_applied(burnt):
    node = recall_failures(burnt, plan_key="plan", show_values=False)
    assert node({"task": "Deploy the cart", "plan": PLAN})["plan"]["adapted_from_memory"] is None


def test_two_models_in_one_graph_each_have_their_tools(burnt, invoke, world):
    builder = StateGraph(MessagesState)
    for name, reply in [
        ("deployer", call("deploy", strategy="async")),
        ("herald", call("notify", text="hi")),
    ]:
        model = ScriptedModel(replies=[reply])
        builder.add_node(name, lambda state, model=model: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "deployer")
    add_guarded_tools(burnt, builder, world.tools[:1], "deployer", done_node="herald")
    add_guarded_tools(burnt, builder, world.tools[1:], "herald", tools_node="news")
    invoke(builder.compile(), "Deploy")
    assert world.ran == ["async", "hi"]


def test_a_run_that_begins_at_the_guard_outlasts_a_resume(burnt, invoke, world):
    model = ScriptedModel(replies=[call("deploy", strategy="sync")])
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "model")
    add_guarded_tools(burnt, builder, world.tools, mode="ask")
    graph, thread = builder.compile(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    edit = {"type": "edit", "edited_action": {"name": "deploy", "args": {"strategy": "async"}}}

    invoke(graph, "Deploy the cart", config=thread)
    invoke(graph, Command(resume={"decisions": [edit]}), config=thread)

    [held] = burnt.experience.receipts()
    assert (held.proposed, held.outcome.args) == ({"strategy": "sync"}, {"strategy": "async"})
