"""The light table's API: layout, scale, and saved arrangements."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from gdask.imaging.rasters import turn
from gdask.light_table.geometry import MIRROR, as_map, size_of, zoom
from tests.web.library import ARABIC, BLANK, HEBREW, Site
from tests.web.tables import edge, laid, pushed_together

STRANGERS = ["L 2", "L 3", "L 4"]


def save(site, table, **form):
    response = site.post("/api/arrangements", json=table | {"name": "A"} | form)
    assert response.status_code == 201, response.text
    return response.json()


def set_scale(site, piece, scale):
    form = {"image": piece["front"]["side"]["image"], "name": "A", "pixels_per_mm": scale}
    site.put("/api/correction", json=form).raise_for_status()


def test_pieces_that_do_not_fit_lie_apart_and_upright_with_their_backs_in_register(site, library):
    table, truth = site.data("table", shelfmark=[*STRANGERS, HEBREW]), library.images.set_index("image")
    assert not table["sheets"] and "No fit is shown: the pieces are set side by side." in table["caption"]
    backs = 0
    for piece in table["pieces"]:
        for face, mirror in ((piece["front"], np.eye(3)), (piece["back"], MIRROR)):
            if face and (true := truth.loc[face["side"]["image"]])["written"]:
                level = mirror @ as_map(piece["pose"]) @ as_map(face["to_front"]) @ turn(true["angle"])
                assert level[:2, :2] / size_of(level) == pytest.approx(np.eye(2), abs=0.06)
                backs += face is piece["back"]
    assert backs


def test_a_scale_that_is_set_counts_at_once_on_the_table_and_in_the_comparison(site):
    first, second = site.data("table", shelfmark=STRANGERS[:2])["pieces"]
    set_scale(site, first, 5)
    set_scale(site, second, 20)
    table = site.data("table", shelfmark=STRANGERS[:2])
    millimetres = [size_of(as_map(piece["pose"])) / table["units_per_mm"] for piece in table["pieces"]]
    assert millimetres == pytest.approx([1 / 5, 1 / 20])
    compared = site.data("comparison", a="L 2", a_leaf="1", b="L 3", b_leaf="1")
    assert [compared[f"layouts_{end}"][0]["pixels_per_mm"] for end in "ab"] == [5, 20]
    # Poses from before the scales were set are kept, and are no longer called true.
    stale = site.data("table", **laid({"pieces": [first, second]}))
    assert [piece["to_scale"] for piece in stale["pieces"]] == [True, False]
    assert "Not known to be at this scale: L 3." in stale["caption"]


def test_they_fit_is_a_physical_join_of_the_pieces_that_touch_until_it_is_withdrawn(site):
    refused = site.post("/api/arrangements", json={"shelfmark": STRANGERS, "name": "A", "they_fit": True})
    assert refused.status_code == 400 and not site.data("arrangements")
    together = pushed_together(site, *STRANGERS[:2])
    added = {name: [*together[name], more] for name, more in zip(together, ("L 4", "", ""), strict=True)}
    table = site.data("table", **added)
    assert table["caption"][:2] == [
        "L 2 + L 3: laid together by hand, unconfirmed.",
        "Set side by side with the rest, and not shown to fit: L 4.",
    ]
    saved = save(site, laid(table), they_fit=True, note="the tear")
    (verdict,) = site.data("verdicts")["verdicts"]
    assert (verdict["shelfmark_a"], verdict["shelfmark_b"]) == ("L 2", "L 3")
    assert (verdict["verdict"], verdict["arrangement"]) == ("same manuscript", saved["id"])
    assert "same manuscript,A,A physical join: they fit. the tear" in site.get("/verdicts.csv").text
    reopened = site.data("table", shelfmark=STRANGERS[::-1])
    assert laid(reopened) == laid(table) and "a physical join, confirmed by A on " in reopened["caption"][0]
    assert not site.data("table", shelfmark=STRANGERS, proposed=True)["sheets"]
    assert saved["url"] in site.get("/fragment?shelfmark=L 4").text

    changed = site.judge("L 3", "L 2", "unsure").json()
    assert "unconfirmed" in site.data("table", arrangement=saved["id"])["caption"][0]
    site.delete(f"/api/verdicts/{changed['id']}")
    assert site.data("arrangements")[0]["they_fit"]
    site.delete(f"/api/arrangements/{saved['id']}").raise_for_status()
    assert not site.data("verdicts")["verdicts"] and not site.data("arrangements")
    assert "since withdrawn" in " ".join(site.data("table", arrangement=saved["id"])["caption"])


def test_a_blank_piece_links_the_written_ones_that_it_lies_between(site):
    table = site.data("table", **pushed_together(site, "L 2", BLANK, "L 3"))
    assert table["pieces"][1]["front"]["side"]["status"] == "blank" and table["sheets"] == [[0, 1, 2]]
    saved = save(site, laid(table), they_fit=True)
    (verdict,) = site.data("verdicts")["verdicts"]
    assert (verdict["shelfmark_a"], verdict["shelfmark_b"]) == ("L 2", "L 3")
    assert saved["url"] in site.get("/fragment", params={"shelfmark": BLANK}).text


def test_a_piece_that_was_photographed_anew_is_placed_by_its_outline(site, tmp_path):
    before = site.data("table", shelfmark=STRANGERS[:2])
    key = save(site, laid(before))["id"]
    # As if it had been saved with another photograph, smaller and lying on its side.
    with closing(sqlite3.connect(tmp_path / "verdicts.sqlite")) as database, database:
        pieces = json.loads(database.execute("SELECT pieces FROM arrangements").fetchone()[0])
        pieces[1][1:3] = "another", (as_map(pieces[1][2]) @ turn(90) @ zoom(1.3))[:2].ravel().tolist()
        database.execute("UPDATE arrangements SET pieces = ?", (json.dumps(pieces),))
    then, now = (edge(table["pieces"][1]) for table in (before, site.data("table", arrangement=key)))
    assert np.abs(now - then).max() < 0.005 * np.ptp(then)


@pytest.mark.parametrize(
    ("parameters", "status", "words"),
    [
        ({"shelfmark": "Nowhere 1"}, 404, "no shelfmark"),
        ({"shelfmark": "Broken 1"}, 400, "no photograph that could be read"),
        ({"shelfmark": "L 2", "leaf": "9"}, 400, "L 2, leaf 9"),
        ({"arrangement": "A0"}, 404, "No arrangement"),
        ({"shelfmark": STRANGERS, "pose": "1 0 0 0 1 0"}, 400, "incomplete"),
        *(
            ({"shelfmark": "L 2", "pose": pose}, 400, "damaged")
            for pose in ("1 0 0", "0 0 0 0 0 0", "1 0 nan 0 1 0", "1 1 0 0 1 0", "1e9 0 0 0 1e9 0", "x")
        ),
    ],
)
def test_a_faulty_address_is_explained(site, parameters, status, words):
    response = site.get("/api/table", params=parameters)
    assert response.status_code == status and words in response.json()["detail"]


def test_a_table_may_be_empty_but_then_has_no_figure(site):
    assert site.data("table")["pieces"] == site.data("table/places") == []
    assert site.get("/table/figure.pdf").json()["detail"] == "The table is empty."


def test_a_read_only_site_shows_and_exports_tables_but_saves_none(library, tmp_path):
    site = Site(library.store, tmp_path / "none.sqlite", host="0.0.0.0")
    table = site.data("table", shelfmark=ARABIC, pose="1 0 0 0 1 0", scale=8)
    assert table["units_per_mm"] == 8 and site.data("table/figure", **laid(table))["width"]
    assert site.post("/api/arrangements", json=laid(table) | {"name": "A"}).status_code == 403
    assert "They fit…" not in site.get("/table").text and not list(tmp_path.iterdir())
