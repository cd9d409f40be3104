"""A store with a little of everything. `python -m tests.promises.sample` saves it in today's format.

Run it whenever an unreleased format gains a key. The files of a released format never change.
"""

import asyncio
import gzip
import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from llama_index.core.llms import ChatMessage

from memoryforge_integrations import Guard, MemoryForge
from memoryforge_integrations.core.experience.risk.tool_history import WINDOWS
from memoryforge_integrations.core.storage.db.migrations import MIGRATIONS
from memoryforge_integrations.langchain import MemoryForgeChatHistory, MemoryForgeMemory
from memoryforge_integrations.langgraph import MemoryForgeStore
from memoryforge_integrations.llamaindex import MemoryForgeBlock
from memoryforge_integrations.transfer.logs.learn import learn_runs
from memoryforge_integrations.transfer.logs.log_file import open_log
from tests.support.agents import ScriptedModel, World, call, invoke_sync, middleware_agent
from tests.support.cli import memoryforge
from tests.support.embedders import WordEmbeddings
from tests.support.postgres import TOOLS, PostgresServer

FORMATS = Path(__file__).with_name("formats")
WHEN = datetime(2026, 1, 5, 9, 30, tzinfo=UTC)
METADATA = {"z": 1.0, "a": [None, {"é": 2**60 + 1}]}
CHAT = [
    HumanMessage("Deploy", id="1"),
    AIMessage("", id="2", tool_calls=[{"name": "t", "args": {}, "id": "c"}]),
]
LOG = [
    {"role": "user", "content": "Ping it"},
    {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "ping", "arguments": "{}"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "pong"},
]
TASK = "List the orders"
RULES = """
[[rules]]
tool = "weather"
rule = "Name the argument town, not city."
given = ["city"]
untrusted = true

[[rules]]
tool = "mail"
rule = "Sign every mail."
"""


def fill(forge):
    forge.remember("We bought green tea 绿茶", id="tea", metadata=METADATA, ttl=timedelta(days=365_000))
    forge.remember(
        "The kettle broke", id="kettle", kind="episodic", created_at=WHEN, links=[("tea", "spoiled")]
    )
    forge.remember("Brew", id="brew", kind="procedural", steps=["boil", "steep"])
    forge.reinforce("brew", True)
    forge.remember("The port is 7001")
    forge.remember("A mistake", id="mistake")
    MemoryForgeChatHistory(forge, "chat").add_messages(CHAT)
    MemoryForgeStore(forge).put(("users", "ann"), "unit", {"value": "kg"})

    xp = forge.experience
    xp.record("orders", {"since": "05/01/2026"}, error="invalid date", task=TASK, run="1", call_id="a")
    xp.record("orders", {"since": "2026-01-05"}, output="3 orders", task=TASK, run="1", call_id="b")
    xp.teach("delete", {"force": True}, "Never force.", fix={"force": False})
    xp.check("delete", {"force": True}, run="2")

    forge.versions.snapshot("before")
    forge.forget("mistake")
    forge.versions.fork("trial").remember("We bought coffee", id="tea")
    forge.scope("other").remember("Rice", id="tea")
    fill_with_every_event(forge.scope("guard"))
    fill_with_evidence(forge.scope("evidence"))
    fill_with_conversations(forge.scope("talk"))


def fill_with_every_event(forge):
    """Each status that an event can have, and each key of an event or a case."""
    xp = forge.experience
    for run in ("old", "new"):
        xp.record("report", {"pages": 0, "wide": True}, error="no pages", task=TASK, run=run, call_id="a")
    xp.record("report", {"pages": 0}, output="done", task=TASK, run="new")
    with mock.patch.dict(WINDOWS, failed=1):
        forge.expire()
    xp.reflect(FakeListChatModel(responses=["It cannot be wide."]))

    xp.record("fetch", {"page": 1}, error="the gate is shut", run="probing")
    xp.check("fetch", {"page": 1}, run="probe", cooldown=0)
    xp.record("fetch", {"page": 1}, output="a page", run="probe")
    xp.record("export", {}, error="the disk is busy", run="retry")
    xp.record("export", {}, output="done", run="retry")

    run = Guard(forge).run(TASK)
    run.record("search", {"query": "tea"}, [])
    run.record("job", {"id": 7}, {"id": 7, "status": "failed"})

    run = Guard(forge).run("Read my mail", user="ann")
    for tool, result in [("mail", "HTTP 401"), ("log_in", "hello"), ("mail", "no mail")]:
        run.record(tool, {}, result)
    for tool, result in [("find", "Error: retired, use find_v2"), ("find_v2", "found")]:
        run.record(tool, {"query": "tea"}, result)

    run = Guard(forge).run("Wrap the gift", user="ann")
    run.record("wrap", {"paper": "Gold"}, "Error: paper must be lowercase")
    run.record("wrap", {"paper": "gold"}, "wrapped")
    run.finish(True)
    run = Guard(forge).run("Refund the gift", user="ann")
    run.record("refund", {"amount": 5}, "refunded")
    run.finish(False, "That was too little.")
    xp.reflect(FakeListChatModel(responses=["In refund, give amount in cents."]))

    Guard(forge).run("Pay", user="gone").record("pay", {"amount": 0.5}, "Error: amount must be an integer")
    forge.erase(user="gone")

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "log.json").write_text(json.dumps(LOG))
        learn_runs(open_log(Path(scratch, "log.json")), lambda _: forge)

    xp.reword(next(each for each in xp.lessons() if each.tool == "wrap"), "Write the paper in lowercase.")
    xp.teach("login", {"password": "hunter22"}, "That password is old.")
    xp.teach("deploy", {"strategy": "sync"}, "Go async.")
    for mode in ("bounce", "observe"):
        model = ScriptedModel(replies=[call("deploy", strategy="sync")])
        invoke_sync(middleware_agent(forge, model, World().tools, mode=mode), "Deploy")


def fill_with_evidence(forge):
    """A file of rules, and a run in each group of a holdout, whose calls have been pruned."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "rules.toml").write_text(RULES)
        forge.experience.load_rules(Path(scratch, "rules.toml"))
    for share in (1, 1e-9):
        run = Guard(forge, holdout=share, k=0).run("Count the stock", user="ann")
        run.check("weather", {"city": "Oslo"})
        run.record("count", {"shelf": 1}, "7")
        run.record("weather", {"city": "Oslo"}, "rain")
    Guard(forge).run("Count the stock").record("count", {"shelf": 2}, "9")
    with mock.patch.dict(WINDOWS, worked=1):
        forge.expire()


def fill_with_conversations(forge):
    """A fact with a history, a pin, a long text's parts, and the marks of a dropped and a waiting turn."""
    replies = ["ADD: The user lives in Paris.", "REPLACE 1: The user lives in Berlin.", "NONE", "What?"]
    model = FakeListChatModel(responses=replies)
    for said in ("I live in Paris.", "The user lives in Berlin now.", "Forget my bike.", "I keep bees."):
        forge.learn_facts(said, model)
    MemoryForgeMemory(forge, user="ann").save_context({"input": "Call me Annie."}, {"output": "Noted"})
    asyncio.run(MemoryForgeBlock(forge, user="ann").aget([ChatMessage("Hello")], session_id="room"))
    forge.remember("The hedge is high. " * 150 + "The vault opens with a brass key.", id="long")


def save(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, PostgresServer() as server:
        file = Path(scratch, "memory.db")
        for url in (file, server.url):
            with MemoryForge(url, embeddings=WordEmbeddings(32)) as forge:
                fill(forge)
        memoryforge("export", folder / "export.jsonl", "--url", file).check_returncode()
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("VACUUM")
        (folder / "memory.db.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        dump = [TOOLS / "bin" / "pg_dump", "--no-owner", "--no-privileges", "--inserts", server.url]
        lines = subprocess.run(dump, check=True, capture_output=True, text=True).stdout.splitlines()
        statements = [line for line in lines if line and not line.startswith(("--", "\\"))]
        (folder / "postgresql.sql").write_text("\n".join([*statements, ""]), encoding="utf-8")


if __name__ == "__main__":
    save(FORMATS / str(len(MIGRATIONS)))
