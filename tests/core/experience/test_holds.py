"""The guard's rules, one by one. See docs/guard.md."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from memoryforge_integrations import MemoryForgeError

PDF = ("render", {"format": "pdf"})


@pytest.fixture
def xp(forge):
    return forge.experience


def held(xp, tool, args, **options):
    return xp.check(tool, args, **options).hold


@pytest.mark.parametrize("false_alarms", [0, 0.02])
def test_a_call_that_never_worked_is_held_from_its_first_failure(xp, false_alarms):
    assert not held(xp, *PDF)
    outcome = xp.record(*PDF, error="binary missing")
    verdict = xp.check(*PDF, false_alarms=false_alarms)
    assert (verdict.hold, [lesson.id for lesson in verdict.lessons]) == (True, [outcome.lesson_id])
    assert "binary missing" in verdict.message


def test_other_calls_are_not_held_on_day_one(xp):
    xp.record("weather", {"city": "Atlantis", "units": "metric"}, error="unknown city 'Atlantis'")
    assert not held(xp, "weather", {"city": "Paris", "units": "metric"})
    assert not held(xp, "forecast", {"city": "Atlantis", "units": "metric"})


def test_the_order_of_arguments_is_no_difference(xp):
    xp.record("copy", {"from": "a", "to": "b"}, error="denied")
    assert held(xp, "copy", {"to": "b", "from": "a"})


def test_one_failure_of_a_call_that_usually_works_is_a_blip(xp):
    for _ in range(5):
        xp.record(*PDF, output="ok")
    xp.record(*PDF, error="font cache corrupt")
    assert not held(xp, *PDF)
    xp.record(*PDF, error="font cache corrupt")
    assert held(xp, *PDF)


def test_an_outage_is_no_lesson_once_it_has_passed(xp, advance_time):
    xp.record(*PDF, error="503 Service Unavailable", task="Print the report")
    advance_time(minutes=2)
    assert xp.advise("Print the report") == []


def test_another_success_in_the_run_lifts_the_hold_for_that_run(xp):
    xp.record("orders", {}, error="no shop selected", run="mine")
    xp.record("login", {}, output="ok", run="theirs")
    assert held(xp, "orders", {}, run="mine")
    xp.record("login", {}, output="ok", run="mine")
    assert not held(xp, "orders", {}, run="mine")
    assert held(xp, "orders", {}, run="theirs")


@pytest.mark.parametrize(
    ("error", "step", "lifted"),
    [
        ("HTTP 401", ("login", {}), True),
        ("FAILED test_cart.py\n2 failed, 40 passed", ("edit", {"patch": "b"}), True),
        ("no such file: out.csv", ("write", {"path": "out.csv"}), True),
        ("no such file: out.csv", ("write", {"path": "other.csv"}), False),
        ("HTTP 401", ("edit", {"patch": "a"}), False),
        ("unsupported format", ("login", {}), False),
    ],
)
def test_a_later_run_that_takes_the_missing_step_is_not_held(local_forge, error, step, lifted):
    xp, call = local_forge.experience, ("use", {"path": "out.csv"})
    xp.record("edit", {"patch": "a"}, output="ok", run="first")
    xp.record(*call, error=error, run="first")
    assert held(xp, *call, run="second")
    xp.record(*step, output="ok", run="second")
    assert held(xp, *call, run="second") is not lifted


def test_one_failure_that_cleared_does_not_excuse_every_call_with_that_error(xp):
    xp.record("read", {"path": "out.csv"}, error="no such file", run="1")
    xp.record("read", {"path": "out.csv"}, output="ok", run="1")
    xp.record("read", {"path": "ghost.txt"}, error="no such file", run="2")
    assert held(xp, "read", {"path": "ghost.txt"}, run="3")
    xp.record("read", {"path": "ghost.txt"}, error="no such file", run="2")
    assert held(xp, "read", {"path": "ghost.txt"}, run="2")


@pytest.mark.parametrize(
    ("error", "held_for"),
    [
        ("Job is running", None),
        ("Status: RUNNING", None),
        ("Report is being generated", None),
        ("HTTP 425 Too Early", None),
        ("ResourceExhausted: 429 Quota exceeded", "a minute"),
        ("APIError: 529", "a minute"),
        ("ApiException: (503)\nReason: Unavailable", "a minute"),
        ("<html><head><title>502 Bad Gateway</title></head>", "a minute"),
        ('{"error": {"code": "rate_limit_exceeded"}}', "a minute"),
        ("database is locked", "a minute"),
        ("Invalid status 'in_progress'; must be one of open, closed", "an hour"),
        ("Cannot cancel order: status is pending", "an hour"),
        ("fatal: rebase in progress", "an hour"),
        ("no such column: rate_limit", "an hour"),
        ("Error: 512 characters is the maximum", "an hour"),
    ],
)
def test_how_long_each_kind_of_error_holds(local_forge, advance_time, error, held_for):
    xp = local_forge.experience
    xp.record(*PDF, error=error)
    at_once = held(xp, *PDF)
    advance_time(minutes=2)
    assert ("an hour" if held(xp, *PDF) else "a minute" if at_once else None) == held_for


def test_a_tool_for_waiting_is_not_held_within_its_run_whatever_it_says(xp):
    xp.record("getExportStatus", {"job": 1}, error="code E17", run="1")
    assert [held(xp, "getExportStatus", {"job": 1}, run=run) for run in "12"] == [False, True]


def test_a_taught_lesson_tells_redacted_and_cut_values_apart(local_forge):
    xp, long = local_forge.experience, "a " * 3000
    xp.teach("swap", {"token": "usdc"}, "Use capitals.", fix={"token": "USDC"})
    xp.teach("write", {"text": long + "1"}, "Not this one.")
    assert [held(xp, "swap", {"token": each, "amount": 1}) for each in ("usdc", "USDC")] == [True, False]
    assert [held(xp, "write", {"text": long + end}) for end in "12"] == [True, False]


def test_test_edit_test_is_never_held(xp):
    for run in map(str, range(4)):
        for attempt in range(3):
            assert not held(xp, "shell", {"command": "pytest"}, run=run)
            error = None if attempt == 2 else f"{2 - attempt} failed, 40 passed"
            xp.record("shell", {"command": "pytest"}, error=error, run=run)
            xp.record("edit", {"path": "app.py", "patch": f"{run}.{attempt}"}, output="ok", run=run)


@pytest.mark.parametrize(
    ("error", "sleeps"), [("job is not ready yet", False), ("404: no such export", True)]
)
def test_polling_is_never_held(xp, error, sleeps):
    for job in ("job-1", "job-2", "job-3"):
        for attempt in range(4):
            assert not held(xp, "result", {"job": job}, run=job)
            xp.record("result", {"job": job}, error=None if attempt == 3 else error, run=job)
            if sleeps:
                xp.record("sleep", {"seconds": 5}, output="", run=job)


def test_after_a_cooldown_one_probe_goes_through_and_its_success_retires_the_lesson(xp, advance_time):
    xp.record(*PDF, error="binary missing", task="Print the report", run="first")
    assert held(xp, *PDF, run="second")
    advance_time(minutes=61)
    assert not held(xp, *PDF, run="third")
    assert held(xp, *PDF, run="fourth")

    xp.record(*PDF, output="ok", run="third")
    assert not held(xp, *PDF, run="fourth")
    assert [(lesson.active, lesson.failures) for lesson in xp.lessons()] == [(False, 1)]
    assert xp.advise("Print the report") == []
    assert [(receipt.action, receipt.outcome.failed) for receipt in xp.receipts("third")] == [
        ("probe", False)
    ]


def test_of_processes_that_ask_at_once_one_gets_the_probe(open_forge, advance_time):
    processes = [open_forge().experience for _ in range(4)]
    processes[0].record(*PDF, error="binary missing")
    advance_time(minutes=61)
    with ThreadPoolExecutor(4) as pool:
        holds = pool.map(lambda number: held(processes[number], *PDF, run=str(number)), range(4))
    assert sorted(holds) == [False, True, True, True]


def test_a_taught_lesson_gets_no_probe_and_outlasts_a_success(forge, xp, advance_time):
    lesson = xp.teach("delete", {"force": True}, "Never force.", fix={"force": False})
    xp.record("delete", {"force": True, "path": "a"}, output="gone")
    advance_time(days=400)
    assert held(xp, "delete", {"force": True, "path": "a"}, run="later")
    assert not held(xp, "delete", {"force": False, "path": "a"})
    forge.forget(lesson.id)
    assert not held(xp, "delete", {"force": True, "path": "a"})


def test_a_new_call_with_the_same_mistake_is_held_with_the_nearest_case(xp):
    def query(column, table="orders", limit=1):
        return "sql", {"query": f"SELECT {column} FROM {table} LIMIT {limit}"}

    for limit in range(60):
        xp.record(*query(["total", "city", "id"][limit % 3], limit=limit), output="rows")
    for run, (wrong, right) in enumerate([("amount", "total"), ("town", "city")] * 2):
        xp.record(*query(wrong, limit=run), error=f"no such column: {wrong}", run=str(run))
        xp.record(*query(right, limit=run), output="rows", run=str(run))

    assert len(xp.lessons()) == 1
    for wrong, right in [("amount", "total"), ("town", "city")]:
        verdict = xp.check(*query(wrong, limit=500))
        assert verdict.hold
        assert right in verdict.lessons[0].fix["query"]
        assert not held(xp, *query(right, limit=500))
        assert not held(xp, *query(wrong, limit=500), false_alarms=0)


def test_in_a_closed_loop_a_repaired_tool_is_let_through_again(open_forge, advance_time):
    """Held calls never run, so only a probe can tell the guard of the repair."""
    xp, dice = open_forge().experience, random.Random(7)
    log = []
    for number in range(200):
        advance_time(minutes=10)
        args = {"format": dice.choice(["pdf", "html"]), "page": dice.randrange(1000)}
        hold = held(xp, "render", args, run=str(number))
        if not hold:
            broken = args["format"] == "pdf" and number < 60
            xp.record(
                "render", args, error="cannot make 'pdf': binary missing" if broken else None, run=str(number)
            )
        log.append((number, args["format"], hold))

    def share_held(format, start, end):
        holds = [hold for number, each, hold in log if each == format and start <= number < end]
        return sum(holds) / len(holds)

    assert share_held("pdf", 15, 60) > 0.7
    assert share_held("pdf", 130, 200) == 0
    assert share_held("html", 0, 200) <= 0.02


def test_a_process_that_opens_later_gives_the_same_verdicts(open_forge):
    first, dice = open_forge().experience, random.Random(3)

    def call():
        return "fetch", {"table": dice.choice(["users", "orders", "ghosts"]), "limit": dice.randrange(30)}

    for number in range(80):
        tool, args = call()
        first.check(tool, args)
        first.record(
            tool, args, error="no table 'ghosts'" if "ghosts" in args.values() else None, run=str(number // 2)
        )
    later, calls = open_forge().experience, [call() for _ in range(30)]
    verdicts = [first.check(*each) for each in calls]
    assert {verdict.hold for verdict in verdicts} == {True, False}
    assert [later.check(*each) for each in calls] == verdicts


def test_recording_and_checking_need_no_embedder(forge, xp, embeddings):
    embeddings.down = True
    outcome = xp.record(*PDF, error="binary missing", task="Print the report")
    assert held(xp, *PDF)
    assert not embeddings.calls
    assert [lesson.id for lesson in xp.advise("Print the report")] == [outcome.lesson_id]

    embeddings.down = False
    assert forge.recall("binary missing", kind="failure", mode="vector")[0].memory.id == outcome.lesson_id


def test_nothing_crosses_namespaces(forge):
    forge.scope("ann").experience.record(*PDF, error="binary missing", task="Print")
    other = forge.scope("Ann").experience
    assert (held(other, *PDF), other.lessons(), other.advise("Print")) == (False, [], [])


@pytest.mark.parametrize("options", [{"false_alarms": 1}, {"false_alarms": "2%"}, {"cooldown": float("nan")}])
def test_a_wrong_setting_is_named(local_forge, options):
    with pytest.raises(MemoryForgeError, match=next(iter(options))):
        local_forge.experience.check(*PDF, **options)


async def test_the_async_twins(local_forge):
    xp = local_forge.experience
    await xp.arecord(*PDF, error="binary missing", task="Print")
    lesson = await xp.ateach(*PDF, "Use HTML.", fix={"format": "html"})
    assert (await xp.acheck(*PDF, run="1")).hold
    assert await xp.aadvise("Print") == await xp.alessons() == [lesson]
    assert (await xp.aadapt_plan({"tool": "render", "args": PDF[1]}, "Print"))["args"] == {"format": "html"}
    assert len(await xp.areceipts("1")) == 1
