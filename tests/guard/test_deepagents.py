"""deepagents: its own tools, and its subagents, which do not inherit their parent's middleware."""

import uuid

import pytest
from deepagents import HarnessProfile, create_deep_agent, register_harness_profile
from deepagents.backends import FilesystemBackend, LocalShellBackend
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import Field

from memoryforge_integrations.langchain import FailureMemoryMiddleware
from tests.support import turns
from tests.support.agents import ScriptedModel, call, invoke_async, invoke_sync

SYNC, ASYNC, DONE = call("deploy", strategy="sync"), call("deploy", strategy="async"), []
HELPER = {"name": "helper", "description": "Deploys.", "system_prompt": "Deploy."}
FORK = {"name": "helper", "description": "Deploys.", "mode": "fork"}


def delegate(to):
    return call("task", description="Deploy the cart", subagent_type=to)


class ProfiledModel(ScriptedModel):
    """A profile lasts as long as the process, so each test has a provider of its own."""

    provider: str = Field(default_factory=lambda: uuid.uuid4().hex)

    def _get_ls_params(self, **_):
        return {"ls_provider": self.provider}


@pytest.fixture
def model():
    return ProfiledModel(replies=[])


@pytest.fixture
def build(local_forge, model, world):
    profile = HarnessProfile(extra_middleware=[FailureMemoryMiddleware(local_forge)])
    register_harness_profile(model.provider, profile)
    return lambda *subagents, **options: create_deep_agent(model, world.tools, subagents=subagents, **options)


def test_execute_and_the_file_tools(local_forge, build, model, folder):
    agent = build(backend=LocalShellBackend(folder, env={"PATH": "/usr/bin:/bin"}))
    sound = [
        *(call("execute", command=each) for each in ("grep coffee menu.txt", "cat app.log")),
        call("read_file", file_path="/app.log"),
        call("grep", pattern="coffee"),
    ]
    mistakes = [
        *(call("execute", command=each) for each in ("ls --colour-me", "gti status")),
        call("read_file", file_path="/a.txt"),
    ]
    for replies in (sound, mistakes) * 2:
        model.replies += replies
        invoke_sync(agent, "Look around")
    lessons = local_forge.experience.lessons()
    assert sorted(str(each.args) for each in lessons) == sorted(str(each["args"]) for each in mistakes)
    assert [each.failures for each in lessons] == [1, 1, 1]
    assert len(turns.receipts(local_forge, "held")) == 3


@pytest.mark.filterwarnings("ignore:.*forked subagents")
@pytest.mark.parametrize(
    ("specs", "invoke"),
    [([], invoke_sync), ([HELPER], invoke_async), ([FORK], invoke_sync)],
    ids=["general-purpose", "custom", "fork"],
)
def test_a_subagent_learns_and_is_held(local_forge, build, model, world, specs, invoke):
    agent = build(*specs)
    for _ in range(2):
        model.replies += [delegate("helper" if specs else "general-purpose"), SYNC, ASYNC, DONE]
        invoke(agent, "Release the cart")
    model.replies += [SYNC]  # The parent has learned it too.
    invoke(agent, "Release the cart")
    assert world.ran == ["sync", "async", "async"]
    assert [(each.failures, each.fix) for each in local_forge.experience.lessons()] == [(1, ASYNC["args"])]


@pytest.mark.parametrize("invoke", [invoke_sync, invoke_async])
def test_parallel_subagents_are_each_a_run(local_forge, build, model, world, invoke):
    turns.middleware(local_forge, world.tools, SYNC)
    own = {name: ProfiledModel(replies=[SYNC], provider=model.provider) for name in ("left", "right")}
    specs = [HELPER | {"name": name, "model": each} for name, each in own.items()]
    model.replies += [[delegate("left"), delegate("right")]]
    invoke(build(*specs), "Release the cart")
    assert world.ran == ["sync"]  # The second is not taken for the first insisting.
    assert len({each.run for each in turns.receipts(local_forge, "held")}) == 2


@pytest.mark.parametrize("delegated", [False, True], ids=["parent", "subagent"])
def test_a_person_reviews_calls(local_forge, build, model, world, delegated):
    agent = build(interrupt_on={"deploy": True}, checkpointer=InMemorySaver())

    def turn(thread, decision):
        config = {"configurable": {"thread_id": thread}}
        model.replies += [delegate("general-purpose"), SYNC] if delegated else [SYNC]
        assert "__interrupt__" in invoke_sync(agent, "Release the cart", config=config)
        state = invoke_sync(agent, Command(resume={"decisions": [decision]}), config=config)
        assert "__interrupt__" not in state
        return world.ran, [lesson.failures for lesson in local_forge.experience.lessons()]

    assert turn("1", {"type": "reject", "message": "Error: not today"}) == ([], [])
    assert turn("2", {"type": "approve"}) == (["sync"], [1])
    assert turn("3", {"type": "approve"}) == (["sync"], [1])  # The guard comes after the person.
    assert len(turns.receipts(local_forge, "held")) == 1


def test_the_general_subagent_is_otherwise_as_it_would_be(build, model, folder, world):
    (skill := folder / "skills" / "brewing").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: brewing\ndescription: How to brew tea.\n---\nBoil water.")
    options = {"backend": FilesystemBackend(folder, virtual_mode=True), "skills": ["/skills/"]}
    bare = ScriptedModel(replies=[])
    for each, agent in [(model, build(**options)), (bare, create_deep_agent(bare, world.tools, **options))]:
        each.replies += [delegate("general-purpose")]
        invoke_sync(agent, "Release the cart")
    assert "brewing" in model.prompts[1][0].text == bare.prompts[1][0].text


def test_the_middleware_may_be_listed_for_each_agent_instead(local_forge, world):
    turns.middleware(local_forge, world.tools, SYNC)
    model = ScriptedModel(replies=[delegate("helper"), SYNC, DONE, SYNC])
    memory = [FailureMemoryMiddleware(local_forge)]
    agent = create_deep_agent(
        model, world.tools, middleware=memory, subagents=[HELPER | {"middleware": memory}]
    )
    invoke_sync(agent, "Release the cart")
    assert (world.ran, len(turns.receipts(local_forge, "held"))) == (["sync"], 2)
