"""What any release stored in a browser, and any link that it made, opens whole.

The samples are what those releases wrote. They never change; a new format adds its own.
"""

from playwright.sync_api import expect

from apps.web.browsing import assert_text, bring_back, cards, delete, history, reload, result, set_quota, settled, until

PETS = 'data "pets.csv"\nP(cat)'
ODD = 'P("비 & #?") = 2/7 # >>>???\nP(not "비 & #?")'
LINK_1 = "#p=62.UCgi67mEICYgIz8iKSA9IDIvNyAjID4-Pj8_PwpQKG5vdCAi67mEICYgIz8iKQ"

PETS_KEY, OTHER_KEY = "9e0d6512-6570-4f3f-82b4-bf8d0b484b87", "446b2dbb-bbfe-4e36-992b-4fa40dc69309"
SHARED_1 = {"symprob.text": PETS, "symprob.earlier": ODD, "symprob.files": f'["{PETS_KEY}"]'}
OTHER_TAB_1 = {"symprob.text": 'data "other.csv"\nP(z)', "symprob.files": f'["{OTHER_KEY}"]'}
FILES_1 = [[PETS_KEY, "pets.csv", "Pet", "Pet\ncat\ncat\ndog\n"], [OTHER_KEY, "other.csv", "C", "C\nz\ny\ny\ny\n"]]
WRITE_1 = """async ([shared, own, files]) => {
  Object.assign(localStorage, shared);
  Object.assign(sessionStorage, own);
  const opening = indexedDB.open("symprob");
  opening.onupgradeneeded = () => opening.result.createObjectStore("files");
  await new Promise((resolve) => (opening.onsuccess = resolve));
  window.database = opening.result; // which that release never closes
  const store = database.transaction("files", "readwrite").objectStore("files");
  for (const [key, name, column, content] of files) {
    const text = `naive_bayes ${column} from "${name}" with smoothing = 1\\n\\nP(${column})`;
    const uses = { kind: "table", text: `data "${name}"`, targets: [{ name: column, text }] };
    store.put({ key, file: new File([content], name), uses }, key);
  }
  await new Promise((resolve) => (store.transaction.oncomplete = resolve));
}"""
REMOVE_1 = """(key) => new Promise((resolve) => {
  const store = database.transaction("files", "readwrite").objectStore("files");
  store.delete(key);
  store.transaction.oncomplete = resolve;
})"""
KEYS_1 = """() => new Promise((resolve) => {
  database.transaction("files").objectStore("files").getAllKeys().onsuccess = ({ target }) => resolve(target.result);
})"""

WRITE_2 = """async ([text, waiting]) => {
  const opening = indexedDB.open("symprob.history", 2);
  opening.onupgradeneeded = () => {
    const files = [{ key: "3-4", name: "pets.csv" }];
    const entry = { id: "1-2", time: 1700000000000, source: "typed", isDraft: true, text, files };
    opening.result.createObjectStore("entries", { keyPath: "id" }).put(entry);
    opening.result.createObjectStore("files").put(new File(["Pet\\ncat\\ncat\\ndog\\n"], "pets.csv"), "3-4");
  };
  await new Promise((resolve) => (opening.onsuccess = resolve));
  opening.result.close();
  const entry = { id: "5-6", time: 1700000001000, source: "link", isDraft: false, text: waiting, files: [] };
  localStorage["symprob.2.entry.5-6"] = JSON.stringify(entry);
  sessionStorage["symprob.2.tab"] = '{"shown":"1-2","own":"1-2"}';
}"""


def tab_of_format_1(window, own=SHARED_1):
    page = window.bare_tab()
    page.evaluate(WRITE_1, [SHARED_1, own, FILES_1])
    return page


def test_a_link_of_format_1(window):
    assert_text(window.tab(window.url + LINK_1), ODD)


def test_format_1_opens_whole_after_a_restart_and_is_taken_in_once(start_browser):
    tab_of_format_1(start_browser())
    page = start_browser().tab()
    assert_text(page, PETS)
    expect(result(page, "2/3")).to_be_visible()
    expect(page.get_by_label("Column to predict")).to_have_value("Pet")
    page.fill("#text", OTHER_TAB_1["symprob.text"])
    page = start_browser().tab()
    assert history(page) == [OTHER_TAB_1["symprob.text"], PETS, ODD]
    bring_back(page, cards(page).filter(has_text="Files: other.csv"))  # which only a closed tab listed
    expect(result(page, "1/4")).to_be_visible()


def test_a_tab_of_format_1_keeps_its_own_text_when_it_is_reloaded_into_this_version(window):
    old = tab_of_format_1(window, OTHER_TAB_1)
    old.goto(window.url)
    assert_text(old, OTHER_TAB_1["symprob.text"])
    expect(result(reload(old), "1/4")).to_be_visible()
    assert_text(window.tab(), PETS)


def test_a_tab_of_format_1_that_stays_open_neither_harms_nor_is_harmed(window):
    old = tab_of_format_1(window)
    page = window.tab()
    page.get_by_label("Remove pets.csv").click()
    page.fill("#text", "1 + 1")
    assert old.evaluate(KEYS_1) == [OTHER_KEY, PETS_KEY]
    assert SHARED_1.items() <= old.evaluate("({...localStorage})").items()
    old.evaluate(REMOVE_1, PETS_KEY)
    old.evaluate("localStorage['symprob.text'] = '# typed in the old tab'")
    until(page, "localStorage['symprob.text'].includes('old tab')")
    assert history(page)[:2] == ["# typed in the old tab", "1 + 1"]
    assert_text(reload(page), "1 + 1")
    bring_back(page, cards(page).filter(has_text="P(cat)").filter(has_text="Files"))
    expect(result(page, "2/3")).to_be_visible()


def test_format_1_opens_where_there_is_no_room_to_copy_it(start_browser):
    tab_of_format_1(start_browser())
    window = start_browser()
    set_quota(window, 1)
    page = window.tab()
    expect(result(page, "2/3")).to_be_visible()
    expect(result(reload(page), "2/3")).to_be_visible()


def test_what_is_deleted_does_not_come_back_from_format_1(window):
    old = tab_of_format_1(window)
    page = window.tab()
    delete(cards(page).filter(has_text="2/7"))
    delete(cards(page).filter(has_text="other.csv"))
    expect(cards(reload(page))).to_have_count(1)
    assert old.evaluate(KEYS_1) == [PETS_KEY]


def test_a_new_user_gets_no_empty_database_that_would_break_format_1(window):
    page = settled(window.tab())
    assert page.evaluate("indexedDB.databases()") == [{"name": "symprob.history", "version": 2}]


def test_format_2_opens_whole_beside_damaged_keys(window):
    page = window.bare_tab()
    page.evaluate(WRITE_2, [PETS, ODD])
    page.evaluate("Object.assign(localStorage, {'symprob.2.entry.x': '{', 'symprob.files': '7'})")
    page.goto(window.url)
    expect(result(page, "2/3")).to_be_visible()
    assert history(page) == [ODD, PETS]


def test_a_later_format_is_let_in_and_left_alone(window):
    page = window.tab()
    window.bare_tab().evaluate("new Promise((done) => (indexedDB.open('symprob.history', 99).onsuccess = done))")
    page.fill("#text", "1 + 1")
    assert_text(reload(page), "1 + 1")
    expect(page.locator("#notice")).to_contain_text("A later version")
