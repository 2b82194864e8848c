"""Seeing how photographs were read, and correcting them, from the workbench to the next run."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

import gdask
from gdask.annotations.corrections import read_corrections
from gdask.web.selection import link
from tests.web.library import MARKUP, Site


def correct(site, image, **values):
    return site.put("/api/correction", json={"image": image, "name": "A"} | values)


def recto(library, shelfmark="L 3"):
    return library.images.set_index(["shelfmark", "side"]).loc[shelfmark, "recto"]["image"]


def test_the_sheet_traces_each_photograph_and_shows_its_ink(site, library):
    sheet = site.data("contact-sheet", show="all")
    assert sheet["page"]["total"] == sheet["counts"]["all"] == len(library.images) + 2
    shown = site.data("correction", image=recto(library))
    with Image.open(library.folder / recto(library)) as picture:
        assert shown["size"] == list(picture.size)
    (outline,), (left, right, *_) = shown["outlines"], np.array(shown["writings"][0])
    assert (np.min(outline, axis=0) >= shown["box"][:2]).all()
    slope = np.degrees(np.arctan2(left[1] - right[1], right[0] - left[0]))
    assert slope == pytest.approx(shown["angle"], abs=1)
    ink = np.asarray(Image.open(io.BytesIO(site.get(shown["ink"]).content)))
    assert 0.03 < (ink < 128).mean() < 0.5


def test_the_doubtful_come_worst_first(site):
    images = site.app.state.workbench.run_index.images
    images[["caution", "doubt"]] = "", 0.0
    images.loc[[1, 4, 6], ["caution", "doubt"]] = [["fair", 0.6], ["worst", 0.9], ["bad", 0.7]]
    assert [each["side"]["caution"] for each in site.data("contact-sheet")["photographs"]] == [
        "worst", "bad", "fair",
    ]  # fmt: skip
    assert site.data("overview")["doubtful_images"] == 3


def test_a_reserved_photograph_shows_neither_its_picture_nor_its_ink(site, library):
    shown = site.data("correction", image=recto(library, "Reserved 1"))
    assert shown["ink"] is shown["side"]["preview"] is None
    digest = site.app.state.workbench.run_index.images.set_index("image").loc[
        shown["side"]["image"], "digest"
    ]
    assert site.get(f"/pictures/{digest}/ink.jpg").status_code == 404


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"angle": "steep"}, "must be a number"),
        ({"region": "9000 0 5 5"}, "lies outside"),
        ({"status": "x"}, "ok, blank"),
    ],
)
def test_an_impossible_correction_is_refused_at_once(site, library, values, message):
    assert message in correct(site, recto(library), **values).json()["detail"]
    assert correct(site, "nowhere.jpg", angle=3).status_code == 404
    assert site.data("contact-sheet")["counts"]["corrected"] == 0


def test_only_those_who_may_judge_may_correct(library, tmp_path):
    for policy, status in [({"host": "0.0.0.0"}, 403), ({"token": "word"}, 401)]:
        assert (
            correct(Site(library.store, tmp_path / "v.sqlite", **policy), recto(library), angle=3).status_code
            == status
        )


def test_the_download_is_a_table_of_corrections(site, library, tmp_path):
    correct(site, recto(library), angle=1, leaf="x")
    correct(site, recto(library), line_pitch="41,5", region="1 2 30 40")
    (tmp_path / "fixes.xlsx").write_bytes(site.get("/corrections.xlsx").content)
    (read,) = read_corrections(str(tmp_path / "fixes.xlsx"))
    assert (read.image, read.values) == (recto(library), {"line_pitch": 41.5, "region": (1, 2, 30, 40)})


def test_the_next_run_applies_corrections_and_with_the_file_named_verdicts_too(library, client, tmp_path):
    store, file = shutil.copytree(library.store, tmp_path / "store"), tmp_path / "store.verdicts.sqlite"
    site, scaled, emptied = Site(store, file), recto(library), recto(library, "L 4")
    assert correct(site, scaled, pixels_per_mm=4).json()["waiting"]
    correct(site, emptied, status="blank")
    site.judge("L 5", "L 6", "same manuscript")
    site.judge("ENA 1", "ENA 2", "no")  # It overrules a known join.

    def rerun(**given):
        results = gdask.run(library.sources, store, client=client, **given)
        known = results.table("matches").query("known != '' and query < shelfmark")
        return results.table("images").set_index("image"), known[
            ["query", "shelfmark", "known"]
        ].to_numpy().tolist()

    images, known = rerun()
    assert (images.loc[scaled, "pixels_per_mm"], images.loc[emptied, "status"]) == (4, "blank")
    assert known == [["ENA 1", "ENA 2", "join"]]
    site = Site(store, file)
    assert not site.data("correction", image=scaled)["waiting"]
    assert site.data("correction", image=emptied)["writings"] == []

    correct(site, scaled)
    images, known = rerun(verdicts=file)
    assert images.loc[scaled, "scale_from"] != "correction"
    assert known == [["ENA 1", "ENA 2", "no join"], ["L 5", "L 6", "join"]]
    with pytest.raises(gdask.InputError, match="no such file"):
        rerun(verdicts=tmp_path / "mistyped.sqlite")


def test_a_leaf_that_was_split_off_has_its_own_pictures_and_verdicts(mixed, tmp_path):
    site = Site(mixed / "store", tmp_path / "verdicts.sqlite")
    reused = site.data("fragment", shelfmark="REUSED 1")["leaves"]
    assert [(leaf["leaf"], len(leaf["sides"])) for leaf in reused] == [("1", 1), ("verso", 1)]
    halves = []
    for leaf in site.data("fragment", shelfmark="MOUNT 1")["leaves"]:
        picture = np.asarray(Image.open(io.BytesIO(site.get(leaf["sides"][0]["preview"]).content)))
        halves.append(np.argmin([half.mean() for half in np.array_split(picture, 2, axis=1)]))
    assert sorted(halves) == [0, 1]
    pair = {"a": "MOUNT 1", "a_leaf": "piece 2", "b": "REUSED 1", "b_leaf": "verso"}
    assert site.data("explanation", **pair)["places"]
    assert site.judge("MOUNT 1", "REUSED 1", "no", leaves=("piece 2", "verso")).status_code == 201
    assert [each["leaf_a"] for each in site.data("comparison", **pair)["pair"]["verdicts"]] == ["piece 2"]


def drag(page, tool, start, end):
    """From one pixel of the photograph to another."""
    page.locator(f"[data-tool={tool}]").click()
    on_screen = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    first, last = (page.locator("#photograph").evaluate(on_screen, each) for each in (start, end))
    page.mouse.move(first["x"], first["y"])
    page.mouse.down()
    page.mouse.move(last["x"], last["y"], steps=3)
    page.mouse.up()


def test_a_scholar_measures_on_the_picture_saves_and_withdraws(page, site, library):
    page.goto("/contact-sheet?show=all")
    assert not Axe().run(page).violations_count
    image = recto(library, MARKUP)
    page.goto(link("/correction", image=image))
    assert not Axe().run(page).violations_count
    page.locator("#angle").fill("170")
    drag(page, "angle", [100, 200], [300, 200])
    page.locator("#lines").fill("3")
    drag(page, "line_pitch", [100, 100], [160, 220])
    drag(page, "pixels_per_mm", [50, 50], [290, 230])
    page.locator("#millimetres").fill("100")
    drag(page, "region", [300, 250], [100, 50])
    page.get_by_label("Your name").fill("Reader")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Corrected, for the next run")).to_be_visible()

    (saved,) = pd.read_csv(io.BytesIO(site.get("/corrections.csv").content)).itertuples()
    assert (abs(saved.angle), saved.line_pitch, saved.pixels_per_mm) == pytest.approx((180, 40, 3), rel=0.02)
    assert list(map(int, saved.region.split())) == pytest.approx([100, 50, 200, 200], abs=3)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("Corrected, for the next run")).to_be_hidden()
