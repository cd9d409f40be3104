"""What was stored with a release opens, whole, in every later one."""

import gzip
import json
from dataclasses import replace

import psycopg
import pytest
from langchain_core.language_models import FakeListChatModel

from memoryforge_integrations import MemoryForge, SchemaError
from memoryforge_integrations.core.experience.model import codec
from memoryforge_integrations.core.storage.db.migrations import MIGRATIONS
from memoryforge_integrations.core.storage.rows.events import Event
from memoryforge_integrations.langchain import MemoryForgeChatHistory, MemoryForgeMemory
from memoryforge_integrations.langgraph import MemoryForgeStore
from memoryforge_integrations.transfer.json_fields import to_entry
from tests.conftest import scratch_database
from tests.promises.sample import CHAT, FORMATS, METADATA, TASK, WHEN
from tests.support.cli import memoryforge
from tests.support.embedders import WordEmbeddings

each_format = pytest.mark.parametrize("folder", sorted(FORMATS.iterdir()), ids=lambda folder: folder.name)


def embedder():
    return WordEmbeddings(32)


def assert_whole(url, has_conversations):
    with MemoryForge(url, embeddings=embedder()) as forge:
        assert repr(forge.get("tea").metadata) == repr(METADATA)
        assert forge.get("tea").expires_at.year > 3000
        assert (forge.get("kettle").kind, forge.get("kettle").created_at) == ("episodic", WHEN)
        assert (list(forge.get("brew").steps), forge.reinforce("brew", True)) == (["boil", "steep"], 0.75)
        for query, mode in [("buying", "text"), ("绿茶", "text"), ("green tea", "vector")]:
            assert forge.recall(query, mode=mode, filter={"z": 1})[0].score > 0.3
        assert [(edge.source, edge.relation) for edge in forge.why("kettle broke").edges] == [
            ("kettle", "spoiled")
        ]
        forge.remember("The port is 7001")
        assert forge.count() == 4
        assert MemoryForgeChatHistory(forge, "chat").messages == CHAT
        assert MemoryForgeStore(forge).get(("users", "ann"), "unit").value == {"value": "kg"}
        assert_experience_is_whole(forge.experience)
        assert_every_event_is_whole(forge.scope("guard").experience)
        if has_conversations:
            assert_conversations_are_whole(forge.scope("talk"))

        assert forge.versions.at("before").get("mistake").text == "A mistake"
        assert forge.versions.merge("trial").changed == ["tea"]
        assert [forge.get("tea").text, forge.scope("other").get("tea").text] == ["We bought coffee", "Rice"]
        forge.remember("We bought cocoa", id="tea", replaces="tea", pinned=True)
        assert [version.text for version in forge.history("tea")] == ["We bought coffee", "We bought cocoa"]


def assert_conversations_are_whole(forge):
    (fact,) = forge.recall("Where does the user live?", kind="semantic", k=1)
    assert [each.text[-7:] for each in forge.history(fact.memory.id)] == [" Paris.", "Berlin."]
    assert "Annie" in MemoryForgeMemory(forge, user="ann").load_memory_variables({"input": "Hi"})["history"]
    found = {each.memory.id: each for each in forge.recall("vault brass key", mode="vector", k=9)}
    assert "brass key" in found["long"].excerpt
    (id,) = forge.learn_facts([], FakeListChatModel(responses=["ADD: The user keeps bees."]))
    assert forge.get(id).text == "The user keeps bees."


def assert_experience_is_whole(xp):
    wrong = {"since": "05/01/2026"}
    assert xp.check("orders", wrong, cooldown=1e9).lessons[0].fix == {"since": "2026-01-05"}
    assert xp.adapt_plan({"tool": "orders", "args": wrong}, TASK)["args"] == {"since": "2026-01-05"}
    assert xp.check("delete", {"force": True}).lessons[0].advice == "Never force."
    assert [lesson.rule for lesson in xp.lessons()] == [
        "In orders, give since as YYYY-MM-DD.",
        "Never force.",
    ]
    assert [receipt.action for receipt in xp.receipts("2")] == ["held"]
    for run in "13":  # The first is known already, and the second must join its lesson.
        xp.record("orders", wrong, error="invalid date", task=TASK, run=run, call_id="a")
    assert [lesson.failures for lesson in xp.lessons()] == [2, 0]


def assert_every_event_is_whole(xp):
    lessons = {lesson.tool: lesson for lesson in xp.lessons()}
    report = lessons["report"]
    assert (report.failures, report.drop, report.reflection) == (2, ["wide"], "It cannot be wide.")
    xp.record("report", report.args, error="no pages", task=TASK, run="old", call_id="a")  # It was pruned.
    assert xp.cases(report.id)[0].failures == 2
    assert not lessons["fetch"].active
    assert [xp.check("login", {"password": each}).hold for each in ("hunter22", "hunter23")] == [True, False]
    assert [receipt.action for receipt in xp.receipts()] == ["probe", "advised", "held", "observed"]


def rows_of(folder):
    """The events and the lessons of a format's export."""
    lines = list(map(json.loads, (folder / "export.jsonl").read_text(encoding="utf-8").splitlines()))
    events = [
        Event(**{name: line[name] for name in Event.__slots__})
        for line in lines
        if line.get("type") == "event"
    ]
    return events, [to_entry(line) for line in lines if line.get("kind") == "failure"]


@each_format
def test_nothing_stored_is_lost_when_it_is_read_and_written_again(folder):
    events, lessons = rows_of(folder)
    assert [codec.encode_event(codec.decode_event(event)) for event in events] == events
    for entry in lessons:
        again = codec.encode_lesson(codec.decode_lesson(entry)).details
        cases = zip(again["cases"], entry.details["cases"], strict=True)
        assert again | {"cases": [{key: new[key] for key in old} for new, old in cases]} == entry.details


def test_todays_samples_use_every_stored_key():
    events, lessons = rows_of(FORMATS / str(len(MIGRATIONS)))
    cases = [case for entry in lessons for case in entry.details["cases"]]
    assert {event.status for event in events} == codec.STATUSES.keys()
    assert {key for event in events for key in event.details} == set().union(*codec.EVENT_KEYS.values())
    assert {key for case in cases for key, value in case.items() if value} == codec.CASE_KEYS.keys()


@pytest.mark.parametrize("change", [{"status": "snoozed"}, {"details": {"snoozed": True}}])
def test_an_event_of_a_later_release_is_refused_with_the_remedy(change):
    event = replace(rows_of(FORMATS / "1")[0][0], **change)
    with pytest.raises(SchemaError, match=r"'snoozed'\. Upgrade"):
        codec.decode_event(event)


def test_todays_format_has_its_files():
    assert (FORMATS / str(len(MIGRATIONS))).is_dir(), "Run `python -m tests.promises.sample`."


@each_format
def test_a_sqlite_file(folder, tmp_path):
    (tmp_path / "memory.db").write_bytes(gzip.decompress((folder / "memory.db.gz").read_bytes()))
    assert_whole(tmp_path / "memory.db", has_conversations=folder.name != "1")


@each_format
def test_a_postgresql_dump(folder, postgres):
    with scratch_database(postgres.url) as url:
        with psycopg.connect(url) as connection:
            connection.execute((folder / "postgresql.sql").read_text(encoding="utf-8"))
        assert_whole(url, has_conversations=folder.name != "1")


@each_format
def test_an_export(folder, url):
    options = ["--url", url, "--embeddings", "tests.promises.test_formats:embedder"]
    done = memoryforge("import", folder / "export.jsonl", *options, cwd=FORMATS.parents[2])
    assert done.returncode == 0, done.stderr
    assert_whole(url, has_conversations=folder.name != "1")
