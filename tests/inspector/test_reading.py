"""Long and odd text can be read, and nobody loses their place or the keyboard's focus."""

import pytest
from playwright.sync_api import expect

from tests.inspector.pages import PHONE, answer, press, region, search


@pytest.fixture
def forge(local_forge):
    return local_forge


def test_a_page_of_memories_begins_at_its_top_and_is_returned_to(page, visit, forge):
    forge.remember_many({"text": f"note {n}"} for n in range(51))
    visit("Memories")
    results = region(page, "Results")
    press(results, "Next")
    expect(results.get_by_text("note 25", exact=True)).to_be_in_viewport()

    for leave in (page.go_back, page.get_by_role("link", name="All memories").click):
        results.get_by_role("link", name="Open").first.click()
        expect(page.get_by_role("article")).to_contain_text("note 25")
        leave()
        expect(results).to_contain_text("26\N{EN DASH}50 of 51")
    press(results, "Next")
    page.reload()
    expect(results).to_contain_text("51\N{EN DASH}51 of 51")
    press(results, "Delete")
    answer(page, "Delete")
    expect(results).to_contain_text("26\N{EN DASH}50 of 50")


def test_a_search_marks_its_words_even_in_what_is_cut(page, visit, forge):
    text = f"The Hedge is high. {'🌳' * 400} A brass key. {'🌳' * 400}!"
    forge.remember(text)
    visit("Memories")
    search(page, "the hedge (brass")
    results = region(page, "Results")
    expect(results.locator("mark")).to_have_text(["Hedge"])
    expect(results.locator(".gap")).to_contain_text("characters, with “brass”")
    assert results.evaluate("results => results.textContent.isWellFormed()")

    results.get_by_role("button", name="Show all").press("Enter")
    expect(results).to_contain_text(text)
    expect(results.get_by_role("button", name="Show less")).to_be_focused()
    search(page, " ")
    expect(results).not_to_contain_text("Score")
    results.get_by_role("link", name="Open").click()
    expect(page.get_by_role("article")).to_contain_text(text)


def test_a_right_to_left_mark_does_not_turn_the_next_argument_round(page, visit, forge):
    forge.experience.record("pay", {"a": "x\N{RIGHT-TO-LEFT OVERRIDE}", "b": 1, "c": 2}, run="1")
    visit("Runs")
    lefts = [each.bounding_box()["x"] for each in page.locator(".call > span").all()]
    assert lefts == sorted(lefts)
    assert len(lefts) == 3


def test_a_runs_id_is_not_taken_for_a_part_of_the_page(page, visit, forge):
    forge.experience.record("count", {}, run="notice")
    visit("Runs")
    press(page, "Mark as good")
    answer(page, "Mark")
    expect(page.get_by_role("status")).to_have_text("The feedback is saved.")


def test_the_focus_survives_pinning_and_choosing_on_a_phone(page, visit, forge):
    forge.remember("A fact")
    forge.experience.teach("deploy", {}, "Never.")
    page.set_viewport_size(PHONE)
    visit("Lessons")
    region(page, "All lessons").get_by_role("link").press("Enter")
    expect(page.get_by_role("main")).to_be_focused()

    page.get_by_role("link", name="Memories").click()
    page.get_by_role("link", name="Open").click()
    page.get_by_role("button", name="Pin").press("Enter")
    expect(page.get_by_role("button", name="Unpin")).to_be_focused()


def test_the_search_form_fills_three_rows_of_a_phone(page, visit):
    page.set_viewport_size(PHONE)
    visit("Memories")
    assert page.get_by_role("search").bounding_box()["height"] < 4 * 34


def test_the_sql_leaves_room_for_the_lesson_folds_repeats_and_stays_open(page, visit, forge):
    forge.experience.teach("deploy", {}, "Never.")
    page.set_viewport_size({"width": 1200, "height": 800})
    visit("Lessons")
    press(page, "Show SQL")
    drawer = page.get_by_role("complementary")
    newest = drawer.locator("details").first
    expect(newest).to_contain_text(" times")
    expect(region(page, "Rule")).to_be_visible()
    statements = newest.locator("pre").all_text_contents()
    assert len(statements) == len(set(statements))

    drawer.locator("summary").filter(has_text="overview").click()
    page.get_by_role("link", name="Runs").click()
    expect(newest).to_contain_text("/api/runs")
    expect(drawer.locator("details[open] summary")).to_contain_text(["runs", "overview"])


def test_results_and_their_sql_fit_side_by_side(page, visit, forge):
    forge.remember("A fact", metadata={"source": "a/long/path/" * 9})
    page.set_viewport_size({"width": 1150, "height": 800})
    visit("Memories")
    search(page, "fact")
    expect(region(page, "Results").locator("mark")).to_be_visible()
    press(page, "Show SQL")
    expect(page.get_by_role("button", name="Delete")).to_be_in_viewport(ratio=1)
    assert page.locator("details[open] pre").first.bounding_box()["width"] > 250


def test_a_long_memory_is_edited_in_a_tall_box_and_linked_by_keyboard(page, visit, forge):
    forge.remember("A line of a long memory, with more to come.\n" * 15)
    visit("Memories")
    page.get_by_role("link", name="Open").click()
    press(page, "Edit")
    assert page.get_by_label("Text", exact=True).bounding_box()["height"] > 200
    answer(page, "Cancel")
    press(page, "Link")
    expect(page.get_by_label("Relation")).to_be_focused()
