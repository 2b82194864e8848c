import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdask.catalogue.dimensions import read_size, size_columns


@pytest.mark.parametrize(
    "cell",
    [
        "17.5 x 12 cm",
        "175 × 120 mm",
        "175x120mm.",
        "17,5 x 12",
        "175 x 120",
        "17.5cm X 12cm",
        "17.5 cm x 120 mm",
        "17.5 by 12 centimetres",
        "ca. 175 x 120 mm",
        "[175] x [120] mm",
        "170-175 x 115–120 mm",
        "175 x 120 x 30 mm",
        "Height: 17.5 cm, width: 12 cm",
        "Width 120, height 175 mm",
        "H. 17,5 cm; B. 12 cm",
        "Leaf height: 175 mm, width: 120 mm. Written height: 130 mm, width: 90 mm.",
        "17.5 cm high, 12 cm wide",
        "175 x 120 (130 x 90) mm",
        "175 (130) x 120 (90) mm",
        "175 x 120 mm [130 x 90 mm]",
        "17.5 x 12 cm (6 7/8 x 4 3/4 in.)",
        "2 leaves : paper ; 175 x 120 (130 x 90) mm bound to 180 x 125 mm",
        "Written area: 130 x 90 mm; leaf: 175 x 120 mm",
        "Paper, 22 lines, 175 x 120 mm",
        "175 x 120 in two columns",
        "17,5 х 12 см",
        '17.5x12 ס"מ',
        "１７５ × １２０ ｍｍ",
    ],
)
def test_a_size_is_read_however_it_is_spelled(cell):
    assert read_size(cell) == pytest.approx((175, 120))


@pytest.mark.parametrize(
    "cell", ["6 7/8 x 4 3/4 in.", "6⅞ × 4¾ inches", '6-7/8" x 4-3/4"', "6 7/8 x 4 3/4", "6.875 in x 4.75 in"]
)
def test_inches_are_converted(cell):
    assert read_size(cell) == pytest.approx((174.625, 120.65))


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "23 cm.",
        "[20] p. : color ill. ; 23 cm.",
        "17 x 12",
        "59 x 59",
        "7 x 5",
        "8.25 x 5.75",
        "4000 x 3000",
        "640 x 480 pixels",
        "0 x 120 mm",
        "1/0 x 3 in",
        "Written space 130 x 90 mm",
        "originally 300 x 200 mm",
        "Written height: 130 mm, width: 90 mm",
        "a: 50 x 40 mm; b: 90 x 35 mm",
    ],
)
def test_a_size_in_doubt_or_of_something_else_is_unknown(cell):
    assert read_size(cell) is None


@given(st.text('0123456789 x×.,/-()[]"cmin⅞hw:', max_size=30))
def test_any_text_gives_positive_lengths_or_nothing(cell):
    size = read_size(cell)
    assert size is None or min(size) > 0


@pytest.mark.parametrize(
    "row",
    [
        {"shelfmark": "A", "Dimensions": "17.5 x 12 cm"},
        {"Size (cm)": "17.5 x 12", "File size": "300 x 200 mm"},
        {"text_size": "130 x 90 mm", "leafSize": "175 x 120"},
        {"Extent": "1 leaf ; 175 x 120 mm", "Maße": ""},
        {"Height x width": "175 x 120"},
        {"width_mm": "120", "height_mm": "175", "image_width": "640", "image_height": "480"},
        {"Höhe": "17,5 cm", "Breite": "12 cm"},
        {"height": "17.5", "width": "12", "dimensions unit": "cm"},
        {"height": "", "width": "", "measurements": "175 x 120"},
    ],
)
def test_the_columns_that_hold_the_size_are_found(row):
    assert size_columns(row).read(row) == pytest.approx((175, 120))


def test_a_unit_in_the_heading_settles_a_size_in_doubt():
    sizes = [
        size_columns([name]).read({name: "17 x 12"})
        for name in ("size", "size_mm", "Size in cm", "Size (in)")
    ]
    assert sizes == [None, (17, 12), (170, 120), pytest.approx((431.8, 304.8))]


def test_other_columns_are_not_taken_for_sizes():
    assert not size_columns(["image", "shelfmark", "line height", "image width", "file_size", "width"])


def test_every_size_of_the_pieces_is_read(shared):
    cells = pd.read_csv(shared / "pieces/catalogue.csv").dimensions.dropna()
    for cell in cells:
        height, _, width, unit = cell.split()
        factor = {"cm": 10, "mm": 1}[unit]
        assert read_size(cell) == pytest.approx((float(height) * factor, float(width) * factor))
