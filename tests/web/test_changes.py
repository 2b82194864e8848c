"""What is new since the run before."""

import shutil

import pandas as pd

import gdask
from gdask.store.clean import clean
from gdask.store.location import Location
from tests.web.library import HEBREW, LETTERS, PARTLY_KNOWN, PSALTER, Site
from tests.web.test_answers import text_of


def test_a_first_run_has_no_changes_and_renamed_leaves_make_none(demo_store, library, site, tmp_path):
    assert gdask.open(demo_store).table("changes").empty
    assert "no earlier results" in Site(demo_store, tmp_path / "other.sqlite").get("/changes").text
    listed = site.data("changes")
    assert (listed["since"]["id"], listed["changes"]) == (gdask.open(demo_store).run, [])
    assert (listed["added_shelfmarks"], listed["removed_shelfmarks"]) == (23, 22)


def test_each_kind_of_change_is_listed_and_outlasts_cleaning_and_a_rerun(library, client, site, tmp_path):
    store, known = shutil.copytree(library.store, tmp_path / "store"), tmp_path / "known.csv"
    joined = [("L 2", "L 3"), *((each, "L 4") for each in PARTLY_KNOWN)]
    stated = [(*pair, "same manuscript") for pair in joined] + [("Open 1", "Reserved 1", "no")]
    stated += [("T-S 12.1", other, "no") for other in PSALTER[1:]]
    pd.DataFrame(stated, columns=["shelfmark_a", "shelfmark_b", "verdict"]).to_csv(known, index=False)
    table = gdask.run(library.sources, store, joins=known, client=client).table("changes")
    later = Site(store, tmp_path / "later.sqlite")
    assert [(*row[:3], set(row[3].split(" + "))) for row in table.to_numpy()] == [
        ("new", later.join_of("L 2"), "", {"L 2", "L 3"}),
        ("grown", later.join_of("L 4"), site.join_of("ENA 1"), {*PARTLY_KNOWN, "L 4"}),
        ("parted", later.join_of("T-S 12.2"), site.join_of("T-S 12.1"), set(PSALTER[1:])),
        ("gone", "", site.join_of("Open 1"), {"Open 1", "Reserved 1"}),
    ]

    def listed(**chosen):
        return [
            [[leaf["shelfmark"] for leaf in each[part]] for part in ("added", "left")]
            for each in later.data("changes", **chosen)["changes"]
        ]

    assert listed(change="grown") == [[["L 4"], []]]
    assert listed(where="shelfmark = T-S 12.1") == [[[], ["T-S 12.1"]]]
    assert listed(where=f"shelfmark = {HEBREW} or {LETTERS[1]}") == []
    page = later.get("/changes")
    assert "A new join Known join" in text_of(page) and "See it at the library" in page.text
    assert "4 changes to the joins" in text_of(later.get("/"))

    later.judge("T-S 12.2", "T-S 12.10", "same manuscript")
    [parted] = later.data("changes", change="parted")["changes"]
    assert parted["review"] == later.data("join", join=parted["join"])["review"] == "partly confirmed"

    clean(Location.of(store))
    published = (store / "current.json").read_text()
    pd.testing.assert_frame_equal(gdask.run(library.sources, store, client=client).table("changes"), table)
    assert (store / "current.json").read_text() == published
