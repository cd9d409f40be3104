"""One turn of the user's, with scripted calls, through each adapter. Replies are as for `ScriptedModel`."""

import asyncio
import json
from unittest import mock

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage, messages_to_dict
from langchain_core.tools import BaseTool
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.tools import FunctionTool

from memoryforge_integrations import Guard
from memoryforge_integrations.aws import _lambda, make_handler
from memoryforge_integrations.langchain import FailureCallback
from memoryforge_integrations.llamaindex import guard_tools
from tests.support.agents import ScriptedModel, graph_agent, invoke_sync, middleware_agent
from tests.support.llamaindex import scripted

TASK = "Do the day's work"


def plain(forge, tools, *replies, **options):
    run, named = Guard(forge, **options).run(TASK), {tool.__name__: tool for tool in tools}
    for reply in replies:
        calls = [(each["name"], each["args"]) for each in (reply if isinstance(reply, list) else [reply])]
        for (name, args), decision in zip(calls, run.review(calls), strict=True):
            if not decision.hold:
                try:
                    result = named[name](**args)
                except Exception as error:  # noqa: BLE001
                    result = error
                run.record(name, args, result)


def middleware(forge, tools, *replies, **options):
    return invoke_sync(_agent(forge, tools, replies, options), TASK)


async def amiddleware(forge, tools, *replies, **options):
    return await _agent(forge, tools, replies, options).ainvoke({"messages": [("user", TASK)]})


def graph(forge, tools, *replies, **options):
    model = ScriptedModel(replies=list(replies))
    return invoke_sync(graph_agent(forge, model, tools, handle_tool_errors=True, **options), TASK)


def callback(forge, tools, *replies, **options):
    return unguarded(tools, *replies, callbacks=[FailureCallback(forge, **options)])


def unguarded(tools, *replies, **config):
    agent = create_agent(ScriptedModel(replies=list(replies)), tools, middleware=[_ErrorsAsResults()])
    return invoke_sync(agent, TASK, config=config)


def llamaindex(forge, tools, *replies, **options):
    asyncio.run(allamaindex(forge, tools, *replies, **options))


async def allamaindex(forge, tools, *replies, **options):
    tools = [_for_llamaindex(tool) if isinstance(tool, BaseTool) else tool for tool in tools]
    agent = FunctionAgent(tools=tools, llm=scripted(*replies)[0], streaming=False)
    await guard_tools(forge, agent, **options).run(TASK)


def aws_lambda(forge, tools, *replies):
    """Its `agent_id` is the namespace, which is here the forge's own."""
    handler = make_handler(tools, model=ScriptedModel(replies=list(replies)))
    with mock.patch.object(_lambda, "_forge", return_value=forge):
        reply = handler({"agent_id": forge.namespace, "task": TASK}, None)
    assert reply["statusCode"] == 200, reply


def write_log(path, states):
    """The messages of finished LangChain runs, as a log."""
    path.write_text("".join(json.dumps(messages_to_dict(state["messages"])) + "\n" for state in states))
    return path


def receipts(forge, action):
    return [receipt for receipt in forge.experience.receipts() if receipt.action == action]


class _ErrorsAsResults(AgentMiddleware):
    """Tells the model of an exception, in the words of LangGraph's `handle_tool_errors=True`."""

    def wrap_tool_call(self, request, handler):
        try:
            return handler(request)
        except Exception as error:  # noqa: BLE001
            text = f"Error: {error!r}\n Please fix your mistakes."
            return ToolMessage(text, tool_call_id=request.tool_call["id"], status="error")

    async def awrap_tool_call(self, request, handler):
        return await handler(request)


def _agent(forge, tools, replies, options):
    outer = [_ErrorsAsResults(), *options.pop("outer", ())]
    return middleware_agent(forge, ScriptedModel(replies=list(replies)), tools, outer=outer, **options)


def _for_llamaindex(tool):
    return FunctionTool.from_defaults(
        lambda **args: tool.invoke(args), tool.name, tool.description, fn_schema=tool.tool_call_schema
    )
