"""No text and no file is lost: several tabs, reloads, restarts, and storage that is full or turned off."""

import os
import random

from playwright.sync_api import expect

from apps.web.browsing import (
    HOSTILE,
    assert_text,
    bring_back,
    cards,
    delete,
    drop,
    history,
    link,
    open_example,
    open_link,
    reload,
    result,
    set_quota,
    settled,
    until,
)

MINE, OTHER = "P(Mine) = 1/3\nP(not Mine)", "# in another tab\n2 + 2"
PETS = 'data "pets.csv"\nP(cat)'
TWO_THIRDS, ONE_QUARTER = "Pet\ncat\ncat\ndog\n", "Pet\ncat\ndog\ndog\ndog\n"
FILL_LOCAL_STORAGE = """() => {
  for (let size = 2 ** 22, at = 0; size >= 1; ) {
    try { localStorage.setItem(at++, "x".repeat(size)); } catch { size /= 2; }
  }
}"""
IS_ONLY_TAB = "navigator.locks.query().then(({ held }) => held.length === 1)"
COUNT_FILES = """async () => {
  const end = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  return end((await end(indexedDB.open("symprob.history"))).transaction("files").objectStore("files").count());
}"""


def test_a_restart_gives_the_last_text_typed_although_an_idle_tab_was_reloaded(start_browser):
    window = start_browser()
    busy, idle = window.tab(), window.tab()
    example = idle.input_value("#text")
    drop(busy, "pets.csv", TWO_THIRDS)
    busy.fill("#text", PETS)
    assert_text(reload(idle), example)
    page = start_browser().tab()
    assert_text(page, PETS)
    expect(result(page, "2/3")).to_be_visible()


def test_each_tab_keeps_its_own_text_and_a_restart_has_both(start_browser):
    window = start_browser()
    first = window.tab()
    first.fill("#text", MINE)
    second = window.tab()
    assert_text(second, MINE)
    first.keyboard.type(" # more")
    assert_text(reload(second), MINE)
    second.fill("#text", OTHER)
    assert_text(reload(first), f"{MINE} # more")
    second.keyboard.type("2")
    second.close()  # at once
    assert history(start_browser().tab()) == [f"{OTHER}2", f"{MINE} # more", MINE]


def test_a_duplicated_tab_does_not_write_over_its_twin(window):
    first = window.tab()
    first.fill("#text", MINE)
    with first.expect_popup() as popup:
        first.evaluate("void window.open(location.href)")  # which copies sessionStorage
    twin = settled(popup.value)
    twin.locator("#text").press("Control+End")
    twin.keyboard.type(" # twin")
    first.keyboard.type(" # first")
    assert_text(reload(twin), f"{MINE} # twin")
    assert_text(reload(first), f"{MINE} # first")


def test_removing_or_replacing_a_file_in_one_tab_leaves_it_in_another(window):
    first = window.tab()
    drop(first, "pets.csv", TWO_THIRDS)
    first.fill("#text", PETS)
    removing, replacing = window.tab(), window.tab()
    removing.get_by_label("Remove pets.csv").click()
    drop(replacing, "pets.csv", ONE_QUARTER)
    expect(result(reload(first), "2/3")).to_be_visible()
    expect(first.get_by_role("button", name="Use as data")).to_be_visible()
    expect(result(reload(replacing), "1/4")).to_be_visible()
    expect(reload(removing).locator(".card.error")).to_contain_text("not among the dropped files")
    bring_back(replacing, cards(replacing).filter(has_text="P(cat)").last)
    expect(result(replacing, "2/3")).to_be_visible()


def test_my_text_is_the_one_that_was_typed_however_much_was_opened_since(window):
    page = window.tab()
    page.fill("#text", MINE)
    open_link(page, "1 + 1")
    window.tab().fill("#text", OTHER)
    open_link(reload(page), "3 + 3")
    drop(page, "pets.csv", TWO_THIRDS)
    open_example(page)
    page.get_by_role("button", name="Bring back my text").click()
    assert_text(page, MINE)
    expect(page.locator("#files code")).to_have_text(["pets.csv"])
    assert {MINE, "1 + 1", "3 + 3", OTHER} < set(history(page))


def test_links_that_open_in_new_tabs_offer_the_text_that_was_typed(window):
    page = window.tab()
    page.fill("#text", MINE)
    assert_text(window.tab(link(page, "1 + 1")), "1 + 1")
    last = window.tab(link(page, "3 + 3"))
    last.get_by_role("button", name="Bring back my text").click()
    assert_text(last, MINE)


def test_deleting_much_leaves_a_version_and_a_correction_does_not(window):
    page = window.tab()
    page.fill("#text", "")
    page.keyboard.type("P(A) = 0.4")
    page.keyboard.press("Backspace")
    page.keyboard.type("5")
    assert history(page) == ["P(A) = 0.5"]
    page.fill("#text", MINE)
    for _ in MINE:
        page.keyboard.press("Backspace")
    assert history(page) == [MINE, "P(A) = 0.5"]
    open_example(page)
    page.get_by_role("button", name="Bring back my text").click()
    assert_text(page, MINE)


def test_what_is_typed_while_the_page_loads_stays(window):
    window.tab().fill("#text", MINE)
    page, held = window.context.new_page(), []
    page.route("**/main.js", lambda route: held.append(route))
    with page.expect_request("**/main.js"):
        page.goto(window.url, wait_until="commit")
    page.fill("#text", OTHER)
    held[0].continue_()
    assert_text(settled(page), OTHER)
    assert history(page) == [OTHER, MINE]


def test_history_shows_text_as_text_and_finds_an_old_one(window):
    page = window.tab()
    drop(page, "<img src=x>.csv", TWO_THIRDS)
    page.fill("#text", HOSTILE)
    page.evaluate("""async () => {
      const { change } = await import("/static/work.js");
      for (let at = 0; at < 40; at++) change({ text: `${at} + 1`, files: [] });
    }""")
    expect(cards(reload(page))).to_have_count(30)
    page.click("#history-more")
    expect(cards(page)).to_have_count(42)
    page.fill("#history-search", "ALERT")
    expect(cards(page).locator("pre, p")).to_have_text([HOSTILE, "Files: <img src=x>.csv"])
    assert page.locator("#history :is(script, img)").count() == 0
    bring_back(page, cards(page))
    assert_text(page, HOSTILE)


def test_deleting_frees_a_file_with_its_last_text_and_spares_what_a_tab_shows(window):
    first = window.tab()
    first.fill("#text", PETS)
    drop(first, "pets.csv", TWO_THIRDS)
    second = window.tab()
    second.fill("#text", OTHER)
    second.get_by_label("Remove pets.csv").click()
    expect(cards(second).locator("pre")).to_have_text([OTHER, OTHER, PETS])
    expect(cards(second).last).to_contain_text("open in another tab")
    expect(cards(second).last.get_by_role("button")).to_have_text(["Bring back"])
    delete(cards(second).nth(1))
    expect(result(reload(first), "2/3")).to_be_visible()
    first.close()
    until(second, IS_ONLY_TAB)
    delete(cards(reload(second)).last)
    assert history(second) == [OTHER]
    assert second.evaluate(COUNT_FILES) == 0


def test_a_text_that_another_tab_took_up_meanwhile_is_not_deleted(window):
    page = window.tab()
    window.tab(link(page, MINE)).close()
    until(page, IS_ONLY_TAB)
    stale = cards(page).filter(has_text="Mine")
    other = window.tab()
    delete(stale)
    expect(page.locator("#history-fault")).to_contain_text("not deleted")
    assert_text(reload(other), MINE)


def test_a_full_database_costs_no_text_and_says_which_file_it_lost(start_browser):
    window = start_browser()
    set_quota(window, 1)
    page = window.tab()
    page.fill("#text", PETS)
    assert history(page) == [PETS]
    expect(page.locator("#unkept")).to_be_hidden()
    drop(page, "pets.csv", TWO_THIRDS)
    expect(page.locator("#unkept")).to_be_visible()
    expect(result(page, "2/3")).to_be_visible()
    page = start_browser().tab()
    assert_text(page, PETS)
    expect(page.locator("#files li")).to_contain_text("did not keep this file")


def test_full_local_storage_costs_nothing(start_browser):
    window = start_browser()
    window.bare_tab().evaluate(FILL_LOCAL_STORAGE)
    page = window.tab()
    page.fill("#text", MINE)
    assert history(page) == [MINE]
    expect(page.locator("#unkept")).to_be_hidden()
    assert_text(start_browser().tab(), MINE)


def test_with_all_storage_full_the_page_warns_until_there_is_room(start_browser):
    window = start_browser()
    set_quota(window, 1)
    (filler := window.bare_tab()).evaluate(FILL_LOCAL_STORAGE)
    page = window.tab()
    page.click("#text")
    page.fill("#text", MINE)
    expect(page.locator("#unkept")).to_be_visible()
    assert_text(reload(page), MINE)
    assert window.warnings == 1
    open_example(page)
    expect(reload(page).locator("#unkept")).to_be_visible()
    filler.evaluate("localStorage.clear()")
    until(page, "localStorage.length === 0")
    assert history(page) == [MINE]
    expect(page.locator("#unkept")).to_be_hidden()
    assert history(start_browser().tab()) == [MINE]


def test_with_storage_turned_off_the_page_works_warns_and_remembers_while_it_is_open(start_browser):
    window = start_browser({"profile": {"default_content_setting_values": {"cookies": 2}}})
    page = window.tab()
    expect(page.locator("#notice")).to_contain_text("will not open this page's storage")
    page.fill("#text", PETS)
    drop(page, "pets.csv", TWO_THIRDS)
    open_link(page, "1 + 1")
    open_example(page)
    expect(page.locator("#unkept")).to_be_visible()
    expect(mine := cards(page).filter(has_text="P(cat)")).to_contain_text("lost when this tab closes")
    bring_back(page, mine)
    expect(result(page, "2/3")).to_be_visible()
    page.reload()
    assert window.warnings == 1


def test_a_database_that_never_opens_does_not_hold_the_page(window):
    window.context.add_init_script("indexedDB.open = () => new EventTarget()")
    page = window.context.new_page()
    page.clock.install()
    page.goto(window.url)
    page.fill("#text", MINE)
    expect(result(page, "2/3")).to_be_visible()
    page.reload()
    for _ in ("format 1", "format 2"):
        page.clock.fast_forward(60_000)
    assert_text(page, MINE)


def test_no_order_of_events_loses_a_text_or_changes_another_tab(window):
    """HYPOTHESIS_PROFILE=long runs many more."""
    choose = random.Random(0).choice
    tabs, written = [window.tab(), window.tab()], set()

    def seen(page):
        return page.input_value("#text"), page.locator("#files code").all_text_contents()

    for step in range(200 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 10):
        page = tabs.pop(choose([0, 1]))
        before, text = seen(tabs[0]), f"{step} # {choose('abc') * 30} {step}"
        match choose(["type", "type", "link", "example", "drop", "remove", "close", "back"]):
            case "type":
                page.fill("#text", text)
                written.add(text)
            case "link":
                open_link(page, text)
                written.add(text)
            case "example":
                open_example(page)
            case "drop":
                drop(page, choose(["a.csv", "b.csv"]), TWO_THIRDS)
            case "remove" if seen(page)[1]:
                page.locator("#files button").last.click()
            case "close":
                page.close()
                page = window.tab()
            case "back":
                offered = cards(page).filter(has=page.get_by_role("button", name="Bring back"))
                if offered.count():
                    bring_back(page, offered.last)
                else:
                    page.keyboard.press("Escape")
        assert seen(reload(tabs[0])) == before
        assert tabs[0].locator("#files .unkept").count() == 0
        tabs.append(page)
    cards(page)
    while page.locator("#history-more").is_visible():
        page.click("#history-more")
    assert written and written <= set(history(page))
