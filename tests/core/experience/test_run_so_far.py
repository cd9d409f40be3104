"""Holds that depend on what the run has done so far."""

import pytest

from memoryforge_integrations import Guard

READ = ("read_file", {"path": "report.csv"})


@pytest.fixture
def guard(local_forge):
    return Guard(local_forge)


@pytest.mark.parametrize(
    ("command", "held"),
    [("touch report.csv", False), ("cp a ./report.csv", False), ("cat report.csv", True), ("ls", True)],
)
def test_a_missing_file_is_read_once_the_run_has_made_it(guard, command, held):
    guard.run("Read the report").record(*READ, FileNotFoundError("No such file: 'report.csv'"))
    run = guard.run("Make it first")
    run.record("bash", {"command": command}, "")
    assert run.check(*READ).hold is held


def test_a_step_is_learned_from_runs_that_never_recovered(guard):
    for number in range(12):
        run = guard.run(f"Post note {number}")
        run.record("weather", {}, "sunny")
        if number % 3:
            run.record("open_board", {}, "ok")
        run.record("post", {"text": "hi"}, "posted" if number % 3 else "Error: E_STATE")

    run = guard.run("Post", tools=["post", "open_board"])
    decision = run.check("post", {"text": "hello"})
    assert decision.hold
    assert "Call open_board first" in decision.message
    assert not guard.run("Post", tools=["post"]).check("post", {"text": "hello"}).hold

    run = guard.run("Post")
    assert not any(each.hold for each in run.review([("open_board", {}), ("post", {"text": "hello"})]))
    run.record("open_board", {}, "ok")
    assert not run.check("post", {"text": "hello"}).hold


def test_a_call_that_the_failed_turn_had_made_too_is_no_step(guard):
    for result in ("Error: E_STATE", "posted") * 3:
        run = guard.run("Post")
        run.record("weather", {}, "sunny")
        run.record("post", {"text": "hi"}, result)
    assert "weather" not in guard.run("Post").advice()


def test_a_file_that_is_already_there(guard):
    def create(name):
        return "edit", {"command": "create", "path": f"/app/{name}.py"}

    for number in range(40):
        run = guard.run("Write")
        run.record("ls", {}, f"/app/old{number}.py")
        run.record(*create(f"new{number}"), "created")
        if number % 3:
            run.record(*create(f"more{number}"), "created")
        else:
            run.record(*create(f"old{number}"), f"Error: cannot overwrite /app/old{number}.py")

    run = guard.run("Write")
    run.record("ls", {}, "/app/main.py")
    run.record(*create("first"), "created")
    assert run.check(*create("main")).hold
    assert not run.check(*create("other")).hold


def test_a_length_that_an_earlier_result_gave(guard):
    def view(number, end):
        return "view", {"path": f"/src/f{number}.py", "end": end}

    for number in range(60):
        run, lines = guard.run("Read"), 100 + 7 * number
        run.record("count", {"path": f"/src/f{number}.py"}, f"{lines} /src/f{number}.py")
        if number % 4:
            run.record(*view(number, lines - 1 - number), "text")
        else:
            run.record(*view(number, lines + 1 + number), IndexError("past the last line"))

    run = guard.run("Read")
    run.record("count", {"path": "/src/f99.py"}, "300 /src/f99.py")
    assert run.check(*view(99, 333)).hold
    assert not run.check(*view(99, 277)).hold


def test_a_second_process_knows_the_run_so_far(open_forge):
    first, second = open_forge().experience, open_forge().experience
    first.record(*READ, error="No such file: 'report.csv'", run="old")
    assert second.check(*READ, run="new").hold
    first.record("bash", {"command": "touch report.csv"}, output="", run="new")
    assert not second.check(*READ, run="new").hold


def post_with_and_without(guard, step, failing_runs):
    for number in range(6):
        run = guard.run("Post")
        run.record(step, {}, "ok")
        run.record("post", {"board": f"b{number}"}, "posted")
    for id in failing_runs:
        guard.run("Post", id=id).record("post", {"board": "nope"}, "Error: E_BOARD")


def test_one_runs_retries_show_no_missing_step(guard):
    post_with_and_without(guard, "weather", "aaaa")
    assert not guard.run("Post").check("post", {"board": "b1"}).hold


def test_a_step_counts_however_many_tools_came_before_it(guard):
    post_with_and_without(guard, "open_board", "abcd")
    run = guard.run("Post")
    for number in range(30):
        run.record(f"tool_{number}", {}, "ok")
    assert run.check("post", {"board": "b1"}).hold
    run.record("open_board", {}, "ok")
    assert not run.check("post", {"board": "b2"}).hold


def test_a_model_is_not_told_to_call_the_stand_in_for_excluded_tools(local_forge):
    guard = Guard(local_forge, exclude=["open_board"])
    post_with_and_without(guard, "open_board", "abcd")
    assert "(excluded)" not in guard.run("Post").check("post", {"board": "b1"}).message


def test_a_shell_that_has_only_failed_is_not_held_for_another_program(guard):
    for program in ("pytest", "rg", "jq", "tree", "tox") * 3:
        guard.run("Fix it").record("bash", {"command": program}, f"bash: {program}: command not found")
    assert not guard.run("Show it").check("bash", {"command": "cat notes.txt"}).hold
    assert guard.run("Test it").check("bash", {"command": "pytest -x"}).hold
