import pytest

from gdask.catalogue.spans import read_span


@pytest.mark.parametrize(
    ("cell", "span"),
    [
        ("12", (12, 12)),
        ("12,5 cm", (12.5, 12.5)),
        ("1,200", (1200, 1200)),
        ("ca. 1025–75", (1025, 1075)),
        ("1095/6", (1095, 1096)),
        ("between 990 and 1010 ce", (990, 1010)),
        ("1050 c.e.", (1050, 1050)),
        ("50 c.e.", (50, 50)),
        ("11th century", (1001, 1100)),
        ("late 10th - early 12th c.", (901, 1200)),
        ("12. jh.", (1101, 1200)),
        ("3 may 1050", (1050, 1050)),
        ("03/05/1050", (1050, 1050)),
        ("1050-05-03", (1050, 1050)),
        ("1050-09-20/1051-09-08", (1050, 1051)),
        ("3rd century bce", None),
        ("12 (recto), 14 (verso)", None),
        ("150 x 120", None),
        ("undated", None),
    ],
)
def test_a_cell_is_read_as_a_span_or_not_at_all(cell, span):
    assert read_span(cell) == span
