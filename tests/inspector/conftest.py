"""The real server on a loopback port, and a real Chromium."""

import os
import shutil
import socket
import threading

import pytest
import uvicorn

from memoryforge_integrations.inspector.app import create_app
from tests.support.missing import skip_without

DESKTOP = {"width": 1280, "height": 800}


@pytest.fixture
def serve():
    """Starts an inspector on a forge, and returns the address of its page."""
    running = []

    def start(forge):
        listener = socket.create_server(("127.0.0.1", 0))
        app = create_app(forge, token="the-token", database="a test's")
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        running.append((server, thread))
        return f"http://127.0.0.1:{listener.getsockname()[1]}/?token=the-token"

    yield start
    for server, thread in running:
        server.should_exit = True
        thread.join()


# For one module only: while Playwright runs, its event loop keeps async tests from starting theirs.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        skip_without("Chromium")
    expect.set_options(timeout=60_000)
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*quiet, "--disable-sync"])


@pytest.fixture
def console():
    """What the page has complained of. A test that expects a complaint removes it."""
    complaints = []
    yield complaints
    assert complaints == []


@pytest.fixture(scope="module")
def tab(browser):
    """Opening one costs more than most tests do. Each test's server has an origin of its own."""
    with browser.new_context(viewport=DESKTOP) as context:
        context.set_default_timeout(60_000)
        yield context.new_page()


@pytest.fixture
def page(tab, console):
    listeners = {
        "console": lambda message: message.type in ("error", "warning") and console.append(message.text),
        "pageerror": lambda error: console.append(str(error)),
        "dialog": lambda dialog: (console.append("a stored script ran"), dialog.dismiss()),
        "request": lambda sent: sent.url.startswith("http://127.0.0.1:") or console.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.unroute_all()
    tab.set_viewport_size(DESKTOP)
    tab.emulate_media(color_scheme="light")


@pytest.fixture
def visit(page, serve, local_forge):
    """Opens a panel of an inspector on `local_forge`."""
    from tests.inspector.pages import tab_to

    def visit(panel):
        page.goto(serve(local_forge))
        page.get_by_role("heading", level=1, name="Overview").wait_for()
        tab_to(page, panel)

    yield visit
    page.goto("about:blank")  # Before the forge closes, or a request that is still on its way would fail.
