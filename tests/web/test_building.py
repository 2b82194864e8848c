"""A scholar builds a join, and every page and download says at once what it is and on whose word."""

import io
import re
from itertools import pairwise

import pandas as pd
import pytest
from playwright.sync_api import expect

from gdask.web.views import join_members
from tests.web.library import BLANK, CREDIT, MARKUP, PSALTER, Site


def change(site, join, route, status=200, name="Reader 1", **form):
    method = "POST" if route else "PATCH"
    response = site.request(method, f"/api/joins/{join}/{route}".rstrip("/"), json=form | {"name": name})
    assert response.status_code == status, response.text
    return response.json()["id" if status == 200 else "detail"]


def bases(site, join):
    return [(each["shelfmark"], each["basis"]) for each in site.data("join", join=join)["members"]]


def undo(site, join):
    last = next(each for each in site.data("join", join=join)["changes"] if not each["undone"])
    assert site.delete(f"/api/joins/{join}/changes/{last['id']}?by=Reader 2").status_code == 200


def test_a_join_is_built_in_the_browser_and_keeps_its_address(page, site):
    page.add_init_script('localStorage.setItem("name", "Reader 1")')
    page.goto(f"/join?join={site.join_of('ENA 1')}")
    address, members = page.url, page.locator("#members .named bdi")

    page.get_by_role("button", name="Add a fragment…").click()
    page.get_by_label("Its shelfmark").fill("l-2")
    expect(page.locator("#found")).to_have_text("L 2")
    page.get_by_label("Of one manuscript with").select_option(label="ENA 1")
    page.get_by_role("button", name="Add it").click()
    expect(members).to_have_text(["ENA 1", "ENA 2", "ENA 3", "L 2"])

    page.get_by_role("button", name="Remove ENA 3").click()
    page.get_by_role("button", name="Remove it").click()
    expect(members).to_have_text(["ENA 1", "ENA 2", "L 2"])

    page.get_by_role("button", name="Put in order…").click()
    page.get_by_role("button", name="Move L 2 earlier").click()
    page.get_by_role("button", name="Save the order").click()
    expect(members).to_have_text(["ENA 1", "L 2", "ENA 2"])

    page.get_by_role("button", name="Title and note…").click()
    page.locator("#describing [name=note]").fill("Folio 2 is lost.")
    page.reload()
    page.get_by_role("button", name="Title and note…").click()
    page.locator("#describing [name=title]").fill(MARKUP)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("h1 bdi")).to_have_text(MARKUP)
    expect(page.locator("#note")).to_have_text("Folio 2 is lost.")
    expect(page.locator("#verdicts li", has_text="L 2")).to_contain_text("Reader 1")
    expect(page.locator(".links li", has_text="Weakest link")).to_contain_text("L 2")
    assert page.url == address

    page.get_by_role("button", name="Undo…").click()
    page.get_by_role("button", name="Undo it").click()
    expect(page.locator("h1")).to_contain_text("A join of 3 leaves")


def test_loners_blank_leaves_and_outside_partners_can_be_members(site):
    form = {"shelfmark": "L 3", "partner": {"shelfmark": "L 2"}, "name": "Reader 1"}
    join = site.post("/api/joins", json=form).json()["id"]
    change(site, join, "members", shelfmark=BLANK)
    assert "Elsewhere 9" in change(site, join, "members", 404, shelfmark="Elsewhere 9")
    change(site, join, "members", shelfmark="Elsewhere 9", elsewhere=True)
    assert "already" in change(site, join, "members", 400, shelfmark="l3")
    assert "Say which" in change(site, join, "members", 400, shelfmark="Folder 5")

    assert bases(site, join) == [
        ("L 2", "confirmed"),
        ("L 3", "confirmed"),
        (BLANK, "added"),
        ("Elsewhere 9", "added"),
    ]
    assert site.join_of("L 2") == join
    assert "gdask" not in site.data("join", join=join)["citation"]
    assert [each["verdict"] for each in site.data("verdicts")["verdicts"]] == ["same manuscript"]


def test_undoing_a_change_withdraws_its_verdicts_and_stays_in_the_history(site):
    join = site.join_of("T-S 12.1")
    change(site, join, "removals", shelfmark="T-S 12.2", verdict="same scribe")
    assert [each["verdict"] for each in site.data("verdicts")["verdicts"]] == ["same scribe"] * 3
    assert site.join_of("T-S 12.2") is None
    undo(site, join)
    answer = site.data("join", join=join)
    assert {each["shelfmark"] for each in answer["members"]} == set(PSALTER)
    assert [each["what"] for each in answer["changes"]] == ["removed T-S 12.2, which Reader 2 undid"]
    assert site.data("verdicts")["verdicts"] == []


def test_a_change_to_a_join_that_another_has_changed_meanwhile_is_refused(site, library, tmp_path):
    join, other_server = site.join_of("T-S 12.1"), Site(library.store, tmp_path / "verdicts.sqlite")
    seen = site.data("join", join=join)["version"]
    change(other_server, join, "", title="Psalter")
    assert "Reload" in change(site, join, "", 400, title="Psalms", version=seen)
    assert site.data("join", join=join)["join_title"] == "Psalter"


def test_old_addresses_lead_to_what_became_of_a_join(site):
    psalter, pair = site.join_of("T-S 12.1"), site.join_of("Open 1")
    change(site, pair, "", title="Two scraps")
    change(site, psalter, "members", shelfmark="Open 1")
    merged = site.data("join", join=pair)
    assert (merged["id"], len(merged["members"])) == (psalter, 6)

    folder = site.join_of("Stray 1")
    change(site, folder, "removals", shelfmark="Stray 1")
    assert "has come apart" in site.get(f"/join?join={folder}").text
    assert site.get("/join?join=J0000").status_code == 404


def test_every_download_says_what_is_confirmed_and_by_whom(site, validate):
    join = site.join_of("ENA 1")
    assert bases(site, join) == [("ENA 1", "known"), ("ENA 2", "known"), ("ENA 3", "unconfirmed")]
    change(site, join, "confirmations", name="=Reader 1")
    change(site, join, "", title=MARKUP, order=[{"shelfmark": "ENA 3"}])

    sheet = pd.read_csv(io.BytesIO(site.get(f"/joins/{join}/members.csv").content)).set_index("shelfmark")
    assert sheet.index.tolist() == ["ENA 3", "ENA 1", "ENA 2"]
    assert sheet.loc["ENA 3", "confirmed_by"] == "'=Reader 1"
    assert sheet.loc["ENA 1", "known_from"] == "known.csv, row 2"
    manifest, report = (site.get(f"/joins/{join}/{name}") for name in ("manifest.json", "report.html"))
    validate(manifest.json())
    for text in (site.data("join", join=join)["citation"], manifest.text, report.text):
        assert "confirmed by =Reader 1" in text
        assert "known from known.csv, row 2" in text
    assert CREDIT in report.text
    assert MARKUP not in report.text


def test_the_report_carries_its_pictures_but_none_that_a_library_withholds(site, library):
    report = site.get(f"/joins/{site.join_of('Open 1')}/report.html").text
    assert (
        report.count('<img src="data:image/jpeg')
        == report.count("<img")
        == len(library.photographs("Open 1"))
    )
    assert "does not allow its pictures" in report


@pytest.mark.parametrize("route", ["", "members", "removals", "confirmations"])
def test_a_read_only_site_lets_no_join_be_changed(library, tmp_path, route):
    published = Site(library.store, tmp_path / "verdicts.sqlite", host="0.0.0.0")
    join = published.join_of("ENA 1")
    change(published, join, route, 403, shelfmark="ENA 3", title="A title")
    assert "data-edit" not in published.get(f"/join?join={join}").text


def standings(site, shelfmark):
    """What a fragment's own group says, and then the page of its join."""
    shown = (
        site.data("fragment", shelfmark=shelfmark)["groups"][0],
        site.data("join", join=site.join_of(shelfmark)),
    )
    return [(each["standing"], each["review"]) for each in shown]


def test_a_group_has_the_standing_of_its_join(site):
    site.judge("T-S 12.1", "T-S 12.2", "same manuscript")
    assert standings(site, "T-S 12.1") == [("proposed", "partly confirmed")] * 2
    site.judge("T-S 12.1", "T-S 12.2", "no", name="B")
    assert standings(site, "T-S 12.1") == [("proposed", "disputed")] * 2


def test_a_group_that_is_no_longer_one_join_is_judged_by_its_own_leaves(site):
    join = site.join_of("ENA 1")
    change(site, join, "removals", shelfmark="ENA 3")
    assert standings(site, "ENA 1") == [("partly known", "rejected"), ("known", "")]
    site.judge("ENA 3", "ENA 1", "same manuscript", name="B")
    assert standings(site, "ENA 1")[0] == ("partly known", "disputed")


def test_an_added_member_stays_confirmed_when_its_partners_are_removed(site):
    join = site.join_of("T-S 12.1")
    change(site, join, "members", shelfmark="L 2", partner={"shelfmark": "T-S 12.1"})
    change(site, join, "members", shelfmark="L 3", partner={"shelfmark": "L 2"})
    partner = "T-S 12.1"
    for _ in range(2):
        change(site, join, "removals", shelfmark=partner)
        [partner] = [name for name, basis in bases(site, join) if name in PSALTER and basis == "confirmed"]
    assert bases(site, join)[-2:] == [("L 2", "confirmed"), ("L 3", "confirmed")]


def test_a_removal_confirms_nothing_that_another_scholar_added(site):
    join = site.join_of("T-S 12.1")
    change(site, join, "members", shelfmark="L 2", partner={"shelfmark": "T-S 12.1"})
    change(site, join, "removals", shelfmark="T-S 12.1", name="Reader 2")
    assert bases(site, join)[-1] == ("L 2", "added")


def test_a_member_of_a_long_chain_names_only_the_first_of_its_partners(site, monkeypatch):
    monkeypatch.setattr(join_members, "PARTNERS_NAMED", 2)
    for a, b in pairwise(["T-S 12.1", "L 2", "L 3", "L 4", "L 5"]):
        site.judge(a, b, "same manuscript")
    answer = site.data("join", join=site.join_of("L 2"))
    said = {each["shelfmark"]: each["statement"] for each in answer["members"]}
    assert re.fullmatch(r"Confirmed by A, with [^+]+ \+ [^+]+ and 2 more\.", said["L 2"])
    assert len(answer["links"]) == len(said) - 1


def test_a_group_with_an_uploaded_photograph_is_only_partly_confirmed(site, library):
    change(site, site.join_of("T-S 12.1"), "confirmations")
    files = [("files", (path.name, path.read_bytes())) for path in library.photographs("T-S 12.1")]
    photograph = site.post("/api/photographs", files=files).json()["photograph"]
    [group] = site.data("fragment", photograph=photograph)["groups"]
    assert group["review"] == "partly confirmed"
