"""The contact sheets of libraries, volumes and shelfmarks, and the search that leads to them."""

import base64
import html
import io
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

import gdask
from gdask.web.views import holdings
from tests.web.conftest import TABLET
from tests.web.library import BLANK, CREDIT, MARKUP, RESERVED_LINK
from tests.web.test_answers import text_of


def sheet_at(site, url):
    return site.data("browse", **parse_qs(urlsplit(url).query))


def names(sheet):
    return [each["name"] for each in sheet["holdings"]]


def test_every_leaf_is_reached_once_and_every_count_is_true(site, library, monkeypatch):
    monkeypatch.setattr(holdings, "HOLDINGS_A_PAGE", 2)

    def leaves_under(url):
        first = sheet_at(site, url)
        pages = [sheet_at(site, f"{url}&page={n}") for n in range(1, first["page"]["pages"] + 1)]
        found = []
        for each in (each for page in pages for each in page["holdings"]):
            name = each["cover"]["shelfmark"], each["cover"]["leaf"]
            inside = leaves_under(each["url"]) if each["url"].startswith("/browse") else [name]
            assert (each["leaves"], each["shelfmarks"]) == (len(inside), len(dict(inside))) and name in inside
            found += inside
        assert (first["leaves"], first["shelfmarks"]) == (len(found), len(dict(found)))
        return found

    held = gdask.open(library.store).table("images")[["shelfmark", "leaf"]].drop_duplicates()
    assert sorted(leaves_under("/browse?")) == sorted(held.itertuples(False, None))


@pytest.mark.parametrize(
    ("typed", "title", "found"),
    [
        ("ts 12", "T-S 12 2 libraries", ["Northern", "Southern"]),
        ("NORTHERN", "Northern", None),
        ("10", "with “ 10 ”", ["T-S 12.10"]),
        ("southern library ena", "with", ["ENA 2"]),
        ("Adler 2-9", "with", ["ENA 2", "ENA 3"]),
        ("scrap", "Scrap", [BLANK]),
    ],
)
def test_a_search_for_what_is_no_shelfmark_leads_to_a_contact_sheet(site, typed, title, found):
    page = site.get("/search", params={"q": typed})
    assert page.url.path == "/browse" and title in text_of(page)
    assert not found or names(sheet_at(site, str(page.url))) == found


def test_a_place_that_is_not_held_and_an_empty_search_say_so(site):
    for address, status, words in (
        ("/browse?library=Western", 404, 'no library "Western"'),
        ("/browse?volume=T-S 13", 404, 'no volume "T-S 13"'),
        ("/browse?q=zzz", 200, "Nothing was found"),
        ("/browse?library=Northern&where=library=Southern", 200, "Nothing passes"),
    ):
        page = site.get(address, headers={"Accept": "text/html"})
        assert page.status_code == status and words in text_of(page)


def test_no_page_offers_a_picture_that_its_library_withholds(site):
    images = site.app.state.workbench.run_index.images
    digests = images.loc[images["shelfmark"] == "Reserved 1", "digest"].tolist()
    for address in (
        "/browse?q=reserved",
        "/browse?library=Northern",
        "/browse?shelfmark=Reserved 1",
        "/fragment?shelfmark=Reserved 1",
        "/discoveries",
        "/joins",
        f"/join?join={site.join_of('Reserved 1')}",
        "/compare?a=Open 1&b=Reserved 1",
    ):
        text = site.get(address).text
        assert RESERVED_LINK in html.unescape(text) and not any(each in text for each in digests), address


def test_a_notebook_shows_the_pictures_that_may_be_shown_with_their_credits(library, site):
    results = gdask.open(library.store)
    shown = results.query("Open 1", top=20)._repr_html_()
    pictures = {html.unescape(label): data for data, label in re.findall(r'base64,(.*?)" alt="(.*?)"', shown)}
    side = site.data("fragment", shelfmark="Open 1")["leaves"][0]["sides"][0]
    own, preview = base64.b64decode(pictures["Open 1 recto"]), site.get(side["preview"]).content
    own, preview = (
        Image.open(io.BytesIO(each)).convert("L").resize((8, 8)).tobytes() for each in (own, preview)
    )
    assert list(own) == pytest.approx(list(preview), abs=4)
    assert len(pictures) > 12 and not any("Reserved" in label for label in pictures)
    assert re.search(r"not allow this picture[^/]*/i><br>1\. <b><bdi>Reserved 1", shown) and CREDIT in shown
    assert "<b id" not in results.query(MARKUP)._repr_html_()
    assert "no writing to compare" in results.query("Broken 1")._repr_html_()


def test_from_the_libraries_to_a_fragment_and_through_its_filter(page):
    def add(field, test, value):
        page.get_by_label("What to test").select_option(field)
        page.get_by_label("How to test it").select_option(test)
        page.get_by_label("Value").fill(value)
        page.keyboard.press("Enter")
        expect(page.locator(".chip").last).to_contain_text(f"{field} {test} {value}")

    page.set_viewport_size(TABLET)
    page.goto("/browse")
    page.get_by_role("link", name="Southern", exact=True).click()
    page.get_by_role("link", name="T-S 12", exact=True).click()
    expect(page.locator(".sheet .named")).to_have_text(["T-S 12.1", "T-S 12.10"])
    assert not Axe().run(page, options={"resultTypes": ["violations"]}).violations_count
    page.get_by_role("link", name="T-S 12.10", exact=True).click()
    page.locator(".beside a").click()
    expect(page.locator("h1")).to_have_text("T-S 12.1")

    listed = page.locator("#list .named")
    add("subject", "contains", "PSÁLMS or ויקרא")
    add("lines", "is", "1 to 99")
    expect(listed).to_have_count(4)
    page.get_by_role("link", name="leave the unknown out").click()
    expect(listed).to_have_count(2)
    add("library", "is not", "Southern")
    expect(listed).to_have_text(["T-S 12.2"])
    assert page.evaluate("document.documentElement.scrollWidth") <= TABLET["width"]
    page.get_by_role("link", name="Drop the condition library").click()
    expect(listed).to_have_count(2)
    page.get_by_role("link", name="Compare the candidates").click()
    expect(page.locator("#position")).to_have_text("1 of 2")
