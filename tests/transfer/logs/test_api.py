"""Replaying and learning a log from Python."""

import json

from memoryforge_integrations.transfer.logs import learn_log, replay_log


def test_a_log_is_replayed_and_learned_once(tmp_path, local_forge):
    step = {"tool": "orders", "args": {"since": "05/01"}, "ok": False, "output": "invalid date"}
    path = tmp_path / "runs.jsonl"
    path.write_text("\n".join(json.dumps({"episode": n, "steps": [step]}) for n in range(3)))

    report = replay_log(str(path), false_alarms=0)
    learn_log(local_forge, path)
    learn_log(local_forge, path)

    assert (report.failures, report.repeats, report.repeats_caught) == (3, 2, 2)
    assert [lesson.failures for lesson in local_forge.experience.lessons()] == [3]
