"""`memoryforge mcp serve`, under the official SDK's client."""

import json

import mcp

from memoryforge_integrations import MemoryForge


async def result_of(client, tool, **args):
    result = await client.call_tool(tool, args)
    return result.content[0].text if result.is_error else json.loads(result.content[0].text)


async def test_a_memory_outlives_the_process_and_stays_in_its_namespace(launched, tmp_path):
    server = launched("serve", "--namespace", "ann", "--embeddings", "none")
    async with mcp.Client(server, mode="legacy") as client:
        tools = {each.name: each for each in (await client.list_tools()).tools}
        cause = await result_of(client, "remember", text="The boiler broke")
        await result_of(
            client, "remember", text="We moved the party", caused_by=[cause["id"]], namespace="bob"
        )
    assert {name: each.annotations.read_only_hint for name, each in tools.items()} == {
        "remember": False,
        "recall": True,
        "why": True,
        "forget": False,
    }

    with MemoryForge(tmp_path / ".memoryforge" / "memory.db", namespace="ann", embeddings=False) as forge:
        lesson = forge.experience.teach("party", {}, "No party on Mondays.")
        async with mcp.Client(server) as client:
            (party,) = await result_of(client, "recall", query="party")
            assert (await result_of(client, "why", query="party"))["links"] == [
                [party["id"], "caused_by", cause["id"]]
            ]
            assert "no memory" in await result_of(client, "remember", text="Any day", replaces=lesson.id)
            assert await result_of(client, "forget", id=lesson.id) == {"forgotten": False}
            assert await result_of(client, "forget", id=party["id"]) == {"forgotten": True}
        assert (forge.namespaces(), [each.text for each in forge.recent()]) == (["ann"], ["The boiler broke"])
        assert forge.experience.lessons() == [lesson]


async def test_a_database_that_is_down_is_a_tools_error_and_is_tried_again(launched, tmp_path):
    path = tmp_path / "memory.db"
    path.write_text("This is a shopping list, and no database.")
    async with mcp.Client(launched("serve", "--url", path, "--embeddings", "none")) as client:
        assert "memory.db" in await result_of(client, "recall", query="party")
        path.unlink()
        assert await result_of(client, "recall", query="party") == []
