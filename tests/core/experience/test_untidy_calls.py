"""Secrets never reach the database, and no argument breaks the agent."""

import dataclasses
from datetime import UTC, datetime

import numpy as np
import pytest

from memoryforge_integrations import MemoryForge

# Put together here, so that no scanner takes this file for a leak.
SHAPES = [
    "sk-" + "proj-" + "a1B2" * 10,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "ghp" + "_" + "x9Y8" * 9,
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0In0." + "c2lnbmF0dXJlLXBhcnQ",
]
S = "Zq8vLmT4xw9Kp2"
LEAKS = [
    ({"password": "hunter2!x"}, "hunter2!x"),
    ({"headers": {"X-Api-Key": "plain-value"}}, "plain-value"),
    ({"clientSecret": "open sesame"}, "open sesame"),
    ({"dsn": "postgresql://app:s3cr3tpw@db/x"}, "s3cr3tpw"),
    ({"command": "mysql --password=tr0ub4dor -e 'select 1'"}, "tr0ub4dor"),
    *(
        (args, S)
        for args in [
            {"headers": {"Authorization": f"Token {S}"}},
            {"headers": {"Cookie": f"sid={S}; theme=dark"}},
            {"env": [{"name": "DB_PASSWORD", "value": S}]},
            {"headers": [["X-Api-Key", S]]},
            {"argv": ["tool", "--password", S]},
            {"master_key": S},
            {"command": f"mysql -u root -p{S} shop"},
            {"command": f"sshpass -p {S} ssh host"},
            {"command": f"export DB_PASS={S}"},
            {"url": f"https://example.com/a?key={S}"},
            {"target": f"AccountName=a;AccountKey={S};"},
        ]
    ),
    *(({"note": f"use {shape} today"}, shape) for shape in SHAPES),
]


@pytest.mark.parametrize(("args", "secret"), LEAKS)
def test_a_secret_is_stored_nowhere_even_where_it_is_echoed(tmp_path, args, secret):
    with MemoryForge(tmp_path / "memory.db", embeddings=False) as forge:
        xp = forge.experience
        xp.record(
            "login", args | {"user": "ann"}, error=f"rejected {secret!r}", task=f"Use {secret}", run="1"
        )
        xp.record("login", args | {"user": "Ann"}, output=f"welcome, {secret}", run="1")
        assert xp.check("login", args | {"user": "ann"}, run="2").hold
        xp.teach("login", args, f"Stop sending {secret}.")
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"rejected" in stored
    assert secret.encode() not in stored


def test_a_secret_of_an_earlier_call_is_redacted_for_the_rest_of_its_run(local_forge):
    context = {"task": f"Log in with {S} and deploy", "run": "1"}
    local_forge.experience.record("login", {"password": S}, output="ok", **context)
    outcome = local_forge.experience.record("deploy", {}, error=f"{S} may not deploy", **context)
    assert S not in str(outcome)


def test_ordinary_arguments_are_left_alone(local_forge):
    args = {"max_tokens": 100, "page_token": "abc123", "author": "Ann", "key": "color", "passenger": "Bob"}
    args |= {"columns": ["password", "email"], "tags": [{"name": "team", "value": "red"}]}
    assert local_forge.experience.record("t", args, output="ok").args == args


def test_a_corrected_password_is_not_held_and_a_redacted_fix_is_not_applied(local_forge):
    xp = local_forge.experience
    xp.record("login", {"password": "wrong-one"}, error="denied")
    assert not xp.check("login", {"password": "right-one"}).hold
    xp.teach("sync", {}, "Sign in.", fix={"api_key": "k-12345"})
    assert xp.adapt_plan({"tool": "sync", "args": {}}, "Sync")["args"] == {}


class Hostile:
    def __str__(self):
        raise RuntimeError


def test_any_arguments_are_recorded_and_recognised(forge):
    cycle, deep = {}, []
    cycle["self"] = cycle
    for _ in range(5000):
        deep = [deep]
    point = dataclasses.make_dataclass("Point", ["x"])(1)
    odd = ["bad\x00frame", "\ud800", b"\xff\x00", float("nan"), 10**5000, {1, "a"}, {(1, 2): 3}, np.zeros(3)]
    odd += [datetime(2026, 1, 1, tzinfo=UTC), point, object(), Hostile(), cycle, deep, "x" * 2_000_000]
    odd += [list(range(100_000))]
    for number, value in enumerate(odd):
        for args in ({"value": value}, value):
            outcome = forge.experience.record(f"t{number}", args, error=ValueError(value), task="bad\x00task")
            assert len(str(outcome)) < 20_000
            assert forge.experience.check(f"t{number}", args, run="run\x00").hold


def test_a_nul_is_replaced(forge):
    forge.experience.record("t", {"a\x00": "bad\x00frame"}, error="bad\x00frame")
    (lesson,) = forge.experience.lessons()
    assert (lesson.args, lesson.error) == ({"a\ufffd": "bad\ufffdframe"}, "bad\ufffdframe")


def test_long_calls_that_differ_only_past_the_cut_are_not_the_same_call(local_forge):
    local_forge.experience.record("write", {"text": "a " * 50_000 + "1"}, error="syntax error")
    assert not local_forge.experience.check("write", {"text": "a " * 50_000 + "2"}, false_alarms=0).hold
