"""What a person does on the inspector's page."""

from playwright.sync_api import expect

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
PHONE = {"width": 390, "height": 800}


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


def tab_to(page, panel):
    page.get_by_role("link", name=panel, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(panel)


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")


def delay_new_memories(page):
    """Returns the requests to add one, each of which waits for its `continue_()`."""
    waiting = []
    page.route(
        lambda url: "/api/memories?" in url,
        lambda route: waiting.append(route) if route.request.method == "POST" else route.continue_(),
    )
    return waiting
