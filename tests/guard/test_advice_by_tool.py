"""The rules for tools' descriptions, where no task tells which of them are needed."""

import pytest

from memoryforge_integrations import Guard

TOOLS = ["deploy", "refund", "bash", "run_sql", "report"]


@pytest.fixture
def learn(local_forge):
    def learned(tool, *calls):
        run = Guard(local_forge).run("")
        for args, result in calls:
            run.record(tool, args, result)

    return learned


@pytest.fixture
def advice(local_forge):
    return lambda **options: Guard(local_forge, **options).run("", id="now", tools=TOOLS).advice_by_tool()


def test_each_tool_gets_its_own_rules_with_receipts(local_forge, learn, advice):
    learn("deploy", ({"strategy": "sync"}, "Error: unsupported strategy"), ({"strategy": "async"}, "ok"))
    learn(
        "run_sql",
        ({"sql": "SELECT city FROM shops"}, "Error: no such column: city"),
        ({"sql": "SELECT town FROM shops"}, "Leeds"),
    )
    local_forge.experience.teach("elsewhere", {}, "Never.")

    assert advice() == {
        "deploy": "In deploy, use strategy async instead of sync.",
        "run_sql": "In run_sql, use town instead of city.",
    }
    assert len(local_forge.experience.receipts("now")) == 2
    assert advice(exclude=["deploy"]).keys() == {"run_sql"}
    assert advice(mode="observe") == advice(k=0) == {}


def test_a_tools_own_words_stay_out(local_forge, learn, advice):
    learn("refund", ({"amount": 19.99}, "Error: invalid amount, must be an integer number of cents"))

    assert "cents" in local_forge.experience.lessons()[0].rule
    assert advice() == {}


def test_a_shell_gets_only_what_was_taught(local_forge, learn, advice):
    learn("bash", ({"command": "pytest -q"}, "bash: pytest: command not found\nExit code: 127"))
    assert "not installed" in local_forge.experience.lessons()[0].rule
    local_forge.experience.teach("bash", {"command": "make"}, "In bash, build with just.")

    assert advice() == {"bash": "In bash, build with just."}


def test_a_fix_that_may_have_given_up_the_request_stays_out(local_forge, learn, advice):
    learn("report", ({"format": "csv"}, "Error: nothing came of it"), ({"format": "json"}, "ok"))

    assert "json instead of csv" in local_forge.experience.lessons()[0].rule
    assert advice() == {}


def test_taught_rules_come_first_and_k_is_for_each_tool(local_forge, learn, advice):
    learn("deploy", ({"strategy": "sync"}, "Error: unsupported strategy"), ({"strategy": "async"}, "ok"))
    local_forge.experience.teach("deploy", {"day": "friday"}, "Never deploy on a Friday.")
    local_forge.experience.teach("refund", {"amount": 0}, "Never refund nothing.")

    assert advice(k=1) == {"deploy": "Never deploy on a Friday.", "refund": "Never refund nothing."}
