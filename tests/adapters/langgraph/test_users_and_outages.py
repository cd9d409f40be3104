import logging

import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.storage.db import database
from tests.faults.relay import Relay
from tests.support.agents import ScriptedModel, call, invoke_sync
from tests.support.databases import scratch_database

SYNC = call("deploy", strategy="sync")


def by_user(runtime):
    return runtime.context["user"]


def test_each_user_has_a_memory_of_their_own(local_forge, build, invoke, world):
    agent = build(local_forge, ScriptedModel(replies=[SYNC, []] * 3), world.tools, namespace=by_user)
    for user in ("ann", "bob", "ann"):
        invoke(agent, "Deploy", context={"user": user})
    assert world.ran == ["sync", "sync"]
    assert [len(local_forge.scope(name).experience.lessons()) for name in ("ann", "bob", "default")] == [
        1,
        1,
        0,
    ]


def test_a_namespace_given_as_text(local_forge, build, world):
    invoke_sync(build(local_forge, ScriptedModel(replies=[SYNC]), world.tools, namespace="ops"), "Deploy")
    assert local_forge.scope("ops").experience.lessons()


@pytest.mark.parametrize("context", [None, {}, {"user": None}, {"user": ""}])
def test_a_missing_user_is_an_error(local_forge, build, invoke, world, context):
    agent = build(local_forge, ScriptedModel(replies=[SYNC]), world.tools, namespace=by_user)
    with pytest.raises(MemoryForgeError, match="found no user"):
        invoke(agent, "Deploy", context=context)
    assert world.ran == []


@pytest.fixture(scope="module")
def unreachable(postgres):
    """A forge whose server no longer answers, and which does not wait for it to come back."""
    with scratch_database(postgres.url) as url, pytest.MonkeyPatch.context() as patch:
        with Relay(url) as relay:
            forge = MemoryForge(relay.url, embeddings=False)
        patch.setattr(database, "_RETRY_SECONDS", 0)
        with forge:
            yield forge


def test_the_agent_goes_on_without_its_database(unreachable, build, world, caplog):
    model = ScriptedModel(replies=[SYNC, call("deploy", strategy="async")])
    with caplog.at_level(logging.WARNING, "memoryforge"):
        state = invoke_sync(build(unreachable, model, world.tools), "Deploy")
    assert (world.ran, state["messages"][-1].content) == (["sync", "async"], "done")
    assert caplog.text.count("goes on without its failure memory") == 1


def test_failing_closed_runs_no_tool(unreachable, build, world):
    with pytest.raises(MemoryForgeError, match="database"):
        invoke_sync(
            build(unreachable, ScriptedModel(replies=[SYNC]), world.tools, fail_closed=True), "Deploy"
        )
    assert world.ran == []


def test_the_agent_goes_on_without_its_embedder(burnt, embeddings, build, invoke, world):
    embeddings.down = True
    invoke(build(burnt, ScriptedModel(replies=[SYNC]), world.tools), "Deploy the cart")
    assert world.ran == []
