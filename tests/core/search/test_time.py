"""Searching by time: `since`, `until`, and the phrases in a question."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from memoryforge_integrations import InvalidInputError
from memoryforge_integrations.core.search.time_phrases import asked_about
from memoryforge_integrations.core.util import clock

NOW = datetime(2026, 6, 17, 15, tzinfo=UTC)  # A Wednesday.


@pytest.fixture(autouse=True)
def now(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def event(forge, text, days_ago):
    forge.remember(text, kind="episodic", created_at=NOW - timedelta(days=days_ago))


def found(forge, query, **options):
    return [match.memory.text for match in forge.recall(query, **options)]


@pytest.mark.parametrize(
    ("query", "since", "until"),
    [
        ("What did we talk about yesterday?", "2026-06-16", "2026-06-17"),
        ("what happened the day before yesterday", "2026-06-15", "2026-06-16"),
        ("What did I ask this morning?", "2026-06-17", "2026-06-18"),
        ("Where was I three days ago?", "2026-06-14", "2026-06-15"),
        ("What did you suggest a few days ago?", "2026-06-12", "2026-06-16"),
        ("Summarise last week", "2026-06-08", "2026-06-15"),
        ("What have we decided this month?", "2026-06-01", "2026-07-01"),
        ("What did I do last weekend?", "2026-06-13", "2026-06-15"),
        ("What did I buy in the last 10 days?", "2026-06-07T15:00", "2026-06-18"),
        ("What did I say on Monday?", "2026-06-15", "2026-06-16"),
        ("What did I say last Wednesday?", "2026-06-10", "2026-06-11"),
        ("Where did I go in March?", "2026-03-01", "2026-04-01"),
        ("Where did I go in December?", "2025-12-01", "2026-01-01"),
        ("Where did I go last June?", "2025-06-01", "2025-07-01"),
        ("What broke? What did we deploy in May 2024?", "2024-05-01", "2024-06-01"),
        ("What happened on March 3rd?", "2026-03-03", "2026-03-04"),
        ("What happened on the 3rd of March, 2025?", "2025-03-03", "2025-03-04"),
        ("What happened on 2026-02-01?", "2026-02-01", "2026-02-02"),
        ("What has been deployed since Monday?", "2026-06-15", "2026-06-18T15:00"),
        ("deploys last year", "2025-01-01", "2026-01-01"),
    ],
)
def test_the_period_that_a_question_names(query, since, until):
    assert asked_about(query, NOW) == tuple(
        datetime.fromisoformat(f"{each}").astimezone() for each in (since, until)
    )


@pytest.mark.parametrize(
    "query",
    [
        "May I deploy?",
        "Did you say that I may deploy?",
        "Did the soldiers march?",
        "What should I cook today?",
        "I was ill yesterday. What should I eat?",
        "What can I make with the fish that I bought yesterday?",
        "Book a table on Friday",
        "What did I do on February 30?",
        "What did I do in the last week of the project?",
    ],
)
def test_a_query_that_looks_back_on_no_period(query):
    assert asked_about(query, NOW) is None


@pytest.mark.parametrize("mode", ["hybrid", "text"])
def test_yesterdays_events_come_first(forge, mode):
    event(forge, "We did talk about the budget yesterday", 300)
    for number in range(60):
        event(forge, f"We talk about item {number}", 10 + number)
    event(forge, "Planned the trip to Oslo", 1)
    assert found(forge, "What did we talk about yesterday?", mode=mode, k=1) == ["Planned the trip to Oslo"]


def test_an_event_counts_for_the_period_that_it_speaks_of(forge):
    event(forge, "I went to Oslo", 200)
    event(forge, "I went to Rome in March", 2)
    event(forge, "Paid the rent", 95)
    assert found(forge, "Where did I go in March?", k=1) == ["I went to Rome in March"]


def test_a_fact_is_not_ranked_by_when_it_was_stored(forge):
    forge.remember("Revenue was 5 million in March")
    forge.remember("Revenue is reported in euros", created_at=datetime(2026, 3, 5, tzinfo=UTC))
    assert found(forge, "What was the revenue in March?", k=1) == ["Revenue was 5 million in March"]


@pytest.mark.parametrize("mode", ["hybrid", "vector", "text"])
def test_since_and_until(forge, mode):
    for days_ago in range(60):
        event(forge, f"deploy {days_ago}", days_ago)
    since, until = NOW - timedelta(days=41), NOW - timedelta(days=39)
    assert sorted(found(forge, "deploy", mode=mode, since=since, until=until)) == ["deploy 40", "deploy 41"]
    with pytest.raises(InvalidInputError, match="until has no time zone"):
        forge.recall("deploy", until=until.replace(tzinfo=None))


def test_equal_scores_go_to_the_newer(forge):
    for id, days_ago in (("a", 3), ("b", 1), ("c", 2)):
        forge.remember("The room is booked", id=id, created_at=NOW - timedelta(days=days_ago))
    assert [match.memory.id for match in forge.recall("room")] == ["b", "c", "a"]


@pytest.mark.parametrize("mode", ["hybrid", "text", "vector"])
def test_of_hundreds_of_equal_events_the_newest_are_found(forge, mode):
    forge.remember_many({"text": "Backup done", "kind": "episodic", "id": f"{n:03}"} for n in range(300))
    forge.remember_many({"text": f"Lunch {n}"} for n in range(30))
    assert [each.memory.id for each in forge.recall("backup done", k=2, mode=mode)] == ["299", "298"]
