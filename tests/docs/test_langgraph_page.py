"""The manual's pages on LangGraph's own checkpointers and server, run as written against the real ones."""

import os
import re
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from langgraph_sdk import get_sync_client

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.langgraph import MemoryForgeStore
from tests.support import missing
from tests.support.agents import RULE, ScriptedModel, call
from tests.support.postgres import free_port

ROOT = Path(__file__).parents[2]
LANGGRAPH = ROOT / ".venv-langgraph" / "bin" / "langgraph"
READERS_OWN = """
from memoryforge_integrations.demo.deployment import HABIT, deploy
from memoryforge_integrations.demo.runs import stand_in
model, tools = stand_in(), [deploy]
"""


def blocks_under(heading):
    section = (ROOT / "docs" / "langgraph.md").read_text("utf-8").partition(f"## {heading}")[2]
    return re.findall(r"```\w+\n(.*?)```", section.partition("\n## ")[0], re.DOTALL)


@pytest.mark.parametrize("url", ["sqlite", "postgresql"], indirect=True)
def test_langgraphs_checkpointer_shares_the_database(url, embeddings, world):
    code = blocks_under("LangGraph's checkpointer")[0].replace('"memory.db"', repr(url))
    if url.startswith("postgres"):
        code = code.replace("checkpoint.sqlite", "checkpoint.postgres").replace("Sqlite", "Postgres")

    def turn():
        model = ScriptedModel(replies=[call("deploy", strategy="sync"), call("deploy", strategy="async")])
        names = {"model": model, "tools": world.tools, "MemoryForgeStore": MemoryForgeStore}
        names["MemoryForge"] = lambda url: MemoryForge(url, embeddings=embeddings)
        exec(code, names)
        return names["reply"]["messages"]

    first, second = turn(), turn()

    assert second[: len(first)] == first  # The thread went on, after both were closed.
    assert RULE in second[len(first) + 2].text
    assert world.ran == ["sync", "async", "async"]


def test_the_servers_agent_answers_a_caller_who_is_not_authenticated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = {"model": ScriptedModel(replies=[]), "tools": []}
    exec(blocks_under("`langgraph dev`")[0], example)
    with example["forge"]:
        assert example["agent"].invoke({"messages": "Hello"})["messages"][-1].text == "done"


@contextmanager
def langgraph_dev(folder, log):
    port, quiet = free_port(), {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true"}
    command = [LANGGRAPH, "dev", "--no-browser", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | quiet,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as server:
        reader = threading.Thread(target=log.extend, args=[server.stdout])
        try:
            for line in server.stdout:
                log.append(line)
                if "background workers" in line:
                    break
            reader.start()
            with get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None) as client:
                yield client
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            if reader.is_alive():
                reader.join()
            print("".join(log))


@pytest.mark.long
def test_langgraph_dev(tmp_path):
    from memoryforge_integrations.demo.deployment import ADVICE, FIX, HABIT, TASK

    if not LANGGRAPH.exists():
        missing.skip_without("LangGraph's server")
    agent, configuration, _ = blocks_under("`langgraph dev`")
    (tmp_path / "agent.py").write_text(READERS_OWN + agent)
    (tmp_path / "langgraph.json").write_text(configuration)

    with langgraph_dev(tmp_path, log := []) as client, MemoryForge(tmp_path / "memory.db") as forge:

        def answer():
            state = client.runs.wait(client.threads.create()["thread_id"], "agent", input={"messages": TASK})
            return state["messages"][-1]["content"]

        assert "timed out" in answer()
        assert [lesson.args for lesson in forge.experience.lessons()] == [HABIT]
        forge.experience.teach("deploy", HABIT, ADVICE, fix=FIX)
        assert "is live" in answer()
        assert forge.count()

        client.store.put_item(["users", "ann"], "food", {"text": "Loves ramen"})
        client.store.put_item(["users", "ann"], "sport", {"text": "Plays tennis"})
        found = client.store.search_items(["users"], query="What shall I eat?")["items"]
        assert [item["key"] for item in found] == ["food", "sport"]
        assert MemoryForgeStore(forge).get(("users", "ann"), "food").value == {"text": "Loves ramen"}
    assert not re.search("Blocking call|Reloading", "".join(log))  # The database is in the watched folder.
