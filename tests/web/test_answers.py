import html
import io
import re
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest

import gdask
from gdask.light_table.wording import percentage
from gdask.web import wording
from gdask.web.views import fragment_view
from tests.web.library import ARABIC, FORMULA, HEBREW, LETTERS, MARKUP, PARTLY_KNOWN, PSALTER


def marks(pairs):
    return [pair["b"]["shelfmark"] for pair in pairs]


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("ts 12.010", ["T-S 12.10"]),
        (FORMULA, [FORMULA]),
        (MARKUP, [MARKUP]),
        (f"ena3+ {HEBREW}", ["ENA 3", HEBREW]),
    ],
)
def test_search_leads_to_the_shelfmarks_as_catalogued(site, typed, meant):
    page = site.get("/search", params={"q": typed})
    assert (page.status_code, parse_qs(page.url.query.decode())["shelfmark"]) == (200, meant)


def test_an_unknown_shelfmark_gets_the_nearest_and_a_start_gets_suggestions(site):
    page = site.get("/search", params={"q": "ENA 1 + T-S 12.3"})
    assert page.status_code == 404 and "/search?q=ENA+1+%2B+T-S+12.2" in page.text
    assert site.data("suggestions", q="t-s12") == ["T-S 12.1", "T-S 12.2", "T-S 12.10"]


@pytest.mark.parametrize("asked", [["T-S 12.1"], ["Folder 5"], ["ENA 1", HEBREW]])
def test_the_list_is_the_one_that_a_query_gives(site, library, asked):
    expected = gdask.open(library.store).query(*asked).matches
    rows = [
        (pair["rank"], pair["a"]["shelfmark"], pair["a"]["leaf"], pair["b"]["shelfmark"], pair["probability"])
        for pair in site.data("fragment", shelfmark=asked)["matches"]
    ]
    assert rows == list(
        expected[["rank", "query", "query_leaf", "shelfmark", "probability"]].itertuples(False)
    )


def test_its_own_group_comes_first_then_the_others_then_the_list(site):
    answer = site.data("fragment", shelfmark="T-S 12.1", all_groups=True)
    [own] = answer["groups"]
    assert {own["query"]["shelfmark"], *marks(own["members"])} == set(PSALTER)
    assert (own["standing"], own["join"]) == ("proposed", site.join_of("T-S 12.1"))
    others = {frozenset(marks(group["members"])): group["standing"] for group in answer["other_groups"]}
    assert (others[frozenset(LETTERS)], others[frozenset(PARTLY_KNOWN)]) == ("proposed", "partly known")
    assert [side["label"] for side in answer["leaves"][0]["sides"]] == ["recto", "verso"]

    text = text_of(site.get("/fragment?shelfmark=T-S 12.1"))
    assert re.search(
        r"Its group Proposed · unconfirmed .*likely >?\d+%.* Other groups .* Ranked list 1?\d", text
    )
    assert "No likely join" not in text


def test_a_known_join_is_marked_as_known(site):
    known = {
        pair["b"]["shelfmark"]: pair["known"] for pair in site.data("fragment", shelfmark="ENA 1")["matches"]
    }
    assert {name for name, flag in known.items() if flag} == {"ENA 2"}
    assert "Known join" in text_of(site.get("/fragment?shelfmark=ENA 1"))


def test_when_nothing_is_likely_or_there_is_no_writing_the_page_says_so(site):
    assert "No likely join was found" in text_of(site.get("/fragment?shelfmark=Folder 5&leaf=2"))
    assert "No likely join was found" not in text_of(site.get("/fragment?shelfmark=Folder 5"))
    text = text_of(site.get("/fragment?shelfmark=Broken 1"))
    assert "Broken 1 has no writing to compare" in text and "Failed: not a readable JPEG" in text


@pytest.mark.parametrize(
    ("probability", "shown"),
    [(1, "very likely >99%"), (0.95, "very likely 95%"), (0.9499, "likely 94%"), (0.29, "possible 29%"),
     (0.05, "unlikely 5%"), (0, "very unlikely <1%")],
)  # fmt: skip
def test_the_words_agree_with_the_number(probability, shown):
    assert f"{wording.confidence(probability)} {percentage(probability)}" == shown


def test_filters_keep_the_ranks_and_reach_into_the_groups(site, library):
    def kept(**chosen):
        return site.data("fragment", shelfmark="T-S 12.1", **chosen)

    northern = set(library.images["shelfmark"][library.images["library"] == "Northern"]) - {"Stray 1"}
    everything = kept()["matches"]
    assert kept(library="Northern")["matches"] == [p for p in everything if p["b"]["shelfmark"] in northern]
    assert marks(kept(contains="ויקרא")["matches"]) == [HEBREW]
    assert marks(kept(column="subject", contains="(قطعة")["matches"]) == [ARABIC]
    assert kept(column="shelfmark", contains="psalms")["matches"] == []
    [group] = kept(contains="PSALMS")["groups"]
    assert (marks(group["members"]), group["hidden"]) == (["T-S 12.2"], 2)

    site.judge("T-S 12.2", "T-S 12.1", "unsure")
    site.judge("ENA 1", MARKUP, "no")
    assert marks(kept(judged="hide")["matches"]) == [each for each in marks(everything) if each != "T-S 12.2"]


def test_pages_of_the_list_follow_on_and_the_download_is_the_page_that_was_shown(site, monkeypatch):
    whole = marks(site.data("fragment", shelfmark=MARKUP, library="Southern")["matches"])
    monkeypatch.setattr(fragment_view, "MATCHES_A_PAGE", 4)
    first = site.get("/fragment", params={"shelfmark": MARKUP, "library": "Southern"})
    second = site.get("/fragment" + html.unescape(re.search(r'rel="next" href="(.*?)"', first.text)[1]))
    download = html.unescape(re.search(r'href="(/shown.xlsx.*?)"', second.text)[1])
    sheet = pd.read_excel(io.BytesIO(site.get(download).content), dtype=str, engine="openpyxl")
    assert list(sheet["shelfmark"][sheet["shown as"] == "match"]) == whole[4:8]
    assert list(sheet["shelfmark"][sheet["shown as"] == "query"]) == [MARKUP]
    assert set(sheet["run"]) == {site.data("overview")["run"]["id"]}


def test_a_join_is_the_exported_one_and_is_ranked_as_its_members_together(site, library):
    results = gdask.open(library.store)
    joins, name = results.table("joins"), site.join_of("ENA 3")
    answer = site.data("join", join=name)
    assert [leaf["shelfmark"] for leaf in answer["leaves"]] == list(joins["shelfmark"][joins["join"] == name])
    assert marks(answer["matches"]) == list(results.query(*PARTLY_KNOWN).matches["shelfmark"])
    assert [link["known"] for link in answer["links"]] == ["join", ""]
    date = pd.Timestamp(answer["run"]["date"])
    assert answer["citation"].startswith("ENA 1 + ENA 2 + ENA 3: a partly known join")
    assert answer["citation"].endswith(f"run {results.run} of {date.day} {date.month_name()} {date.year}.")


def test_judged_pairs_and_those_that_follow_from_them_leave_the_queue(site, library):
    def queue(**chosen):
        return [
            {p["a"]["shelfmark"], p["b"]["shelfmark"]} for p in site.data("discoveries", **chosen)["pairs"]
        ]

    table = gdask.open(library.store).table("discoveries")
    expected = list(map(set, table[["shelfmark_a", "shelfmark_b"]].to_numpy()))
    assert queue() == expected[:24]
    site.judge(HEBREW, ARABIC, "same manuscript")
    site.judge(ARABIC, FORMULA, "same manuscript")
    site.judge("T-S 12.1", "T-S 12.2", "same scribe")
    undone = site.judge("Open 1", "Reserved 1", "no").json()["id"]
    assert {"Open 1", "Reserved 1"} not in queue()
    site.delete(f"/api/verdicts/{undone}")
    site.judge("T-S 12.2", "T-S 12.10", "same manuscript")
    gone = [{"T-S 12.1", "T-S 12.2"}, {"T-S 12.2", "T-S 12.10"}]
    assert queue() == [pair for pair in expected if not pair <= set(LETTERS) and pair not in gone][:24]
    assert queue(judged="show") == expected[:24]
    assert {"T-S 12.1", "T-S 12.10"} not in queue(across="volumes")
    assert all("Open 1" in pair for pair in queue(contains="open 1")) and queue(contains="open 1")


def test_a_join_leaves_its_queue_when_verdicts_reach_all_of_its_members(site):
    def waiting():
        return {join["id"] for join in site.data("joins")["joins"]}

    before = waiting()
    site.judge("ENA 3", "ENA 1", "no")
    site.judge(HEBREW, ARABIC, "same manuscript")
    site.judge(FORMULA, "Open 1", "no")
    assert before - waiting() == {site.join_of("ENA 1")}
    assert {join["id"] for join in site.data("joins", judged="show")["joins"]} == before


def test_comparing_steps_through_the_filtered_list_and_a_judged_pair_keeps_its_place(site):
    listed = marks(site.data("fragment", shelfmark=MARKUP, library="Northern")["matches"])
    site.judge(MARKUP, listed[1], "no")
    seen, step = [], site.data("comparison", shelfmark=MARKUP, library="Northern", judged="hide")
    while seen.append(step["pair"]["b"]["shelfmark"]) or step["next"]:
        assert (step["position"], step["total"]) == (len(seen), len(listed) - 1)
        step = site.data("comparison", **parse_qs(urlsplit(step["next"]).query))
    assert seen == [listed[0], *listed[2:]]

    step = site.data("comparison", shelfmark=MARKUP, library="Northern", judged="hide", a=MARKUP, b=listed[1])
    assert [parse_qs(step[way])["b"] for way in ("previous", "next")] == [listed[:1], listed[2:3]]
    assert [verdict["verdict"] for verdict in step["pair"]["verdicts"]] == ["no"]


def test_the_overview_counts_and_gives_the_reason_for_each_failure(site, library):
    overview, written = site.data("overview"), library.images["written"].sum()
    assert overview["images"] == {
        "ok": written,
        "blank": len(library.images) - written + 1,
        "skipped": 0,
        "failed": 1,
    }
    assert (overview["shelfmarks"], overview["leaves"], overview["proposed_joins"]) == (23, 22, 5)
    assert "Broken 1 images/broken.jpg not a readable JPEG" in text_of(site.get("/"))


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/fragment", 400, "Name a shelfmark"),
        ("/fragment?shelfmark=ENA 9", 404, "The nearest: "),
        ("/fragment?shelfmark=ENA 1&leaf=9", 404, "has no leaf"),
        ("/fragment?shelfmark=ENA 1&page=0", 422, "incomplete or damaged"),
        ("/fragment?shelfmark=ENA 1&column=ink&contains=x", 400, "no column"),
        ("/fragment?photograph=0", 404, "Drop it in again"),
        ("/join?join=J0", 404, "has no join"),
        ("/join?join=J0&shelfmark=ENA 1", 400, "not several at once"),
        ("/compare?shelfmark=Broken 1", 404, "no pair left"),
        ("/compare?a=ENA 1&b=Broken 1", 404, "with writing"),
        ("/compare?b=ENA 1", 400, "which two leaves"),
        ("/nowhere", 404, "no page at this address"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(site, address, status, words):
    page = site.get(address, headers={"Accept": "text/html"})
    assert page.status_code == status and words in text_of(page)


def test_the_api_is_described(site):
    paths = site.get("/openapi.json").json()["paths"]
    fragment = paths["/api/fragment"]["get"]
    assert {"shelfmark", "library", "page"} <= {parameter["name"] for parameter in fragment["parameters"]}
    assert fragment["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].endswith("/Answer")
    assert set(paths["/api/verdicts"]) == {"get", "post"}
