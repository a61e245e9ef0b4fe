import json

import pytest
from playwright.sync_api import expect, sync_playwright

from apps.web.serving import PATIENCE, served

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("served")) as started:
        yield started


# Not for the session: while Playwright is open, no other test can run an event loop.
@pytest.fixture(scope="module")
def chromium(chromium_path):
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium


@pytest.fixture(scope="module")
def browser(chromium, chromium_path):
    return chromium.launch(executable_path=chromium_path, args=_QUIET)


class Window:
    """Tabs that share their storage. No script may fail, break the policy, or ask anything of another site."""

    def __init__(self, context, url, faults):
        self.context, self.url, self._faults = context, url, faults
        self.warnings = 0  # how often a tab asked before it was left
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("dialog", self._answer)
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda request: url[:-1] in request.url or faults.append(request.url))

    def _answer(self, dialog):
        if dialog.type == "beforeunload":
            self.warnings += 1
        else:
            self._faults.append(dialog.message)
        dialog.accept()

    def tab(self, url=None):
        page = self.context.new_page()
        page.goto(url or self.url)
        page.wait_for_selector("#answers[data-state]", state="attached")
        return page

    def bare_tab(self):
        """On the page's origin, with none of its scripts."""
        page = self.context.new_page()
        page.route("**/bare", lambda route: route.fulfill(content_type="text/html", body="<p>bare"))
        page.goto(f"{self.url}bare")
        return page


@pytest.fixture
def watched(server):
    contexts, faults = [], []

    def window(context):
        contexts.append(context)
        return Window(context, server.url, faults)

    yield window
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def window(browser, watched):
    return watched(browser.new_context())


@pytest.fixture
def visit(browser, watched):
    """Opens the page as a new user."""
    return lambda url=None, **options: watched(browser.new_context(**options)).tab(url)


@pytest.fixture
def start_browser(chromium, chromium_path, watched, tmp_path):
    """Starts the browser on this test's one profile, once it has quit any that was running there."""
    running = []

    def start(preferences=None):
        if running:
            running.pop().close()
        if preferences:
            (tmp_path / "Default").mkdir(exist_ok=True)
            (tmp_path / "Default" / "Preferences").write_text(json.dumps(preferences))
        running.append(chromium.launch_persistent_context(tmp_path, executable_path=chromium_path, args=_QUIET))
        return watched(running[-1])

    return start
