import itertools
import re
from collections import Counter

import pytest

from memoryforge_integrations import Edge, MemoryForgeError
from memoryforge_integrations.core.search.why import MAX_NODES
from tests.support.matches import MODES, ids, remember_all

QUESTION = "Why did we choose parking_lot for locking?"
TICKET = "Checkout page freezes under heavy traffic on Black Friday"


def hops_of(explanation):
    return {node.memory.id: node.hop for node in explanation.nodes}


@pytest.fixture
def chain(forge):
    forge.remember("customers saw timeouts", id="ticket")
    forge.remember("swap mutex crate", id="pr", links=[("ticket", "fixes")])
    forge.remember("chose parking lot", id="decision", links=[("pr", "implemented_by")])
    return forge


@pytest.mark.long_on("postgresql", "cockroachdb-dialect")
def test_why_reaches_a_ticket_that_recall_misses(open_forge):
    forge = open_forge(embeddings=None)
    topics = [
        "logging",
        "caching",
        "locking",
        "routing",
        "billing",
        "search",
        "email",
        "builds",
        "auth",
        "queues",
    ]
    notes = ["We reviewed {} in week {}", "The {} guide was updated in week {}", "Dana owns {} since week {}"]
    others = [note.format(topic, week) for week, note, topic in itertools.product(range(7), notes, topics)]
    forge.remember_many({"text": text} for text in others[:200])
    forge.remember(TICKET, id="ticket")
    forge.remember("PR 212: replace std mutex in the cart service", id="pr", links=[("ticket", "fixes")])
    forge.remember("We chose parking_lot for locking", id="decision", links=[("pr", "implemented_by")])
    assert not set(re.findall(r"\w+", QUESTION.lower())) & set(TICKET.lower().split())

    explanation = forge.why(QUESTION)

    assert "ticket" not in ids(forge.recall(QUESTION, k=20))
    assert hops_of(explanation) == {"decision": 0, "pr": 1, "ticket": 2}
    assert explanation.edges == [Edge("decision", "pr", "implemented_by"), Edge("pr", "ticket", "fixes")]
    assert 1 > explanation.nodes[0].score > explanation.nodes[1].score > explanation.nodes[2].score > 0
    assert not explanation.truncated
    assert forge.why("banana smoothie").nodes == []


def test_why_walks_against_the_links_and_says_when_the_hops_ran_out(chain):
    assert hops_of(chain.why("customers timeouts")) == {"ticket": 0, "pr": 1, "decision": 2}
    short = chain.why("customers timeouts", hops=1)
    assert (hops_of(short), short.edges) == ({"ticket": 0, "pr": 1}, [Edge("pr", "ticket", "fixes")])
    assert short.truncated


def test_cycles_end_and_every_link_is_shown_once(chain):
    for _ in range(2):
        chain.relate("ticket", "decision", "caused")
    explanation = chain.why("parking lot", hops=10)
    assert hops_of(explanation) == {"decision": 0, "pr": 1, "ticket": 1}
    assert (len(explanation.edges), explanation.truncated) == (3, False)
    assert ids(chain.recall("parking lot", hops=10))[0] == "decision"


def test_a_large_graph_is_cut_short_and_says_so(forge):
    forge.remember("root cause", id="root")
    forge.remember_many({"id": f"a{n}", "text": "x", "links": [("root", "of")]} for n in range(40))
    forge.remember_many({"id": f"b{n}", "text": "x", "links": [(f"a{n % 40}", "of")]} for n in range(400))
    explanation = forge.why("root cause")
    assert (len(explanation.nodes), explanation.truncated) == (MAX_NODES, True)


def test_unrelate_removes_one_relation_or_all_in_that_direction(chain):
    chain.relate("decision", "pr", "cites")
    chain.relate("decision", "pr", "reverts")
    assert chain.unrelate("pr", "decision") == 0
    assert chain.unrelate("decision", "pr", "cites") == 1
    assert chain.unrelate("decision", "pr") == 2
    assert hops_of(chain.why("parking lot")) == {"decision": 0}


def test_links_outlast_a_rewrite_but_not_a_forget(chain):
    chain.remember("swap the mutex", id="pr")
    assert "ticket" in hops_of(chain.why("parking lot"))
    chain.forget("pr")
    chain.remember("something else", id="pr")
    assert hops_of(chain.why("parking lot")) == {"decision": 0}


def test_a_link_to_nothing_is_refused_with_its_whole_batch(chain):
    with pytest.raises(MemoryForgeError, match="no memory 'typo'"):
        chain.remember_many([{"text": "fine"}, {"text": "new", "links": [("typo", "cites")]}])
    with pytest.raises(MemoryForgeError, match="no memory 'decision'"):
        chain.scope("other").relate("decision", "pr", "cites")
    with pytest.raises(MemoryForgeError, match="itself"):
        chain.relate("pr", "pr", "cites")
    assert chain.count() == 3


def test_a_link_may_name_a_later_item_of_its_batch(forge):
    forge.remember_many([{"id": "a", "text": "alpha", "links": [("b", "next")]}, {"id": "b", "text": "beta"}])
    assert forge.why("alpha").edges == [Edge("a", "b", "next")]


@pytest.mark.parametrize("mode", MODES)
def test_each_hop_lifts_one_link_further(chain, mode):
    remember_all(chain, {f"other {n}": f"lot of words w{n} x{n} y{n} z{n}" for n in range(8)})
    found = [chain.recall("chose parking lot", mode=mode, k=11, hops=hops) for hops in range(3)]
    none, one, two = (Counter({match.memory.id: match.score for match in each}) for each in found)

    assert ["pr" in ids(each[:3]) for each in found] == [False, True, True]
    assert one["ticket"] == pytest.approx(none["ticket"], abs=0.05)
    assert two["decision"] > two["pr"] > two["ticket"] > one["ticket"] + 0.1


def test_a_node_that_everything_links_to_is_lifted_less(forge):
    remember_all(forge, {"hub": "misc", "specific": "misc"})
    forge.remember_many({"text": f"note{n}", "links": [("hub", "in")]} for n in range(30))
    forge.remember("kafka outage", id="match", links=[("hub", "in"), ("specific", "in")])
    match, specific, hub = forge.recall("kafka outage", mode="text", hops=1)
    assert ids([match, specific, hub]) == ["match", "specific", "hub"]
    assert specific.score > hub.score + 0.1


@pytest.mark.parametrize("mode", MODES)
def test_a_link_alone_puts_nothing_ahead_of_its_match(forge, mode):
    forge.remember("lunch", id="linked")
    forge.remember("kafka outage in the east", id="match", links=[("linked", "during")])
    assert ids(forge.recall("kafka outage", mode=mode, hops=1)) == ["match", "linked"]


def test_links_lift_nothing_past_the_filter_or_the_kind(forge):
    forge.remember("hidden", id="secret", metadata={"public": False})
    forge.remember("event", id="event", kind="episodic", metadata={"public": True})
    forge.remember("kafka", id="match", metadata={"public": True}, links=[("secret", "x"), ("event", "x")])
    assert ids(forge.recall("kafka", hops=2, kind="semantic", filter={"public": True})) == ["match"]


def test_with_no_vectors_a_link_from_a_good_match_outweighs_a_stray_word(open_forge):
    forge = open_forge(embeddings=False)
    remember_all(forge, {"cause": "disk full", "stray": "billing report", "other": "lunch menu"})
    forge.remember("kafka outage", id="match", links=[("cause", "caused_by")])
    assert ids(forge.recall("kafka outage billing", hops=1)) == ["match", "cause", "stray"]
