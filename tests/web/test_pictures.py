import base64
import io

import cv2
import numpy as np
import pytest
from PIL import Image

from gdask.web import uploads
from gdask.web.views import photo_view
from tests.web.library import CREDIT, HEBREW, LETTERS, REMOTE_CREDIT, RESERVED_LINK


def grey(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("L"), np.float32)


def crop_of(spot):
    return grey(base64.b64decode(spot["crop"].partition(",")[2]))


def sides_of(site, shelfmark):
    return site.data("fragment", shelfmark=shelfmark)["leaves"][0]["sides"]


def upload(site, *files):
    return site.post("/api/photographs", files=[("files", file) for file in files])


@pytest.fixture
def replaced(library):
    """Takes the place of a photograph for one test."""
    path = library.photographs(HEBREW)[0]
    kept = path.rename(path.with_suffix(".kept"))
    photo_view._original.cache_clear()
    yield path
    kept.replace(path)


@pytest.mark.parametrize(("shelfmark", "credit"), [(HEBREW, CREDIT), ("Stray 1", REMOTE_CREDIT)])
def test_the_original_is_the_photograph_and_the_preview_its_stated_part(site, library, shelfmark, credit):
    side, layout = sides_of(site, shelfmark)[0], site.data("comparison", shelfmark=shelfmark)["layouts_a"][0]
    photograph = grey(library.photographs(shelfmark)[0].read_bytes())
    assert np.abs(grey(site.get(side["original"]).content) - photograph).mean() < 2
    left, top, right, bottom = layout["box"]
    preview = cv2.resize(grey(site.get(side["preview"]).content), (right - left, bottom - top))
    assert np.abs(preview - photograph[top:bottom, left:right]).mean() < 6
    assert credit in side["credit"]


def test_lengths_are_in_the_pixels_of_an_original_that_is_finer_than_the_runs_copy(site, monkeypatch):
    def layout():
        return site.data("comparison", shelfmark=HEBREW)["layouts_a"][0]

    plain = layout()
    monkeypatch.setattr(photo_view, "shown_zoom", lambda _: 2)
    monkeypatch.setattr(photo_view, "_original", photo_view._original.__wrapped__)
    served = grey(site.get(sides_of(site, HEBREW)[0]["original"]).content)
    assert layout()["size"] == [*served.shape[::-1]] == [2 * length for length in plain["size"]]
    assert layout()["line_pitch"] == pytest.approx(2 * plain["line_pitch"], abs=0.02)
    assert layout()["reduction"] == plain["reduction"] / 2


@pytest.mark.parametrize("fate", ["gone", "text", "another picture"])
def test_without_its_original_a_picture_still_has_its_preview_and_its_crops(site, replaced, fate):
    if fate == "text":
        replaced.write_text("not for the web")
    if fate == "another picture":
        Image.open(replaced.with_suffix(".kept")).rotate(180).save(replaced)
    side = sides_of(site, HEBREW)[0]
    original = site.get(side["original"])
    assert original.status_code == 404 and str(replaced.parent) not in original.text
    assert site.get(side["preview"]).status_code == 200
    places = site.data("explanation", a=HEBREW, b=LETTERS[1])["places"]
    assert places and all(crop_of(spot).std() > 10 for spot, _ in places)


def test_a_source_that_allows_only_links_gives_no_pixels_in_any_way(site):
    images = site.app.state.workbench.run_index.images
    for digest in images["digest"][images["shelfmark"] == "Reserved 1"].tolist():
        assert {
            site.get(f"/pictures/{digest}/{kind}.jpg").status_code for kind in ("preview", "original")
        } == {404}
    assert {(s["preview"], s["original"], s["link"]) for s in sides_of(site, "Reserved 1")} == {
        (None, None, RESERVED_LINK)
    }
    places = site.data("explanation", a="Open 1", b="Reserved 1")["places"]
    assert places and all(ours["crop"] and not theirs["crop"] for ours, theirs in places)
    assert f'href="{RESERVED_LINK}"' in site.get("/fragment?shelfmark=Open 1").text


def test_the_layout_is_true_also_of_a_side_that_lies_upside_down(site, library):
    written = library.images[library.images["written"] == 1]
    chosen = written.loc[[written["angle"].abs().idxmax(), written["angle"].abs().idxmin()]]
    assert abs(chosen["angle"].iloc[0]) > 150
    for truth in chosen.itertuples():
        layouts = site.data("comparison", shelfmark=truth.shelfmark, leaf=truth.leaf)["layouts_a"]
        layout = layouts[truth.side == "verso"]
        assert abs((layout["angle"] - truth.angle + 180) % 360 - 180) < 3
        assert layout["line_pitch"] == pytest.approx(truth.line_pitch, rel=0.1)
        assert layout["extent"][1] == pytest.approx(truth.lines, rel=0.25)


def test_each_crop_is_the_upright_square_around_its_spot(site, library):
    pair = {"a": HEBREW, "b": LETTERS[1]}
    comparison, places = site.data("comparison", **pair), site.data("explanation", **pair)["places"]
    assert len(places) == 8
    for end, spots in zip("ab", zip(*places, strict=True), strict=True):
        for spot in spots:
            layout, crop = comparison[f"layouts_{end}"][spot["side"]], crop_of(spot)
            photograph = Image.open(library.photographs(pair[end])[spot["side"]]).convert("L")
            x, y = spot["x"] + 0.5, spot["y"] + 0.5
            level = photograph.rotate(-layout["angle"], Image.Resampling.BICUBIC, center=(x, y))
            # The square is sized by the letters, which the pitch gives only roughly.
            squares = [
                level.resize(crop.shape, box=(x - reach, y - reach, x + reach, y + reach))
                for reach in 0.625 * layout["line_pitch"] * np.geomspace(0.75, 1.3, 20)
            ]
            assert max(np.corrcoef(np.ravel(each), crop.ravel())[0, 1] for each in squares) > 0.9


def test_a_dropped_photograph_finds_its_own_leaf_and_is_grouped_with_its_manuscript(site, library):
    before = sorted(library.store.rglob("*"))
    sent = upload(site, *((f"<i>{path.name}", path.read_bytes()) for path in library.photographs(HEBREW)))
    key = sent.json()["photograph"]
    answer = site.data("fragment", photograph=key)
    assert {pair["b"]["shelfmark"] for pair in answer["matches"][:3]} == set(LETTERS)
    assert [pair["b"]["shelfmark"] for pair in answer["matches"] if pair["duplicate"]] == [HEBREW]
    assert {pair["b"]["shelfmark"] for pair in answer["groups"][0]["members"]} >= set(LETTERS) - {HEBREW}
    assert site.data("explanation", photograph=key, b=LETTERS[1])["places"]
    for address in (sent.json()["url"], f"/compare?photograph={key}", f"/shown.csv?photograph={key}"):
        assert site.get(address).status_code == 200
    assert "<i>" not in site.get(sent.json()["url"]).text
    assert site.get(answer["leaves"][0]["sides"][1]["original"]).headers["content-type"] == "image/jpeg"
    assert sorted(library.store.rglob("*")) == before


def test_an_upload_that_cannot_be_searched_with_is_told_why(site, monkeypatch):
    def blank(side):
        Image.new("L", (side, side), 200).save(file := io.BytesIO(), "PNG")
        return "blank.png", file.getvalue()

    monkeypatch.setattr(uploads, "MAX_MEGAPIXELS", 1)
    for files, why in [
        ([("notes.txt", b"some notes")], "notes.txt: not a readable"),
        ([blank(300)], "blank.png: nothing to search with"),
        ([blank(1001)], "past the limit of 1 megapixels"),
        ([blank(300)] * 3, "two sides of one fragment"),
    ]:
        refusal = upload(site, *files)
        assert refusal.status_code == 400 and why in refusal.json()["detail"]
