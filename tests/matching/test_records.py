import numpy as np
import pandas as pd
import pytest

from gdask.catalogue.images_table import ImageRecord, images_table
from gdask.evidence.catalogued import DIFFERENT, OVERLAPPING, SAME
from gdask.evidence.kind import UNKNOWN, Observed
from gdask.evidence.kinds import graded_kinds
from gdask.matching.records import leaf_records


def records_of(count, metadata=(), named=(), **measured):
    images = images_table({"leaf_number": range(count), "status": "ok", **measured}, ImageRecord)
    return leaf_records(
        images, pd.DataFrame(dict(metadata), range(count), dtype="str"), np.arange(count), named
    )


def levels_with_the_first(records, name):
    kind = graded_kinds(records.fields)[name]
    described = kind.describe(records.fields)
    return kind.levels(described[:1], described[1:]).tolist()


def observed(records, name, *pair):
    first, second = ({field: values[leaf] for field, values in records.fields.items()} for leaf in pair)
    return graded_kinds(records.fields)[name].observe(Observed(first, second, level=0, weight=0))


def test_a_material_is_compared_whatever_its_spelling_and_an_unread_one_is_reported():
    records = records_of(6, {"Support": ["Vellum", "parchemin", "PAPER", "", "unknown", "see card 12"]})
    assert levels_with_the_first(records, "material") == [SAME, DIFFERENT, UNKNOWN, UNKNOWN, UNKNOWN]
    assert records.notes == (
        'In the column "Support", 1 value could not be read as a material, '
        'and counts as unknown: "see card 12".',
    )


def test_dimensions_are_compared_whatever_their_unit_and_order():
    records = records_of(
        5, {"dimensions": ["17.5 x 12 cm", "175 × 120 mm", "12 x 17,5 cm", "30 x 21 cm", "large"]}
    )
    assert levels_with_the_first(records, "dimensions") == [0, 0, 3, UNKNOWN]
    assert '"large"' in records.notes[0]


def test_whole_leaves_without_a_scale_are_compared_in_line_pitches():
    records = records_of(
        5,
        piece_width=[600, 1200, 600, 600, 600],
        piece_height=[900, 1800, 900, 900, 900],
        line_pitch=[30, 60, 20, 30, 30],
        is_whole=[True, True, True, False, True],
        width_mm=[120, np.nan, np.nan, np.nan, 150],
        height_mm=[180, np.nan, np.nan, np.nan, 225],
    )
    assert levels_with_the_first(records, "dimensions") == [0, 3, UNKNOWN, 3]
    assert observed(records, "dimensions", 0, 1) == "Leaves of 20 × 30 and 20 × 30 line pitches"
    assert observed(records, "dimensions", 0, 4) == "Leaves of 180 × 120 and 225 × 150 mm"


def test_records_without_sizes_in_pitches_are_compared_in_millimetres():
    records = records_of(3, {"dimensions": ["18 x 12 cm", "18 x 12 cm", ""]})
    del records.fields["height_pitches"], records.fields["width_pitches"]
    assert levels_with_the_first(records, "dimensions") == [0, UNKNOWN]


def test_only_a_column_that_the_user_names_is_evidence():
    metadata = {"Genre": ["Bible", "bible ", "Targum; Bible", "Letter"], "hand": ["A", "A", "B", "B"]}
    assert "Genre" not in graded_kinds(records_of(4, metadata).fields)
    records = records_of(4, metadata, ["genre", "hand"])
    assert levels_with_the_first(records, "Genre") == [SAME, OVERLAPPING, DIFFERENT]
    assert levels_with_the_first(records, "column hand") == [SAME, DIFFERENT, DIFFERENT]


def test_a_pitch_counts_only_in_millimetres():
    records = records_of(4, line_pitch=[40, 80, 40, 40], line_pitch_mm=[6.1, 6.2, 9, np.nan])
    assert levels_with_the_first(records, "line pitch") == [0, 4, UNKNOWN]


@pytest.mark.parametrize("cast", [(1, 1, 1), (0.8, 0.95, 1.15)])
def test_colour_counts_only_across_libraries_and_without_their_casts(cast):
    surfaces = np.random.default_rng(0).uniform(130, 200, (12, 3))
    photographed = np.rint(np.concatenate([surfaces, (surfaces + 16) * cast - 16])).astype(int)
    records = records_of(
        24, library=["A"] * 12 + ["B"] * 12, surface_colour=photographed @ [1 << 16, 1 << 8, 1]
    )
    levels = levels_with_the_first(records, "surface")
    assert levels[:12] == [UNKNOWN] * 11 + [0]
    assert np.median(levels[12:]) >= 3


def test_a_caution_on_a_photograph_is_recorded():
    records = records_of(2, caution=["", "these marks may not be writing"])
    assert records.fields["cautioned"].tolist() == [0, 1]


def test_a_photograph_too_coarse_to_show_strokes_counts_as_one_with_a_caution():
    assert records_of(3, line_pitch=[9, 20, np.nan]).fields["cautioned"].tolist() == [1, 0, 0]
