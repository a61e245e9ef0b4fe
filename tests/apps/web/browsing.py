"""What a user does in the page, and what they see there."""

import base64
import time

from playwright.sync_api import expect

from apps.web.serving import PATIENCE

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>"
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def settled(page):
    page.wait_for_selector("#answers[data-state=done]")
    return page


def enter(page, text):
    page.fill("#text", text)
    settled(page)


def result(page, exact):
    return page.locator(f'.card:not(.stale) .sp-result[title="{exact}"]').first


def until(page, script):
    """Playwright's own way to wait for a script needs `eval`, which the page's policy forbids."""
    deadline = time.monotonic() + PATIENCE
    while not page.evaluate(script):
        assert time.monotonic() < deadline, script


def set_quota(window, size):
    """Of the databases, for as long as the tab that this opens."""
    session = window.context.new_cdp_session(window.bare_tab())
    session.send("Storage.overrideQuotaForOrigin", {"origin": window.url[:-1], "quotaSize": size})


def reload(page):
    page.reload()
    return settled(page)


def drop(page, name, text):
    """Returns once the page lists this very file, which may replace one of its name."""
    page.evaluate("document.querySelectorAll('#files li').forEach((row) => (row.dataset.seen = true))")
    page.evaluate(DROP, [name, text])
    expect(page.locator("#files li:not([data-seen]) code")).to_have_text(name)


def link(page, text):
    code = base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")
    return f"{page.url.partition('#')[0]}#p={len(code)}.{code}"


def open_link(page, text):
    page.goto(link(page, text))
    assert_text(page, text)


def open_example(page, title="Two dice"):
    page.click("#show-examples")
    page.get_by_role("button", name=title).click()


def assert_text(page, text):
    expect(page.locator("#text")).to_have_value(text)


def cards(page):
    """Opens History."""
    if not page.locator("#history").is_visible():
        page.click("#show-history")
        expect(page.locator("#history")).to_be_visible()
    return page.locator("#history li")


def history(page):
    """The texts in History, newest first."""
    texts = cards(page).locator("pre").all_text_contents()
    page.locator("#history .close").click()
    return texts


def bring_back(page, card):
    page.evaluate("document.getElementById('notice-text').textContent = ''")
    card.get_by_role("button", name="Bring back").click()
    expect(page.locator("#notice")).to_contain_text("Brought back")


def delete(card):
    held = card.element_handle()
    card.get_by_role("button", name="Delete", exact=True).click()
    card.get_by_role("button", name="Yes, delete").click()
    held.wait_for_element_state("hidden")
