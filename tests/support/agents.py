"""A scripted chat model, and the same agent built with `create_agent` and as a plain graph."""

import asyncio
import uuid

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import ToolException, tool
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import Field

from memoryforge_integrations.langchain import FailureMemoryMiddleware
from memoryforge_integrations.langgraph import add_guarded_tools

RULE = "In deploy, use strategy async instead of sync."  # What a model is told of the `burnt` memory.


def call(tool_name, /, **args):
    return {"name": tool_name, "args": args}


class ScriptedModel(BaseChatModel):
    """Gives its replies in order, each a call or a list of calls, then its answer. Keeps its prompts."""

    replies: list
    answer: str = "done"
    prompts: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **_):
        self.prompts.append(messages)
        calls = self.replies.pop(0) if self.replies else []
        calls = [{"id": uuid.uuid4().hex} | each for each in (calls if isinstance(calls, list) else [calls])]
        reply = AIMessage("" if calls else self.answer, tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])


class World:
    """Tools that note each call that really ran."""

    def __init__(self):
        self.ran = []
        self.broken = {"sync"}

        @tool
        def deploy(strategy: str, service: str = "cart") -> str:
            """Deploy a service."""
            self.ran.append(strategy)
            if strategy in self.broken:
                raise ToolException(f"unsupported strategy '{strategy}'")
            return "deployed"

        @tool
        def notify(text: str) -> str:
            """Tell the team."""
            self.ran.append(text)
            return "sent"

        deploy.handle_tool_error = True
        self.tools = [deploy, notify]


def middleware_agent(forge, model, tools, *, checkpointer=None, outer=(), inner=(), **options):
    middleware = [*outer, FailureMemoryMiddleware(forge, **options), *inner]
    return create_agent(
        model, tools, system_prompt="Be brief.", middleware=middleware, checkpointer=checkpointer
    )


def graph_agent(forge, model, tools, *, checkpointer=None, **options):
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "model")
    add_guarded_tools(forge, builder, tools, **options)
    return builder.compile(checkpointer=checkpointer)


def invoke_sync(agent, given, **options):
    return agent.invoke(_input(given), **options)


def invoke_async(agent, given, **options):
    return asyncio.run(agent.ainvoke(_input(given), **options))


def results(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def _input(given):
    return {"messages": [("user", given)]} if isinstance(given, str) else given


def parallel_calls(argument="x", content=""):
    calls = [{"name": "look", "args": {"q": argument if n == 1 else "x"}, "id": f"c{n}"} for n in (1, 2, 3)]
    answers = [ToolMessage("found", tool_call_id=call["id"]) for call in calls]
    return [HumanMessage("look"), AIMessage(content, tool_calls=calls), *answers, AIMessage("done")]
