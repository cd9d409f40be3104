"""No operation crosses namespaces, and users' text stays text."""

import logging
import random
from dataclasses import replace

import pytest

from tests.support.cli import memoryforge

# Names that a LIKE, a prefix match, a collation or a careless quote would confuse.
NAMES = ["lab_1", "lab-1", "lab%", "LAB_1", "lab_1 ", "lab_1/x", "lab_1' OR '1'='1", "l\u0430b_1"]
IDS = ["a", "b", "c"]
CALL = ("deploy", {"strategy": "sync"})


def everything_in(forge):
    xp, why = forge.experience, forge.why("tea rice", min_score=0)
    matches = [forge.recall("tea rice", mode=mode, hops=1) for mode in ("text", "vector", "hybrid")]
    rankings = [*matches, why.nodes]
    return (
        [forge.get(id) for id in IDS],
        forge.count(),
        [[replace(each, score=0) for each in ranking] for ranking in rankings],
        # A server and its mirror round a cosine differently.
        [round(each.score, 4) for ranking in rankings for each in ranking],
        why.edges,
        xp.lessons(),
        xp.check(*CALL),
        xp.receipts(),
        forge.versions.snapshots(),
        forge.versions.branches(),
    )


def changes(forge, dice, name):
    xp, versions, id = forge.experience, forge.versions, dice.choice(IDS)

    def fill():
        forge.remember_many({"id": id, "text": f"{dice.choice(['tea', 'rice'])} {name}"} for id in IDS)
        forge.relate(*dice.sample(IDS, 2), "near")
        forge.reinforce(id, True)

    def merge():
        versions.fork(name).remember("tea", id=id)
        versions.merge(name)
        versions.delete(name)

    def roll_back():
        versions.snapshot(name)
        forge.clear()
        versions.rollback(name)

    return [
        fill,
        merge,
        roll_back,
        forge.clear,
        forge.expire,
        lambda: forge.forget(id, purge=dice.random() < 0.5),
        lambda: forge.forget(filter={"absent": {"$ne": 1}}, purge=dice.random() < 0.5),
        lambda: xp.record(*CALL, error=dice.choice(["refused", None]), run="1", call_id=id),
        lambda: xp.teach(*CALL, name),
        lambda: xp.check(*CALL, run="1"),
    ]


@pytest.mark.parametrize("steps", [10, pytest.param(60, marks=pytest.mark.long)])
def test_no_operation_changes_what_another_namespace_sees(forge, open_forge, steps):
    """Every namespace is filled. Then the operations take turns, each in a namespace chosen at random."""
    dice, seen = random.Random(11), {}
    for number, name in enumerate(NAMES):
        assert forge.scope(name).count() == 0
        fill, *_ = changes(forge.scope(name), dice, f"start{number}")
        fill()
        seen[name] = everything_in(forge.scope(name))
    for step in range(steps):
        name = dice.choice(NAMES)
        assert everything_in(forge.scope(name)) == seen[name], f"before step {step}"
        operations = changes(forge.scope(name), dice, f"step{step}")
        operations[step % len(operations)]()
        seen[name] = everything_in(forge.scope(name))
    reopened = open_forge()
    assert {name: everything_in(reopened.scope(name)) for name in NAMES} == seen
    assert len({repr(state) for state in seen.values()}) > len(NAMES) / 2


@pytest.mark.parametrize(
    "text", ["x'); DROP TABLE memoryforge_memories; --", '%s %(id)s :id $1 ? \\ "x" & !(x:*']
)
def test_text_stays_text_in_sql_and_in_keyword_queries(forge, text):
    scope = forge.scope(text)
    scope.remember_many(
        [{"id": text, "text": text, "metadata": {f"k{text}": text}}, {"id": "b", "text": "other"}]
    )
    scope.relate(text, "b", text)
    fork = scope.versions.fork(text)
    assert [match.memory.id for match in fork.recall(text, mode="text", filter={f"k{text}": text})] == [text]
    assert [edge.relation for edge in fork.why(text).edges] == [text]
    fork.experience.record(text, {text: text}, error=text, run=text)
    assert fork.experience.check(text, {text: text}, run=text).lessons[0].error == text


def test_text_stays_text_in_a_terminal(local_forge, tmp_path):
    text = "[bold]tea[/red] \x1b]0;title\x07"
    local_forge.experience.record(text, {"a": text}, error=text)
    shown = memoryforge("lessons", "--url", tmp_path / "local.db").stdout
    assert "[bold]tea[/red]" in shown
    assert "\x1b" not in shown


def test_logs_hold_no_memory_text_even_when_things_go_wrong(forge, embeddings, caplog):
    with caplog.at_level(logging.DEBUG, "memoryforge"):
        forge.remember("Ann's diagnosis")
        forge.experience.record("t", {"patient": "Ann"}, error="Ann's diagnosis", task="Ann's diagnosis")
        embeddings.down = True
        forge.experience.advise("Ann's diagnosis again")
        forge.recall("Ann's diagnosis", mode="text")
    assert caplog.records
    assert "Ann" not in caplog.text
