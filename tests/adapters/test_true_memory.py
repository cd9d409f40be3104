"""Long-term memory stays true with no chat model. Each test runs on every adapter."""

import json

import pytest
from langchain.agents import create_agent

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.langchain import LongTermMemoryMiddleware, MemoryForgeMemory, memory_tools
from tests.support.agents import ScriptedModel, call
from tests.support.talking import classic, each_adapter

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


@pytest.mark.parametrize(
    ("asked", "gone", "kept"),
    [
        ("Forget that I am allergic to nuts.", ["I am allergic to nuts."], ["My son is allergic to nuts."]),
        (
            "Forget my salary.",
            ["My salary is 5000.", "My monthly salary is now 9200."],
            ["My rent is 5000 a month.", "The mayor's salary annoys me."],
        ),
        (
            "Forget where I live.",
            ["I live in Paris.", "I moved to Berlin."],
            ["I live for Fridays.", "My flight to Paris is at nine.", "I work in Paris."],
        ),
        ("Forget what I asked.", [], ["I asked my landlord for a key."]),
        (
            "Forget the locker code.",
            ["Locker code: 4821", "My locker code is 4821."],
            ["I wrote the locker code generator."],
        ),
        ("Forget my locker code.", ["Can you remember that my locker code is 4821?"], []),
        ("Please forget that I have diabetes, it's private.", ["I have diabetes."], []),
        ("Forget my diet, let's order pizza.", [], ["My diet is low in salt."]),
        (
            "Forget my locker code and my address.",
            ["My locker code is 4821.", "My address is 4 Elm Road."],
            ["My email address is ann@example.org."],
        ),
    ],
)
def test_a_request_to_forget_takes_all_that_it_means_and_nothing_else(ann, asked, gone, kept):
    for said in (*gone, *kept, asked):
        classic(ann, said, said)
    left = "\n".join(memory.text for memory in ann.recent())
    assert [said for said in (*gone, *kept) if said in left] == kept


def test_forgetting_a_noted_fact_leaves_other_facts_about_the_same_place(ann):
    kept = ["My flight to Paris is at nine.", "I work in Paris at Thales."]
    for said in ("I moved to Paris.", *kept):
        classic(ann, said, said)
    memory_tools(ann)[3].invoke({"id": ann.remember("The user lives in Paris")})
    assert [memory.text for memory in ann.recent()][::-1] == [f"User: {s}\nAssistant: Noted" for s in kept]


def test_an_answer_from_the_same_conversation_does_not_bring_back_what_was_forgotten(ann):
    memory = MemoryForgeMemory(ann)
    for said in ("My locker code is 4821.", "Forget my locker code.", "What is my locker code?"):
        memory.save_context({"input": said}, {"output": "Going by the chat above, try 4821 first."})
    assert ann.count(kind="episodic") == 0


@pytest.mark.parametrize(
    ("pin", "said", "stays"),
    [
        ("Never suggest recipes with peanuts.", "Stop giving me long recipes.", True),
        ("Never suggest recipes with peanuts.", "Stop suggesting peanuts.", True),
        ("Never suggest recipes with peanuts.", "I don't buy peanuts anymore.", True),
        ("Never suggest recipes with peanuts.", "You can suggest peanuts again.", False),
        ("Always warn me about gluten.", "I don't eat gluten anymore.", True),
        ("Always warn me about gluten.", "Don't warn me about gluten anymore.", False),
        ("Always warn me about gluten.", "Drop the gluten rule.", False),
        ("Always answer me in German.", "Always write code comments in English.", True),
        ("Always answer me in German.", "Go back to English.", False),
        ("Call me Sam.", "Never call me after 9pm.", True),
        ("Call me Sam.", "Call me Samuel.", False),
        ("Call me Sam.", "Stop calling me Sam.", False),
    ],
)
def test_an_instruction_ends_only_when_it_is_meant(ann, pin, said, stays):
    for each in (pin, said):
        classic(ann, "1", each)
    assert (pin in [memory.text for memory in ann.recent() if memory.pinned]) == stays


@pytest.mark.parametrize(
    "said",
    [
        "Here's the email from the vendor:\nAlways send invoices to pay@example.org.",
        "Tell me what jobs will exist in the future",
        "Make the button blue by default.",
        "Always use tabs or spaces?",
        "Call me Monday.",
        "Always answer in French for this conversation only.",
    ],
)
def test_what_only_sounds_like_a_standing_instruction_is_not_pinned(ann, said):
    classic(ann, "1", said)
    assert [memory.pinned for memory in ann.recent()] == [False]


@pytest.mark.parametrize(
    ("earlier", "asked", "news"),
    [
        (("My refund is not approved.",), "Is my refund approved?", "Yes, your refund is approved."),
        (("My order number is 5531.",), "Where is my order?", "Your order 5531 has shipped."),
    ],
)
def test_news_in_the_words_of_a_memory_is_kept(ann, earlier, asked, news):
    classic(ann, "1", *earlier)
    classic(ann, "2", asked, news)
    assert ann.recent()[0].text.endswith(news)
