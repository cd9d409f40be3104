import gzip
import itertools
import json
import tracemalloc
from pathlib import Path

import pytest

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.admin.restore import Replica
from memoryforge_integrations.transfer.spool import Spool
from tests.conftest import SERVERS
from tests.support.embedders import WordEmbeddings
from tests.support.moving import CALLS, WORDS, behaviour, command, contents, fill


@pytest.fixture
def source(tmp_path):
    return tmp_path / "local.db"


@pytest.fixture
def other(tmp_path, embeddings):
    with MemoryForge(tmp_path / "other.db", embeddings=embeddings) as forge:
        yield forge


@pytest.fixture(params=["copy", "export"])
def move(request, tmp_path):
    def move(origin, destination, *options, reading=()):
        if request.param == "copy":
            return command("copy", "--url", origin, "--to", destination, "--json", *reading, *options)
        file = tmp_path / "export.jsonl.gz"
        assert command("export", file, "--url", origin, *reading).code == 0
        return command("import", file, "--url", destination, "--json", *options)

    return move


def on_each_database(*ways):
    """The two ways share their SQL, so the databases take them in turn."""
    routes = zip(["sqlite", *SERVERS], itertools.cycle(ways))
    return pytest.mark.parametrize(("url", "move"), list(routes), indirect=True)


def url_of(forge):
    return handle_of(forge).store.database.description


def branch_out(forge):
    forge.versions.snapshot("before")
    trial = forge.versions.fork("trial")
    trial.remember("only on trial", id="t")
    trial.remember("edited on trial", id="m3")
    forge.versions.merge("trial")
    trial.forget("m6")
    trial.experience.record(*CALLS[4], error="no such table: scratch")
    forge.remember("edited on main", id="m3")
    risky = trial.versions.fork("risky")
    risky.forget("m1")
    risky.versions.rollback("before")


def assert_alike(one, other):
    versions = one.versions
    assert (versions.branches(), versions.snapshots()) == (
        other.versions.branches(),
        other.versions.snapshots(),
    )
    for name in (*versions.branches(), *versions.snapshots()):
        ours, theirs = versions.at(name), other.versions.at(name)
        assert contents(ours) == contents(theirs), name
        assert behaviour(ours) == behaviour(theirs), name


@on_each_database("copy", "export")
def test_everything_arrives_and_comes_back(local_forge, source, url, forge, other, move):
    fill(local_forge)
    fill(local_forge.scope("tenant é"), 6)
    branch_out(local_forge)
    assert forge.recall("note") == []  # A cache that the transfer has to void.

    assert move(source, url).counts("embedded") == (0,)
    assert move(url, url_of(other)).counts("embedded") == (0,)

    assert {verdict.hold for verdict in behaviour(local_forge)[0]} == {True, False}
    for arrived in (forge, other):
        assert_alike(local_forge, arrived)
        assert_alike(local_forge.scope("tenant é"), arrived.scope("tenant é"))
    # The merge finds the same base, so what was merged before is no conflict.
    assert forge.versions.merge("trial") == local_forge.versions.merge("trial")
    forge.versions.fork("later").remember("new", id="new")
    assert forge.get("new") is None


@on_each_database("export", "copy")
def test_a_repeat_changes_nothing_and_a_later_run_catches_up(local_forge, source, url, forge, move):
    fill(local_forge)
    move(source, url)
    assert move(source, url).counts("added", "updated", "removed") == (0, 0, 0)

    branch_out(local_forge)
    move(source, url)
    assert_alike(local_forge, forge)

    local_forge.forget("m4", purge=True)
    local_forge.versions.delete("risky")
    local_forge.expire()
    assert move(source, url).counts("removed") > (0,)
    assert_alike(local_forge, forge)


def test_copy_passes_on_a_deletion_and_import_does_not(local_forge, source, other, move, request):
    fill(local_forge)
    move(source, url_of(other))
    local_forge.forget("m4")
    move(source, url_of(other))
    assert (other.get("m4") is None) == (request.node.callspec.params["move"] == "copy")


@pytest.mark.parametrize(
    ("move", "step", "calls"),
    [("export", "put", 1), ("copy", "put", 3), ("copy", "sweep", 0)],
    indirect=["move"],
)
def test_a_run_that_was_cut_short_changes_nothing(local_forge, source, other, move, monkeypatch, step, calls):
    fill(local_forge, 130)
    branch_out(local_forge)
    other.remember("It is replaced whole or not at all")
    before = contents(other)
    real, left = getattr(Replica, step), iter(range(calls))

    def interrupted(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Replica, step, interrupted)
        assert move(source, url_of(other), "--replace").code != 0
    assert (contents(other), other.versions.branches()) == (before, ["main"])

    assert move(source, url_of(other), "--replace").counts("added") >= (130,)
    assert_alike(local_forge, other)


@on_each_database("export", "copy")
def test_a_store_in_use_keeps_all_of_its_own(local_forge, source, url, forge, move):
    fill(local_forge)
    forge.remember("ours", id="m0")
    forge.remember("only ours", id="own")

    assert move(source, url).counts("kept", "removed") == (1, 0)

    assert [forge.get(id).text for id in ("m0", "own")] == ["ours", "only ours"]
    assert behaviour(forge) == behaviour(local_forge)
    assert move(source, url).counts("added", "kept") == (0, 1)


def test_another_database_at_the_same_path_deletes_nothing(tmp_path, other, embeddings, move):
    for text in ("first", "second"):
        with MemoryForge(path := tmp_path / "reused.db", embeddings=embeddings) as forge:
            forge.remember(text)
        move(path, url_of(other))
        path.unlink()
    assert other.count() == 2


def test_two_histories_are_not_joined_unasked(local_forge, source, other, move):
    fill(local_forge)
    branch_out(local_forge)
    other.remember("ours", id="own")

    refused = move(source, url_of(other))
    assert (refused.code, other.count()) == (1, 1)
    assert "--branch main" in refused.err

    move(source, url_of(other), reading=("--branch", "trial"))
    assert [other.get(id).text for id in ("own", "m3")] == ["ours", "edited on trial"]

    move(source, url_of(other), "--replace")
    assert_alike(local_forge, other)

    other.remember("after the move", id="after")
    assert "only main" in move(source, url_of(other)).json["notes"][0]
    assert other.get("after")


def test_another_embedder_makes_its_own_vectors(local_forge, source, tmp_path, move):
    fill(local_forge)
    with MemoryForge(tmp_path / "small.db", embeddings=WordEmbeddings(32)) as small:
        small.scope("elsewhere").remember("x")
    assert "--embeddings" in move(source, tmp_path / "small.db").err

    assert move(source, tmp_path / "words.db", "--embeddings", "none").counts("embedded") == (0,)
    assert move(tmp_path / "words.db", tmp_path / "again.db", "--embeddings", WORDS).counts("embedded") == (
        10,
    )
    with MemoryForge(tmp_path / "again.db", embeddings=WordEmbeddings()) as again:
        assert again.recall("note 3 topic3", mode="vector")[0].memory.id == "m3"


def test_writes_during_a_copy_do_not_tear_it(url, forge, other, monkeypatch):
    fill(forge)
    before, real = contents(forge), Spool.add

    def put(*arguments):
        forge.forget(["m1", "m3"])
        forge.experience.record("late", {}, error="late")
        return real(*arguments)

    expected = behaviour(forge)
    monkeypatch.setattr(Spool, "add", put)
    command("copy", "--url", url, "--to", url_of(other))

    assert contents(other) == before != contents(forge)
    assert (behaviour(other), other.experience.check("late", {}).risk) == (expected, 0)


@pytest.mark.long
def test_memory_does_not_grow_with_the_store(tmp_path, move):
    def peak(size):
        with MemoryForge(path := tmp_path / f"{size}.db", embeddings=False) as forge:
            forge.remember_many({"text": f"fact {n}", "metadata": {"pad": "x" * 3000}} for n in range(size))
        tracemalloc.start()
        assert move(path, tmp_path / f"{size}-copy.db").counts("added") == (size,)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(1100) * 1.5 > peak(3300)


def with_details(line, **changes):
    return line | {"details": line["details"] | changes}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: lines[:4] + lines[5:], "but the file has"),
        (lambda lines: lines + lines, "already ended"),
        (lambda lines: lines[1:], "header line is missing"),
        (lambda lines: [lines[0] | {"version": 999}, *lines[1:]], "Upgrade"),
        (lambda lines: [*lines[:2], lines[2] | {"details": {}}, *lines[3:]], "line 3: `details`"),
        (lambda lines: [*lines[:6], lines[6] | {"vector": "AAAA"}, *lines[7:]], "line 7: `vector`"),
        (lambda lines: [*lines[:6], lines[6] | {"text": 5}, *lines[7:]], "line 7: `text` must be text"),
        (lambda lines: [lines[0], lines[1] | {"clock": 2**63 - 1}, *lines[2:]], "line 2: `clock`"),
        (
            lambda lines: [*lines[:-2], with_details(lines[-2], args="x"), lines[-1]],
            "do not describe an event",
        ),
        (lambda lines: [*lines[:2], with_details(lines[2], tasks=[[]]), *lines[3:]], "line 3: `details`"),
        (lambda lines: [line | {"lesson_id": None} for line in lines], "needs its `lesson_id`"),
        (lambda lines: [*lines[:-2], lines[-2] | {"status": "odd"}, lines[-1]], "do not describe an event"),
    ],
)
def test_a_damaged_export_stores_nothing(local_forge, source, tmp_path, damage, cause):
    fill(local_forge)
    command("export", file := tmp_path / "export.jsonl.gz", "--url", source)
    lines = [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]
    (file := tmp_path / "damaged.jsonl").write_text(
        "".join(json.dumps(line) + "\n" for line in damage(lines))
    )

    result = command("import", file, "--url", tmp_path / "new.db")

    assert (result.code, cause in result.err) == (1, True), result.err
    assert not (tmp_path / "new.db").exists()


def test_one_namespace_can_be_renamed_and_several_are_never_mixed(local_forge, source, other, tmp_path):
    for name in ("a", "b"):
        local_forge.scope(name).remember(name, id="x")
    command("export", tmp_path / "all.jsonl", "--url", source)
    command("export", tmp_path / "b.jsonl", "--url", source, "--namespace", "b")

    assert "mix" in command("import", tmp_path / "all.jsonl", "--url", url_of(other), "--namespace", "c").err
    command("import", tmp_path / "b.jsonl", "--url", url_of(other), "--namespace", "c")

    assert [memory.text for name in "abc" for memory in other.scope(name).recent()] == ["b"]


def test_one_namespace_is_never_taken_for_a_newer_copy_of_another(local_forge, source, other, tmp_path):
    for name in ("a", "b"):
        local_forge.scope(name).remember(name)
        local_forge.scope(name).versions.snapshot("before")
        command("export", file := tmp_path / "export.csv", "--url", source, "--namespace", name)
        result = command("import", file, "--url", url_of(other), "--namespace", "c")

    assert "cannot be joined" in result.err
    assert [memory.text for memory in other.scope("c").recent()] == ["a"]


def test_slips_of_the_hand_destroy_nothing(local_forge, source, tmp_path):
    local_forge.remember("kept", id="x")
    (link := tmp_path / "local.db.link").symlink_to(source)
    for arguments, cause in [
        (("export", source, "--url", source), "is a database"),
        (("export", f"{source}-wal", "--url", source), "part of a database"),
        (("export", tmp_path / "e.jsonl", "--url", tmp_path / "typo.db"), "no database at"),
        (("export", tmp_path / "e.jsonl", "--url", source, "--namespace", "typo"), "no namespace"),
        (("export", tmp_path / "e.jsonl", "--url", source, "--branch", "typo"), "no branch"),
        (("copy", "--url", source, "--to", source, "--replace"), "same database"),
        (("copy", "--url", source, "--to", link, "--replace"), "same database"),
        (("import", f"sqlite:///{tmp_path}/typo.db", "--url", source), "no file"),
        (("import", "x" * 300, "--url", source), "no file"),
        (("import", source, "--url", tmp_path / "new.db"), "memoryforge copy"),
    ]:
        assert cause in command(*arguments).err
    assert local_forge.get("x")
    assert [path.name for path in tmp_path.iterdir() if not path.name.startswith("local.db")] == []


def test_a_server_is_not_copied_onto_itself(server_url, embeddings):
    MemoryForge(server_url, embeddings=embeddings).close()
    respelled = "postgres://" + server_url.partition("://")[2]
    assert "same database" in command("copy", "--url", server_url, "--to", respelled, "--replace").err


def test_the_manuals_example_is_a_valid_export(other, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "moving.md").read_text("utf-8")
    (file := tmp_path / "example.jsonl").write_text(page.split("```json\n")[1].split("```")[0])
    assert command("import", file, "--url", url_of(other), "--embeddings", WORDS, "--json").counts(
        "added"
    ) == (3,)
    assert other.why("Port is 7001").edges[0].relation == "caused_by"
