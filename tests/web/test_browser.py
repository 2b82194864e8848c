import base64

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from gdask.web.selection import link
from tests.catalogue.web import Reply
from tests.web.browsing import pose, press, tab_to, title_in
from tests.web.conftest import TABLET
from tests.web.library import (
    ARABIC,
    ARABIC_NOTE,
    CREDIT,
    HEBREW,
    HEBREW_NOTE,
    MARKUP,
    PSALTER,
    Site,
    serving,
)


def test_from_search_to_verdict_to_export_by_keyboard_alone(page):
    page.goto("/")
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("ts 12")
    expect(page.get_by_role("option")).to_have_text(["T-S 12.1", "T-S 12.2", "T-S 12.10"])
    for key in ("ArrowUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("T-S 12.2")
    ranked = page.locator("#list .named bdi")
    expect(ranked).to_have_count(4)
    ranked = ranked.all_inner_texts()
    assert {"T-S 12.2", *ranked[:3]} == set(PSALTER)

    tab_to(page, page.get_by_role("link", name="Compare the candidates"))
    page.keyboard.press("Enter")
    press(page, "1")
    expect(page.get_by_label("Your name")).to_be_focused()
    page.keyboard.type("Reader 1\n")
    press(page, "n")
    page.keyboard.insert_text(HEBREW_NOTE)
    press(page, "Enter", "1", "2", "4", "u")
    expect(title_in(page, "b")).to_have_text(ranked[2])
    press(page, "3", "4", "ArrowLeft")
    expect(page.locator("#said")).to_have_text("No · Reader 1")

    tab_to(page, page.get_by_role("link", name="Verdicts"))
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Verdicts 4")
    tab_to(page, page.get_by_role("link", name="Export as CSV"))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    table = pd.read_csv(download.value.path(), keep_default_na=False)
    assert list(map(set, table[["shelfmark_a", "shelfmark_b"]].to_numpy())) == [
        {"T-S 12.2", b} for b in ranked[:4]
    ]
    assert list(table["verdict"]) == ["same manuscript", "same scribe", "unsure", "no"]
    assert (list(table["note"]), set(table["name"])) == ([HEBREW_NOTE, "", "", ""], {"Reader 1"})


def test_the_query_stays_pinned_and_the_address_follows_the_candidates(page):
    page.goto("/compare?shelfmark=ENA 1")
    press(page, "t", "+", "d", "]", "n", "x", "Enter")
    pinned, first = pose(page, "a"), title_in(page, "b").inner_text()
    press(page, "ArrowRight", "ArrowRight", "i")
    assert pose(page, "a") == pinned
    expect(page.locator(".side-label")).to_have_text(["verso", "recto"])
    expect(page.get_by_label("Note")).to_have_value("")
    third, sent = title_in(page, "b").inner_text(), page.url
    press(page, "ArrowLeft", "ArrowLeft", "i")
    expect(title_in(page, "b")).to_have_text(first)
    expect(page.get_by_label("Note")).to_have_value("x")

    page.goto(sent)
    expect(title_in(page, "b")).to_have_text(third)
    expect(page.locator("#position")).to_have_text("3 of 20")
    expect(page.get_by_label("Invert")).to_be_checked()


def test_pictures_zoom_pan_rotate_and_filter_and_give_way_to_their_originals(page):
    page.goto("/compare?shelfmark=ENA 1")
    original = page.locator("#pane-a .view:not([hidden]) .original")
    expect(original).to_be_visible()
    expect(page.locator("#pane-a .credit:visible")).to_contain_text(CREDIT)
    (_, scale, x, y), other = pose(page, "a"), pose(page, "b")
    page.mouse.move(300, 400)
    page.mouse.down()
    page.mouse.move(340, 370)
    page.mouse.up()
    assert pose(page, "a") == pytest.approx((0, scale, x + 40, y - 30), abs=0.01)
    press(page, "+", "Shift+]", "[", "i", "c")
    assert pose(page, "a")[:2] == pytest.approx((89, 1.25 * scale), abs=0.01)
    assert pose(page, "b") == other
    expect(original).to_have_css("filter", "contrast(1.2) invert(1)")
    page.locator("#angle-b").fill("-37.5")
    assert pose(page, "b")[0] == pytest.approx(-37.5, abs=0.01)
    press(page, "Escape", "0")
    assert (pose(page, "a"), pose(page, "b")) == (pytest.approx((0, scale, x, y)), other)

    page.route("**/original.jpg*", lambda route: route.fulfill(status=404))
    press(page, "t")
    expect(page.locator("#pane-a .credit:visible")).to_contain_text("the original cannot be reached")
    expect(page.locator("#pane-a .preview:visible")).to_have_count(1)


def test_upright_shows_true_lines_level_and_at_one_pitch_and_a_place_can_be_looked_at(page, library):
    written = library.images[(library.images["written"] == 1) & (library.images["shelfmark"] != "Reserved 1")]
    inverted = written.loc[written["angle"].abs().idxmax()]
    rectos = written[(written["side"] == "recto") & (written["shelfmark"] != inverted["shelfmark"])]
    unlike = rectos.loc[(rectos["line_pitch"] - inverted["line_pitch"]).abs().idxmax()]
    names = {
        "a": inverted["shelfmark"],
        "a_leaf": inverted["leaf"],
        "b": unlike["shelfmark"],
        "b_leaf": unlike["leaf"],
    }
    page.goto(link("/compare", **names))
    if inverted["side"] == "verso":
        page.locator("#turn-a").click()
    for key in ("e", "+"):
        press(page, key)
        poses = [(pose(page, pane), truth) for pane, truth in (("a", inverted), ("b", unlike))]
        assert all(abs((drawn[0] - truth["angle"] + 180) % 360 - 180) < 3 for drawn, truth in poses)
        ours, theirs = (drawn[1] * truth["line_pitch"] for drawn, truth in poses)
        assert ours == pytest.approx(theirs, rel=0.08)

    page.goto("/compare?shelfmark=ENA 1#why")
    expect(page.locator("#places img")).to_have_count(16)
    page.get_by_role("button", name="Show pair 3 in place").click()
    for pane in "ab":
        ring, stage = (page.locator(f"#pane-{pane} .{part}").bounding_box() for part in ("ring", "stage"))
        for start, size in (("x", "width"), ("y", "height")):
            assert ring[start] + ring[size] / 2 == pytest.approx(stage[start] + stage[size] / 2, abs=2)


def test_the_queue_is_judged_in_turn_with_a_token_and_never_unseen(page, library, tmp_path):
    site = Site(library.store, tmp_path / "published.sqlite", host="0.0.0.0", token="sesame")
    pairs = site.data("discoveries")["pairs"]
    queue = [{pair[end]["shelfmark"] for end in "ab"} for pair in pairs]
    with serving(site.app) as address:
        page.goto(f"{address}/discoveries")
        page.get_by_role("link", name="Review them in turn").click()
        press(page)
        page.get_by_label("Your name").fill("A")
        page.get_by_role("button", name="Unsure").click()
        page.get_by_label("Token", exact=True).fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("That token was refused")
        page.keyboard.type("sesame\n")
        press(page, "4")
        assert set(page.locator(".pane h2 bdi").all_inner_texts()) == {pairs[2][end]["title"] for end in "ab"}
        page.evaluate("""() => [{key: "ArrowRight", code: "ArrowRight"}, {key: "1", code: "Digit1"}].forEach(
            (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {...key, bubbles: true})))""")
        expect(page.locator("#message")).to_contain_text("Not recorded")
        press(page)
    judged = [({v["shelfmark_a"], v["shelfmark_b"]}, v["verdict"]) for v in site.data("verdicts")["verdicts"]]
    assert judged == [(queue[1], "no"), (queue[0], "unsure")]


def test_a_dropped_photograph_is_searched_with(page, library):
    page.goto("/")
    page.locator("#upload").set_input_files(library.folder / "images" / "broken.jpg")
    expect(page.locator("#message")).to_contain_text("broken.jpg: not a readable")
    dropped = page.evaluate_handle(
        """(bytes) => { const data = new DataTransfer();
        data.items.add(new File([Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0))], "found.jpg"));
        return data; }""",
        base64.b64encode(library.photographs(ARABIC)[0].read_bytes()).decode(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator("h1")).to_have_text("found.jpg")
    expect(page.locator("#list .card").first).to_contain_text(ARABIC)


def test_hebrew_and_arabic_run_from_right_to_left_and_what_is_copied_is_exact(page, site):
    for shelfmark, note in ((HEBREW, HEBREW_NOTE), (ARABIC, ARABIC_NOTE)):
        page.goto(site.data("fragment", shelfmark=shelfmark)["leaves"][0]["url"])
        for shown in (
            page.locator("h1 bdi"),
            page.locator("dd", has_text=note),
            page.locator("#citation bdi"),
        ):
            expect(shown).to_have_css("direction", "rtl")
        # The closing full stop is neutral, and would stand at the right of a left-to-right paragraph.
        first, last = page.locator("dd", has_text=note).evaluate(
            """({firstChild: text}) => [0, text.length - 1].map((at) => { const range = new Range();
            range.setStart(text, at); range.setEnd(text, at + 1);
            return range.getBoundingClientRect().x; })"""
        )
        assert last < first
    page.goto("/fragment?shelfmark=T-S 12.1")
    page.locator("#list").get_by_role("button", name=f"Copy {MARKUP}").click()
    expect(page.locator("#message")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == MARKUP
    expect(page.locator("#made")).to_have_count(0)

    page.get_by_label("Value").fill("ויקרא")
    page.keyboard.press("Enter")
    expect(page.locator("#list .named")).to_have_text([HEBREW])
    page.get_by_role("button", name="Cite").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"run {site.data('overview')['run']['id']} of ")


def test_every_page_fits_a_tablet_and_axe_finds_no_fault(page, site):
    site.judge("Open 1", "Reserved 1", "same manuscript", note=ARABIC_NOTE)
    site.judge("Open 1", "Reserved 1", "no", name="B")
    page.set_viewport_size(TABLET)
    for address in (
        "/",
        "/fragment?shelfmark=Open 1&contains=e",
        f"/join?join={site.join_of('ENA 1')}&contains=Psalms",
        "/discoveries?contains=Psalms",
        "/joins",
        "/verdicts",
        "/images",
        "/changes",
        "/search?q=ENA 7",
        "/nowhere",
        "/compare?shelfmark=Open 1#why",
    ):
        page.goto(address)
        if "#why" in address:
            expect(page.locator("#places button")).to_have_count(8)
            expect(page.get_by_role("button", name="Same scribe")).to_be_in_viewport(ratio=1)
            assert all(stage.bounding_box()["height"] > 150 for stage in page.locator(".stage").all())
        assert page.evaluate("document.documentElement.scrollWidth") <= TABLET["width"], address
        found = Axe().run(page, options={"resultTypes": ["violations"]})
        assert not found.violations_count, f"{address}: {found.generate_report()}"


def test_a_page_of_another_site_can_neither_judge_nor_read(page, site, address, web_site):
    preview = site.data("fragment", shelfmark="ENA 1")["leaves"][0]["sides"][0]["preview"]
    verdict = {
        "shelfmark_a": "ENA 1",
        "leaf_a": "1",
        "shelfmark_b": "ENA 3",
        "leaf_b": "1",
        "verdict": "no",
        "name": "A",
    }
    attempts = """async ([address, preview, verdict]) => {
        const body = JSON.stringify(verdict), post = `${address}/api/verdicts`;
        const outcomes = await Promise.allSettled([
            fetch(`${address}/api/overview`).then((reply) => reply.json()),
            Object.assign(new Image(), {src: address + preview}).decode(),
            fetch(post, {method: "POST", body, headers: {"Content-Type": "application/json"}}),
            fetch(post, {method: "POST", mode: "no-cors", body: new Blob([body])}),
        ]);
        return outcomes.slice(0, 3).map((outcome) => outcome.status); }"""
    page.goto(
        web_site.put("/other.html", Reply(b"<title>Other</title>", headers={"Content-Type": "text/html"}))
    )
    assert page.evaluate(attempts, [address, preview, verdict]) == ["rejected"] * 3
    assert site.data("verdicts")["verdicts"] == []
    page.goto("/")
    assert page.evaluate(attempts, [address, preview, verdict]) == ["fulfilled"] * 3
