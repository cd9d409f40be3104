"""Every panel, as a person uses it. Any console error fails a test."""

import pytest
from playwright.sync_api import expect

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"


@pytest.fixture
def forge(local_forge):
    return local_forge


@pytest.fixture
def visit(page, serve, forge):
    def visit(panel):
        page.goto(serve(forge))
        page.get_by_role("link", name=panel, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(panel)

    yield visit
    page.goto("about:blank")  # Before the forge closes, or a request that is still on its way would fail.


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def answer(page, action, *, closes=True, **fields):
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label.replace("_", " "), exact=True).fill(value)
    press(dialog, action)
    if closes:
        expect(dialog).to_have_count(0)
    return dialog


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def test_a_lesson_is_taught_tried_edited_retired_and_deleted(page, visit, forge):
    visit("Lessons")
    expect(page.get_by_text("No lessons yet")).to_be_visible()
    account = {"account": 2**63 + 1, "force": True}  # JavaScript would round it.
    typed = '{"account": 9223372036854775809, "force": true}'

    press(page, "Teach a lesson")
    answer(page, "Teach", Tool=MARKUP, Arguments=typed, Advice=MARKUP, Leave_out="force")
    lesson = page.get_by_role("article")
    expect(lesson.get_by_role("heading", level=2)).to_have_text(MARKUP)

    press(lesson, "Try")
    expect(answer(page, "Check", closes=False)).to_contain_text("Held")
    expect(answer(page, "Check", closes=False, Arguments='{"account": 1}')).to_contain_text("Allowed")
    page.keyboard.press("Escape")

    press(lesson, "Edit")
    answer(page, "Save", Advice="Ask first.", Fix='{"ratio": 1.0}')
    expect(lesson).to_contain_text("ratio=1.0")
    [stored] = forge.experience.lessons()
    assert (stored.args, stored.advice, stored.drop) == (account, "Ask first.", ["force"])

    press(lesson, "Retire")
    answer(page, "Cancel")
    assert forge.experience.check(MARKUP, account).hold
    press(lesson, "Retire")
    answer(page, "Retire")
    expect(lesson).to_contain_text("inactive")
    assert not forge.experience.check(MARKUP, account).hold

    press(lesson, "Delete")
    answer(page, "Delete")
    expect(page.get_by_text("No lessons yet")).to_be_visible()


def test_a_run_id_finds_the_lesson_that_changed_it(page, visit, forge):
    xp = forge.experience
    xp.record("orders", {"since": "05/01/2026"}, error=f"invalid date {MARKUP}", run="first")
    xp.record("orders", {"since": "2026-01-05"}, run="first")
    for n in range(7):
        xp.check("orders", {"since": "05/01/2026"}, run=f"run-{n}")
        xp.record("orders", {"since": "2026-01-05"}, output=MARKUP, run=f"run-{n}")
    for n in range(30):
        xp.teach(f"tool-{n}", {}, "Never.")
    visit("Lessons")
    press(region(page, "All lessons"), "Next")
    expect(region(page, "All lessons").get_by_role("listitem")).to_have_count(6)

    page.get_by_role("searchbox").fill("run-3")
    page.keyboard.press("Enter")

    expect(region(page, "All lessons").get_by_role("listitem")).to_have_count(1)
    lesson = page.get_by_role("article")
    expect(lesson.get_by_role("img", name="Failed 1, Held 7")).to_be_visible()
    expect(lesson).to_contain_text('Proposedorders(since="05/01/2026")Calledorders(since="2026-01-05")')
    expect(lesson.get_by_text("Held a call")).to_have_count(1)
    expect(lesson).to_contain_text("· run run-3")

    lesson.get_by_role("link", name="Show every run").click()
    press(lesson, "Next")
    expect(lesson).to_contain_text("run-0")
    expect(lesson).to_contain_text(MARKUP)


def test_a_long_traceback_shows_its_exception(page, visit, forge):
    frames = '  File "mail.py", line 3\n' * 30
    forge.experience.record("mail", {}, error=f"Traceback (most recent call last):\n{frames}KeyError: 'to'")
    visit("Lessons")
    expect(region(page, "All lessons").locator(".clamp")).to_have_text("KeyError: 'to'")
    expect(page.get_by_role("article")).to_contain_text("KeyError: 'to' Show all")


def test_memories_are_added_paged_searched_explained_and_deleted(page, visit, forge):
    ids = forge.remember_many({"text": f"note {n}", "metadata": {"n": n}} for n in range(60))
    visit("Memories")
    results = region(page, "Results")
    for shown in ("26\N{EN DASH}50 of 60", "51\N{EN DASH}60 of 60"):
        press(results, "Next")
        expect(results).to_contain_text(shown)
    press(results, "Previous")
    expect(results).to_contain_text("note 34")

    press(page, "Add a memory")
    answer(page, "Add", Text=MARKUP, Id="a/b?c#d&e", Metadata='{"<b>": "<i>"}')
    expect(results.get_by_role("row").nth(1)).to_contain_text(MARKUP)
    forge.relate("a/b?c#d&e", ids[0], "<u>about")

    page.get_by_role("searchbox").fill("alert")
    page.keyboard.press("Enter")
    expect(results).to_contain_text("Score")
    for mode, rows in [("Vector", 25), ("Text", 1)]:
        page.get_by_role("radio", name=mode).check()
        expect(results.locator("tbody tr")).to_have_count(rows)

    page.get_by_role("searchbox").fill(MARKUP)
    press(page, "Why?")
    expect(region(page, "Why").locator(".node")).to_have_count(2)
    expect(region(page, "Why")).to_contain_text("<u>about")

    press(results.get_by_role("row").filter(has_text="alert"), "Delete")
    answer(page, "Delete")
    expect(results).not_to_contain_text("alert")
    assert forge.get("a/b?c#d&e") is None

    page.get_by_role("searchbox").fill("")
    page.get_by_label("Filter").fill('{"n": {"$lt": 3}}')
    press(page, "Search")
    expect(results.locator("tbody tr")).to_have_count(3)


def test_branches_are_forked_compared_merged_and_rolled_back(page, visit, forge):
    forge.remember("eu-west-1", id="region")
    visit("Branches")
    press(page, "Take a snapshot")
    answer(page, "Take snapshot", Name="before")
    expect(region(page, "Snapshots")).to_contain_text("before")
    press(page, "Fork")
    answer(page, "Fork", Name=MARKUP)
    expect(page.get_by_label("Branch", exact=True)).to_have_value(MARKUP)
    forge.versions.checkout(MARKUP).remember("us-east-1", id="region")
    forge.remember("eu-west-2", id="region")

    press(page, "Switch main")
    press(page, f"Diff {MARKUP}")
    expect(region(page, "Diff").get_by_role("row").nth(1)).to_contain_text("us-east-1")
    press(page, f"Merge {MARKUP}")
    page.get_by_label("If both changed a memory").select_option("theirs")
    answer(page, "Merge")
    assert forge.get("region").text == "us-east-1"

    press(page, "Roll back before")
    answer(page, "Roll back")
    expect(region(page, "Snapshots")).to_contain_text("before-rollback")
    assert forge.get("region").text == "eu-west-1"

    press(page, f"Delete {MARKUP}")
    answer(page, "Delete")
    assert forge.versions.branches() == ["main"]

    page.get_by_label("Branch", exact=True).select_option("before")
    expect(page.get_by_text("is a snapshot")).to_be_visible()
    page.get_by_role("link", name="Memories").click()
    expect(page.get_by_role("button", name="Add a memory")).to_be_disabled()


def test_the_demo_fails_once_and_leaves_a_receipt(page, visit, forge):
    visit("Demo")
    expect(page.get_by_role("button", name="Run again with memory")).to_be_disabled()
    press(page, "Run task")
    expect(region(page, "First run")).to_contain_text("timed out")
    press(page, "Run again with memory")
    expect(region(page, "Next run")).to_contain_text("is live")

    page.get_by_role("link", name="See the receipt").click()
    expect(page.get_by_role("article")).to_contain_text("Advised before the plan")
    assert forge.namespaces() == ["memoryforge-demo"]

    page.go_back()
    press(page, "Run task")
    answer(page, "Start again")
    expect(region(page, "First run")).to_contain_text("timed out")


def test_the_keyboard_picks_a_namespace_and_shows_its_sql(page, visit, forge):
    forge.scope(MARKUP).remember("another customer's fact")
    visit("Memories")
    expect(page.get_by_text("No memories yet")).to_be_visible()
    for key in ("Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("datalist option")).to_have_attribute("value", MARKUP)
    page.keyboard.insert_text(MARKUP)
    page.keyboard.press("Enter")
    expect(region(page, "Results")).to_contain_text("another customer's fact")

    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("complementary")).to_contain_text("memoryforge_memories")
    expect(page.get_by_role("complementary").locator("details[open]")).to_contain_text("SELECT")

    press(page, "Add a memory")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)

    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


def test_errors_say_what_is_wrong_and_can_be_retried(page, visit, forge, embeddings, console):
    forge.remember("a fact")
    visit("Memories")
    press(page, "Add a memory")
    dialog = answer(page, "Add", closes=False, Text="kept", Metadata="{team}")
    expect(dialog.get_by_role("alert")).to_contain_text("JSON in the metadata is not valid")
    expect(dialog.get_by_label("Text")).to_have_value("kept")
    press(dialog, "Cancel")

    embeddings.down = True
    page.get_by_role("searchbox").fill("fact")
    page.get_by_role("radio", name="Vector").check()
    expect(page.get_by_role("alert")).to_contain_text("embedding service is down")
    embeddings.down = False
    press(page, "Try again")
    expect(region(page, "Results")).to_contain_text("a fact")

    assert [" 400 " in console.pop(0), " 503 " in console.pop(0)] == [True, True]
