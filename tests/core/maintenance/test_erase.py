"""`erase()`, judged by the bytes that the database and the process still hold."""

import gc
import random
import sqlite3
from contextlib import closing
from types import SimpleNamespace
from uuid import UUID

import pytest
from langchain_core.language_models import FakeListChatModel
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.memory import Memory
from sqlalchemy import func, select, text

from memoryforge_integrations import Guard, InvalidInputError, MemoryForge, ReadOnlyError, StorageError
from memoryforge_integrations.core.experience.model.caller import user_key
from memoryforge_integrations.core.experience.risk.tool_history import WINDOWS
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.admin.sync_ledger import Ledger, LedgerLine, PendingBatch
from memoryforge_integrations.core.storage.db import tables
from memoryforge_integrations.core.storage.index import server_router, warm_start
from memoryforge_integrations.core.util import clock
from memoryforge_integrations.langchain import MemoryForgeChatHistory, MemoryForgeMemory, _owner
from memoryforge_integrations.llamaindex import MemoryForgeBlock, MemoryForgeChatStore
from tests.support.matches import MODES, ids
from tests.support.sql import run_sql
from tests.support.stored_bytes import stored

CENTS = 'refund says: "amount must be an integer number of cents".'
DATES = "In orders, give since as YYYY-MM-DD."
LOGIN = "Always call login first, then fetch."
ANNS = ["zebra", "quagga", "okapi", "tapir", "ocelot", "lemur", "gecko", "dugong", "run-ann", user_key("ann")]


def ann_works(forge):
    """Each kind of trace, and each with a word of its own."""
    guard = Guard(forge)
    run = guard.run("Refund $19.99 for the zebra", id="run-ann-1", user="ann")
    run.record(
        "refund", {"item": "quagga", "amount": 19.99}, "Error: amount must be an integer number of cents"
    )
    run.record("refund", {"item": "quagga", "amount": 1999}, "Refunded the okapi")
    run.finish(True, "Mind my tapir.")
    run = guard.run("Refund the other zebra", id="run-ann-2", user="ann")
    assert run.advice()
    assert run.check("refund", {"item": "quagga", "amount": 19.99}).hold
    run.record("invoices", {}, "Error: the account of Ann Ocelot is suspended")
    forge.experience.record("note", {"text": "lemur"}, output="noted", run="run-ann-2")
    run = guard.run("Get the zebra report", id="run-ann-3", user="ann")
    for tool, result in [("fetch", "HTTP 401"), ("login", "hello"), ("fetch", "a report")]:
        run.record(tool, {"name": "quagga"}, result)
    memory = MemoryForgeMemory(forge, session_id="run-ann-chat", user="ann")
    memory.save_context({"input": "I keep a gecko"}, {"output": "A fine gecko"})
    forge.remember("Likes a dugong", id="dugong", metadata={"user_id": "ann"})


def fail_on_dates(forge, user, task="List my orders", since=("05/01/2026", "2026-01-05")):
    run = Guard(forge).run(task, user=user)
    run.record("orders", {"since": since[0]}, "Error: invalid date")
    run.record("orders", {"since": since[1]}, "3 orders")


def rules(forge):
    return {lesson.rule for lesson in forge.experience.lessons()} - {""}


def rows_in(url, table):
    return run_sql(url, select(func.count()).select_from(table))[0][0]


def test_no_byte_of_a_user_stays_and_the_rules_do(forge, open_forge, url, monkeypatch):
    monkeypatch.setattr(server_router, "_FIRST_WAIT", 0)
    monkeypatch.setattr(warm_start, "_LEAST_ROWS", 1)
    fail_on_dates(forge, "bob")
    MemoryForgeMemory(forge, session_id="b", user="bob").save_context(
        {"input": "I keep bees"}, {"output": "Ok"}
    )
    ann_works(forge)
    forge.versions.snapshot("then")
    trial = forge.versions.fork("trial")
    Guard(trial).run("Refund a zebra", user="ann").record("refund", {"item": "okapi"}, "Error: no amount")
    forge.forget("dugong")
    forge.expire()
    views = [forge, *(open_forge(branch=name) for name in ("main", "then", "trial"))]
    before = [rules(view) for view in views]
    assert before[0] >= {DATES, LOGIN}
    assert CENTS in " ".join(before[0])
    assert all(view.recall("gecko", mode="text") and view.recall("zebra", kind="failure") for view in views)
    assert stored(url, *ANNS[:2], *ANNS[3:]) == [*ANNS[:2], *ANNS[3:]]

    assert forge.erase(user="ann") > 10

    assert stored(url, *ANNS, "bees") == ["bees"]
    vectors = {id for (id,) in run_sql(url, text("SELECT id FROM memoryforge_vectors_1"))}
    assert (len({id for id in vectors if "lesson" not in id}), rows_in(url, tables.task_vectors)) == (1, 0)
    assert [rules(view) for view in views] == before
    for view in views:
        assert [len(view.recall("I keep a gecko", mode=mode)) for mode in MODES] == [1] * 3
        assert "zebra" not in repr(view.recall("zebra", kind="failure"))
    run = Guard(open_forge()).run("Give me back $42.50", user="bob", tools=["refund", "fetch", "login"])
    assert CENTS in run.advice()
    assert LOGIN in run.check("fetch", {"name": "sales"}).message
    assert MemoryForgeMemory(forge, session_id="b", user="bob").buffer == "Human: I keep bees\nAI: Ok"
    assert forge.erase(user="ann") == 0
    forge.versions.merge("trial")


def test_no_byte_of_a_namespace_stays_and_its_name_can_be_used_again(forge, open_forge, url, monkeypatch):
    monkeypatch.setattr(server_router, "_FIRST_WAIT", 0)
    monkeypatch.setattr(warm_start, "_LEAST_ROWS", 1)
    forge.remember("kept", id="kept")
    doomed, elsewhere = forge.scope("narwhal"), open_forge(namespace="narwhal")
    ann_works(doomed)
    doomed.remember("linked", links=[("dugong", "near")])
    doomed.versions.snapshot("then")
    doomed.versions.fork("trial").remember("zebra")
    doomed.expire()
    ledger = Ledger(handle_of(forge).store.database, "target", "narwhal")
    ledger.set_doubt(None)
    ledger.note([LedgerLine("dugong", 0, "semantic", "record", "hash", clock.now())])
    ledger.add_pending(PendingBatch("token", ["zebra"], clock.now()))
    assert elsewhere.recall("dugong")
    assert elsewhere.experience.lessons()

    assert doomed.erase() > 10

    assert stored(url, "narwhal", *ANNS) == []
    assert (forge.namespaces(), forge.count()) == (["default"], 1)
    for _ in range(30):
        doomed.forget("nothing")
    doomed.remember("dugong again", id="new")
    assert [ids(elsewhere.recall("dugong", mode=mode)) for mode in MODES] == [["new"]] * 3
    assert (elsewhere.experience.lessons(), elsewhere.versions.snapshots()) == ([], [])


@pytest.mark.parametrize("missing", [None, "", False, []])
def test_a_missing_user_erases_nothing(local_forge, missing):
    local_forge.remember("kept")
    with pytest.raises(InvalidInputError, match="user"):
        local_forge.erase(user=missing)
    assert local_forge.count() == 1


def test_a_branch_or_a_snapshot_does_not_erase_the_namespace(local_forge):
    local_forge.remember("kept")
    local_forge.versions.snapshot("then")
    with pytest.raises(InvalidInputError, match="call it on main"):
        local_forge.versions.fork("trial").erase()
    with pytest.raises(ReadOnlyError):
        local_forge.versions.at("then").erase(user="ann")
    assert local_forge.count() == 1


@pytest.mark.parametrize("user", [7, UUID(int=7), '100% "Ann"_\\é'])
async def test_a_user_is_found_by_any_kind_of_name(forge, user):
    Guard(forge, user=lambda _: user).run("Say hello").record("say", {}, "said")
    forge.remember("theirs", metadata={"user": user if isinstance(user, int) else str(user)})
    forge.remember_many({"text": "not theirs", "metadata": {"user": name}} for name in (70, '100x "ann"_\\é'))
    assert (await forge.aerase(user=user), forge.count()) == (2, 2)


def test_every_version_and_part_of_their_facts_goes(local_forge, tmp_path):
    theirs = {"speaker": user_key("ann")}
    first = local_forge.remember("Keeps a zebra", metadata=theirs)
    local_forge.remember("Keeps an okapi. " * 200, metadata=theirs, replaces=first)
    assert (local_forge.erase(user="ann"), stored(tmp_path / "local.db", "zebra", "okapi")) == (2, [])


def test_an_authenticated_user_s_own_namespace_goes_with_them_alone(local_forge, monkeypatch):
    monkeypatch.setattr(_owner, "authenticated_user", lambda runtime: runtime.user)
    for user in ("ann", "bob"):
        _owner.memory_of(local_forge, None, SimpleNamespace(user=user)).remember(f"A turn of {user}")

    assert (local_forge.erase(user="ann"), local_forge.erase()) == (1, 0)
    assert local_forge.namespaces() == ["default/bob"]


def chat_in_a_room(forge, user, said):
    blocks, store = [MemoryForgeBlock(forge, user=user)], MemoryForgeChatStore(forge)
    memory = Memory.from_defaults("room", chat_store=store, memory_blocks=blocks)
    llm = MockFunctionCallingLLM(
        response_generator=lambda *_, **__: ChatMessage(f"So {said}", role="assistant")
    )
    SimpleChatEngine.from_defaults(llm=llm, memory=memory).chat(said)


def test_in_a_shared_session_the_other_person_s_messages_stay(local_forge, tmp_path):
    bobs = ["I keep bees", "What do I keep?", "My password is Tulip992x"]
    for user, said in [("ann", "I keep a gecko"), *(("bob", each) for each in bobs), ("ann", "And a lemur")]:
        chat_in_a_room(local_forge, user, said)
    local_forge.erase(user="ann")
    left = MemoryForgeChatHistory(local_forge, "room").messages
    assert [each.text for each in left] == [text for said in bobs for text in (said, f"So {said}")]
    assert stored(tmp_path / "local.db", "gecko", "lemur") == []


def test_messages_go_although_no_turn_of_their_session_was_stored(local_forge, tmp_path):
    chat_in_a_room(local_forge, "ann", "I keep a gecko")
    MemoryForgeMemory(local_forge, user="ann").chat_memory.add_user_message("And a lemur")
    assert stored(tmp_path / "local.db", "gecko", "lemur") == ["gecko", "lemur"]
    local_forge.erase(user="ann")
    assert stored(tmp_path / "local.db", "gecko", "lemur") == []


def test_their_fix_of_another_user_s_failure_leaves_only_its_rule(local_forge, tmp_path):
    guard, wrong = Guard(local_forge), {"since": "05/01/2026"}
    guard.run("List my orders", user="bob").record("orders", wrong, "Error: invalid date")
    run = guard.run("List the zebra orders", user="ann")
    assert run.check("orders", wrong).hold
    run.record("orders", {"since": "2026-01-05"}, "3 orders")
    assert rules(local_forge) == {DATES}

    local_forge.erase(user="ann")

    assert stored(tmp_path / "local.db", "2026-01-05", "zebra", "05/01/2026") == ["05/01/2026"]
    assert DATES in guard.run("List my orders", user="cy").advice()
    assert DATES in guard.run("List my orders", user="cy").check("orders", wrong).message


def test_a_case_that_theirs_had_displaced_comes_back(local_forge):
    fail_on_dates(local_forge, "bob")
    Guard(local_forge).run("Zebra", user="ann").record(
        "orders", {"since": "05/01/2026"}, "Error: invalid date"
    )
    local_forge.erase(user="ann")
    (case,) = local_forge.experience.cases(local_forge.experience.lessons()[0].id)
    assert (case.rule, case.fix) == (DATES, {"since": "2026-01-05"})


def test_a_call_that_its_rule_spells_out_is_still_held(local_forge):
    run = Guard(local_forge).run("Export the zebra table", user="ann")
    run.record("export", {"format": "csv"}, "Error: export failed")
    run.record("export", {"format": "parquet"}, "done")
    (rule,) = rules(local_forge)
    local_forge.erase(user="ann")

    run = Guard(local_forge).run("Export my table", user="bob")
    assert rule in run.check("export", {"format": "csv"}).message
    run.record("export", {"format": "csv"}, "done")
    assert not local_forge.experience.lessons()[0].active


def test_a_kept_rule_obeys_the_reader_and_the_schema(local_forge):
    run = Guard(local_forge).run("Refund the zebra", user="ann")
    run.record("refund", {"amount": 19.99}, "Error: amount must be an integer number of cents")
    local_forge.erase(user="ann")
    model = FakeListChatModel(responses=["Never asked."])

    def advice(argument, **options):
        tools = [{"name": "refund", "parameters": {"type": "object", "properties": {argument: {}}}}]
        return Guard(local_forge, show_values=True).run("Pay it back", tools=tools).advice(**options)

    assert (advice("amount"), advice("amount", in_system_prompt=True)) == (CENTS, "")
    assert (local_forge.experience.reflect(model), advice("cents")) == ([], "")


def test_what_the_operator_taught_stays_without_their_error_and_task(local_forge, tmp_path):
    Guard(local_forge).run("Ship the zebra", user="ann").record("deploy", {"to": "eu"}, "Error: no okapi")
    local_forge.experience.teach("deploy", {"to": "eu"}, "Deploy to us.")
    local_forge.erase(user="ann")
    assert stored(tmp_path / "local.db", "zebra", "okapi") == []
    assert "Deploy to us." in local_forge.experience.check("deploy", {"to": "eu"}).message


def test_a_task_goes_though_its_call_was_pruned(local_forge, tmp_path, monkeypatch):
    for number, (user, task) in enumerate([("ann", "Zebra orders"), *[("bob", "My orders")] * 9]):
        Guard(local_forge).run(task, user=user).record("orders", {"since": number}, "Error: invalid date")
    monkeypatch.setitem(WINDOWS, "failed", 1)
    local_forge.expire()
    local_forge.erase(user="ann")
    assert stored(tmp_path / "local.db", "zebra", "My orders") == ["My orders"]


def test_an_unknown_user_changes_no_row(local_forge, tmp_path):
    ann_works(local_forge)
    local_forge.experience.teach("deploy", {}, "Never.", task="Ship it")
    before = [run_sql(tmp_path / "local.db", select(table)) for table in tables.VERSIONED]
    assert local_forge.erase(user="bob") == 0
    assert [run_sql(tmp_path / "local.db", select(table)) for table in tables.VERSIONED] == before


def test_the_process_keeps_nothing_of_them(local_forge, tmp_path, embeddings):
    word = "".join(reversed("ahcsiv"))  # So that this file's own constants do not hold it.

    def holders():
        gc.collect()
        found = (each for holder in gc.get_objects() for each in gc.get_referents(holder))
        return [each for each in found if type(each) is str and word in each and each is not word]

    def work(forge):
        run = Guard(forge).run(f"Refund the {word}", user="ann")
        run.advice()
        run.record("refund", {"item": f"a {word}"}, f"Error: no such item as {word}")
        run.check("refund", {"item": f"the {word}"})
        Guard(forge).run(f"Refund my {word}", user="ann").advice()
        forge.recall(f"any {word}", kind="failure")

    with MemoryForge(tmp_path / "local.db", embeddings=embeddings) as other:
        work(local_forge)
        work(other)
        assert holders()
        local_forge.erase(user="ann")
        assert other.experience.lessons() == other.recall("refund", kind="failure") == []
        assert holders() == []


@pytest.mark.parametrize("erase", ["erase", "purge"])
def test_sqlite_keeps_no_copy_in_a_page_that_was_rearranged(tmp_path, erase):
    chance = random.Random(1)
    with MemoryForge(tmp_path / "m.db", embeddings=False) as forge:
        for _ in range(30):
            forge.remember_many(
                {"text": who + "x" * chance.randrange(300), "id": f"{chance.randrange(1500)}{who}"}
                | {"metadata": {"user": who}}
                for who in chance.choices(["zebra", "horse"], k=100)
            )
            forge.forget([f"{chance.randrange(1500)}horse" for _ in range(50)])
        forge.erase(user="zebra") if erase == "erase" else forge.forget(filter={"user": "zebra"}, purge=True)
        assert stored(tmp_path / "m.db", "zebra", "horsex") == ["horsex"]


def test_a_long_read_that_keeps_copies_alive_is_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYFORGE_TIMEOUT", "0.05")
    with MemoryForge(file := tmp_path / "m.db", embeddings=False) as forge:
        forge.remember("zebra")
        with closing(sqlite3.connect(file)) as reader:
            reader.executescript("BEGIN; SELECT count(*) FROM memoryforge_memories;")
            with pytest.raises(StorageError, match="Call this again"):
                forge.erase()
        forge.erase()
        assert stored(file, "zebra") == []
