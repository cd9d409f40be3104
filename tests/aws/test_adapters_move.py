import pytest
from langchain_core.messages import AIMessage, HumanMessage

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.langchain import MemoryForgeChatHistory
from memoryforge_integrations.langgraph import MemoryForgeStore
from tests.support.moving import command, contents

CHAT = [HumanMessage("weigh it"), AIMessage("", tool_calls=[{"name": "weigh", "args": {"n": 1}, "id": "c"}])]


@pytest.mark.parametrize("way", ["agentcore", "export"])
def test_store_items_and_chats_come_back(local_forge, embeddings, migrate, pull, hurried, tmp_path, way):
    MemoryForgeStore(local_forge).put(("a", "s"), "unit", {"v": "kg"})
    MemoryForgeChatHistory(local_forge, "s1").add_messages(CHAT)

    if way == "agentcore":
        migrate()
        hurried.sleep(100)
        pull(tmp_path / "back.db")
    else:
        command("export", tmp_path / "all.jsonl", "--url", tmp_path / "local.db")
        command("import", tmp_path / "all.jsonl", "--url", tmp_path / "back.db")

    with MemoryForge(tmp_path / "back.db", embeddings=embeddings) as back:
        assert contents(back) == contents(local_forge)
        assert MemoryForgeStore(back).get(("a", "s"), "unit").value == {"v": "kg"}
        assert MemoryForgeStore(back).search(("a",), query="kg") == MemoryForgeStore(local_forge).search(
            ("a",), query="kg"
        )
        assert (
            MemoryForgeChatHistory(back, "s1").messages == MemoryForgeChatHistory(local_forge, "s1").messages
        )
