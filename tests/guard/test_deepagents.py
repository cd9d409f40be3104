"""deepagents: its own tools, and its subagents, which do not inherit their parent's middleware."""

import pytest
from deepagents import HarnessProfile, create_deep_agent, register_harness_profile
from deepagents.backends import FilesystemBackend, LocalShellBackend
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from memoryforge_integrations.langchain import FailureMemoryMiddleware
from tests.support import turns
from tests.support.agents import ScriptedModel, World, call, invoke_async, invoke_sync

SYNC, ASYNC, DONE = call("deploy", strategy="sync"), call("deploy", strategy="async"), []
HELPER = {"name": "helper", "description": "Deploys.", "system_prompt": "Deploy."}
FORK = {"name": "helper", "description": "Deploys.", "mode": "fork"}


def delegate(to):
    return call("task", description="Deploy the cart", subagent_type=to)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def model():
    return ScriptedModel(replies=[])


@pytest.fixture
def build(local_forge, model, world):
    def build(*subagents, **options):
        memory = FailureMemoryMiddleware(local_forge)
        subagents = memory.subagents(subagents)
        return create_deep_agent(model, world.tools, middleware=[memory], subagents=subagents, **options)

    return build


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
    specs = [HELPER | {"name": name, "model": ScriptedModel(replies=[SYNC])} for name in ("left", "right")]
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


def test_a_subagent_that_is_built_elsewhere_or_guarded_already_is_left_alone(local_forge, model):
    memory, own = FailureMemoryMiddleware(local_forge), FailureMemoryMiddleware(local_forge, mode="block")
    specs = [
        {"name": "general-purpose", "description": "Compiled.", "runnable": create_agent(model)},
        {"name": "remote", "description": "Remote.", "graph_id": "remote"},
        HELPER | {"middleware": [own]},
    ]
    assert memory.subagents(specs) == specs


@pytest.fixture
def prompt_of_the_general_subagent(folder, world):
    (skill := folder / "skills" / "brewing").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: brewing\ndescription: How to brew tea.\n---\nBoil water.")

    def prompt(model, **options):
        backend = FilesystemBackend(folder, virtual_mode=True)
        model.replies += [delegate("general-purpose"), SYNC]
        model.prompts.clear()
        invoke_sync(create_deep_agent(model, world.tools, backend=backend, **options), "Release the cart")
        return model.prompts[1][0].text

    return prompt


def test_the_general_subagent_keeps_its_prompt_and_takes_skills_by_its_name(
    local_forge, model, prompt_of_the_general_subagent
):
    prompt, memory, skills = (
        prompt_of_the_general_subagent,
        FailureMemoryMiddleware(local_forge),
        ["/skills/"],
    )
    assert prompt(model, subagents=memory.subagents()) == prompt(model)
    subagents = memory.subagents([{"name": "general-purpose", "skills": skills}])
    assert prompt(model, skills=skills, subagents=subagents) == prompt(model, skills=skills)


class ProfiledModel(ScriptedModel):
    """A profile lasts as long as the process, so it is for a provider that no other test has."""

    def _get_ls_params(self, **_):
        return {"ls_provider": "profiled"}


def test_a_harness_profile_guards_them_all_and_changes_nothing_else(
    local_forge, model, world, prompt_of_the_general_subagent
):
    prompt, profiled = prompt_of_the_general_subagent, ProfiledModel(replies=[])
    register_harness_profile(
        "profiled", HarnessProfile(extra_middleware=[FailureMemoryMiddleware(local_forge)])
    )
    assert "brewing" in prompt(profiled, skills=["/skills/"]) == prompt(model, skills=["/skills/"])
    world.ran.clear()
    profiled.replies += [delegate("helper"), SYNC, DONE, SYNC]
    invoke_sync(create_deep_agent(profiled, world.tools, subagents=[HELPER]), "Release the cart")
    assert (world.ran, len(turns.receipts(local_forge, "held"))) == ([], 2)
