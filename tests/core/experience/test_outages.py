"""Outages and flaky tools: the service's trouble must not hold calls for long. See docs/guard.md."""

import email.utils
import random
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from memoryforge_integrations import Guard

PDF = ("render", {"format": "pdf"})
TRANSIENT = [TimeoutError("timed out"), "HTTP 429 Too Many Requests", "status code 503"]


@pytest.fixture
def xp(local_forge):
    return local_forge.experience


@pytest.mark.parametrize(("error", "minutes"), [("503 Service Unavailable", 1), ("binary missing", 60)])
def test_calls_that_fail_together_are_one_event(xp, advance_time, error, minutes):
    for run in range(8):
        xp.record(*PDF, error=error, run=str(run))
    advance_time(minutes=minutes, seconds=-5)
    assert xp.check(*PDF, run="early").hold
    advance_time(seconds=6)
    assert not xp.check(*PDF, run="late").hold


@pytest.mark.parametrize("error", TRANSIENT)
def test_a_long_outage_holds_for_a_minute_after_its_last_failure(xp, advance_time, error):
    for attempt in range(60):
        advance_time(seconds=20)
        xp.record(*PDF, error=error, run=str(attempt))
    assert xp.check(*PDF).hold
    advance_time(seconds=61)
    assert not xp.check(*PDF).hold


def test_any_success_ends_an_outage_but_not_a_call_that_alone_keeps_failing(xp, advance_time):
    for cooldown in (0, 120, 240):
        xp.record(*PDF, error="500 Internal Server Error")
        assert xp.check(*PDF).hold
        xp.record("render", {"format": "png"}, output="done")
        advance_time(seconds=max(cooldown - 5, 0))
        assert xp.check(*PDF).hold is bool(cooldown)
        advance_time(seconds=6 if cooldown else 61)
        assert not xp.check(*PDF).hold


def test_an_outage_is_told_by_the_record_in_any_language(xp, advance_time):
    calls = [("render", {"page": page}) for page in range(3)]
    for call in calls:
        xp.record(*call, output="done")
    for run in "abc":
        for call in calls:
            xp.record(*call, error="Dienst gestört", run=run)
    assert xp.check(*calls[0], run="next").hold
    advance_time(seconds=61)
    assert not xp.check(*calls[0], run="later").hold


@pytest.mark.parametrize(
    ("result", "seconds"),
    [
        (lambda: httpx.Response(429, headers={"Retry-After": "600"}), 600),
        (lambda: httpx.Response(503, headers={"retry-after": "10"}), 10),
        (lambda: httpx.Response(503, headers={"Retry-After": in_five_minutes()}), 300),
        (lambda: {"ok": False, "error": "ratelimited", "retry_after": 20}, 20),
        (lambda: "Error: Rate limit reached. Please try again in 1m30s.", 90),
        (lambda: "Error: too many requests, retry after 5 minutes", 300),
        (lambda: httpx.Response(429, headers={"Retry-After": "600"}, text="Try again in a moment"), 600),
        (lambda: {"ok": False, "error": "ratelimited", "retry_after_ms": 20_000}, 20),
        (lambda: {"error": {"code": 429, "retryDelay": "200s"}}, 200),
        (lambda: "Error: rate limit. Please wait 2 minutes and 30 seconds.", 150),
        (lambda: "Error: rate limit, try again in about 2 days", 86400),
        (
            lambda: "Error: rate limit, retry after " + (datetime.now(UTC) + timedelta(hours=2)).isoformat(),
            7200,
        ),
        (lambda: f"Error: rate limit, retry after {datetime.now(UTC).timestamp() + 300:.0f}", 300),
    ],
)
def test_retry_after_is_honoured(local_forge, advance_time, result, seconds):
    guard = Guard(local_forge, mode="block")
    guard.run("Print").record(*PDF, "done")
    guard.run("Print").record(*PDF, result())
    advance_time(seconds=seconds - 5)
    assert guard.run("Print").check(*PDF).hold
    advance_time(seconds=6)
    assert not guard.run("Print").check(*PDF).hold


def in_five_minutes():
    return email.utils.format_datetime(datetime.now(UTC) + timedelta(minutes=5), usegmt=True)


# With seed 8, three calls fail at their first tries, and are held until the tool is known to be flaky.
@pytest.mark.parametrize(("seed", "share"), [(0, 0.04), (1, 0.04), (2, 0.04), (8, 0.07)])
def test_a_flaky_tools_good_calls_are_not_held(xp, seed, share):
    chance, good, held = random.Random(seed), 0, 0
    for attempt in range(600):
        args, run, works = {"report": chance.choice("abcde")}, str(attempt), chance.random() > 0.3
        good += works
        if xp.check("fetch", args, run=run).hold:
            held += works
        else:
            xp.record("fetch", args, run=run, error=None if works else "Unexpected EOF")
    assert held <= share * good

    for run in "abcde":
        xp.record("fetch", {"report": "z"}, run=run, error="Unexpected EOF")
    assert xp.check("fetch", {"report": "z"}, run="next").hold


def test_one_users_long_wait_holds_others_for_a_minute(local_forge, advance_time):
    guard = Guard(local_forge, mode="block")
    guard.run("Print", user="ann").record(*PDF, "Error: rate limit, try again in 20h")
    advance_time(seconds=61)
    assert [guard.run("Print", user=user).check(*PDF).hold for user in ("ann", "bob")] == [True, False]


@pytest.mark.parametrize(("error", "is_held"), [("Connection closed", False), ("invalid format", True)])
def test_a_call_that_used_to_work_is_soon_tried_again_if_its_error_gives_no_reason(
    xp, advance_time, error, is_held
):
    xp.record(*PDF, output="done")
    for run in "ab":
        xp.record(*PDF, error=error, run=run)
    assert xp.check(*PDF).hold
    advance_time(seconds=61)
    assert xp.check(*PDF).hold is is_held
