import json

import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.aws import AgentCoreMemory
from tests.support.better_memory import better_memory_file
from tests.support.moving import WORDS, command, contents, fill

LONG = 'naïve "quoted" \\ 🙂 words\n' * 2500


@pytest.fixture
def back(tmp_path, embeddings):
    with MemoryForge(tmp_path / "back.db", embeddings=embeddings) as forge:
        yield forge


@pytest.fixture
def migrated(migrate, hurried):
    def run(*options):
        assert migrate(*options).code == 0
        hurried.sleep(100)

    return run


def test_sqlite_to_a_server_to_agentcore_and_back(local_forge, server_url, migrated, pull, back, tmp_path):
    names = ("default", "a/b:é", "ü" * 250)
    for name in names:
        fill(local_forge.scope(name))
    local_forge.remember(LONG, id="long", links=[("m1", "cites")])

    command("copy", "--url", tmp_path / "local.db", "--to", server_url)
    migrated("--url", server_url)
    assert pull(tmp_path / "back.db").counts("added") == (37,)

    for name in names:
        assert contents(back.scope(name)) == contents(local_forge.scope(name))
    assert back.recall("note 3 topic3", mode="vector")[0].memory.id == "m3"
    assert pull(tmp_path / "back.db").counts("unchanged") == (37,)


def test_the_reader_returns_the_same_objects(local_forge, migrated):
    fill(local_forge)
    local_forge.remember(LONG, id="long")
    local_forge.scope("default2").remember("topic3 of a neighbour")
    migrated()
    reader = AgentCoreMemory()

    assert reader.lessons() == local_forge.experience.lessons()
    assert reader.recent() == local_forge.recent()
    assert [reader.get(id) for id in ("m2", "long", "nobody")] == [
        *map(local_forge.get, ("m2", "long")),
        None,
    ]
    assert {match.memory.id for match in reader.recall("topic3", k=2)} == {"m3", "m8"}
    assert [match.memory.id for match in reader.recall("topic3", filter={"n": 8})] == ["m8"]
    assert reader.recall("quoted words")[0].memory.text == LONG


def test_a_facts_history_and_a_pin_survive_the_round_trip(local_forge, migrated, pull, back, tmp_path):
    paris = local_forge.remember("Ana lives in Paris")
    migrated()
    berlin = local_forge.remember("Ana lives in Berlin", replaces=paris, pinned=True)
    migrated()
    assert [match.memory for match in AgentCoreMemory().recall("Ana lives")] == [local_forge.get(berlin)]
    pull(tmp_path / "back.db")
    assert back.history(paris) == local_forge.history(paris) == [*map(local_forge.get, (paris, berlin))]


def test_a_long_memory_shrinks_to_fewer_records(local_forge, migrate, agentcore):
    local_forge.remember(LONG, id="long")
    (parts,) = migrate().counts("created")
    local_forge.remember("short", id="long")
    assert migrate("--verify").counts("updated", "retired") == (1, parts - 1)
    assert len(agentcore.live()) == 1 < parts


def test_a_missing_part_is_reported(local_forge, migrated, agentcore, pull, back, tmp_path, hurried):
    local_forge.remember(LONG, id="long")
    migrated()
    agentcore.overwrite(agentcore.live()[2], None)
    hurried.sleep(100)
    result = pull(tmp_path / "back.db")
    assert (result.code, result.json["failures"][0]["id"], back.count()) == (2, "long", 0)


def test_a_memory_that_misled_sinks(local_forge, migrated, hurried):
    local_forge.remember_many({"text": "restart the queue", "id": id} for id in "abc")
    migrated()
    reader = AgentCoreMemory()
    reader.rate("a", "misled")
    reader.rate("b", "ignored")
    assert reader.reinforce("c", True) == local_forge.reinforce("c", True)
    hurried.sleep(100)
    assert [match.memory.id for match in reader.recall("restart the queue now")] == ["c", "b", "a"]


def test_ratings_survive_updates_and_are_pulled_once(local_forge, migrated, pull, agentcore, tmp_path):
    local_forge.remember("a fact", id="a")
    migrated()
    reader = AgentCoreMemory()
    for rating in ("useful", "useful", "misled", "overlooked"):
        reader.rate("a", rating)
    local_forge.reinforce("a", False)
    migrated()

    counters = {"useful_count": 2, "times_misled": 1, "times_overlooked": 1}
    assert json.loads(agentcore.holding("a")[0].text).items() >= counters.items()
    for _ in range(2):
        pull(tmp_path / "local.db")
        migrated("--verify")
        assert local_forge.get("a") == reader.get("a")
        assert (reader.get("a").metadata, reader.get("a").confidence) == (counters, (3 + 1) / (3 + 2 + 2))


def test_pull_takes_newer_records_and_keeps_local_changes(local_forge, migrated, pull, back, tmp_path):
    fill(local_forge)
    migrated()
    pull(tmp_path / "back.db")
    local_forge.remember("newer there", id="m3")
    local_forge.unrelate("m3", "m2")
    back.remember("newer here", id="m6")
    migrated()

    assert pull(tmp_path / "back.db").counts("updated", "kept") == (1, 1)

    assert [back.get(id).text for id in ("m3", "m6")] == ["newer there", "newer here"]
    assert contents(back)[1] == contents(local_forge)[1]


def test_a_branch_is_migrated_and_pulled_into(local_forge, migrate, migrated, pull, back, aws, tmp_path):
    local_forge.versions.fork("trial").remember("only on trial", id="t")
    assert ("'trial'" in migrate("--branch", "trail").err, aws.calls) == (True, {})
    migrated("--branch", "trial")
    review = back.versions.fork("review")

    assert pull(tmp_path / "back.db", "--branch", "review").counts("added") == (1,)

    assert (review.get("t").text, back.count()) == ("only on trial", 0)
    assert migrate("--db", tmp_path / "back.db").counts("retired", "only_in_agentcore") == (0, 1)


def test_pull_reads_past_the_lists_lag_where_the_ledger_can(local_forge, migrate, pull, tmp_path):
    local_forge.remember("just sent", id="a")
    migrate()
    local_forge.forget("a")
    assert pull(tmp_path / "local.db").counts("added") == (1,)


def test_a_new_database_gets_the_version_that_the_list_does_not_show_yet(
    local_forge, migrated, migrate, pull, back, tmp_path
):
    local_forge.remember("The port is 80", id="a")
    migrated()
    local_forge.remember("The port is 7001", id="a")
    migrate()
    pull(tmp_path / "back.db")
    assert back.get("a").text == "The port is 7001"


def test_all_of_better_memory_survives_the_round_trip(local_forge, migrated, pull, back, agentcore, tmp_path):
    command(
        "import", better_memory_file(tmp_path / "b.db"), "--url", tmp_path / "local.db", "--embeddings", WORDS
    )
    migrated("--project", "shop")
    pull(tmp_path / "back.db")

    assert contents(back.scope("shop")) == contents(local_forge.scope("shop"))
    state = {"polarity": "dont", "status": "superseded", "useful_count": 5, "times_ignored": 7}
    assert json.loads(agentcore.holding("r0")[0].text).items() >= state.items()


def test_what_aws_extracted_is_read_by_its_actor(local_forge, migrated, migrate, pull, agentcore, tmp_path):
    template = {"name": "prefs", "namespaceTemplates": ["/users/{actorId}/prefs/{sessionId}"]}
    memory = agentcore.add_memory("shared", [{"userPreferenceMemoryStrategy": template}])
    bob = agentcore.add_record(memory, "/users/bob/prefs/s1", '{"preference": "likes tea"}')
    agentcore.add_record(memory, "/users/bobby/prefs/s1", "likes tea too")
    migrated("--memory-id", memory)

    reader = AgentCoreMemory(memory, namespace="bob")
    assert [match.memory.text for match in reader.recall("tea")] == [bob.text]
    assert AgentCoreMemory(memory).recent() == []
    with pytest.raises(MemoryForgeError, match="AWS extracted"):
        reader.rate(bob.id, "useful")

    assert pull(tmp_path / "local.db", "--memory-id", memory).counts("namespaces") == (["bob", "bobby"],)
    assert local_forge.scope("bob").get(bob.id) == reader.get(bob.id)
    assert migrate("--memory-id", memory).counts("created") == (0,)


def test_a_record_from_a_newer_release_is_never_overwritten(
    local_forge, migrated, migrate, agentcore, hurried
):
    local_forge.remember("a fact", id="a")
    migrated()
    (record,) = agentcore.live()
    agentcore.overwrite(record, newer := record.text.replace('"version":1', '"version":2'))
    hurried.sleep(100)
    assert "Upgrade" in migrate().err
    assert record.text == newer
