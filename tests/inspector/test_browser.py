"""Every panel, as a person uses it. Any console error fails a test."""

import pytest
from playwright.sync_api import expect

from memoryforge_integrations import Guard
from tests.inspector.pages import MARKUP, PHONE, answer, delay_new_memories, press, region, search


@pytest.fixture
def forge(local_forge):
    return local_forge


def test_a_lesson_is_taught_tried_edited_retired_and_deleted(page, visit, forge):
    visit("Lessons")
    expect(page.get_by_text("No lessons yet")).to_be_visible()
    account = {"account": 2**63 + 1, "force": True}  # JavaScript would round it.
    typed = '{"account": 9223372036854775809, "force": true}'

    press(page, "Teach a lesson")
    answer(page, "Preview", closes=False, Tool=MARKUP, Arguments=typed, Advice=MARKUP, Leave_out="force")
    answer(page, "Teach")
    lesson = page.get_by_role("article")
    expect(lesson.get_by_role("heading", level=2)).to_have_text(MARKUP)

    press(lesson, "Try")
    expect(answer(page, "Check", closes=False)).to_contain_text("Held")
    expect(answer(page, "Check", closes=False, Arguments='{"account": 1}')).to_contain_text("Allowed")
    page.keyboard.press("Escape")

    press(lesson, "Change the fix")
    answer(page, "Preview", closes=False, Advice="Ask first.", Fix='{"ratio": 1.0}')
    answer(page, "Replace")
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

    search(page, "run-3")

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

    search(page, "alert")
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
    expect(region(page, "Why")).not_to_contain_text("<u>about")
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
    forge.remember("Only here", id="zone")

    press(page, "Switch main")
    press(page, f"Diff {MARKUP}")
    expect(region(page, "Diff").get_by_role("row").nth(1)).to_contain_text("us-east-1")
    press(page, f"Merge {MARKUP}")
    expect(region(page, "Preview").get_by_role("cell")).to_contain_text(
        ["conflict", "eu-west-2", "us-east-1"]
    )
    page.get_by_label("If both changed a memory").select_option("theirs")
    expect(region(page, "Preview")).to_contain_text("In “main”: 1 changed.")
    assert forge.get("region").text == "eu-west-2"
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
    page.get_by_role("link", name="Memories", exact=True).click()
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


def test_the_overview_says_whether_memory_helps_and_leads_to_what_has_no_fix(page, visit, forge):
    guard = Guard(forge)
    run = guard.run("List the orders")
    run.record("orders", {"since": "05/01/2026"}, "Error: invalid date")
    run.record("orders", {"since": "2026-01-05"}, "3 orders")
    run.record("mail", {"to": "ana"}, f"Error: no mailbox {MARKUP}")
    run = guard.run("List the orders again")
    assert run.check("orders", {"since": "05/01/2026"}).hold
    run.record("orders", {"since": "2026-01-05"}, "3 orders")
    visit("Overview")
    expect(region(page, "With and without memory")).to_contain_text("Not measured")
    expect(page.get_by_role("img", name="Failed 2, Held 1")).to_be_visible()
    expect(region(page, "What followed")).to_contain_text("The next call worked1")

    halves = Guard(forge, holdout=0.5)
    for n in range(6):
        halves.run("Count", id=f"run-{n}").record("count", {"shelf": n}, "7")
    page.get_by_label("Period").select_option("7")
    expect(region(page, "With and without memory")).to_contain_text(forge.experience.stats().holdout.summary)
    expect(region(page, "With and without memory")).to_contain_text("Runs with a failed call")

    region(page, "Costliest mistakes with no fix").get_by_role("link").click()
    expect(page.get_by_role("article")).to_contain_text(MARKUP)


def test_a_run_is_read_step_by_step_and_marked(page, visit, forge):
    xp = forge.experience
    xp.record("orders", {"since": "05/01/2026"}, error="invalid date", task=MARKUP, run="first")
    xp.check("orders", {"since": "05/01/2026"}, run="first")
    xp.record("orders", {"since": "2026-01-05"}, output="some orders", task=MARKUP, run="first")
    xp.record("count", {}, task="Count the stock", run="second")
    visit("Runs")
    expect(page.get_by_role("article")).to_contain_text("Count the stock")
    search(page, "orders")
    run = page.get_by_role("article")
    expect(run.get_by_role("listitem")).to_contain_text(
        ["failedinvalid date", "Held a call", "workedsome orders"]
    )

    press(run, "Mark as wrong")
    answer(page, "Mark", Comment="That was May.")
    expect(run).to_contain_text("went wrong")
    expect(run).to_contain_text("That was May.")
    assert xp.lessons()[0].fix is None
    press(run, "Mark as good")
    answer(page, "Mark")
    expect(run).to_contain_text("went well")
    expect(run).not_to_contain_text("That was May.")


def test_the_header_the_page_and_a_confirmation_agree_after_back(page, visit, forge):
    forge.experience.teach("deploy", {}, "In production.")
    forge.scope("staging").experience.teach("deploy", {}, "In staging.")
    visit("Lessons")
    page.get_by_label("Namespace").fill("staging")
    page.keyboard.press("Enter")
    expect(region(page, "Rule")).to_contain_text("In staging.")

    page.go_back()

    expect(region(page, "Rule")).to_contain_text("In production.")
    expect(page.get_by_label("Namespace")).to_have_value("default")
    for action in ("Delete", "Retire"):
        page.keyboard.press("Escape")
        press(page, action)
        expect(page.get_by_role("dialog")).to_contain_text("Namespace default, branch main")
    answer(page, "Retire")
    assert [each.experience.lessons()[0].active for each in (forge, forge.scope("staging"))] == [False, True]


def test_rewording_changes_only_the_words(page, visit, forge):
    xp = forge.experience
    xp.record("search", {}, error="query is required")
    xp.record("search", {"query": "tea"})
    xp.retire(xp.teach("login", {"password": "hunter22"}, "That one is old.").id)
    visit("Lessons")
    for tool in ("search", "login"):
        region(page, "All lessons").get_by_role("link").filter(has_text=tool).click()
        expect(page.get_by_role("article").get_by_role("heading", level=2)).to_have_text(tool)
        region(page, "Rule").get_by_role("button").click()
        answer(page, "Save", Rule=f"Think before {tool}.")
        expect(region(page, "Rule")).to_contain_text(f"Think before {tool}.")

    assert [(each.rule, each.active, each.taught) for each in xp.lessons()] == [
        ("Think before search.", True, False),
        ("Think before login.", False, True),
    ]
    assert not xp.check("search", {"query": "coffee"}).hold
    assert "Think before search." in xp.check("search", {}).message


def test_teaching_shows_what_it_would_hold_and_asks_before_it_replaces(page, visit, forge):
    xp = forge.experience
    for zone in ("eu", "eu", "us"):
        xp.record("deploy", {"zone": zone})
    xp.teach("deploy", {"zone": "us"}, "Not there.", fix={"zone": "ca"})
    visit("Lessons")
    expect(region(page, "Rule")).to_contain_text(xp.lessons()[0].told)
    assert xp.lessons()[0].told in xp.check("deploy", {"zone": "us"}).message

    press(page, "Teach a lesson")
    dialog = answer(page, "Preview", closes=False, Tool="deploy ", Advice="No.")
    expect(dialog).to_contain_text("would have held 3 of this tool's 3 recent good calls")
    answer(page, "Preview", closes=False, Arguments='{"zone": "us"}')
    expect(dialog).to_contain_text("held 1 of")
    expect(dialog).to_contain_text("already taught")
    assert xp.lessons()[0].fix == {"zone": "ca"}
    answer(page, "Replace")
    assert [(each.tool, each.advice, each.fix) for each in xp.lessons()] == [("deploy", "No.", None)]


def test_a_slow_requests_outcome_is_shown_and_its_text_kept(page, visit, forge, console):
    visit("Memories")
    waiting = delay_new_memories(page)
    press(page, "Add a memory")
    for metadata in ("{team}", ""):
        with page.expect_request(lambda request: request.method == "POST"):
            dialog = answer(page, "Add", closes=False, Text="kept", Metadata=metadata)
        expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
        for _ in range(2):  # A browser obeys the second Escape whatever the page says.
            page.keyboard.press("Escape")
        waiting.pop().continue_()
        if metadata:
            expect(dialog.get_by_role("alert")).to_contain_text("not valid")
            expect(dialog.get_by_label("Text")).to_have_value("kept")
    expect(page.get_by_role("status")).to_have_text("The memory is added.")
    expect(region(page, "Results")).to_contain_text("kept")
    assert " 400 " in console.pop()


def test_a_rollback_says_whose_snapshot_it_is(page, visit, forge):
    trial = forge.versions.fork("trial")
    trial.remember("Only a trial")
    trial.versions.snapshot("tried")
    visit("Branches")
    expect(region(page, "Snapshots")).to_contain_text("of “trial”")
    expect(region(page, "Snapshots").locator("time")).to_be_visible()
    press(page, "Roll back tried")
    expect(page.get_by_role("dialog")).to_contain_text("That is another branch")
    expect(page.get_by_role("dialog")).to_contain_text("In “main”: 1 added.")


def test_lessons_are_found_by_a_failed_run_and_by_any_cases_argument(page, visit, forge):
    for town in ("Zürich", "Oslo"):
        forge.experience.record("weather", {"town": town}, error="no forecast", run=f"in {town}?")
    forge.experience.teach("deploy", {}, "Never.")
    visit("Lessons")
    for query, found in (("in Zürich?", 1), ("Paris", 0), ("zürich", 1)):
        search(page, query)
        expect(region(page, "All lessons").get_by_role("listitem")).to_have_count(found)


@pytest.mark.parametrize("size", [{"width": 1280, "height": 800}, PHONE], ids=["desktop", "phone"])
def test_a_chosen_lesson_its_long_name_and_the_sql_can_be_read(page, visit, forge, size):
    for n in range(20):
        forge.experience.teach(f"get_rating_reviews_for_every_rental_company_nearby_{n}", {}, f"Rule {n}.")
    page.set_viewport_size(size)
    visit("Lessons")
    region(page, "All lessons").get_by_role("link").nth(14).click()

    expect(region(page, "Rule")).to_contain_text(forge.experience.lessons()[14].rule)
    expect(region(page, "Rule")).to_be_in_viewport(ratio=1)
    lines_of_each_word = """names => names.flatMap(name => [...name.childNodes]).filter(word => word.data)
        .map(word => { const all = new Range(); all.selectNode(word); return all.getClientRects().length })"""
    assert max(page.locator("article h2, .list b").evaluate_all(lines_of_each_word)) == 1
    press(page, "Show SQL")
    assert page.get_by_role("complementary").locator("details[open] pre").first.bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_a_mistyped_namespace_offers_the_right_one(page, visit, forge):
    forge.scope("staging").remember("A fact")
    visit("Memories")
    page.get_by_label("Namespace").fill("stagign")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is stored in the namespace “stagign”")).to_be_visible()
    page.get_by_role("link", name="staging").click()
    expect(region(page, "Results")).to_contain_text("A fact")


def test_a_memory_is_pinned_linked_and_edited_and_shows_its_history(page, visit, forge):
    forge.remember("The lease ended", id="lease")
    forge.remember("Ann lives in Pariss", id="home", metadata={"n": 2**63 + 1}, ttl=86_400)
    before = forge.get("home")
    visit("Memories")
    region(page, "Results").get_by_role("link", name="Open").first.click()
    memory = page.get_by_role("article")
    press(page, "Pin")
    expect(memory).to_contain_text("pinned")

    press(page, "Link")
    page.get_by_label("To", exact=True).fill("lease")
    expect(page.get_by_role("radiogroup")).not_to_have_attribute("aria-busy", "true")
    page.get_by_role("radio", name="The lease ended").check()
    answer(page, "Link", Relation="caused_by")
    expect(memory).to_contain_text("The lease ended")

    for reason, text in (("corrected", "Ann lives in Paris."), ("changed", "Ann lives in Berlin.")):
        press(page, "Edit")
        page.get_by_label("The old text").select_option(reason)
        answer(page, "Save", Text=text)
        expect(memory).to_contain_text(text)
    expect(memory.get_by_role("listitem")).to_contain_text(["in Paris.", "in Berlin."])
    after = forge.get("home")
    assert (after.pinned, after.metadata) == (True, before.metadata)
    assert abs(after.expires_at - before.expires_at).total_seconds() < 60
    assert forge.history("home")[0].created_at == before.created_at

    press(memory.locator(".entry").filter(has_text="caused_by"), "Unlink")
    answer(page, "Unlink")
    assert [edge.relation for edge in forge.links("home")] == ["replaces"]


def test_a_user_is_erased(page, visit, forge):
    for user in ("ann", "bob"):
        forge.remember(f"A fact of {user}", metadata={"user": user})
    visit("Memories")
    press(page, "Erase a user")
    answer(page, "Continue", closes=False, User="Ann")
    dialog = answer(page, "Erase", closes=False)
    expect(dialog).to_contain_text("Namespace default, every branch and snapshot")
    expect(dialog).to_contain_text("Nothing is stored for “Ann”")
    answer(page, "Continue", closes=False, User="ann")
    answer(page, "Erase")
    expect(region(page, "Results").locator("tbody tr")).to_have_count(1)
    assert [each.text for each in forge.recent()] == ["A fact of bob"]
