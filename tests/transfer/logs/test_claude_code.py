import uuid

import pytest

from tests.support.logs import told


def line(role, content, reply=None, **fields):
    message = {"role": role, "content": content, "id": reply}
    return {"type": role, "uuid": uuid.uuid4().hex, "sessionId": "s", "message": message} | fields


def bash(command, reply=None, **fields):
    block = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
    return line("assistant", [block], reply, **fields)


def result(command, text, is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": command, "content": text, "is_error": is_error}
    return line("user", [block, {"type": "text", "text": "<system-reminder>Hi</system-reminder>"}], **fields)


SESSION = [
    {"type": "file-history-snapshot", "messageId": "m"},
    line("user", "Build it"),
    bash("mkae", "msg_1"),
    result("mkae", "Exit code 127\nbash: mkae: command not found", True),
    {"type": "a-kind-of-next-year"},
    bash("ls", "msg_1"),
    result("ls", "Makefile"),
    {"type": "system", "content": "A hook ran"},
    line("user", "The skill's text", isMeta=True),
    line("user", "So far: we build", isCompactSummary=True),
    line("user", "<local-command-stdout>Set model</local-command-stdout>"),
    bash("make", "msg_2"),
    result("make", "built"),
]
BUILT = [("Build it", [[("ls", "worked"), ("mkae", "failed")], [("make", "worked")]])]


def test_only_the_person_starts_an_episode_and_a_reply_may_span_lines(log_of):
    assert told(log_of(*SESSION)) == BUILT


def test_a_resumed_session_repeats_no_call(log_of):
    resumed = [*SESSION, line("user", "Test it"), bash("tox"), result("tox", "passed")]
    log = log_of(*SESSION, *(each | {"sessionId": "t"} for each in resumed))
    assert told(log) == [*BUILT, ("Test it", [[("tox", "worked")]])]


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("Error: not there", {"toolDenialKind": "permission-rule"}),
        ("The user doesn't want to proceed with this tool use.", {}),
        ("please run the tests first", {}),
        ("<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>", {}),
    ],
)
def test_a_declined_call_is_no_failure(log_of, text, mark):
    log = log_of(bash("git push"), result("git push", text, True, **mark))
    assert (told(log), log.left_out) == ([("", [[("git push", "not_run")]])], {"not_run": 1})


def test_subagents_that_run_side_by_side_are_runs_of_their_own(log_of):
    def subagent(task):
        lines = [line("user", task), bash(task), result(task, "done")]
        parents = [None, *(each["uuid"] for each in lines)]
        return [each | {"isSidechain": True, "parentUuid": parents[n]} for n, each in enumerate(lines)]

    mixed = [each for pair in zip(subagent("pwd"), subagent("id"), strict=True) for each in pair]
    others = [(task, [[(task, "worked")]]) for task in ("pwd", "id")]
    assert told(log_of(*SESSION[:3], *mixed, *SESSION[3:])) == BUILT + others
