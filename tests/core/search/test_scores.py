import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from tests.support.embedders import TableEmbeddings
from tests.support.matches import MODES, ids, remember_all

FACTS = {
    "port": "The staging database listens on port 7001",
    "allergy": "Maria is allergic to peanuts",
    "deploy": "Deploys are frozen on Fridays after 3 pm",
    "invoice": "The invoice was settled by wire transfer",
    "backup": "Backups run nightly and are kept for thirty days",
}


def scores(matches):
    return {match.memory.id: match.score for match in matches}


@pytest.mark.parametrize("level", [0.35, 0.5])
def test_an_unrelated_question_returns_nothing_above_the_documented_levels(open_forge, level):
    forge = open_forge(embeddings=None)
    remember_all(forge, FACTS)
    answered = {
        "which port does staging use?": ["port"],
        "what food must Maria avoid?": ["allergy"],
        "how long do we keep backups?": ["backup"],
        "banana smoothie recipe": [],
        "who won the 1998 world cup?": [],
        "what is the capital of Mongolia?": [],
    }
    assert {query: ids(forge.recall(query, min_score=level)) for query in answered} == answered


@pytest.mark.parametrize("mode", MODES)
def test_a_score_depends_on_neither_k_nor_the_filter_nor_other_namespaces(forge, mode):
    forge.remember_many(
        {"id": str(n), "text": "red " * (n % 3) + f"fox n{n}", "metadata": {"n": n}} for n in range(70)
    )
    everything = scores(forge.recall("red fox n8", mode=mode, k=70))
    remember_all(forge.scope("other"), {str(n): "n8" for n in range(20)})

    for options in ({"k": 1}, {"filter": {"n": {"$gt": 60}}}, {"kind": "semantic"}):
        some = scores(forge.recall("red fox n8", mode=mode, **options))
        assert some
        assert some == pytest.approx({id: everything[id] for id in some}, abs=1e-5)


def test_every_database_gives_the_scores_that_sqlite_gives(forge, local_forge, advance_time):
    rng = random.Random(3)
    words = [f"w{n}" for n in range(40)]
    phrases = [" ".join(rng.choices(words, range(40, 0, -1), k=rng.randint(2, 9))) for _ in range(160)]
    for each in (forge, local_forge):
        each.remember_many(
            {"id": f"{n:03}", "text": text, "ttl": None if n % 5 else 60}
            for n, text in enumerate(phrases[:150])
        )
        each.recall("w1")
    advance_time(minutes=2)

    for query in phrases[150:]:
        for mode in MODES:
            ours, theirs = ([m.score for m in each.recall(query, mode=mode)] for each in (forge, local_forge))
            assert ours == pytest.approx(theirs, abs=1e-4)


def test_searches_in_many_threads_see_each_write_that_came_before(forge):
    def write_then_find(n):
        forge.remember(f"note word{n}", id=str(n), metadata={"n": n})
        return ids(forge.recall(f"note word{n}", mode=MODES[n % 3], filter={"n": n}))

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(write_then_find, range(60))) == [[str(n)] for n in range(60)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mode": "fulltext"}, "hybrid, vector, text, not 'fulltext'"),
        ({"kind": "fact"}, "not 'fact'"),
        ({"k": -1}, "k must be"),
        ({"hops": 11}, "limit is 10"),
        ({"min_score": 60}, "from 0 to 1"),
        ({"min_score": float("nan")}, "from 0 to 1"),
    ],
)
def test_a_bad_option_is_named(local_forge, options, cause):
    with pytest.raises(MemoryForgeError, match=cause):
        local_forge.recall("x", **options)


def test_k_may_be_nothing_or_more_than_any_store_holds(forge):
    forge.remember("one")
    assert (forge.recall("one", k=0), len(forge.recall("one", k=10**6))) == ([], 1)


@pytest.fixture
def best_of():
    """The best match among some texts, by the default embedder."""

    def best(texts, query):
        with MemoryForge(":memory:") as forge:
            forge.remember_many({"text": text} for text in texts)
            return forge.recall(query, k=np.int64(1))[0]

    return best


@pytest.mark.parametrize("query", ["Tell me about Acme", "Please describe Acme"])
def test_a_common_name_that_is_the_whole_topic_is_searched_for(best_of, query):
    assert best_of([f"Acme ticket {number} is about invoices" for number in range(25)], query).score > 0.35


def test_an_everyday_label_is_no_evidence(best_of):
    assert best_of(["User: I like cats", "User: book a table"], "What is the user's blood type?").score < 0.5
    notes = ["Error: printer out of paper", "Uploads fail because the proxy resets the connection"]
    assert best_of(notes, "what error breaks uploads?").memory.text == notes[1]


def test_a_request_is_found_by_its_words(best_of):
    notes = ["Can you move my dentist appointment to Friday?", "The dentist is on Main Street"]
    assert best_of(notes, "dentist appointment").memory.text == notes[0]


@pytest.mark.parametrize("shape", ["one tight cluster", "a few dominant dimensions"])
def test_awkward_vectors_are_still_found_exactly(shape):
    dice = np.random.default_rng(0)
    if shape == "one tight cluster":
        rows = dice.standard_normal(384) + 0.03 * dice.standard_normal((4500, 384))
    else:
        rows = dice.standard_normal((50, 384))[dice.integers(50, size=4500)] + dice.standard_normal(
            (4500, 384)
        )
        rows /= np.arange(1, 385)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    with MemoryForge(
        ":memory:", embeddings=TableEmbeddings({str(n): row for n, row in enumerate(rows)})
    ) as forge:
        forge.remember_many({"id": str(number), "text": str(number)} for number in range(len(rows)))
        hits = 0
        for number in range(20):
            found = {int(match.memory.id) for match in forge.recall(str(number), k=10, mode="vector")}
            hits += len(found & set(np.argsort(-rows @ rows[number])[:10]))
    assert hits >= 198
