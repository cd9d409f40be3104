import base64
import json
import os
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sqlalchemy import Engine, event

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.aws import TitanEmbeddings, _clients, _lambda, make_handler
from memoryforge_integrations.aws.lambda_handler import handler
from memoryforge_integrations.demo import deployment
from tests.support.fake_aws.bedrock import CHAT, TITAN
from tests.support.fake_aws.server import AwsError
from tests.support.lambda_runs import EVENT, EVENTS, assert_it_fails_once
from tests.support.postgres import free_port


@pytest.fixture(autouse=True)
def new_container(monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE_URL", str(tmp_path / "lambda.db"))
    monkeypatch.setenv("EMBEDDING_MODEL_ID", TITAN)
    _lambda._forge.cache_clear()
    _lambda._converse.cache_clear()
    with ExitStack() as opened:  # A container never closes its forge.
        monkeypatch.setattr(
            _lambda, "MemoryForge", lambda *url, **options: opened.enter_context(MemoryForge(*url, **options))
        )
        yield


def body_of(reply, status=200):
    assert reply["statusCode"] == status, reply
    return json.loads(reply["body"])


def test_the_agent_fails_once_and_keeps_its_connections(url, monkeypatch, bedrock):
    monkeypatch.setenv("DATABASE_URL", url)
    replies, connections = [handler(EVENTS[0], None)], []

    def note(*_):
        connections.append(1)

    event.listen(Engine, "do_connect", note)
    replies += [handler(each, None) for each in EVENTS[1:]]
    event.remove(Engine, "do_connect", note)

    assert_it_fails_once(replies)
    assert len(connections) <= 1  # For the thread that writes behind the agent.
    assert bedrock.embedded == [EVENT["task"]]


@pytest.mark.parametrize(("model", "status"), [(f"us.{CHAT}", "error"), ("writer.palmyra-x5-v1:0", None)])
def test_converse_plans_when_a_chat_model_is_named(monkeypatch, bedrock, model, status):
    monkeypatch.setenv("CHAT_MODEL_ID", model)
    bedrock.habit = deployment.HABIT
    assert_it_fails_once([handler(each, None) for each in EVENTS])
    assert len(bedrock.conversations) == 2 * len(EVENTS)
    (failed,) = bedrock.conversations[1]["messages"][-1]["content"]
    assert failed["toolResult"].get("status") == status


def lambda_context(seconds_left):
    return SimpleNamespace(aws_request_id="r1", get_remaining_time_in_millis=lambda: seconds_left * 1000)


def test_retries_end_before_the_function_does(monkeypatch, aws, hurried, caplog):
    monkeypatch.setenv("CHAT_MODEL_ID", CHAT)
    monkeypatch.setattr(_clients, "time", SimpleNamespace(monotonic=lambda: hurried.skipped))
    aws.disturb("Converse", lambda: hurried.sleep(10), times=99)
    aws.disturb("Converse", AwsError(429, "ThrottlingException"), times=99)

    assert body_of(handler(EVENT, lambda_context(60)), 500)["request_id"] == "r1"

    assert 2 < aws.calls["Converse"] <= 5
    assert "Throttling" in caplog.text
    aws.calm()
    hurried.sleep(100)
    assert TitanEmbeddings().embed_query("The limit has ended with the invocation.")


@pytest.mark.parametrize(
    ("seconds_left", "calls", "error"), [(1.2, 1, "ReadTimeout"), (0.5, 0, "No time is")]
)
def test_a_silent_model_is_not_waited_for_past_the_functions_time(
    monkeypatch, aws, caplog, seconds_left, calls, error
):
    monkeypatch.setenv("CHAT_MODEL_ID", CHAT)
    monkeypatch.setattr(_clients, "time", SimpleNamespace(monotonic=lambda: 0))
    answer = threading.Event()
    aws.disturb("Converse", lambda: answer.wait(10), times=9)

    reply = handler(EVENT, lambda_context(seconds_left))
    answer.set()

    assert (reply["statusCode"], error in caplog.text) == (500, True)
    assert aws.calls["Converse"] <= calls


def test_the_lesson_carries_over_to_another_release_with_no_bedrock(monkeypatch, aws):
    monkeypatch.delenv("EMBEDDING_MODEL_ID")
    handler(EVENT, None)
    body = body_of(handler(EVENT | {"task": "Deploy billing v7.1"}, None))
    assert body["result"] == {
        "status": "success",
        "answer": "billing v7.1 is live and passed its health check.",
    }
    assert not aws.calls


def test_own_tools_are_remembered_and_leak_no_credential(monkeypatch, bedrock):
    def query(table: str) -> str:
        """Query a table."""
        raise RuntimeError(f"no table {table} at postgresql://u:hunter2secret@db; {os.environ['CRM_TOKEN']}")

    monkeypatch.setenv("CRM_TOKEN", "plain-looking-words")
    monkeypatch.setenv("CHAT_MODEL_ID", CHAT)
    bedrock.habit = {"table": "userz"}
    own = make_handler([query])

    first, second = (own(EVENT | {"task": "count the users"}, None) for _ in range(2))

    assert "no table userz" in body_of(first)["plan"]["steps"][0]["output"]
    assert body_of(second)["recalled_memory_ids"] == [body_of(first)["written_memory_id"]]
    for leak in ("hunter2secret", "plain-looking-words", "Traceback"):
        assert leak not in first["body"] + second["body"]


def test_an_http_event_and_the_default_agent(monkeypatch):
    monkeypatch.setenv("MEMORYFORGE_AGENT_ID", "fallback")
    text = json.dumps({"task": EVENT["task"]})
    for http in ({"body": text}, {"body": base64.b64encode(text.encode()).decode(), "isBase64Encoded": True}):
        assert body_of(handler(http, None))["agent_id"] == "fallback"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (None, "needs a task"),
        ({"task": "x"}, "no agent_id"),
        (EVENT | {"task": 7}, "task must be text"),
        (EVENT | {"agent_id": ""}, "agent_id is empty"),
        (EVENT | {"agent_id": None}, "agent_id must be text"),
        ({"body": "{"}, "not JSON"),
    ],
)
def test_a_bad_event_is_told_why(bad, cause):
    assert cause in body_of(handler(bad, None), 400)["error"]


def test_failures_are_logged_and_not_replied(monkeypatch, aws, caplog):
    monkeypatch.setenv("CHAT_MODEL_ID", CHAT)
    aws.disturb("Converse", AwsError(403, "AccessDeniedException", "role arn:aws:iam::1:role/x"))
    assert body_of(handler(EVENT, None), 500)["error"] == "The agent failed. See the function's log."

    monkeypatch.setenv("DATABASE_URL", f"postgresql://app:swordfish@127.0.0.1:{free_port()}/db")
    assert "127.0.0.1" not in body_of(handler(EVENT, None), 503)["error"]

    assert "AccessDenied" in caplog.text
    assert "127.0.0.1" in caplog.text
    assert "swordfish" not in caplog.text
