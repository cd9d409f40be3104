"""When two calls are the same call, and two errors the same kind of error."""

from unittest import mock

import numpy
import pytest
from langchain_core.tools import tool
from pydantic import BaseModel

from memoryforge_integrations import Guard
from memoryforge_integrations.core.experience.calls import call
from memoryforge_integrations.core.experience.model import lesson


class Line(BaseModel):
    quantity: int


@tool
def pay(amount: int, fee: float = 0, env: str = "prod", lines: list[Line] | None = None, memo: str = ""):
    """Pay."""


def is_held(forge, args):
    return Guard(forge, mode="block").run("Pay", tools=[pay]).check("pay", args).hold


@pytest.mark.parametrize(
    ("taught", "args", "held"),
    [
        ({"amount": 1250}, {"amount": 1250.0}, True),
        ({"amount": 1250}, {"amount": "1250"}, True),
        ({"amount": 1250}, {"amount": "12.50"}, False),
        ({"fee": 2}, {"amount": 1, "fee": "2.0"}, True),
        ({"fee": 2.0}, {"amount": 1, "fee": 2}, True),
        ({"env": "prod"}, {"amount": 1}, True),
        ({"env": "prod"}, {"amount": 1, "env": "test"}, False),
        ({"lines": [{"quantity": 0}]}, {"amount": 1, "lines": [{"quantity": "0"}]}, True),
        ({"memo": 7}, {"amount": 1, "memo": "7"}, False),
    ],
)
def test_a_taught_call_is_held_however_it_is_written(local_forge, taught, args, held):
    local_forge.experience.teach("pay", taught, "Never do that.")
    assert is_held(local_forge, args) is held


@pytest.mark.parametrize(
    "failed", [{"amount": 5}, {"amount": 5, "env": "prod", "fee": 0, "lines": None, "memo": ""}]
)
def test_a_failed_call_is_held_with_or_without_its_defaults(local_forge, failed):
    local_forge.experience.record("pay", failed, error="amount is too small")
    assert is_held(local_forge, {"amount": "5", "env": "prod"})


def test_another_type_is_not_held_when_it_is_the_fix(local_forge):
    local_forge.experience.record("pay", {"amount": "5"}, error="amount must be an integer")
    assert not is_held(local_forge, {"amount": 5})


@pytest.mark.parametrize(
    ("name", "command", "is_a_label"),
    [("Bash", "pytest", True), ("run", "make docs", True), ("todo", "add", False)],
)
def test_a_label_beside_a_command_makes_no_new_call(local_forge, name, command, is_a_label):
    xp = local_forge.experience
    xp.record(name, {"command": command, "description": "Check it"}, error="not allowed")
    again = {"command": command, "description": "See whether all is well"}
    assert xp.check(name, again, false_alarms=0).hold is is_a_label


@pytest.mark.parametrize(
    ("name", "code"), [("add_diagnosis", "E11.9"), ("execute_refund", "R1"), ("tag", ["a"])]
)
def test_a_description_beside_a_code_is_data(local_forge, name, code):
    args = {"code": code, "description": "Type 2"}
    assert local_forge.experience.record(name, args, output="ok").args == args


def test_a_call_that_brings_the_label_that_an_error_asked_for_is_not_held(local_forge):
    run, bare = Guard(local_forge, mode="block").run("Build"), {"command": "make docs"}
    run.record("bash", bare, "Error: 1 validation error for bash\nexplanation\n  Field required")
    assert run.check("bash", bare).hold
    assert not run.check("bash", bare | {"explanation": "Build the docs"}).hold


def test_a_label_can_be_taught(local_forge):
    local_forge.experience.teach("bash", {"reason": "none"}, "Give a real reason.")
    assert local_forge.experience.check("bash", {"command": "make docs", "reason": "none"}).hold


def test_a_call_that_was_taught_with_its_label_by_format_1_is_still_held(local_forge):
    args = {"command": "reboot", "description": "Restart"}
    with mock.patch.object(call, "without_labels", lambda _, args: args):
        local_forge.experience.teach("bash", args, "Never do that.")
    assert local_forge.experience.check("bash", args).hold


PASSAGES = [
    "import time\nimport os",
    "    if x:\n        return `y`",
    "# Don't do this",
    "\n  total = 0",
    "a = b",
]


@pytest.mark.parametrize(
    "error", ["No replacement: old `{}` did not appear in /a.py", "Several matches of '{}' in lines [1, 2]"]
)
def test_errors_that_differ_only_in_the_passage_they_quote_are_one_lesson(local_forge, error):
    for passage in PASSAGES:
        local_forge.experience.record("edit", {"old": passage}, error=error.format(passage))
    assert [each.failures for each in local_forge.experience.lessons()] == [len(PASSAGES)]


def test_a_lesson_whose_id_came_from_an_earlier_signature_goes_on(local_forge):
    xp = local_forge.experience
    with mock.patch.object(lesson, "signature", return_value="as it was"):
        first = xp.record("sh", {"command": "./a.py"}, error="OperationalError: no such table: books")
    second = xp.record("sh", {"command": "./b.py"}, error="OperationalError: no such table: shelves")
    assert second.lesson_id == first.lesson_id


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"anyOf": 5}, 1),
        ({"type": {"name": "int"}}, 1),
        ({"type": "object", "properties": None}, {"x": 1}),
        ({"$ref": "#/definitions/Anything"}, 1),
        ({"default": [1, 2]}, numpy.array([1, 2])),
        ({"type": "number"}, 2**60 + 1),
    ],
)
def test_an_odd_schema_or_value_is_compared_as_it_is(local_forge, schema, value):
    tools = [{"name": "t", "inputSchema": {"properties": {"a": schema}, "definitions": {"Anything": True}}}]
    local_forge.experience.teach("t", {"a": 2**60}, "Never do that.")
    assert not Guard(local_forge).run("Go", tools=tools).check("t", {"a": value}).hold


def test_a_schema_of_an_older_draft_is_followed(local_forge):
    count = {"allOf": [{"$ref": "#/definitions/Count"}]}
    schema = {"properties": {"a": count}, "definitions": {"Count": {"type": "integer"}}}
    local_forge.experience.teach("t", {"a": 7}, "Never do that.")
    assert (
        Guard(local_forge).run("Go", tools=[{"name": "t", "inputSchema": schema}]).check("t", {"a": "7"}).hold
    )


def test_what_an_error_says_after_a_quoted_name_tells_its_kind(local_forge):
    def lesson_of(name, trouble):
        return local_forge.experience.record(
            "open", {"name": name}, error=f"File '{name}' {trouble}"
        ).lesson_id

    assert lesson_of("notes.txt", "not found") == lesson_of("My notes.txt", "not found")
    assert lesson_of("My notes.txt", "not found") != lesson_of("My notes.txt", "is locked")
