import json

import pytest
from langchain_core.tools import ToolException, tool

from memoryforge_integrations.demo.deployment import ADVICE, FIX, HABIT
from memoryforge_integrations.demo.stand_in import StandInModel
from tests.support.agents import invoke_sync, middleware_agent, results
from tests.support.cli import memoryforge, memoryforge_process


def test_the_agent_fails_once_with_memory_and_always_without(url, tmp_path):
    report = json.loads(
        memoryforge("demo", "--json", "--url", url, "--embeddings", "none", cwd=tmp_path).stdout
    )
    first, *later = report["with_memory"]
    assert (first["strategy"], first["succeeded"]) == ("synchronous_deployment", False)
    assert [(run["strategy"], run["succeeded"], run["recalled_memory_ids"]) for run in later] == [
        ("async_job_with_health_check", True, [first["written_memory_id"]])
    ] * 4
    assert [run["succeeded"] for run in report["without_memory"]] == [False] * 5


@pytest.mark.parametrize("run", [memoryforge, pytest.param(memoryforge_process, marks=pytest.mark.long)])
def test_by_default_it_names_the_stand_in_and_leaves_no_file(tmp_path, run):
    shown = run("demo", cwd=tmp_path).stdout
    assert "stand-in" in shown
    assert ["Run", "With", "MemoryForge", "Without"] in map(str.split, shown.splitlines())
    assert "4 of 5 with memory, 0 of 5 without" in shown
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_model_is_a_plain_error(tmp_path):
    done = memoryforge("demo", "--model", "nobody:nothing", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: The model nobody:nothing cannot be used")


@pytest.mark.parametrize(("fix", "result"), [("steep", "poured"), ("fry", "scalded")])
def test_the_stand_in_applies_whatever_fix_it_is_given(local_forge, fix, result):
    tried = []

    @tool
    def brew(method: str) -> str:
        """Make tea."""
        tried.append(method)
        if method != "steep":
            raise ToolException("scalded")
        return "poured"

    brew.handle_tool_error = True
    agent = middleware_agent(local_forge, StandInModel(tool="brew", args={"method": "boil"}), [brew])
    invoke_sync(agent, "Make tea")
    local_forge.experience.teach("brew", {"method": "boil"}, "Try another way.", fix={"method": fix})
    assert results(invoke_sync(agent, "Make tea"))[-1].content == result
    assert tried == ["boil", fix]


def test_a_call_that_follows_a_taught_fix_is_not_held_for_resembling_the_failure(local_forge):
    xp = local_forge.experience
    xp.record("deploy", HABIT, error="The deployment of checkout-service timed out.", run="1")
    xp.teach("deploy", HABIT, ADVICE, fix=FIX)

    assert xp.check("deploy", HABIT, run="2").hold
    assert not xp.check("deploy", HABIT | FIX, run="2").hold
