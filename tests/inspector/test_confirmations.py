"""A destructive action names what it will change, and changes no more."""

import pytest
from langchain_core.language_models import FakeListChatModel
from playwright.sync_api import expect

from tests.inspector.pages import PHONE, answer, press, region


@pytest.fixture
def forge(local_forge):
    return local_forge


def test_a_rollback_lists_what_is_lost_and_keeps_its_buttons_in_view(page, visit, forge):
    forge.versions.snapshot("empty")
    forge.remember_many({"text": f"Fact {n}. " * 30} for n in range(7))
    page.set_viewport_size(PHONE)
    visit("Branches")
    press(page, "Roll back empty")
    expect(region(page, "Preview")).to_contain_text("In “main”: 7 removed.")
    expect(region(page, "Preview").locator("tbody tr")).to_contain_text(["Fact"] * 5)
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Runs, feedback")
    for part in (dialog.get_by_role("heading"), dialog.get_by_role("button", name="Roll back")):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_merge_overwrites_nothing_that_its_preview_did_not_show(page, visit, forge):
    forge.remember("eu-west-1", id="region")
    trial = forge.versions.fork("trial")
    trial.remember("A new fact")
    visit("Branches")
    press(page, "Merge trial")
    expect(region(page, "Preview")).to_contain_text("1 added.")
    trial.forget("region")

    expect(answer(page, "Merge", closes=False)).to_contain_text("Nothing was merged")
    expect(region(page, "Preview")).to_contain_text("1 added, 1 removed.")
    assert forge.get("region")
    answer(page, "Merge")
    assert not forge.get("region")


def test_a_preview_shows_how_a_lesson_differs(page, visit, forge):
    forge.experience.record("search", {}, error="query is required")
    taught = forge.experience.teach("pay", {"cents": 1}, "Too little.")
    trial = forge.versions.fork("trial").experience
    trial.reword(trial.lessons()[0], "Give a query.")
    trial.retire(taught.id)
    visit("Branches")
    press(page, "Merge trial")
    rows = region(page, "Preview").get_by_role("row")
    expect(rows.filter(has_text="pay").get_by_role("cell")).to_contain_text(["changed", "taught", "inactive"])
    expect(rows.filter(has_text="search").get_by_role("cell")).to_contain_text(
        ["changed", forge.experience.lessons()[0].told, "Give a query."]
    )


def test_a_snapshot_is_not_called_a_branch(page, visit, forge):
    forge.versions.snapshot("monday")
    visit("Branches")
    press(page, "Delete monday")
    expect(page.get_by_role("dialog")).to_contain_text("Namespace default, snapshot monday")
    expect(page.get_by_role("dialog")).to_contain_text("taken of “main”")


def test_enter_does_not_erase_before_the_users_own_namespace_is_named(page, visit, forge):
    forge.remember("A fact")
    forge.scope("default/eu").remember("Another")
    visit("Memories")
    press(page, "Erase a user")
    page.keyboard.type("eu")
    page.keyboard.down("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("the whole namespace “default/eu”")
    page.keyboard.down("Enter")  # The key repeats.
    page.keyboard.up("Enter")
    expect(page.locator("dialog form:not([aria-busy])")).to_be_visible()
    assert forge.namespaces() == ["default", "default/eu"]
    answer(page, "Erase")
    assert forge.namespaces() == ["default"]


def test_deleting_a_turn_names_the_facts_that_go_with_it(page, visit, forge):
    model = FakeListChatModel(responses=["ADD: The user lives in Paris."])
    [fact] = forge.learn_facts("I live in Paris. What is the time?", model)
    visit("Memories")
    rows = region(page, "Results").locator("tbody tr")
    press(rows.filter(has_not_text="the time"), "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("struck from the stored conversation")
    answer(page, "Cancel")
    press(rows.filter(has_text="the time"), "Delete")
    expect(page.get_by_role("dialog")).to_contain_text(f"deleted too: “{forge.get(fact).text}”")
    answer(page, "Delete")
    assert not forge.get(fact)


def test_deleting_a_fact_names_the_versions_that_go_with_it(page, visit, forge):
    oslo = forge.remember("Oslo")
    forge.remember("Paris", id="home", replaces=oslo)
    forge.remember("Berlin", id="home", replaces="home")
    visit("Memories")
    press(page, "Delete")
    expect(page.get_by_role("dialog").locator(".banner")).to_contain_text(
        ["deleted too: “Paris”", "history stays stored: 1 other version"]
    )
    answer(page, "Delete")
    assert [each.text for each in forge.history(oslo)] == ["Oslo"]


def test_deleting_a_fact_says_that_its_history_stays(page, visit, forge):
    forge.remember("Berlin", id="home", replaces=forge.remember("Paris"))
    visit("Memories")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("history stays stored: 1 other version")
    answer(page, "Cancel")

    page.get_by_role("link", name="Open").click()
    page.get_by_role("article").get_by_role("link", name="Open").click()
    expect(page.get_by_role("article")).to_contain_text("ended")
    press(page, "Delete")
    answer(page, "Delete")
    assert [each.text for each in forge.history("home")] == ["Berlin"]
