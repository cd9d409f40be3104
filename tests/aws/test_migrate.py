import json

import pytest

from memoryforge_integrations import MemoryForge
from tests.support.better_memory import better_memory_file
from tests.support.fake_aws.ledgers import CREATE, DELETE, UPDATE, lose_ledger, writes
from tests.support.fake_aws.server import AwsError, NoReply
from tests.support.moving import command, fill

CHANGES = ("created", "updated", "skipped", "retired")
ALWAYS = float("inf")


@pytest.fixture(autouse=True)
def _filled(local_forge):
    fill(local_forge)


def body(agentcore, id):
    (record,) = agentcore.holding(id)
    return json.loads(record.text)


def test_the_ledger_decides_and_a_dry_run_foretells_it(migrate, local_forge, aws, agentcore):
    assert migrate("--dry-run").counts(*CHANGES) == (12, 0, 0, 0)
    assert not aws.calls
    assert migrate("--verify").counts(*CHANGES, "verified") == (12, 0, 0, 0, 12)

    local_forge.remember("changed", id="m6")
    local_forge.remember("new", id="new")
    local_forge.forget("m9")
    calls = aws.calls.copy()
    assert migrate("--dry-run").counts(*CHANGES) == (1, 1, 10, 1)
    assert aws.calls == calls
    assert migrate().counts(*CHANGES) == (1, 1, 10, 1)

    assert (body(agentcore, "m6")["memory"]["text"], agentcore.holding("m9")) == ("changed", [])
    before = writes(aws)
    assert migrate().counts(*CHANGES) == (0, 0, 12, 0)
    assert writes(aws) == before
    assert migrate("--restart").counts(*CHANGES) == (0, 12, 0, 0)
    assert len(agentcore.live()) == 12


def test_include_project_and_batch_size(migrate, local_forge, aws, agentcore):
    local_forge.scope("bob@example.com/é*").remember("his", id="b")
    assert migrate("--project", "default", "--include", "lessons,semantic", "--batch-size", 2).counts(
        "created"
    ) == (6,)
    assert aws.calls[CREATE] == 3
    assert migrate("--include", "episodic").counts("created", "retired") == (3, 0)
    assert migrate().counts("created") == (4,)
    assert agentcore.holding("b")[0].namespace == "/memoryforge/bob_40example_2ecom_2f_c3_a9_2a/"


@pytest.mark.parametrize("token_life", [3600, 0], ids=["token replayed", "token forgotten"])
def test_a_reply_lost_after_the_write_leaves_no_duplicate(migrate, aws, agentcore, token_life):
    aws.disturb(CREATE, NoReply(), after_write=True, times=ALWAYS)
    assert migrate().code == 2
    aws.calm()
    agentcore.token_life = token_life

    assert migrate().counts("duplicates_removed") == (0 if token_life else 12,)
    assert len(agentcore.live()) == 12


@pytest.mark.parametrize("seconds_later", [0, 100], ids=["while the list lags", "later"])
def test_a_lost_ledger_is_rebuilt(migrate, aws, agentcore, hurried, tmp_path, seconds_later):
    migrate()
    lose_ledger(tmp_path / "local.db")
    hurried.sleep(seconds_later)

    assert migrate().counts("relinked", "duplicates_removed") == ((12, 0) if seconds_later else (0, 12))

    before = writes(aws)
    assert migrate("--verify").counts("skipped") == (12,)
    assert (len(agentcore.live()), writes(aws)) == (12, before)


def test_an_empty_database_deletes_nothing_of_anothers(migrate, agentcore, hurried, tmp_path):
    migrate()
    hurried.sleep(100)
    with MemoryForge(tmp_path / "other.db", embeddings=False) as other:
        other.remember("another's")
    assert migrate("--db", tmp_path / "other.db").counts("retired", "only_in_agentcore") == (0, 12)
    assert len(agentcore.live()) == 13


def test_throttling_is_waited_out_or_ends_in_a_partial_run(migrate, aws, agentcore):
    aws.disturb(CREATE, AwsError(429, "ThrottledException"), times=5)
    aws.disturb(CREATE, AwsError(429, "ThrottledException"), skip=1, times=ALWAYS)
    result = migrate("--batch-size", 5)
    assert (result.code, result.json["created"], "Throttled" in result.json["stopped"]) == (2, 5, True)
    aws.calm()
    assert migrate().code == 0
    assert len(agentcore.live()) == 12


def test_one_rejected_record_does_not_sink_its_batch(migrate, agentcore):
    agentcore.rejects = lambda text: '"id":"m4"' in text
    result = migrate()
    assert (result.code, [failure["id"] for failure in result.json["failures"]]) == (2, ["m4"])
    assert len(agentcore.live()) == 11


def test_fatal_errors_exit_1(migrate, aws, tmp_path):
    plain = ("agentcore", "migrate", "--db", tmp_path / "local.db")
    for result, cause in [
        (command(*plain), "--provision"),
        (migrate("--memory-id", "gone-0123456789"), "not found"),
        (migrate("--include", "typo"), "--include takes"),
        (migrate("--batch-size", 101), "from 1 to 100"),
        (migrate("--batch-size", "many"), "Invalid value"),
        (migrate("--project", "typo"), "no namespace"),
        (migrate("--db", better_memory_file(tmp_path / "better.db")), "memoryforge import"),
    ]:
        assert (result.code, cause in result.err) == (1, True), result.err
    assert writes(aws) == 0
    aws.disturb(CREATE, AwsError(403, "AccessDeniedException"))
    assert migrate().code == 1


def test_a_second_run_is_refused_while_one_is_under_way(migrate, url, forge, aws):
    fill(forge)
    second = []
    aws.disturb("ListMemories", lambda: second.append(migrate("--url", url)))
    assert migrate("--url", url).code == 0
    assert (second[0].code, "Another agentcore run" in second[0].err) == (1, True)
    assert migrate("--url", url).code == 0


def test_a_failed_update_is_retried_as_an_update(migrate, local_forge, agentcore):
    migrate()
    local_forge.remember("changed", id="m6")
    agentcore.refuses = lambda operation, text: operation == "update"
    assert migrate().code == 2
    agentcore.refuses = lambda operation, text: False
    assert migrate().counts("created", "updated") == (0, 1)
    assert body(agentcore, "m6")["memory"]["text"] == "changed"


def test_verify_compares_content_and_fails_the_run(migrate, agentcore, hurried):
    migrate()
    hurried.sleep(100)
    (record,) = agentcore.holding("m7")
    agentcore.overwrite(record, record.text.replace("second line", "second lime"))

    result = migrate("--verify")

    assert (result.code, [failure["id"] for failure in result.json["failures"]]) == (2, ["m7"])
    assert migrate("--verify").counts("updated", "verified") == (1, 12)


def test_a_second_memory_and_a_record_deleted_in_aws_are_noticed(migrate, agentcore, hurried):
    first = migrate().json["memory_id"]
    second = agentcore.add_memory("second")
    assert migrate("--memory-id", f"arn:aws:bedrock-agentcore:us-east-1:1:memory/{second}").counts(
        "created"
    ) == (12,)

    agentcore.overwrite(agentcore.live(first)[0], None)
    agentcore.overwrite(agentcore.live(first)[0], "AWS consolidated this into prose.")
    hurried.sleep(100)

    assert migrate("--verify").counts("created", "updated") == (1, 1)
    assert len(agentcore.live(first)) == 12


def test_deleted_expired_and_moved_memories_leave_aws(migrate, local_forge, agentcore, hurried):
    local_forge.remember("brief", id="brief", ttl=1000)
    migrate()
    hurried.sleep(1000)
    local_forge.forget("m9")
    local_forge.scope("general").remember("moved", id="m9")
    agentcore.refuses = lambda operation, text: operation == "delete"
    assert len(migrate().json["failures"]) == 2

    agentcore.refuses = lambda operation, text: False

    assert migrate().counts("retired") == (2,)
    assert agentcore.holding("brief") == []
    assert [record.namespace for record in agentcore.holding("m9")] == ["/memoryforge/general/"]


def test_a_lesson_that_retires_says_so(migrate, local_forge, agentcore):
    id = local_forge.experience.record("build", {}, error="binary missing").lesson_id
    migrate()
    assert (body(agentcore, id)["polarity"], body(agentcore, id)["status"]) == ("dont", "active")
    local_forge.experience.record("build", {})
    migrate()
    assert body(agentcore, id)["status"] == "retired"


@pytest.mark.parametrize("provision", [["--provision"], []])
def test_a_memory_with_a_semantic_strategy_is_used_as_it_is(agentcore, hurried, pull, tmp_path, provision):
    facts = {"semanticMemoryStrategy": {"name": "facts", "namespaceTemplates": ["/users/{actorId}/"]}}
    target = ("--memory-id", agentcore.add_memory("theirs", [facts]))

    result = command("agentcore", "migrate", "--db", tmp_path / "local.db", "--json", *target, *provision)

    assert result.counts("created") == (12,)
    assert {record.strategy for record in agentcore.live()} == {None}
    hurried.sleep(100)
    assert pull(tmp_path / "pulled.db", *target).counts("namespaces") == (["default"],)


def test_records_go_under_the_strategy_of_a_provisioned_memory(migrate, agentcore):
    (strategy,) = agentcore.memories[migrate().json["memory_id"]]["strategies"]
    assert {record.strategy for record in agentcore.live()} == {strategy["strategyId"]}


def test_a_memory_with_no_room_is_reported_and_never_cut(migrate, local_forge, aws):
    local_forge.scope("\x01" * 500).remember("x" * 20_000, id="\x01" * 2000)
    result = migrate()
    assert (result.code, result.json["created"]) == (2, 12)
    assert "no room" in result.json["failures"][0]["reason"]
    assert aws.calls[UPDATE] == aws.calls[DELETE] == 0
