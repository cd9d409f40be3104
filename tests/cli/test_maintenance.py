import io
import json

import pytest

from tests.support.cli import memoryforge


@pytest.fixture
def run(local_forge, tmp_path, monkeypatch):
    local_forge.remember("Ann's", metadata={"user": "ann"})
    local_forge.remember("Everyone's", ttl=60)
    local_forge.scope("default/ann").remember("Her turn")
    local_forge.versions.snapshot("then")

    def run(*arguments, answer=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        return memoryforge(*arguments, "--url", tmp_path / "local.db")

    return run


def test_erase_says_what_it_will_change_and_where_and_asks(run, local_forge):
    for answer in ("n\n", ""):
        refused = run("erase", "--user", "ann", answer=answer)
        assert (refused.returncode, local_forge.count()) == (1, 2)
    assert all(each in refused.stderr for each in ("user 'ann'", "'default'", "'default/ann'", "local.db"))

    done = run("erase", "--user", "ann", "--json", answer="y\n")
    assert (json.loads(done.stdout)["erased"], local_forge.count()) == (2, 1)
    assert "Found nothing of the user 'ann'" in run("erase", "--user", "ann", "--yes").stdout


def test_erase_takes_a_whole_namespace_only_by_its_name(run, local_forge):
    for arguments in (
        [],
        ["--user", "", "--namespace", "default"],
        ["--namespace", ""],
        ["--namespace", "x"],
    ):
        assert run("erase", "--yes", *arguments).returncode == 1
    assert local_forge.count() == 2

    done = run("erase", "--namespace", "default", answer="y\n")
    assert "the whole namespace 'default' with its branches and snapshots (1 besides main)" in done.stderr
    assert "begin with 'default/' are others, and stay: 1" in done.stderr
    assert local_forge.namespaces() == ["default/ann"]


def test_expire_covers_every_namespace_unless_one_is_named(run, local_forge, advance_time):
    advance_time(minutes=2)
    assert "namespace 'default/ann' of" in run("expire", "--namespace", "default/ann").stdout
    assert json.loads(run("expire", "--json").stdout)["expired"] == {"default": 1, "default/ann": 0}
    assert (run("expire", "--namespace", "typo").returncode, len(local_forge.namespaces())) == (1, 2)


@pytest.mark.parametrize("command", [["expire"], ["erase", "--user", "ann", "--yes"]])
def test_a_mistyped_path_is_an_error(command, tmp_path):
    done = memoryforge(*command, "--url", tmp_path / "typo.db")
    assert (done.returncode, "no store" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])
