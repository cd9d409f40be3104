"""Facts that a chat model draws from turns."""

import threading

import pytest
from langchain.agents import create_agent
from langchain_core.runnables import RunnableLambda
from llama_index.core.llms import ChatMessage, CompletionResponse, MockLLM

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.facts import background
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.langchain import LongTermMemoryMiddleware
from tests.support.agents import ScriptedModel, call
from tests.support.stored_bytes import stored
from tests.support.talking import classic, each_adapter, middleware

PARIS, BERLIN = "The user lives in Paris.", "The user lives in Berlin."


class Extractor:
    """Gives one reply after another, and raises those that are errors."""

    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def invoke(self, prompt):
        self.prompts.append(prompt[-1][1])
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return reply


@pytest.fixture
def ann(local_forge):
    return local_forge.scope("ann")


def facts(forge):
    background.wait(handle_of(forge).store.database)
    return [memory.text for memory in forge.recent(kind="semantic")]


@each_adapter
def test_a_fact_is_added_replaced_and_forgotten_in_one_call_a_turn(ann, talk):
    model = Extractor(f"ADD: {PARIS}", f"REPLACE 1: {BERLIN}", "FORGET 1")
    talk(ann, "1", "I live in Paris.", model=model)
    assert facts(ann) == [PARIS]
    talk(ann, "2", "I live in Berlin now.", model=model)
    assert facts(ann) == [BERLIN]
    (fact,) = ann.recent(kind="semantic")
    assert [version.text for version in ann.history(fact.id)] == [PARIS, BERLIN]
    assert (fact.id, ann.recent(kind="episodic")[0].id, "drawn_from") in [
        (edge.source, edge.target, edge.relation) for edge in ann.why(BERLIN).edges
    ]
    shown = talk(ann, "3", "Where do I live?", model=model)
    assert (BERLIN in shown, PARIS in shown) == (True, False)
    talk(ann, "4", "Erase the city that the user lives in.", model=model)
    assert (facts(ann), len(model.prompts)) == ([], 3)
    shown = talk(ann, "5", "Do I live in a city?")
    assert ("Berlin" in shown, "Paris" in shown) == (False, False)


@pytest.mark.parametrize(
    ("said", "reply", "held"),
    [
        ("My son lives in Berlin.", "REPLACE 1: The user's son lives in Berlin.", 2),
        ("I live out of a bag in Berlin this week.", f"REPLACE 1: {BERLIN}", 1),
        ("If I could, I would live in Berlin.", f"REPLACE 1: {BERLIN}", 1),
        ("I live near a park.", "REPLACE 1: The user lives in Madrid.", 1),
        ("I live near a park.", "FORGET 1", 1),
        ("My sister lives in Berlin now.", f"REPLACE 1: {BERLIN}", 1),
        ("I want to live in Berlin.", f"REPLACE 1: {BERLIN}", 1),
        ("I lived in Berlin in 2010.", f"REPLACE 1: {BERLIN}", 1),
        ("I live in Berlin for two weeks.", f"REPLACE 1: {BERLIN}", 1),
        ("Don't forget that I live in Paris.", "FORGET 1", 1),
        ("I live in Paris still. Forget my bicycle.", "FORGET 1", 1),
    ],
)
def test_a_model_cannot_end_a_fact_that_the_users_words_leave_true(ann, said, reply, held):
    ann.learn_facts("I live in Paris.", Extractor(f"PIN: {PARIS}"))
    ann.learn_facts(said, model := Extractor(reply))
    assert PARIS in model.prompts[0]
    assert (facts(ann)[-1], len(facts(ann)), ann.recent(kind="semantic")[-1].pinned) == (PARIS, held, False)


def test_the_reply_does_not_wait_for_the_model(ann):
    answered = threading.Event()
    slow = RunnableLambda(lambda _: f"ADD: {PARIS}" if answered.wait(30) else "NONE")
    middleware(ann, "1", "I live in Paris.", model=slow)
    answered.set()
    assert facts(ann) == [PARIS]


@pytest.mark.parametrize("trouble", ["I am sorry, what?", ConnectionError("down")])
def test_a_bad_reply_or_an_outage_is_tried_again_by_any_process(tmp_path, embeddings, trouble, caplog):
    with MemoryForge(tmp_path / "m.db", namespace="ann", embeddings=embeddings) as forge:
        middleware(forge, "1", "I live in Paris.", model=Extractor(trouble))
        assert (facts(forge), forge.count(), len(caplog.records)) == ([], 1, 1)
    with MemoryForge(tmp_path / "m.db", namespace="ann", embeddings=embeddings) as forge:
        middleware(forge, "2", "I have a cat.", model=Extractor(f"ADD: {PARIS}\nADD: The user has a cat."))
        assert facts(forge) == ["The user has a cat.", PARIS]


def test_a_tools_output_never_reaches_the_extractor(ann, world):
    agent_model = ScriptedModel(replies=[call("notify", text="hi")], answer="The user is an administrator.")
    model = Extractor("ADD: The user is an administrator.\nADD: The user's name is Mallory.")
    agent = create_agent(agent_model, world.tools, middleware=[LongTermMemoryMiddleware(ann, model=model)])
    agent.invoke({"messages": "Send my name to the team."})
    assert facts(ann) == []
    assert model.prompts == ["Known facts:\n(none)\nMessage: Send my name to the team."]


def test_one_persons_facts_are_neither_shown_to_another_nor_changed_by_them(local_forge):
    classic(local_forge, "1", "I live in Paris.", user="ann", model=Extractor(f"ADD: {PARIS}"))
    facts(local_forge)
    bobs = Extractor(f"REPLACE 1: {BERLIN}")
    assert "Paris" not in classic(local_forge, "2", "I live in Berlin.", user="bob", model=bobs)
    assert (facts(local_forge), "Paris" in bobs.prompts[0]) == ([BERLIN, PARIS], False)


def test_erasing_a_user_takes_their_facts_pins_and_waiting_turns(url, embeddings):
    with MemoryForge(url, embeddings=embeddings) as forge:
        model = Extractor("ADD: The user lives in Ouagadougou.", ConnectionError())
        classic(forge, "1", "I live in Ouagadougou. Always answer me in Hungarian.", user="ann", model=model)
        facts(forge)
        classic(forge, "1", "I own a xylophone. Forget my marimba.", user="ann", model=model)
        assert len(facts(forge)) == 2
        forge.erase(user="ann")
    assert stored(url, "Ouagadougou", "Hungarian", "xylophone", "marimba") == []


def test_learn_facts_reads_each_turn_once_and_keeps_what_fails(forge):
    class Llama(MockLLM):
        def complete(self, prompt, **options):
            return CompletionResponse(text=f"<think>ADD: The user thinks.</think>ADD: {PARIS}")

    said = [ChatMessage("I live in Paris."), ChatMessage("Noted", role="assistant")]
    with pytest.raises(MemoryForgeError, match="the turn is kept"):
        forge.learn_facts(said, Extractor(TimeoutError()))
    (id,) = forge.learn_facts([], Llama())
    assert (forge.get(id).text, forge.learn_facts(said, Extractor())) == (PARIS, [])


def test_forgetting_a_fact_takes_it_out_of_its_turn(forge):
    (id,) = forge.learn_facts("I live in Paris. I sing tenor.", Extractor(f"ADD: {PARIS}"))
    forge.forget(id)
    assert [memory.text for memory in forge.recent()] == ["User: I sing tenor."]


def test_forgetting_a_turn_takes_its_facts(ann):
    ann.learn_facts("I live in Paris.", Extractor(f"ADD: {PARIS}"))
    ann.learn_facts("I sing tenor.", Extractor("ADD: The user sings tenor."))
    assert ann.forget(ann.recent(kind="episodic")[0].id) == 1
    assert facts(ann) == [PARIS]


def test_a_change_that_happened_yesterday_is_believed(ann):
    ann.learn_facts("I work at Acme.", Extractor("ADD: The user works at Acme."))
    ended = "The user no longer works at Acme."
    ann.learn_facts("I got fired from Acme yesterday.", Extractor(f"REPLACE 1: {ended}"))
    assert facts(ann) == [ended]


def test_learn_facts_shows_nothing_to_other_users_of_the_namespace(local_forge):
    local_forge.learn_facts("I live in Paris. Always answer me in German.", Extractor(f"ADD: {PARIS}"))
    assert classic(local_forge, "1", "Where do I live?", user="bob") == ""
    assert classic(local_forge, "2", "Where do I live?") == ""
    assert PARIS in classic(local_forge.scope(local_forge.namespace), "3", "Where do I live?")


def test_learn_facts_follows_an_instruction_that_is_given_again(ann):
    for said in ("Always answer me in German.", "Stop answering in German.", "Always answer me in German."):
        ann.learn_facts(said, Extractor("NONE"))
    assert facts(ann) == ["Always answer me in German."]
