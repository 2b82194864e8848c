"""Names that say more than a convention expects."""

import pytest

from gdask.catalogue.names.prefixes import likely_aliases
from tests.catalogue.files import read, rows, touch


def leaves(folder, *stems):
    """The sides of each leaf, by its shelfmark and name."""
    catalogue = read(touch(folder, *(f"{stem}.tif" for stem in stems)))
    found = {}
    for shelfmark, leaf, side in rows(catalogue, "shelfmark", "leaf", "side"):
        found[shelfmark, leaf] = found.get((shelfmark, leaf), "") + side[:1]
    return found, " ".join(catalogue.notes)


@pytest.mark.parametrize(
    ("recto", "verso", "shelfmark"),
    [
        ("MS_HEB_d_66_39(bis)a", "MS_HEB_d_66_39(bis)b", "Bodl. MS heb. d 66/39(bis)"),
        ("MS_HEB_d_66_39bisa", "MS_HEB_d_66_39bisb", "Bodl. MS heb. d 66/39bis"),
        ("MS_HEB_d_66_39-40a", "MS_HEB_d_66_39-40b", "Bodl. MS heb. d 66/39-40"),
        ("MS_HEB_b_11_add_1a", "MS_HEB_b_11_add_1b", "Bodl. MS heb. b 11/add.1"),
        ("MS_HEB_d_66_39a_new", "MS_HEB_d_66_39b", "Bodl. MS heb. d 66/39"),
        ("ENA_2709_017_r_1st", "ENA_2709_017_v_1st", "ENA 2709.17"),
        ("ENA_2709_017_r_1st", "ENA_2709_017_v", "ENA 2709.17"),
        ("ENA_2709_017_r (1)", "ENA_2709_017_v-final", "ENA 2709.17"),
        ("MS_L590_Vol_2_001_r", "MS_L590_Vol_2_001_v", "MS L590 vol. 2, fol. 1"),
        ("Box_4_recto_600dpi", "Box_4_verso_600dpi", "Box 4"),
        ("Box_r_12", "Box_v_12", "Box 12"),
        ("recto_Box_12", "verso_Box_12", "Box 12"),
        ("Box_4_front", "Box_4_back", "Box 4"),
        ("Or 1080/012r_new", "Or 1080/012v", "Or 1080"),
    ],
)
def test_a_recto_and_its_verso_are_one_leaf_however_odd_their_names(tmp_path, recto, verso, shelfmark):
    found, notes = leaves(tmp_path, recto, verso)
    assert [(name, sides) for (name, _), sides in found.items()] == [(shelfmark, "rv")]
    assert not notes


@pytest.mark.parametrize(
    "template",
    [
        "MS_L590_Vol_{n}_001_{side}",
        "MS_9160_vol_1_part_{n}_001_{side}",
        "ENA_NS_77_vol_{n}_0001_{side}",
        "ENA_2709_017_{side}_{n}",
        "Box_4_{side}_item_{n}",
    ],
)
def test_leaves_that_differ_in_any_part_of_their_names_are_two(tmp_path, template):
    found, _ = leaves(tmp_path, *(template.format(n=n, side=side) for n in (1, 2) for side in "rv"))
    assert list(found.values()) == ["rv", "rv"]


@pytest.mark.parametrize(
    "stems",
    [
        ("ENA_1_001_r", "ENA_1_001_r_uv", "ENA_1_001_v", "ENA_1_001_v_uv"),
        ("ENA_1_001_r_1st", "ENA_1_001_r_2nd", "ENA_1_001_v"),
        ("ENA_1_001_r", "ENA_1_1_r"),
        ("T_S_12_1__L1F0B0S1", "T_S_12_1__L1F0B0S1_1"),
    ],
)
def test_two_files_on_one_side_are_reported(tmp_path, stems):
    found, notes = leaves(tmp_path, *stems)
    assert len(found) == 1
    assert "Several images show one side" in notes
    assert f"{stems[0]}.tif" in notes


@pytest.mark.parametrize(
    "stems",
    [("Moss_V_12", "Moss_V_13"), ("MS_R_215", "MS_V_216"), ("Box_12a", "Box_12b"), ("MS_HEB_d_66_39_extra",)],
)
def test_a_letter_is_no_side_without_the_other(tmp_path, stems):
    assert list(leaves(tmp_path, *stems)[0].values()) == [""] * len(stems)


@pytest.mark.parametrize(
    ("stated", "held", "alias"),
    [
        ("Vienna PER H {}", "H {}", ("Vienna PER H", "H")),
        ("Budapest {}", "{}", ("Budapest", "")),
        ("AIN I.A.{}", "AIU I.A.{}", ("AIN", "AIU")),
        ("DK {}", "Kaufmann DK {}", ("DK", "Kaufmann DK")),
        ("ENA NS 12.{}", "T-S NS 12.{}", None),
        ("T-S NS 12.{}", "T-S 12.{}", None),
        ("T-S AS 12.{}", "T-S NS 12.{}", None),
        ("T-S Ar.12.{}", "T-S AS 12.{}", None),
    ],
)
def test_an_alias_is_suggested_only_where_a_prefix_may_mean_the_same(stated, held, alias):
    found = likely_aliases([stated.format(n) for n in (1, 2, 3)], [held.format(n) for n in range(9)])
    assert [(each.old, each.new) for each in found] == ([alias] if alias else [])


def test_real_libraries_are_not_taken_for_one_another(shared):
    every = (shared / "names" / "pgp-shelfmarks.txt").read_text().splitlines()
    for start in ("T-S NS", "ENA", "Moss."):
        held = [each for each in every if each.startswith(start)]
        assert likely_aliases([each for each in every[::9] if not each.startswith(start)], held) == []
