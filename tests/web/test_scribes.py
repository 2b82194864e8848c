import shutil

import pandas as pd
import pytest

import gdask
from tests.truth import loners, saved, true_joins
from tests.web.library import Site
from tests.web.test_answers import text_of


@pytest.fixture(scope="module")
def two_books(demo_collection, demo_store, client, tmp_path_factory):
    """A run in which the scribe of the largest join is known to have written a loner too; and those two."""
    folder = tmp_path_factory.mktemp("scribes")
    store, join, loner = (
        shutil.copytree(demo_store, folder / "store"),
        true_joins(demo_collection)[0],
        loners(demo_collection)[0],
    )
    known = pd.DataFrame([(join[0], loner, "same scribe")], columns=["shelfmark_a", "shelfmark_b", "verdict"])
    gdask.run(
        demo_collection / "catalogue.csv", store, joins=saved(known, folder / "known.csv"), client=client
    )
    return Site(store, folder / "verdicts.sqlite"), gdask.open(store), join, loner


def test_a_scribe_has_a_page_of_manuscripts_to_which_each_leaf_links(two_books):
    site, results, join, loner = two_books
    (listed,) = site.data("scribes")["scribes"]
    manuscripts = site.data("scribe", scribe=listed["id"])["manuscripts"]
    assert [[leaf["shelfmark"] for leaf in each["members"]] for each in manuscripts] == [join, [loner]]
    assert listed["id"] == results.table("scribes").set_index("shelfmark")["scribe"][loner]
    address = f"/scribe?scribe={listed['id']}"
    for page in ("/scribes", f"/fragment?shelfmark={loner}", f"/join?join={manuscripts[0]['join']}"):
        assert address in site.get(page).text
    assert "2 manuscripts in one hand" in text_of(site.get(address))


def test_a_manuscript_has_the_standing_of_its_join(two_books):
    site, _, join, _ = two_books
    verdict = site.judge(*join[:2], "same manuscript").json()["id"]
    page = site.get("/scribe", params={"scribe": site.data("scribes")["scribes"][0]["id"]})
    site.delete(f"/api/verdicts/{verdict}")
    assert "Partly confirmed by verdicts" in text_of(page)


def test_every_scribe_of_the_table_has_a_page_and_no_other(two_books):
    site, results, *_ = two_books
    assert {
        site.get("/scribe", params={"scribe": each}).status_code
        for each in results.table("scribes")["scribe"]
    } == {200}
    assert site.get("/scribe", params={"scribe": "S0"}).status_code == 404


def test_the_comparison_shows_the_evidence_that_adds_up_to_its_score(two_books):
    site, _, join, _ = two_books
    comparison = site.data("comparison", shelfmark=join[0])
    assert sum(each["weight"] for each in comparison["evidence"]) == pytest.approx(
        comparison["pair"]["score"], abs=2e-3
    )
    assert "The hands are very alike : strongly supports" in text_of(
        site.get("/compare", params={"shelfmark": join[0]})
    )


def test_the_home_page_says_how_far_to_trust_the_run(two_books):
    text = text_of(two_books[0].get("/"))
    assert "to be false" in text
    assert "it took apart 10 leaves written on both sides" in text
