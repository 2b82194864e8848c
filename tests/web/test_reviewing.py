"""A scholar's slips and changes of mind, in a real browser. Nothing is lost, and nothing is judged unseen."""

import pytest
from playwright.sync_api import expect

from gdask.web.selection import link
from gdask.web.views import comparison_view
from tests.web.browsing import pose, press, title_in, twist
from tests.web.library import ARABIC, FORMULA, HEBREW, PSALTER


@pytest.fixture
def reader(page):
    page.add_init_script('localStorage.setItem("name", "Reader 1")')
    return page


def standing(site):
    return [(each["verdict"], each["name"], each["note"]) for each in site.data("verdicts")["verdicts"]]


def test_a_slip_of_the_finger_gives_one_verdict_and_a_note_stays_with_its_pair(reader, site):
    reader.goto("/compare?shelfmark=ENA 3")
    press(reader, "n", "x", "Enter")
    first = title_in(reader, "b").inner_text()
    reader.reload()
    press(reader)
    # The second press comes the moment that the next pair does.
    reader.evaluate("""() => new MutationObserver((_, observer) => { observer.disconnect();
        setTimeout(() => document.body.dispatchEvent(
            new KeyboardEvent("keydown", {key: "3", code: "Digit3", bubbles: true})), 100);
        }).observe(document.querySelector(".panes"), {childList: true})""")
    reader.get_by_role("button", name="Unsure").click()
    expect(reader.locator("#message")).to_contain_text("Not recorded")
    press(reader, "Space")
    assert standing(site) == [("unsure", "Reader 1", "x")]

    press(reader, "ArrowLeft")
    expect(title_in(reader, "b")).to_have_text(first)
    reader.get_by_label("Your name").fill("READER  1")
    press(reader, "Enter", "1")
    assert standing(site) == [("same manuscript", "READER  1", "x")]

    at = reader.locator("#stage-a").bounding_box()
    twist(reader, (at["x"] + 200, at["y"] + 200), 30)
    press(reader)
    assert pose(reader, "a")[0] == pytest.approx(30, abs=0.5)


def test_withdrawing_leaves_none_standing_and_anothers_verdict_is_asked_about_and_recorded(reader, site):
    for verdict, name in (("no", "B"), ("unsure", "Reader 1"), ("no", "reader 1")):
        site.judge("L 2", "L 3", verdict, name)
    asked = []
    reader.on("dialog", lambda dialog: [asked.append(dialog.message), dialog.accept("Reader 1")])
    reader.goto("/verdicts")
    for left in (1, 0):
        reader.get_by_role("button", name="Withdraw").first.click()
        expect(reader.locator("h1")).to_have_text(f"Verdicts {left}")
    assert "your verdict" in asked[0] and "\u2068B\u2069’s verdict" in asked[1]
    expect(reader.locator(".links li")).to_have_count(1)
    expect(reader.locator(".links li")).to_contain_text("No · B withdrawn by Reader 1")


def test_the_queue_skips_what_verdicts_settle_and_a_contradiction_is_shown_at_once(reader, site):
    three = {HEBREW, ARABIC, FORMULA}
    reader.goto(link("/compare", contains=FORMULA))
    site.judge(HEBREW, ARABIC, "same manuscript")
    press(reader)
    assert set(reader.locator(".pane h2 bdi").all_inner_texts()) < three
    (settled,) = three - set(reader.locator(".pane h2 bdi").all_inner_texts())
    press(reader, "1")
    assert set(reader.locator(".pane h2 bdi").all_inner_texts()) != {FORMULA, settled}

    reader.goto(link("/compare", a=FORMULA, b=settled))
    press(reader, "4")
    expect(reader.locator("#message")).to_contain_text("contradicts other verdicts")


def test_a_rejected_join_looks_rejected_and_back_shows_the_present_state(reader, site):
    reader.goto(link("/join", join=site.join_of("Open 1")))
    reader.get_by_role("link", name="Compare the members").click()
    press(reader, "4")
    reader.go_back()
    expect(reader.locator(".heading .tag")).to_have_text("Rejected by verdicts")
    expect(reader.locator("#citation")).to_contain_text("since rejected")
    reader.get_by_label("Value").fill("no such words")
    reader.keyboard.press("Enter")
    expect(reader.locator(".nothing")).to_have_text("Nothing likely passes this filter.")
    reader.go_back()
    expect(reader.locator(".chip")).to_have_count(0)
    expect(reader.get_by_label("Value")).to_have_value("")


def test_a_page_says_when_nothing_is_likely_and_puts_candidates_before_unrelated_groups(page, site):
    page.goto(link("/fragment", shelfmark=PSALTER))
    expect(page.locator(".nothing")).to_contain_text("No further leaf is likely to belong.")
    assert not set(page.locator(".group .named, #list .named").all_inner_texts()) & set(PSALTER)
    assert site.data("fragment", shelfmark=HEBREW, contains="T-S")["nothing_likely"]
    page.goto("/fragment?shelfmark=L 2")
    expect(page.locator("main section h2")).to_contain_text(["Ranked list", "Other groups"])


def test_the_home_pages_counts_lead_to_their_own_lists(page, site):
    for name in ("Known joins", "Proposed joins"):
        page.goto("/")
        count = page.locator(".counts div", has_text=name).locator("dd").inner_text()
        page.get_by_role("link", name=name).click()
        expect(page.locator("h1")).to_have_text(f"{name} {count}")


def test_two_dropped_photographs_are_asked_about(page, library):
    page.on("dialog", lambda dialog: dialog.dismiss() if "two sides of one" in dialog.message else None)
    page.goto("/")
    page.locator("#upload").set_input_files([library.photographs(each)[0] for each in ("L 2", "L 3")])
    expect(page.locator("#message")).to_contain_text("one photograph at a time")


def test_an_explanation_is_made_once_for_all_readers(site, monkeypatch):
    made = []
    monkeypatch.setattr(comparison_view, "explain", lambda *pair: made.append(pair) or [])
    for other in ("ENA 2", "ENA 2", "ENA 3", "ENA 2"):
        site.data("explanation", a="ENA 1", b=other)
    assert len(made) == 2
