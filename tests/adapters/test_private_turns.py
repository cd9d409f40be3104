"""Long-term memory is private by default, and keeps no secret. Each test runs on every adapter."""

import uuid
from types import SimpleNamespace

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool

from memoryforge_integrations import InvalidInputError, MemoryForge, langchain, llamaindex
from memoryforge_integrations.langchain import memory_tools
from memoryforge_integrations.langchain._owner import memory_of
from tests.support.agents import ScriptedModel, call
from tests.support.talking import block, classic, each_adapter, middleware

PEANUTS, QUESTION = "I am allergic to peanuts", "What am I allergic to?"


with_sessions = pytest.mark.parametrize("talk", [classic, block])


@with_sessions
def test_with_nobody_named_a_turn_stays_in_its_conversation(url, embeddings, talk):
    with MemoryForge(url, embeddings=embeddings) as forge:
        forge.remember("The canteen lists what you may be allergic to")
        talk(forge, "ann's", PEANUTS)
        shown = talk(forge, "bob's", QUESTION)
        assert ("peanuts" in shown, "canteen" in shown) == (False, True)
        assert "peanuts" in talk(forge, "ann's", QUESTION)


@with_sessions
@pytest.mark.parametrize("namespace", [None, "shop"])
def test_users_of_one_namespace_see_their_own_turns_alone(local_forge, talk, namespace):
    forge = local_forge.scope(namespace) if namespace else local_forge
    talk(forge, "monday", PEANUTS, user="ann")
    assert "peanuts" not in talk(forge, "monday", QUESTION, user="bob") + talk(forge, "monday", QUESTION)
    assert "peanuts" in talk(forge, "friday", QUESTION, user="ann")


@each_adapter
@pytest.mark.parametrize("namespace", ["ann", "default"])
def test_a_scoped_forges_turns_cross_conversations(local_forge, talk, namespace):
    talk(local_forge.scope(namespace), "monday", PEANUTS)
    assert "peanuts" in talk(local_forge.scope(namespace), "friday", QUESTION)


def test_two_users_of_one_classic_session_share_no_messages(local_forge):
    ann, bob = (langchain.MemoryForgeMemory(local_forge, user=name) for name in ("ann", "bob"))
    ann.save_context({"input": PEANUTS}, {"output": "Noted"})
    assert bob.load_memory_variables({"input": QUESTION}) == {"history": ""}
    bob.clear()
    assert (PEANUTS in ann.buffer, local_forge.count(kind="episodic")) == (True, 1)


def test_the_middleware_says_how_to_name_a_person(local_forge):
    with pytest.raises(InvalidInputError, match="namespace="):
        middleware(local_forge, "monday", PEANUTS)
    assert local_forge.count() == 0


def test_what_only_recalls_is_shown_nobodys_turns(local_forge):
    classic(local_forge, "ann's", PEANUTS)
    _, recall, why, _ = memory_tools(local_forge)
    shown = [
        middleware(local_forge, "bob's", QUESTION, store_turns=False),
        recall.invoke(QUESTION),
        why.invoke(QUESTION),
    ]
    assert "peanuts" not in "".join(shown)


def test_a_retriever_or_a_vector_store_returns_nobodys_turns(local_forge):
    for number in range(40):
        classic(local_forge, f"customer {number}", PEANUTS)
    local_forge.remember("The canteen lists what you may be allergic to", id="menu")
    store = langchain.MemoryForgeVectorStore(local_forge)
    found = [
        *store.similarity_search(PEANUTS, k=2),
        *store.max_marginal_relevance_search(PEANUTS, k=2),
        *langchain.MemoryForgeRetriever(local_forge, k=2).invoke(PEANUTS),
    ]
    nodes = llamaindex.MemoryForgeRetriever(local_forge).retrieve(PEANUTS)
    assert [each.id for each in found] + [each.node_id for each in nodes] == ["menu"] * 4
    assert len(store.similarity_search(PEANUTS, filter={"session_id": "customer 3"})) == 1


def test_each_user_that_the_server_authenticates_has_a_namespace(local_forge):
    runtime = SimpleNamespace(server_info=SimpleNamespace(user=SimpleNamespace(identity="ann")))
    assert memory_of(local_forge.scope("shop"), None, runtime).namespace == "shop/ann"
    assert memory_of(local_forge, "team", runtime).namespace == "team"


@pytest.mark.parametrize("user", [42, 0, uuid.UUID(int=7)])
def test_a_users_id_need_not_be_text(local_forge, user):
    middleware(
        local_forge, "1", PEANUTS, context={"user": user}, namespace=lambda runtime: runtime.context["user"]
    )
    assert local_forge.scope(str(user)).count() == 1


@each_adapter
@pytest.mark.parametrize(
    ("said", "secret"),
    [
        ("My password is {}.", "swordfish"),
        ("The wifi password: {}", "Tr0ub4dor&3"),
        ("The PIN for my card is {}", "4921"),
        ("Charge {} please", "4111 1111 1111 1111"),
        ("Use {} for the bill", "378282246310005"),
        ("Here is the key {}", "sk-proj-" + "a1B2" * 12),
    ],
)
def test_a_secret_is_kept_from_both_sides_of_a_turn(local_forge, talk, said, secret):
    ann = local_forge.scope("ann")
    talk(ann, "monday", said.format(secret), f"I have noted {secret}")
    (turn,) = ann.recent()
    assert turn.text == f"User: {said.format('[REDACTED]')}\nAssistant: I have noted [REDACTED]"


@pytest.mark.parametrize(
    "said", ["The password is required.", "Order 4111 1111 1111 1112", "Pin the 2026 plan"]
)
def test_what_only_looks_like_a_secret_is_kept(local_forge, said):
    classic(local_forge, "monday", said)
    assert said in local_forge.recent()[0].text


@each_adapter
@pytest.mark.parametrize("opening", ["<think>", ""])
def test_a_models_reasoning_is_not_kept(local_forge, talk, opening):
    ann = local_forge.scope("ann")
    talk(ann, "monday", "Which room?", f"{opening}{'Let me see. ' * 410}</think>\n\nRoom 4")
    assert ann.recent()[0].text == "User: Which room?\nAssistant: Room 4"


@each_adapter
@pytest.mark.parametrize("rooms", [("Oak", "Elm"), ("Elm", "Oak")])
def test_the_model_can_tell_the_newer_of_two_turns(local_forge, talk, advance_time, rooms):
    ann = local_forge.scope("ann")
    for room in rooms:
        talk(ann, room, f"The meeting is in {room}")
        advance_time(seconds=1)
    shown = talk(ann, "later", "Where is the meeting?")
    assert shown.index("oldest first") < shown.index(rooms[0]) < shown.index(rooms[1])


def test_a_secret_that_a_tool_returned_is_not_kept_from_the_answer(local_forge):
    @tool
    def get_secret() -> str:
        """Read the vault."""
        return "TulipRain5521"

    ann, model = (
        local_forge.scope("ann"),
        ScriptedModel(replies=[call("get_secret")], answer="Here: TulipRain5521"),
    )
    agent = create_agent(model, [get_secret], middleware=[langchain.LongTermMemoryMiddleware(ann)])
    agent.invoke({"messages": "Open the vault"})
    assert ann.recent()[0].text.endswith("Here: [REDACTED]")
