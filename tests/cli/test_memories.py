import json

import pytest

from memoryforge_integrations import MemoryForge
from tests.support.cli import memoryforge

EMBEDDER = """
class Letters:
    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        return [1 + text.count(letter) for letter in "aeiou"]
"""


@pytest.fixture
def run(tmp_path):
    def succeed(*arguments):
        done = memoryforge(*arguments, "--url", "m.db", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return succeed


def test_remember_recall_why_and_forget(run):
    run("remember", "[red]Timeouts[/red] \x1b[2J", "--id", "ticket", "--embeddings", "none")
    run("remember", "Swap the mutex", "--id", "pr", "--link", "fixes=ticket", "--metadata", '{"team": "red"}')
    assert run("remember", "Chose parking_lot", "--id", "decision", "--link", "made_in=pr") == "decision\n"

    (match,) = run("recall", "mutex timeouts", "--filter", '{"team": "red"}', "--json")
    assert (match["memory"]["id"], match["memory"]["metadata"]) == ("pr", {"team": "red"})
    assert "[red]Timeouts[/red] \N{REPLACEMENT CHARACTER}[2J  [ticket]" in run("recall", "timeouts")
    _, decision, pr, ticket = run("why", "parking_lot").splitlines()
    assert "Chose parking_lot" in decision
    assert 0 < pr.index("made_in -> ") < ticket.index("fixes -> ")
    assert "[red]Timeouts[/red]" in ticket
    assert run("forget", "pr", "unknown") == "Forgot 1 memory.\n"
    assert run("why", "parking_lot", "--json")["edges"] == []


def test_reembed_takes_an_embedder_from_the_users_own_module(run, tmp_path, embeddings):
    (tmp_path / "mine.py").write_text(EMBEDDER)
    with MemoryForge(tmp_path / "m.db", namespace="team", embeddings=embeddings) as forge:
        forge.remember("banana", id="b")

    moved = run("db", "reembed", "--embeddings", "mine:Letters", "--json")

    assert moved == {"embedder": "Letters", "embedded": 1}
    options = ("--mode", "vector", "--namespace", "team", "--embeddings", "mine:Letters", "--json")
    assert run("recall", "papaya", *options)[0]["score"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["forget"], "Give the ids"),
        (["recall", "x", "--filter", "{team: red}"], "--filter is not JSON"),
        (["remember", "x", "--link", "ticket"], "RELATION=ID"),
        (["remember", "x", "--created-at", "noon"], "--created-at"),
        (["db", "reembed", "--embeddings", "absent:thing"], "No module named 'absent'"),
    ],
)
def test_a_mistake_is_one_line_and_creates_nothing(tmp_path, arguments, cause):
    done = memoryforge(*arguments, cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines()), list(tmp_path.iterdir())) == (1, 1, [])
    assert cause in done.stderr


def test_a_mistyped_path_is_pointed_out(tmp_path):
    notes = [memoryforge("lessons", "--url", tmp_path / "typo.db").stderr for _ in range(2)]
    assert ["there is no store at" in note for note in notes] == [True, False]


@pytest.mark.parametrize("command", [["why"], ["recall", "--kind", "failure"]], ids=" ".join)
def test_searching_lessons_chooses_no_embedder_for_the_store(run, tmp_path, embeddings, command):
    with MemoryForge(tmp_path / "m.db", embeddings=embeddings) as agents:
        lesson_id = agents.experience.record("deploy", {}, error="frozen").lesson_id
        assert lesson_id in run(*command, "deploy frozen")
        assert agents.get(agents.remember("tea"))
