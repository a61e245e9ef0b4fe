"""The review page in Chromium."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from apps.grade.scripted import A, block, hand_in, mark, sheet
from apps.review.reviewing import DECISIONS, reviewed
from apps.web.browsing import HOSTILE, until
from apps.web.conftest import Window
from symprob.io.documents.blocks import MATH_CLOSE, MATH_OPEN

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="alert(3)">
<script>alert(4)</script></svg>"""


@pytest.fixture
def tab(browser):
    """Opens a tab. No script may fail, break the policy, or ask anything of another site."""
    context, faults = browser.new_context(), []
    Window(context, "http://127.0.0.1:/", faults)

    def open_tab(review):
        page = context.new_page()
        page.goto(review.url)
        return ready(page)

    yield open_tab
    context.close()
    assert faults == []


@pytest.fixture
def students():
    for name, answer in [("a", "0.11"), ("b", "0.1"), ("c", "0.1"), ("d", "0.1"), ("e", "0.12")]:
        status = "correct" if name == "a" else "review"
        hand_in(f"{name}.md", mark(status, answer, work=[block("text", f"work of {name}")]), mark(status))


def ready(page):
    page.wait_for_selector("body[data-state=ready]")
    return page


def press(page, keys):
    """Without waiting between the keys."""
    page.keyboard.type(keys)
    ready(page)


def saved():
    found = json.loads(DECISIONS.read_text())["decisions"]
    words = ((e["student"], e["question"]["part"], e["status"], e["points"], e["comment"]) for e in found)
    return sorted(" ".join(filter(None, each)) for each in words)


def test_a_class_is_marked_by_keyboard(tab, students):
    with reviewed("--canvas", "canvas.csv") as review:
        page = tab(review)
        expect(page.locator("#groups .answer")).to_have_text(["0.1", "0.12", "0.11"])
        expect(page.locator(".member .block")).to_have_text(["work of b", "work of c", "work of d"])
        expect(page.locator("#question")).to_contain_text("A hire costs $5 and a helmet $2.")
        expect(page.locator("#key")).to_have_text("11/100")
        press(page, ".seCopied, so 0.\nwc")
        assert saved() == ["c a wrong Copied, so 0.", "e a correct"]
        press(page, "up1/3\nna")
        assert saved() == ["b b carried", "c a wrong Copied, so 0.", "e a wrong 1/3"]
        press(page, "mmmnc")
        expect(page.locator("#left")).to_have_text("Nothing left to review")
        press(page, "jjjjw")
        assert "a a wrong" in saved()
        page.keyboard.press("Q")
        expect(page.locator("body")).to_contain_text("The review has ended")
        assert review.ended().startswith("5 submissions, 0 to review")
    totals = [line.rpartition(",")[2] for line in Path("canvas.csv").read_text().splitlines()[2:]]
    assert totals == ["3", "4", "0", "1", "0.3333"]


def test_faulty_points_are_not_saved_and_stay_in_their_field(tab, students):
    with reviewed() as review:
        page = tab(review)
        press(page, "p7\n")
        expect(page.locator("#notice")).to_contain_text("Not saved: the question is worth only 1")
        expect(page.locator("#points")).to_have_value("7")
        press(page, "Q")
        expect(page.locator("#notice")).to_contain_text("Not finished: what you typed as the points is not saved")
        press(page, "\n")
        press(page, "p1.0\n")
        assert saved() == ["b a correct 1", "c a correct 1", "d a correct 1"]
        press(page, "x")
        assert saved() == []
        press(page, "u")
        assert len(saved()) == 3


def test_two_tabs_keep_each_others_decisions(tab, students):
    with reviewed() as review:
        one, two = tab(review), tab(review)
        two.keyboard.type("eMine.")  # a tab is not redrawn while it is typed in
        press(one, "cw")
        press(two, "\n")
        expect(two.locator("#notice")).to_contain_text("changed elsewhere")
        expect(two.locator("#comment")).to_have_value("Mine.")
        press(two, "e\n")
        assert saved() == ["b a correct Mine.", "c a correct Mine.", "d a correct Mine.", "e a wrong"]
        press(one, "uu")
        expect(one.locator("#notice")).to_contain_text("changed elsewhere")
        assert saved() == ["b a correct Mine.", "c a correct Mine.", "d a correct Mine."]
        expect(two.locator("#groups .status")).to_have_text(["correct", "review", "correct"])


def test_a_restart_keeps_decisions_and_flags_changed_work(tab, students):
    with reviewed() as review:
        old = tab(review)
        press(old, "eFine.\nc")
        review.process.kill()
        review.process.wait()
        press(old, "w")
        expect(old.locator("#notice")).to_contain_text("Not saved: symprob has stopped")
    hand_in("c.md", mark("correct", "0.11"))
    with reviewed() as review:
        page = tab(review)
        expect(page.locator("#groups .status")).to_have_text(["correct", "review", "review", "correct"])
        expect(page.locator(".outdated")).to_contain_text("the work has changed: correct, “Fine.”")
        press(page, "o")
        expect(page.locator("#groups .status")).to_have_text(["correct", "correct", "review", "correct"])
        assert "3 decisions applied\n" in review.stop()


def test_a_picture_that_cannot_be_shown_says_why(tab):
    hand_in("s_101_1_hw.md", mark("review", work=[block("picture", "gone.png"), block("picture", "", image=b"EMF")]))
    Path("class/s_101_2_large.jpg").write_bytes(bytes(2000))
    with reviewed("--max-file-bytes", "1000") as review:
        causes = ["not among this student's files", "does not read its format", "--max-file-bytes raises it"]
        expect(tab(review).locator(".block")).to_contain_text(causes)


def test_a_students_markup_stays_inert(tab):
    sheet(A | {"statement": HOSTILE, "key": HOSTILE, "part": HOSTILE})
    formula = MATH_OPEN + r"\frac{1}{2} \href{javascript:alert(5)}{\text{<img src=x onerror=alert(6)>}}" + MATH_CLOSE
    work = [
        block(kind, HOSTILE, label=HOSTILE, output=HOSTILE) for kind in ("text", "heading", "table", "code", "picture")
    ]
    work += [block("text", formula), block("picture", "own.svg"), block("picture", "", image=SVG.encode())]
    name = "<img src=x onerror=alert(7)>_101"
    hand_in(f"{name}_1_hw.html", mark("review", HOSTILE, reason=HOSTILE, names=HOSTILE, work=work))
    Path(f"class/{name}_2_own.svg").write_text(SVG)
    with reviewed() as review:
        page = tab(review)
        expect(page.locator(".block mfrac")).to_be_visible()
        until(page, "[...document.querySelectorAll('.block img')].map((each) => each.naturalWidth).join() == '40,40'")
        expect(page.locator("main :is(script, [onerror], math [href], math img, svg)")).to_have_count(0)
        expect(page.locator(".block pre.output")).to_have_text(HOSTILE)
        press(page, f"te{HOSTILE}\n")
        expect(page.locator(".block .typed")).to_be_visible()
        expect(page.locator("img")).to_have_count(3)
        with page.expect_download() as download:
            press(page, "d")
        assert download.value.path().read_bytes() == Path(f"class/{name}_1_hw.html").read_bytes()
        with page.expect_download():  # so a picture that is opened by itself is no page either
            page.evaluate("location.href = document.querySelector('.block img').src")
