"""What a light table exports: figures, from the site and the command line, and IIIF manifests."""

import io
import re

import cv2
import numpy as np
import pytest
from PIL import Image

from gdask.light_table import page
from gdask.light_table.panels import BLANK_GREY
from tests.cli.conftest import cli  # noqa: F401
from tests.web.library import CREDIT, HEBREW, LICENCE, MARKUP

pytestmark = pytest.mark.filterwarnings("error:Glyph")


def figure_of(site, **table):
    return Image.open(io.BytesIO(site.get("/table/figure.png", params=table).raise_for_status().content))


def shapes(image):
    """The masks of a figure's large shapes, which are its pieces."""
    marked = cv2.morphologyEx(
        np.uint8(np.asarray(image).min(axis=2) < 250), cv2.MORPH_OPEN, np.ones((15, 15))
    )
    count, labels, stats, _ = cv2.connectedComponentsWithStats(marked)
    return [labels == n for n in range(1, count) if stats[n, cv2.CC_STAT_AREA] > 10_000]


def area(face):
    return sum(cv2.contourArea(np.float32(outline)) for outline in face["outlines"])


def test_a_figure_has_both_sides_at_full_resolution_with_a_true_scale_bar(site):
    table = {"shelfmark": "ENA 1", "pose": "0.6 0.8 0 -0.8 0.6 0", "scale": 9}
    (piece,), figure = site.data("table", **table)["pieces"], figure_of(site, **table)
    size = site.data("table/figure", **table)
    assert figure.size == (size["width"], size["height"])
    front, back = shapes(figure)
    largest = max(area(piece["front"]), area(piece["back"]))
    assert [front.sum(), back.sum()] == pytest.approx([largest, largest], rel=0.05)

    per_mm = figure.info["dpi"][0] / 25.4
    assert per_mm == pytest.approx(9 * np.sqrt(largest / area(piece["front"])), rel=0.02)
    below = np.asarray(figure.convert("L"))[np.flatnonzero((front | back).any(axis=1))[-1] + 30 :] < 160
    bar = cv2.connectedComponentsWithStats(np.uint8(below))[2][1:, cv2.CC_STAT_WIDTH].max()
    assert bar / per_mm == pytest.approx(50, abs=0.5)
    assert all(words in figure.info["Description"] for words in ("ENA 1", CREDIT, LICENCE))


def test_a_withheld_picture_is_in_no_export(site, validate):
    (piece,) = site.data("table", shelfmark="Reserved 1")["pieces"]
    assert not any(piece["front"][name] for name in ("cutout", "full_cutout"))
    figure = figure_of(site, shelfmark="Reserved 1")
    assert "does not allow this picture" in figure.info["Description"]
    masks = [cv2.erode(np.uint8(mask), np.ones((9, 9))) > 0 for mask in shapes(figure)]
    assert masks and all((np.asarray(figure)[mask] == BLANK_GREY).all() for mask in masks)

    images = site.app.state.workbench.run_index.images
    for digest in images.loc[images["shelfmark"] == "Reserved 1", "digest"]:
        for shelfmark in ("Reserved 1", "Open 1"):
            asked = {"shelfmark": shelfmark, "leaf": "1"}
            assert site.get(f"/pictures/{digest}/cutout.png", params=asked).status_code == 404
    manifest = site.get("/table/manifest.json", params={"shelfmark": ["Open 1", "Reserved 1"]}).json()
    assert validate(manifest) == manifest
    painted = [each["body"]["label"]["none"][0] for each in manifest["items"][0]["items"][0]["items"]]
    assert painted == ["Open 1 recto"]


def test_a_manifest_paints_on_one_canvas_what_the_figure_shows(site, validate):
    table = {"shelfmark": [HEBREW, MARKUP], "pose": ["0.6 0.8 0 -0.8 0.6 0", "-1 0 2500 0 1 0"]}
    manifest = site.get("/table/manifest.json", params=table).json()
    assert validate(manifest) == manifest and site.get(manifest["id"]).json() == manifest
    figure = figure_of(site, **table)
    size = figure.width // 2, figure.height // 2
    for canvas in manifest["items"]:
        painted = Image.new("RGB", (canvas["width"], canvas["height"]), "white")
        for painting in canvas["items"][0]["items"]:
            target, box = painting["target"].split("#xywh=")
            x, y, width, height = map(int, box.split(","))
            picture = Image.open(io.BytesIO(site.get(painting["body"]["id"]).content)).resize((width, height))
            painted.paste(picture, (x, y), picture)
            assert target == canvas["id"]
        whole, part = (np.asarray(each.convert("L")) for each in (figure.resize(size), painted.reduce(2)))
        assert cv2.matchTemplate(whole, part, cv2.TM_CCOEFF_NORMED).max() > 0.97


def test_assemble_writes_each_format_and_says_when_nothing_fits(cli, library, tmp_path):  # noqa: F811
    for name in ("figure.PNG", "figure.tif", "figure.pdf"):
        status, _, said = cli("assemble", library.store, "l2 + L 3", HEBREW, tmp_path / name, "--percent", 40)
        assert status == 0 and "No fit is shown: the pieces are set side by side." in said
    with Image.open(tmp_path / "figure.PNG") as png, Image.open(tmp_path / "figure.tif") as tif:
        assert (png.format, tif.format) == ("PNG", "TIFF") and np.array_equal(png, tif)
        assert HEBREW in png.info["Description"]
        inches = np.divide(png.size, png.info["dpi"])
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) ", (tmp_path / "figure.pdf").read_bytes())
    assert [float(box[1]), float(box[2])] == pytest.approx(72 * inches, rel=0.01)

    for arguments, words in (
        (("L 2", "L 3"), "a .png, .tif or .pdf"),
        (("L 99", tmp_path / "none.png"), 'no shelfmark "L 99"'),
        (("L 2", tmp_path / "no" / "none.png"), "its folder does not exist"),
    ):
        status, _, said = cli("assemble", library.store, *arguments)
        assert status == 2 and words in said
    assert not (tmp_path / "none.png").exists()


def test_a_figure_past_the_limit_is_refused_with_the_largest_size_that_works(site, monkeypatch):
    table = {"shelfmark": ["L 2", "L 3"]}
    full = site.data("table/figure", **table)
    monkeypatch.setattr(page, "MAX_MEGAPIXELS", 0.8 * full["width"] * full["height"] / 10**6)
    refusal = site.get("/table/figure.tif", params=table)
    assert refusal.status_code == 400
    percent, *size = re.search(r"At (\d+)% .* ([\d,]+) × ([\d,]+) pixels", refusal.json()["detail"]).groups()
    assert [f"{each:,}" for each in figure_of(site, **table, percent=percent).size] == size
    assert site.data("table/figure", **table, percent=int(percent) + 1)["refusal"]


def test_without_its_original_a_piece_is_drawn_from_its_preview(site, library):
    photograph = library.photographs("L 2")[0]
    moved = photograph.rename(photograph.with_suffix(".away"))
    try:
        figure = figure_of(site, shelfmark="L 2")
    finally:
        moved.rename(photograph)
    assert np.asarray(figure)[shapes(figure)[0]].std() > 10
