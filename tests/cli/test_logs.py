import json

import pytest

from tests.support.cli import memoryforge, memoryforge_process


def episode(env, *strategies):
    steps = [
        {
            "tool": "deploy",
            "args": {"strategy": each},
            "ok": each != "sync",
            "output": f"[red]{each}[/] refused",
        }
        for each in strategies
    ]
    return json.dumps({"env": env, "task": "Deploy", "steps": steps})


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "log.jsonl"
    lines = [episode("a", "sync", "async"), episode("a", "sync", "sync", "async"), episode("b", "sync")]
    path.write_text("\n".join([*lines, lines[-1]]))
    return path


def test_replay_counts_the_repeats_of_each_env_and_stores_nothing(log):
    report = json.loads(memoryforge("replay", log, "--json", cwd=log.parent).stdout)
    names = ["episodes", "calls", "failures", "repeats", "repeats_caught", "false_alarms"]
    assert [report[name] for name in names] == [4, 6, 4, 2, 2, 0]
    assert [(each["env"], each["fix"]) for each in report["top_lessons"]] == [
        ("a", {"strategy": "async"}),
        ("b", None),
    ]
    assert list(log.parent.iterdir()) == [log]

    shown = memoryforge("replay", log, cwd=log.parent).stdout
    assert "2 of 2 repeated failures (100.0%)" in shown
    assert "[red]sync[/] refused" in shown


def test_learning_twice_is_the_same_as_once(log, url, open_forge):
    first = json.loads(memoryforge("learn", log, "--url", url, "--json").stdout)
    once = open_forge().experience.lessons()
    second = json.loads(memoryforge("learn", log, "--url", url, "--json").stdout)
    assert (first["new_calls"], second["new_calls"]) == (7, 0)
    assert open_forge().experience.lessons() == once
    assert [(lesson.failures, lesson.fix) for lesson in once] == [(5, {"strategy": "async"})]


def test_envs_can_be_kept_apart_and_their_lessons_listed(log):
    options = ["--url", log.with_name("memory.db")]
    memoryforge("learn", log, "--per-env", *options)
    listed = json.loads(memoryforge("lessons", "--namespace", "default/b", "--json", *options).stdout)
    assert [lesson["failures"] for lesson in listed] == [2]
    assert (
        'It worked with strategy="async"'
        in memoryforge("lessons", "--namespace", "default/a", *options).stdout
    )
    assert "Rule: In deploy, use" in memoryforge("lessons", "--namespace", "default/a", *options).stdout
    assert "no lessons yet" in memoryforge("lessons", *options).stderr


def test_a_bad_line_stops_learning_before_anything_is_stored(log):
    log.write_text(log.read_text() + "\n{oops")
    done = memoryforge_process("learn", log, cwd=log.parent)
    assert (done.returncode, "line 5" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert list(log.parent.iterdir()) == [log]
