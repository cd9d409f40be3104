"""What the page says is what is stored, also when another tab or an agent changes that meanwhile."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from memoryforge_integrations.core.util import clock
from tests.inspector.pages import answer, delay_new_memories, press, region, search


@pytest.fixture
def forge(local_forge):
    return local_forge


def test_a_missing_step_is_shown_as_the_fix(page, visit, forge):
    for run in "ab":
        forge.experience.record("ship", {"box": run}, error="not logged in", run=run)
        forge.experience.record("signin", {}, run=run)
        forge.experience.record("ship", {"box": run}, run=run)
    visit("Lessons")
    expect(page.get_by_role("article")).to_contain_text("FixCall signin first.")
    expect(page.get_by_role("article")).not_to_contain_text("None is known")


def test_a_rule_that_only_advises_shows_no_held_call(page, visit, forge):
    forge.experience.teach("ask", {}, "Be polite.", hold=False)
    visit("Lessons")
    expect(page.get_by_role("article")).to_contain_text("only advises")
    expect(page.get_by_role("article")).not_to_contain_text("ask()")


def test_a_verdict_is_of_the_call_that_is_typed(page, visit, forge):
    forge.experience.teach("login", {"password": "hunter22"}, "That one is old.")
    visit("Lessons")
    press(page, "Try")
    dialog = answer(page, "Check", closes=False)
    expect(dialog).to_contain_text("redacted or cut")
    dialog.get_by_label("Arguments").fill('{"password": "hunter22"}')
    expect(dialog).not_to_contain_text("Allowed")
    expect(answer(page, "Check", closes=False)).to_contain_text("Held")


def test_rewording_names_the_other_rules_that_it_replaces(page, visit, forge):
    xp = forge.experience
    for run, (wrong, right) in enumerate([("#general", "general"), ("", "random")]):
        xp.record("members", {"channel": wrong}, error="Channel not found", run=str(run))
        xp.record("members", {"channel": right}, run=str(run))
    visit("Lessons")
    expect(region(page, "Rule")).to_have_count(2)
    other = region(page, "Rule").last.get_by_role("paragraph").inner_text()
    press(region(page, "Rule").first, "Reword")
    expect(page.get_by_role("dialog")).to_contain_text(f"also replace this lesson's other rule: “{other}”")


def test_what_was_reworded_meanwhile_is_not_overwritten(page, visit, forge, console):
    xp = forge.experience
    xp.record("search", {}, error="query is required")
    visit("Lessons")
    region(page, "Rule").get_by_role("button").click()
    xp.reword(xp.lessons()[0], "Theirs.")
    expect(answer(page, "Save", closes=False, Rule="Mine.")).to_contain_text("changed meanwhile")
    assert xp.lessons()[0].rule == "Theirs."
    assert " 409 " in console.pop()


def test_what_was_taught_since_the_preview_is_not_replaced_unasked(page, visit, forge):
    visit("Lessons")
    press(page, "Teach a lesson")
    dialog = answer(page, "Preview", closes=False, Tool="deploy", Advice="Mine.")
    expect(dialog).to_contain_text("No good call")
    forge.experience.teach("deploy", {}, "Theirs.")
    expect(answer(page, "Teach", closes=False)).to_contain_text("already taught")
    answer(page, "Replace")
    assert forge.experience.lessons()[0].advice == "Mine."


def test_metadata_that_changed_meanwhile_is_not_overwritten(page, visit, forge, console):
    forge.remember("A fact", id="fact", metadata={"team": "red"})
    visit("Memories")
    page.get_by_role("link", name="Open").click()
    press(page, "Edit")
    forge.remember("A fact", id="fact", metadata={"team": "blue"})
    expect(answer(page, "Save", closes=False, Text="Another")).to_contain_text("changed meanwhile")
    assert forge.get("fact").metadata == {"team": "blue"}
    assert " 409 " in console.pop()


def test_a_slow_action_does_not_close_the_next_dialog(page, visit):
    visit("Memories")
    waiting = delay_new_memories(page)
    press(page, "Add a memory")
    with page.expect_request(lambda request: request.method == "POST"):
        answer(page, "Add", closes=False, Text="first")
    for _ in range(2):
        page.keyboard.press("Escape")
    press(page, "Add a memory")
    text = page.get_by_role("dialog").get_by_label("Text")
    text.fill("second")
    waiting.pop().continue_()
    expect(page.locator("tbody")).to_contain_text("first")
    expect(text).to_have_value("second")


def test_a_branch_that_was_deleted_meanwhile_leads_back_to_main(page, visit, forge):
    forge.versions.fork("trial")
    visit("Branches")
    press(page, "Switch trial")
    expect(page.get_by_role("button", name="Switch main")).to_be_visible()
    forge.versions.delete("trial")
    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_text("has no branch or snapshot “trial”")).to_be_visible()
    expect(page.get_by_label("Branch", exact=True)).to_have_value("trial")
    page.get_by_role("link", name="Go to main").click()
    expect(page.get_by_text("No lessons yet")).to_be_visible()


def test_the_overview_says_what_it_leaves_out(page, visit, forge, monkeypatch):
    then = clock.now() - timedelta(days=20)
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: then)
        forge.experience.record("sound", {})
        for n in range(10):
            forge.experience.record(f"tool_{n}", {}, error="no such thing")
    visit("Overview")
    expect(region(page, "Costliest mistakes with no fix")).to_contain_text("8 of 10")
    page.get_by_label("Period").select_option("7")
    expect(page.get_by_text("No calls in the last 7 days")).to_be_visible()
    page.get_by_role("link", name="Show all time").click()
    expect(page.get_by_role("img", name="Failed 10")).to_be_visible()


def test_a_tool_that_never_failed_is_not_among_those_that_fail_most(page, visit, forge):
    forge.experience.record("sound", {})
    visit("Overview")
    expect(region(page, "Tools that fail most")).to_contain_text("No tool has failed.")


def test_runs_say_how_far_back_they_reach_and_what_a_mark_cannot_undo(page, visit, forge):
    forge.experience.record("count", {}, run="first")
    visit("Runs")
    expect(region(page, "All runs")).to_contain_text("last 1,000 steps")
    press(page, "Mark as wrong")
    expect(page.get_by_role("dialog")).to_contain_text("does not restore them")
    answer(page, "Mark")
    expect(page.get_by_role("article")).to_contain_text("went wrong")
    press(page, "Mark as good")
    expect(page.get_by_role("dialog")).to_contain_text("do not return")


def test_a_lesson_is_found_by_a_windows_path(page, visit, forge):
    forge.experience.record("read", {"path": "C:\\temp\\notes"}, error="denied")
    forge.experience.teach("deploy", {}, "Never.")
    visit("Lessons")
    search(page, "C:\\temp")
    expect(region(page, "All lessons").get_by_role("listitem")).to_have_count(1)
