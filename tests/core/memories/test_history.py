"""Facts that are replaced: what holds now, what held then, and how that travels."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from memoryforge_integrations import InvalidInputError, MemoryForge, MergeConflictError
from tests.support.moving import WORDS, command

PARIS, BERLIN, ROME = (f"Ana lives in {city}" for city in ("Paris", "Berlin", "Rome"))
QUESTION = "Ana lives where?"


def month(number):
    return datetime(2025, number, 1, tzinfo=UTC)


def recalled(forge, **options):
    return [match.memory.text for match in forge.recall(QUESTION, **options)]


def texts(memories):
    return [memory.text for memory in memories]


@pytest.fixture
def moved(forge):
    paris = forge.remember(PARIS, created_at=month(1), metadata={"user": "ana"})
    return paris, forge.remember(BERLIN, created_at=month(3), metadata={"user": "ana"}, replaces=paris)


@pytest.mark.parametrize("mode", ["hybrid", "vector", "text"])
def test_recall_gives_what_holds_now_or_what_held_then(forge, moved, mode):
    for _ in range(1 if mode != "hybrid" else 15):  # By then a server's branch is mirrored.
        assert recalled(forge, mode=mode) == [BERLIN]
        assert recalled(forge, mode=mode, as_of=month(2)) == [PARIS]
        assert recalled(forge, mode=mode, as_of=month(3)) == [BERLIN]
        assert recalled(forge, mode=mode, as_of=datetime(2024, 1, 1, tzinfo=UTC)) == []


def test_history_and_why_show_the_chain(forge, moved):
    paris, berlin = moved
    assert forge.history(paris) == forge.history(berlin) == [forge.get(paris), forge.get(berlin)]
    assert [(each.valid_from, each.valid_until) for each in forge.history(paris)] == [
        (month(1), month(3)),
        (month(3), None),
    ]
    explanation = forge.why(PARIS)
    assert [(node.memory.text, node.hop) for node in explanation.nodes] == [(BERLIN, 0), (PARIS, 1)]
    assert [(edge.source, edge.relation) for edge in explanation.edges] == [(berlin, "replaces")]
    assert (forge.count(), forge.count(filter={"user": "ana"}), texts(forge.recent())) == (1, 1, [BERLIN])
    assert forge.history("nothing") == []


def test_a_process_that_has_searched_sees_the_change(forge, open_forge):
    forge.remember_many({"text": f"note {n}"} for n in range(1100))  # Enough for a segment.
    paris = forge.remember(PARIS)
    assert recalled(forge, k=1) == [PARIS]
    open_forge().remember(BERLIN, replaces=paris)
    assert recalled(forge, k=1) == [BERLIN]
    forge.remember_many({"text": f"later note {n}"} for n in range(1100))
    assert PARIS not in recalled(open_forge(), k=3, mode="vector")


def test_a_fact_that_comes_back_keeps_each_stay(forge, moved):
    _, berlin = moved
    again = forge.remember(PARIS, created_at=month(6), metadata={"user": "ana"}, replaces=berlin)
    assert texts(forge.history(again)) == [PARIS, BERLIN, PARIS]
    assert [recalled(forge, as_of=month(n), mode="vector") for n in (2, 4, 7)] == [[PARIS], [BERLIN], [PARIS]]
    assert len(forge.why(PARIS).edges) == 2


def test_an_id_can_replace_itself_and_keeps_its_links(forge):
    forge.remember("The lease", id="lease")
    forge.remember(PARIS, id="home", created_at=month(1), links=[("lease", "proved_by")])
    forge.remember(BERLIN, id="home", created_at=month(3), replaces="home")
    forge.remember(BERLIN, id="home", replaces="home")
    assert texts(forge.history("home")) == [PARIS, BERLIN]
    assert recalled(forge, as_of=month(4), k=1) == [BERLIN]
    assert {(edge.source, edge.relation) for edge in forge.why(BERLIN).edges} == {
        ("home", "proved_by"),
        ("home", "replaces"),
    }


def test_naming_an_earlier_version_ends_the_current_one(forge, moved):
    paris, _ = moved
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: forge.remember(f"Ana lives in town {n}", replaces=paris), range(4)))
    assert len(forge.history(paris)) == 6
    assert recalled(forge) == texts(forge.history(paris)[-1:])


def test_a_batch_may_replace_its_own_items_and_is_all_or_nothing(forge):
    items = [{"text": PARIS, "id": "a"}, {"text": BERLIN, "id": "a", "replaces": "a"}]
    with pytest.raises(InvalidInputError, match=r"Item 2: There is no memory 'typo' to replace"):
        forge.remember_many([*items, {"text": ROME, "replaces": "typo"}])
    assert forge.count() == 0
    forge.remember_many([*items, {"text": ROME, "replaces": "a"}])
    versions = forge.history("a")
    assert texts(versions) == [PARIS, BERLIN, ROME]
    assert recalled(forge, as_of=versions[0].valid_from, mode="vector") == [PARIS]


def test_saying_a_fact_again_does_not_move_its_start(forge):
    forge.remember(PARIS, created_at=month(1), pinned=True)
    id = forge.remember(PARIS, created_at=month(5))
    assert recalled(forge, as_of=month(2)) == [PARIS]
    assert forge.get(id).pinned
    forge.remember(PARIS, id=id)
    assert not forge.get(id).pinned


def test_forgetting_a_version_leaves_the_rest_of_the_chain(forge, moved):
    paris, berlin = moved
    rome = forge.remember(ROME, metadata={"user": "ana"}, replaces=berlin)
    forge.forget(berlin)
    assert texts(forge.history(rome)) == [PARIS, ROME]
    assert forge.forget(filter={"user": "ana"}) == 2
    assert forge.get(paris) is None


@pytest.mark.parametrize("purge", [False, True])
def test_forgetting_an_id_takes_every_version_written_under_it(forge, purge):
    paris = forge.remember(PARIS)
    forge.remember(BERLIN, id="home", replaces=paris)
    forge.remember(ROME, id="home", replaces="home")
    forge.versions.snapshot("before")
    assert texts(forge.history("home", same_id=True)) == [BERLIN, ROME]
    assert forge.forget("home", purge=purge) == 2
    assert texts(forge.history(paris)) == [PARIS]
    assert texts(forge.versions.at("before").history(paris)) == [PARIS, *([] if purge else [BERLIN, ROME])]


def test_a_lesson_cannot_be_replaced(forge):
    lesson = forge.experience.record("ship", {"to": "mars"}, error="ValueError: no such place").lesson_id
    with pytest.raises(InvalidInputError, match="no memory"):
        forge.remember(PARIS, replaces=lesson)


def test_a_branch_replaces_a_fact_for_itself_until_it_is_merged(forge):
    paris = forge.remember(PARIS)
    branch = forge.versions.fork("try")
    berlin = branch.remember(BERLIN, replaces=paris)
    assert (recalled(forge), recalled(branch)) == ([PARIS], [BERLIN])
    merged = forge.versions.merge("try")
    assert (merged.added, merged.changed) == ([berlin], [paris])
    assert (recalled(forge), texts(forge.history(berlin))) == ([BERLIN], [PARIS, BERLIN])


@pytest.mark.parametrize(("side", "winner"), [("ours", ROME), ("theirs", BERLIN)])
def test_two_replacements_of_one_fact_conflict(forge, side, winner):
    paris = forge.remember(PARIS)
    berlin = forge.versions.fork("try").remember(BERLIN, replaces=paris)
    rome = forge.remember(ROME, replaces=paris)
    with pytest.raises(MergeConflictError) as raised:
        forge.versions.merge("try")
    assert raised.value.ids == sorted([berlin, rome])
    assert forge.get(berlin) is None
    forge.versions.merge("try", on_conflict=side)
    assert recalled(forge) == [winner]
    assert len(forge.history(paris)) == 3


def test_the_same_replacement_on_both_sides_is_no_conflict(forge):
    paris = forge.remember(PARIS)
    forge.versions.fork("try").remember(BERLIN, replaces=paris)
    forge.remember(BERLIN, replaces=paris)
    forge.versions.merge("try")
    assert texts(forge.history(paris)) == [PARIS, BERLIN]


@pytest.mark.parametrize("way", ["copy", "export"])
def test_history_and_pins_move_with_the_store(forge, url, moved, embeddings, tmp_path, way):
    pin = forge.remember("Answer in German", pinned=True)
    target, file = tmp_path / "target.db", tmp_path / "export.jsonl"
    if way == "copy":
        assert command("copy", "--url", url, "--to", target, "--embeddings", WORDS).code == 0
    else:
        assert command("export", file, "--url", url).code == 0
        assert command("import", file, "--url", target, "--embeddings", WORDS).code == 0
    with MemoryForge(target, embeddings=embeddings) as copy:
        assert copy.history(moved[0]) == forge.history(moved[0])
        assert (recalled(copy, k=1), recalled(copy, as_of=month(2))) == ([BERLIN], [PARIS])
        assert copy.get(pin).pinned


def test_the_commands(tmp_path):
    def run(*arguments):
        return command(*arguments, "--url", tmp_path / "m.db")

    words = "--embeddings", "none"
    run("remember", PARIS, "--id", "paris", "--created-at", "2025-01-01", *words)
    run("remember", BERLIN, "--replaces", "paris", "--pinned", *words)
    (then,) = run("recall", "Ana", "--as-of", "2025-02-01", "--json", *words).json
    assert then["memory"]["text"] == PARIS
    assert [each["pinned"] for each in run("history", "paris", "--json").json] == [False, True]
    assert f"{PARIS} (until " in run("history", "paris").out
    assert "--since takes a time" in run("recall", "Ana", "--since", "soon", *words).err
