import json

from typer.testing import CliRunner

from memoryforge_integrations import MergeConflictError
from memoryforge_integrations.cli import app


def test_snapshot_fork_diff_merge_rollback_and_delete(tmp_path):
    def invoke(*arguments):
        return CliRunner().invoke(app, [*arguments, "--url", str(tmp_path / "m.db")])

    def run(*arguments):
        done = invoke(*arguments)
        assert done.exit_code == 0, done.exception
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    def recalled(*arguments):
        return sorted(match["memory"]["text"] for match in run("recall", "port", "--json", *arguments))

    run("remember", "port 80", "--id", "port", "--embeddings", "none")
    run("snapshot", "[red]good")
    assert "--branch 'my trial'" in run("branch", "fork", "my trial")
    run("remember", "port 81", "--id", "port", "--branch", "my trial")
    run("remember", "port 82", "--id", "[b]new", "--branch", "my trial")
    assert run("branch", "diff", "my trial") == "+ [b]new\n~ port\n"
    assert "[red]good" in run("branch", "list")

    run("forget", "port")
    assert isinstance(invoke("branch", "merge", "my trial").exception, MergeConflictError)
    merged = run("branch", "merge", "my trial", "--on-conflict", "theirs", "--json")
    assert merged == {"added": ["[b]new", "port"], "changed": [], "removed": []}

    undo = run("rollback", "[red]good", "--json")["undo"]
    assert (recalled(), recalled("--branch", undo)) == (["port 80"], ["port 81", "port 82"])
    assert "erased what matched on every branch" in run("forget", "[b]new", "--purge")
    assert recalled("--branch", undo) == ["port 81"]
    run("branch", "delete", "my trial")
    listed = [(each["name"], each["kind"]) for each in run("branch", "list", "--json")]
    assert listed == [("main", "branch"), ("[red]good", "snapshot"), (undo, "snapshot")]
