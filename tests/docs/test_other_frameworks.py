"""The manual's examples of `Guard` in other frameworks, run as written with each one's scripted model."""

from pathlib import Path

import pytest

from memoryforge_integrations import Guard
from tests.support.agents import RULE

PAGE = Path(__file__).parents[2] / "docs" / "agents.md"
TASK, SYNC, ASYNC = "Deploy the cart", {"strategy": "sync"}, {"strategy": "async"}


@pytest.fixture
def example(local_forge):
    def defined(heading):
        code = PAGE.read_text("utf-8").partition(f"### {heading}\n")[2].partition("```python\n")[2]
        names = {"guard": Guard(local_forge), "__name__": __name__}
        exec(code.partition("```")[0], names)
        return names

    return defined


def deploy_tool(ran, error):
    def deploy(strategy: str) -> str:
        """Deploy a service."""
        ran.append(strategy)
        if strategy == "sync":
            raise error(f"unsupported strategy '{strategy}'")
        return "deployed"

    return deploy


@pytest.mark.parametrize("error", ["ModelRetry", "ToolFailed"])
async def test_pydantic_ai(example, local_forge, error):
    import pydantic_ai
    from pydantic_ai import ModelResponse, TextPart, ToolCallPart, UserPromptPart
    from pydantic_ai.models.function import FunctionModel

    ran, agent = [], example("pydantic-ai")["agent"]
    agent.tool_plain(deploy_tool(ran, getattr(pydantic_ai, error)))

    async def turn(history=None):
        replies, prompts = [ToolCallPart("deploy", SYNC), ToolCallPart("deploy", ASYNC), TextPart("done")], []

        def model(messages, info):
            prompts.append([p.content for m in messages for p in m.parts if isinstance(p, UserPromptPart)])
            return ModelResponse([replies.pop(0)])

        return await agent.run(TASK, model=FunctionModel(model), message_history=history), prompts

    first, prompts = await turn()
    assert (ran, prompts) == (["sync", "async"], [[TASK]] * 3)
    second, prompts = await turn(first.all_messages())
    assert (ran[2:], prompts) == (["async"], [[TASK, TASK, RULE]] * 3)
    (held,) = (part for message in second.new_messages() for part in message.parts if RULE in repr(part))
    assert held.content.startswith("This call was not run")
    assert [lesson.failures for lesson in local_forge.experience.lessons()] == [1]


async def test_openai_agents(example, local_forge):
    from agents import Agent, set_tracing_disabled
    from agents.testing import ScriptedModel, assistant_message, function_call

    set_tracing_disabled(True)
    ran, names = [], example("OpenAI Agents SDK")
    tools = [names["guarded_tool"](deploy_tool(ran, ValueError))]

    async def turn(*arguments):
        calls = [[function_call("deploy", each, call_id=str(n))] for n, each in enumerate(arguments)]
        model = ScriptedModel([*calls, [assistant_message("done")]])
        result = await names["answer"](Agent("ops", model=model, tools=tools), TASK)
        prompts = [[item["content"] for item in c.input if item.get("role") == "user"] for c in model.calls]
        return result, prompts

    _, prompts = await turn(SYNC, ASYNC)
    assert (ran, prompts) == (["sync", "async"], [[TASK]] * 3)
    second, prompts = await turn(SYNC, ASYNC)
    assert (ran[2:], prompts) == (["async"], [[TASK, RULE]] * 3)
    (held,) = (item for item in second.to_input_list() if RULE in repr(item))
    assert held["output"].startswith("This call was not run")
    assert [lesson.failures for lesson in local_forge.experience.lessons()] == [1]

    assert (await turn('{"strategy": '))[0].final_output == "done"
