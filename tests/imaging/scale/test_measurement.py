import cv2
import numpy as np
import pandas as pd
import pytest

from gdask.images.decode import decode
from gdask.imaging.scale.measurement import measure_scale
from tests.imaging.photographs import lay, side, table
from tests.imaging.rulers import (
    FINE,
    INCH,
    blocks,
    cloth,
    colour_bar,
    graph_paper,
    numbered_verse,
    photographed,
    ruler,
    staves,
    two_edged,
)

RULERS = {
    "millimetres": lambda: ruler("millimetres"),
    "only centimetres marked": lambda: ruler("only centimetres marked"),
    "half millimetres": lambda: ruler("half millimetres"),
    "eighths": lambda: ruler("eighths", 110),
    "sixteenths": lambda: ruler("sixteenths"),
    "thirty-seconds": lambda: ruler("thirty-seconds"),
    "light on dark": lambda: ruler("millimetres", shade=25, ink=235),
    "inches, light on dark": lambda: ruler("sixteenths", shade=25, ink=235),
    "faint": lambda: ruler("millimetres", shade=200, ink=150),
    "short": lambda: ruler("millimetres", 34),
    "both": lambda: two_edged("millimetres", "sixteenths"),
    "millimetres and tenths": lambda: two_edged("tenths", "millimetres"),
    "blocks": blocks,
    "light blocks": lambda: blocks(shade=25, ink=235),
    "chequered": lambda: blocks(rows=2),
    "blocks of both": lambda: np.vstack([blocks(INCH, 4)[:, : 106 * FINE], blocks(10, 10)]),
}
NO_RULERS = {
    "tenths of an inch": lambda: ruler("tenths", 110),
    "steps of two millimetres": lambda: ruler("two millimetres"),
    "ticks all alike": lambda: ruler("all alike"),
    "grey steps": lambda: colour_bar(range(250, 0, -32)),
    "colour bar": lambda: colour_bar([(0, 160, 215), (245, 220, 30), (210, 40, 45), 250, (45, 55, 150), 20]),
    "framed patches": lambda: colour_bar([240] * 6, gap=3),
    "staves": staves,
    "numbered verse": numbered_verse,
    "cloth": cloth,
}
ALL = np.ones((300, 360), bool)


def is_ruler_at(found, scale, within=0.01):
    return found is not None and found.source == "ruler" and abs(found.pixels_per_mm / scale - 1) < within


@pytest.mark.parametrize(("scale", "angle"), [(6.3, 0), (11.7, 183)])
@pytest.mark.parametrize("kind", RULERS)
def test_each_kind_of_ruler_is_measured(kind, scale, angle):
    assert is_ruler_at(measure_scale(*photographed(RULERS[kind](), scale, angle)), scale)


@pytest.mark.parametrize("angle", [17, 45, 90, 128, 290])
@pytest.mark.parametrize("kind", ["millimetres", "sixteenths", "blocks"])
def test_a_ruler_may_lie_at_any_angle(kind, angle):
    assert is_ruler_at(measure_scale(*photographed(RULERS[kind](), 5.2, angle, at=(0.25, 0.6))), 5.2)


@pytest.mark.parametrize("scale", [2.6, 3.4, 24])
def test_millimetres_are_measured_from_afar_and_from_near(scale):
    assert is_ruler_at(measure_scale(*photographed(ruler("millimetres"), scale, 1)), scale)


@pytest.mark.parametrize("scale", [1.2, 1.4, 1.6, 1.8])
def test_ticks_finer_than_the_pixels_are_not_misread(scale):
    sharp = np.full((60 * FINE, 320 * FINE, 3), 120, np.uint8)
    sharp[30 * FINE : 42 * FINE, 10 * FINE : 310 * FINE] = ruler("millimetres", 300)
    aliased = cv2.resize(cv2.blur(sharp, (9, 9)), None, fx=scale / FINE, fy=scale / FINE)
    assert measure_scale(aliased, ~ALL) is None


@pytest.mark.parametrize("kind", ["millimetres", "sixteenths"])
def test_a_partly_covered_ruler_is_measured(kind):
    assert is_ruler_at(measure_scale(*photographed(ruler(kind, 140), cover=25)), 6.3)


def test_a_clear_ruler_has_no_edge_but_its_ticks():
    assert is_ruler_at(measure_scale(*photographed(ruler("millimetres"), angle=8, backdrop=(245,) * 3)), 6.3)


def test_inches_whose_longest_ticks_are_cut_off_are_not_misread():
    pixels, mask = photographed(ruler("sixteenths"))
    # This leaves 4.6 mm of the ruler's width, in which half inches are as long as whole ones.
    assert measure_scale(pixels[: round((0.8 * 125 - 6 + 4.6) * 6.3)], mask) is None


def test_rulers_that_disagree_give_nothing():
    smaller = cv2.resize(ruler("millimetres", 120), None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    assert measure_scale(*photographed(np.vstack([ruler("millimetres"), smaller[::-1]]))) is None


@pytest.mark.parametrize("mask", [ALL, ~ALL], ids=["full", "empty"])
def test_the_mask_may_be_wrong(mask):
    pixels, _ = photographed(ruler("millimetres"))
    lay(pixels, side(), 10, 60)
    assert is_ruler_at(measure_scale(pixels, mask), 6.3)


def test_transparency_is_no_obstacle():
    pixels, mask = photographed(ruler("millimetres"), backdrop=(0, 0, 0))
    alpha = cv2.morphologyEx(np.uint8(pixels[..., 0] > 60) * 255, cv2.MORPH_CLOSE, np.ones((9, 9)))
    assert is_ruler_at(measure_scale(np.dstack([pixels, alpha]), mask), 6.3)


@pytest.mark.parametrize(("scale", "angle"), [(4.4, 0), (9.1, 92)])
@pytest.mark.parametrize("kind", NO_RULERS)
def test_what_is_ambiguous_or_only_repeats_gives_nothing(kind, scale, angle):
    assert measure_scale(*photographed(NO_RULERS[kind](), scale, angle, at=(0.5, 0.6))) is None


@pytest.mark.parametrize("backdrop", ["white", "graph", "black"])
def test_writing_gives_nothing(backdrop):
    pixels = table(backdrop, (700, 800))
    lay(pixels, side(), 40, 60)
    assert measure_scale(pixels, ~ALL) is None


@pytest.mark.parametrize("angle", [0, 24])
@pytest.mark.parametrize(
    ("unit", "widths"),
    [(1, {1: 0.08, 5: 0.17, 10: 0.33}), (INCH / 4, {1: 0.15, 4: 0.4}), (INCH / 8, {1: 0.15, 8: 0.4})],
)
def test_graph_paper_is_measured_by_its_heavier_lines(unit, widths, angle):
    paper = graph_paper(unit, widths, 260, 260)
    found = measure_scale(*photographed(paper, 5.7, angle, at=(0.5, 0.5), size=(190, 170)))
    assert found.source == "graph paper"
    assert found.pixels_per_mm == pytest.approx(5.7, rel=0.01)


@pytest.mark.parametrize(
    ("unit", "widths"),
    [
        (5, {1: 0.15}),
        (2, {1: 0.1, 5: 0.3}),
        (1, {1: 0.1, 10: 0.3}),
        (INCH / 10, {1: 0.08, 5: 0.17, 10: 0.33}),
    ],
)
def test_graph_paper_whose_square_is_ambiguous_gives_nothing(unit, widths):
    assert measure_scale(*photographed(graph_paper(unit, widths), at=(0.5, 0.5))) is None


@pytest.mark.parametrize("shape", [(1, 1), (40, 40), (33, 40_000), (900, 35)])
def test_plain_noisy_and_narrow_pictures_give_nothing(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    edged = np.zeros_like(noise)
    edged[shape[0] // 2 :] = 255
    assert [measure_scale(pixels, ALL) for pixels in (noise, edged, noise * 0)] == [None] * 3


def test_each_kind_of_ruler_in_the_pieces_is_measured(shared):
    for row in (
        pd.read_csv(shared / "pieces/truth.csv").groupby("ruler").head(2).dropna(subset="ruler").itertuples()
    ):
        pixels = decode((shared / "pieces" / row.image).read_bytes()).pixels
        assert is_ruler_at(measure_scale(pixels, ~ALL), row.pixels_per_mm), row.image


# Model-labelled, from the distance between two numerals.
@pytest.mark.parametrize(("number", "scale"), [(41, 2.24), (262, 3.87), (73, 5.04), (138, 17.2), (27, 8.05)])
def test_real_rulers_are_measured(shared, number, scale):
    pixels = decode((shared / f"real/images/MS_{number}_r.jpg").read_bytes()).pixels
    assert is_ruler_at(measure_scale(pixels, ALL), scale, within=0.03)


@pytest.mark.parametrize("number", [207, 249, 3, 21], ids=["notes", "aliased", "column", "verse"])
def test_real_look_alikes_give_nothing(shared, number):
    assert measure_scale(decode((shared / f"real/images/MS_{number}_r.jpg").read_bytes()).pixels, ALL) is None
