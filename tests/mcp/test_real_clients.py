"""`memoryforge mcp guard` between the official SDK's client and server, each in its own process."""

import sys

import mcp
import pytest
from langchain.agents import create_agent

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.demo.stand_in import StandInModel
from memoryforge_integrations.langchain import FailureMemoryMiddleware
from tests.support import mcp_office
from tests.support.agents import RULE

SERVER = ["--", sys.executable, mcp_office.__file__]
SYNC, ASYNC = {"strategy": "sync"}, {"strategy": "async"}


async def choose_a_room(context, params):
    return mcp.types.ElicitResult(action="accept", content={"room": "attic"})


async def assert_the_rest_of_the_protocol_passes(client):
    progress = []

    async def note(done, total, message):
        progress.append((done, total))

    assert (client.server_info.name, client.instructions) == ("office", "Be polite.")
    assert (await client.call_tool("count", progress_callback=note)).content[0].text == "from the client"
    assert (await client.call_tool("book")).content[0].text == "attic"
    assert (await client.read_resource("office://plan")).contents[0].text == "Two floors."
    assert (await client.get_prompt("greet", {"name": "Ann"})).messages[0].content.text == "Greet Ann."
    assert progress == [(1, 2)]


@pytest.mark.long_on("postgresql")
@pytest.mark.parametrize(
    "eras", [("legacy", "auto"), pytest.param(("auto", "legacy"), marks=pytest.mark.long)], ids="-".join
)
async def test_a_mistake_is_held_in_a_new_process_and_avoided_by_langchain(url, forge, launched, world, eras):
    proxy = launched("guard", "--url", url, *SERVER, OFFICE_TOKEN="from the client")
    first, second = (mcp.Client(proxy, mode=era, elicitation_callback=choose_a_room) for era in eras)

    async with first:
        versions = {first.protocol_version}
        assert (await first.list_tools()).tools[0].description == "Deploy a service."
        assert "unsupported strategy" in (await first.call_tool("deploy", SYNC)).content[0].text
        assert not (await first.call_tool("deploy", ASYNC)).is_error
        await assert_the_rest_of_the_protocol_passes(first)
    async with second:
        versions.add(second.protocol_version)
        assert (await second.list_tools()).tools[0].description == f"Deploy a service.\n\n{RULE}"
        held = await second.call_tool("deploy", SYNC)
        assert held.is_error
        assert held.content[0].text.startswith("This call was not run")
        assert RULE in held.content[0].text
        await assert_the_rest_of_the_protocol_passes(second)
    assert versions == {"2025-11-25", "2026-07-28"}

    model = StandInModel(tool="deploy", args=SYNC)
    agent = create_agent(model, world.tools, middleware=[FailureMemoryMiddleware(forge)])
    messages = agent.invoke({"messages": "Deploy the cart"})["messages"]
    assert (world.ran, len(messages)) == (["async"], 4)  # Right the first time: it was not even held.
    assert [lesson.failures for lesson in forge.experience.lessons()] == [1]


async def test_with_no_options_each_server_has_a_namespace_in_the_users_home(launched, tmp_path):
    async with mcp.Client(launched("guard", *SERVER)) as client:
        await client.call_tool("deploy", SYNC)

    with MemoryForge(tmp_path / ".memoryforge" / "memory.db") as forge:
        (namespace,) = forge.namespaces()
        assert namespace.startswith("mcp-python")
        assert [lesson.args for lesson in forge.scope(namespace).experience.lessons()] == [SYNC]
