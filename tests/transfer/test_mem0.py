import json
from datetime import UTC, datetime

import pytest
from langchain.agents import create_agent

from memoryforge_integrations.langchain import LongTermMemoryMiddleware
from tests.support.agents import ScriptedModel
from tests.support.moving import WORDS, command

TEA = {"id": "1", "memory": "Drinks green tea", "hash": "x", "metadata": {"kind": "diet"}, "user_id": "ana"}
TEA |= {"agent_id": "bot", "created_at": "2026-03-01T02:00:00-08:00", "updated_at": None}
TRIAL = {"id": "2", "memory": "Has a tea trial", "user_id": "bo", "expiration_date": "2099-01-31"}
TRIP = {"id": "3", "memory": "Is on a tea trip", "user_id": "bo", "expiration_date": "2020-01-31"}
RECORDS = [TEA, TRIAL, TRIP]
TABLE = """id,memory,metadata,User ID,agent_id,created_at,expiration_date
1,Drinks green tea,"{""kind"": ""diet""}",ana,bot,3/1/2026 10:00,
2,Has a tea trial,,bo,,,1/31/2099
3,Is on a tea trip,,bo,,,1/31/2020
"""
FILES = {
    "list.json": json.dumps(RECORDS, indent=1),
    "get-all.json": json.dumps({"count": 3, "next": None, "results": RECORDS}),
    "pages.jsonl": "\n".join(json.dumps({"results": [each]}) for each in RECORDS),
    "script.json": json.dumps({"kind": "mem0_oss_qdrant_export", "records": RECORDS}),
    "command.json": json.dumps({"status": "success", "command": "list", "data": RECORDS}),
    "table.csv": TABLE,
}


@pytest.fixture
def bring(local_forge, tmp_path):
    def bring(content, *options, name="mem0.json"):
        (path := tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return command(
            "import", path, "--url", tmp_path / "local.db", "--embeddings", WORDS, "--json", *options
        )

    return bring


def texts(forge, namespace):
    return [memory.text for memory in forge.scope(namespace).recent()]


@pytest.mark.parametrize("name", FILES)
def test_users_stay_apart_and_expiry_is_kept(bring, local_forge, name):
    assert bring(FILES[name], name=name).counts("namespaces") == (["default/ana", "default/bo"],)
    (tea,), (trial,) = (local_forge.scope(f"default/{user}").recent() for user in ("ana", "bo"))
    assert (tea.text, tea.created_at) == ("Drinks green tea", datetime(2026, 3, 1, 10, tzinfo=UTC))
    assert tea.metadata == {"kind": "diet", "user_id": "ana", "agent_id": "bot"}
    assert (trial.id, trial.expires_at) == ("2", datetime(2099, 2, 1, tzinfo=UTC))
    assert local_forge.count() == 0


def test_an_agent_recalls_them_for_their_user_alone(bring, local_forge):
    bring(RECORDS, "--namespace", "{user}")
    memory = LongTermMemoryMiddleware(local_forge, namespace=lambda runtime: runtime.context["user"])
    for user, recalled in [("ana", [TEA]), ("bo", [TRIAL]), ("cy", [])]:
        agent = create_agent(model := ScriptedModel(replies=[]), [], middleware=[memory])
        agent.invoke({"messages": "Which tea?"}, context={"user": user})
        assert [each for each in RECORDS if each["memory"] in str(model.prompts)] == recalled


def test_other_owners_and_none(bring, local_forge):
    owners = [{}, {"agent_id": "bot"}, {"agent_id": "bot", "run_id": "r"}, {"user_id": 7, "run_id": "r"}]
    report = bring([{"memory": str(n)} | each for n, each in enumerate(owners)], "--namespace", "app").json
    names = ["app", "app/agent:bot", "app/run:r", "app/7"]
    assert [texts(local_forge, name) for name in names] == [["0"], ["1"], ["2"], ["3"]]
    assert "seen by all who use 'app': 1" in report["notes"][-1]


def test_the_command_names_the_user_once(bring, local_forge):
    bring({"command": "list", "scope": {"user_id": "ana"}, "data": [{"id": "1", "memory": "Likes tea"}]})
    assert texts(local_forge, "default/ana") == ["Likes tea"]


def test_a_later_export_brings_only_its_changes(bring, local_forge):
    bring([TEA, TRIAL])
    later = [TEA | {"memory": "Drinks coffee"}, TRIAL]
    assert bring(later).counts("added", "updated", "unchanged") == (0, 1, 1)
    assert texts(local_forge, "default/ana") == ["Drinks coffee"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"expiration_date": "soon"}, "'soon'"),
        ({"user_id": ["a"]}, "`user_id`"),
        ({"memory": None}, "`memory`"),
    ],
)
def test_a_bad_record_stores_nothing(bring, local_forge, fault, cause):
    error = bring({"results": [TEA, TRIAL | fault]}).err
    assert ("record 2: " in error, cause in error, texts(local_forge, "default/ana")) == (True, True, [])


def test_a_pattern_needs_users(bring):
    assert "{user} in --namespace" in bring([{"text": "a"}], "--namespace", "{user}").err


def test_naming_the_text_column_keeps_users_apart(bring, local_forge):
    bring([each | {"content": "The chat"} for each in (TEA, TRIAL)], "--text-column", "memory")
    assert texts(local_forge, "default/ana") == ["Drinks green tea"]
    assert local_forge.count() == 0


@pytest.mark.parametrize(("other", "warned"), [("bo", True), ("ana", False)])
def test_facts_of_several_users_are_not_mixed_in_silence(bring, other, warned):
    rows = [{"text": "Likes tea", "user_id": "ana"}, {"text": "Likes gin", "metadata": {"user_id": other}}]
    assert ("several users" in str(bring(rows).json["notes"])) == warned
