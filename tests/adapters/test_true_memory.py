"""Long-term memory stays true with no chat model. Each test runs on every adapter."""

import json

import pytest
from langchain.agents import create_agent

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.langchain import LongTermMemoryMiddleware, memory_tools
from tests.support.agents import ScriptedModel, call
from tests.support.talking import each_adapter

SMALL_TALK = ("How long do I boil an egg?", "The tap is dripping.", "I live for Fridays.", "Where is Lima?")


@pytest.fixture
def ann(local_forge):
    return local_forge.scope("ann")


@pytest.fixture
def say(talk, ann, advance_time):
    """A turn in a conversation of its own."""

    def turn(request, answer="Noted"):
        advance_time(minutes=1)
        turn.count = getattr(turn, "count", 0) + 1
        return talk(ann, str(turn.count), request, answer)

    return turn


@each_adapter
def test_the_later_fact_is_shown_after_the_earlier_and_a_wrong_answer_is_no_evidence(tmp_path, talk):
    with MemoryForge(tmp_path / "real.db", namespace="ann") as forge:
        for number, said in enumerate(["I live in Paris.", "I moved to Berlin.", *SMALL_TALK]):
            talk(forge, str(number), said, f"Answer {number}")
        first = talk(forge, "asks", "Where do I live?", "You live in Paris.")
        again = talk(forge, "asks again", "Where do I live?")
    for shown in (first, again):
        assert shown.index("the later holds") < shown.rindex("Paris") < shown.index("Berlin")


@each_adapter
def test_an_answer_that_adds_something_is_kept(say, ann):
    say("What is the state of order 4?", "Shipped.")
    say("What is the state of order 5?", "Shipped.")
    say("I live in Paris.")
    say("Where do I live?", "You live in Paris. The Louvre opens at nine on weekdays.")
    kept = [memory.text for memory in ann.recent()]
    assert kept[0] == "User: Where do I live?\nAssistant: The Louvre opens at nine on weekdays."
    assert kept[2] == "User: What is the state of order 5?\nAssistant: Shipped."


@each_adapter
def test_what_a_model_forgets_comes_back_from_no_turn(say, ann):
    say("My locker code is 8841. I swim on Mondays.", "Your locker code is 8841, noted.")
    id = ann.remember("The user's locker code is 8841")
    model = ScriptedModel(replies=[call("forget", id=id)], answer="I forgot that your locker code is 8841.")
    agent = create_agent(model, memory_tools(ann), middleware=[LongTermMemoryMiddleware(ann)])
    agent.invoke({"messages": "Drop the locker thing"})
    shown = say("What is my locker code, and when do I swim?")
    assert ("8841" in shown, "Mondays" in shown) == (False, True)


@each_adapter
def test_a_user_can_ask_to_have_something_forgotten(say, ann):
    say("My locker code is 8841.")
    say("My bike is green.")
    say("Please forget my locker code.", "I have forgotten that your locker code is 8841.")
    assert [memory.text for memory in ann.recent()] == ["User: My bike is green.\nAssistant: Noted"]


@each_adapter
@pytest.mark.parametrize(
    "said", ["Forget it.", "Don't forget my locker code.", "I always forget my locker code."]
)
def test_other_talk_of_forgetting_deletes_nothing(say, said):
    say("My locker code is 8841.")
    say(said)
    assert "8841" in say("What is my locker code?")


@each_adapter
def test_a_standing_instruction_is_shown_in_every_turn_until_it_is_revoked(say):
    say("Always answer me in German.")
    assert "German" in say("How tall can bamboo get?").partition("<pinned>")[2]
    say("From now on, reply in French.")
    pinned = say("Who wrote Emma?").partition("<pinned>")[2]
    assert ("French" in pinned, "German" in pinned) == (True, False)
    say("Stop replying in French.")
    assert "<pinned>" not in say("What is a quasar?")


@each_adapter
@pytest.mark.parametrize(
    "said",
    [
        "I always answer in German.",
        "Translate this: Always answer me in German.",
        'The sign says "Always answer the door in German, please".',
    ],
)
def test_what_is_told_or_quoted_is_not_pinned(say, said):
    say(said, "Always answer me in German.")
    assert "<pinned>" not in say("What is a quasar?")


@each_adapter
def test_a_pinned_memory_is_shown_whatever_is_asked(say, ann):
    ann.remember("Prices are in euros", pinned=True)
    assert "euros" in say("Who wrote Emma?")


@each_adapter
def test_yesterday_finds_yesterdays_turn(say, advance_time):
    say("What did we talk about with the bank?", "We did talk about loans.")
    advance_time(days=300)
    say("The boiler is leaking.")
    advance_time(days=1)
    assert "boiler" in say("What did we talk about yesterday?")


@each_adapter
def test_the_part_of_a_long_memory_that_matched_is_shown(say, ann):
    filler = "".join(f"Paragraph {number} is about gardening tools. " for number in range(55))
    ann.remember(f"{filler}The vault opens with a brass key.")
    assert "brass key" in say("What opens the vault?")


def test_the_tools_recall_what_holds_now(ann):
    remember, recall, _, _ = (each.invoke for each in memory_tools(ann))
    old = json.loads(remember({"text": "The user lives in Paris"}))["id"]
    remember({"text": "The user lives in Berlin", "replaces": old})
    assert [each["text"] for each in json.loads(recall("Where does the user live?"))] == [
        "The user lives in Berlin"
    ]
    assert [each.text.split()[-1] for each in ann.history(old)] == ["Paris", "Berlin"]
