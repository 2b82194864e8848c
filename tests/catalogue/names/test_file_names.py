import re

import pytest
from pydantic import ValidationError

from gdask.catalogue.names.file_names import parse_paths
from gdask.catalogue.names.shelfmarks import ShelfmarkIndex
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError


def understand(paths, settings):
    catalogue = parse_paths(paths, settings)
    return catalogue.images.join(catalogue.metadata), list(catalogue.notes)


def understood(*paths, **settings):
    return understand(paths, CollectionSettings(**settings))[0]


def names(*paths, **settings):
    return [tuple(row) for row in understood(*paths, **settings)[["shelfmark", "leaf", "side"]].to_numpy()]


def skipped(*paths, **settings):
    table = understood(*paths, **settings)
    return table["image"][table["status"] == "skipped"].tolist()


@pytest.mark.parametrize(
    ("path", "shelfmark", "leaf", "side"),
    [
        ("ENA_1052_001_r.tif", "ENA 1052.1", "", "recto"),
        ("ENA_1052_010_v.tif.jpg", "ENA 1052.10", "", "verso"),
        ("ENA_1052_021.jpg", "ENA 1052.21", "", ""),
        ("ENA_1822A_044_r.jpg", "ENA 1822a.44", "", "recto"),
        ("ENA_2727_015a_v.jpg", "ENA 2727.15a", "", "verso"),
        ("ENA_NS_I_003_r.jpg", "ENA NS I.3", "", "recto"),
        ("ENA_NS_76_vol_1_165.2_v.tif", "ENA NS 76.165.2", "", "verso"),
        ("ENA_NS_85_vol_3_part_2_1400_r.tif", "ENA NS 85.1400", "", "recto"),
        ("NS_14_003_r.tif", "ENA NS 14.3", "", "recto"),
        ("MS_L596_0039_v.tif", "MS L596, fol. 39", "", "verso"),
        ("MS_9160_0002_r.tif", "MS 9160.2", "", "recto"),
        ("MS_HEB_d_64_93a.tif", "Bodl. MS heb. d 64/93", "", "recto"),
        ("MS_HEB_d_64_93b.tif", "Bodl. MS heb. d 64/93", "", "verso"),
        ("Bodleian-Library-MS-Laud-Or-31_00012_fol-5v.jpg", "Bodl. MS Laud Or 31", "5", "verso"),
        ("MS-TS-00013-J-00035-00003-000-00001.jpg", "T-S 13J35.3", "image 1", ""),
        ("MS-TS-NS-00120-00002-000-00002.jpg", "T-S NS 120.2", "image 2", ""),
        ("MS-TS-AR-00048-00211-000-00001.jpg", "T-S Ar.48.211", "image 1", ""),
        ("MS-TS-AR-00018-00001-00022-000-00001.jpg", "T-S Ar.18(1).22", "image 1", ""),
        ("MS-TS-K-00025-00140-000-00001.jpg", "T-S K25.140", "image 1", ""),
        ("MS-TS-NS-J-00012-000-00001.jpg", "T-S NS J12", "image 1", ""),
        ("MS-OR-01080-J-00023-000-00001.jpg", "CUL Or.1080 J23", "image 1", ""),
        ("MS-MOSSERI-IV-00014-00002-000-00001.jpg", "Moss. IV,14.2", "image 1", ""),
        ("T_S_NS_329_53__L1F0B0S1.jpg", "T-S NS 329.53", "1", "recto"),
        ("T_S_Ar_48_211__L2F0B0S2.jpg", "T-S Ar.48.211", "2", "verso"),
        ("T_S_13J35_3__L1F0B0S1.jpg", "T-S 13J35.3", "1", "recto"),
        ("ENA_2727_15__L1F0B0S1.jpg", "ENA 2727.15", "1", "recto"),
        ("MS_heb_d_64_93__L1F0B0S1.jpg", "Bodl. MS heb. d 64/93", "1", "recto"),
        ("h164.tif", "Halper 164", "", ""),
        ("h064_wk1_body0002.tif", "Halper 64", "image 2", ""),
        ("85_126_18a_wk1_body0001.tif", "UPenn RAR MS 85.126.18a", "image 1", ""),
        ("Or_1080_f012r.JPG", "Or 1080", "12", "recto"),
        ("Box 4 item 12.10 verso.png", "Box 4 item 12.10", "", "verso"),
        ("Or 1080/012r.jpg", "Or 1080", "12", "recto"),
        ("versos/Box_4.jpg", "Box 4", "", "verso"),
        ("Reinach_V.jpg", "Reinach V", "", ""),
        ("scan_0002.jpg", "scan 0002", "", ""),
        ("כתב יד 7_r.jpg", "כתב יד 7", "", "recto"),
    ],
)
def test_a_name_gives_the_shelfmark_as_scholars_write_it(path, shelfmark, leaf, side):
    assert names(path) == [(shelfmark, leaf, side)]


@pytest.mark.parametrize(
    ("listing", "convention", "in_pgp"),
    [("jts", "jts", 46), ("jts-masters", "jts", 60), ("bodleian", "bodleian", 14), ("penn", "penn", 44)],
)
def test_real_names_fit_their_convention_and_are_spelled_as_in_pgp(shared, listing, convention, in_pgp):
    paths = (shared / "names" / f"files-{listing}.txt").read_text().splitlines()
    table, notes = understand(paths, CollectionSettings(convention=convention))
    assert notes == []
    assert table.equals(understood(*paths))
    index = ShelfmarkIndex((shared / "names" / "pgp-shelfmarks.txt").read_text().splitlines())
    # PGP lists only documentary fragments, so it has a part of each listing.
    found = {ours: index.choices(ours) for ours in table["shelfmark"] if index.choices(ours)}
    assert len(found) == in_pgp
    assert all([ours.casefold()] == [each.casefold() for each in theirs] for ours, theirs in found.items())


def test_real_names_of_other_libraries_and_of_what_is_no_fragment(shared):
    text = (shared / "names" / "files-other.txt").read_text()
    friedberg, cambridge, others, rest = (part.splitlines()[1:] for part in text.split("# ")[1:])
    assert [side for _, _, side in names(*friedberg)] == ["verso", "recto", "recto", "recto", "verso"]
    assert names(*cambridge) == [("T-S 24.1", "image 1", ""), ("Moss. III,240.3", "image 1", "")]
    assert [leaf for _, leaf, _ in names(*others)] == ["1", "", "21", "3", "21"]
    assert [side for _, _, side in names(*others)] == ["recto"] * 3 + ["verso"] * 2
    assert skipped(*friedberg, *cambridge, *others, *rest) == rest


def test_a_real_sheet_is_skipped_beside_its_fragments(shared):
    paths = (shared / "names" / "files-jts-masters.txt").read_text().splitlines()
    found = skipped(*paths)
    assert any(path.endswith("ENA_NS_85_vol_2_0524-0539_v.tif") for path in found)
    assert not any("/fragments/" in path for path in found)


def cambridge_file(shelfmark):
    words = re.findall(r"[A-Z]+|\d+", shelfmark.upper().replace("T-S", "TS").replace("CUL ", ""))
    return "MS-" + "-".join(word.zfill(5) if word.isdigit() else word for word in words) + "-000-00001.jpg"


def jts_file(shelfmark):
    volume, folio = shelfmark.split(".", 1)
    return f"{volume.replace(' ', '_')}_{folio.zfill(3)}_r.tif"


def bodleian_file(shelfmark):
    return re.sub("[ /]", "_", shelfmark.replace("Bodl. MS heb.", "MS HEB")) + "a.tif"


def friedberg_file(shelfmark):
    return re.sub(r"\W+", "_", shelfmark.removeprefix("Bodl. ")) + "__L1F0B0S1.jpg"


CAMBRIDGE = r"T-S ([AN]S \d+\.|NS J|\d*[A-HJK]\d+\.|Misc\.\d+\.|Ar\.\d+(\([12]\))?\.|\d+\.)\d+[a-e]?"
JTS = r"ENA (NS )?\d+a?\.\d+[a-e]?"
BODLEIAN = r"Bodl\. MS heb\. [a-g] \d+/\d+"


@pytest.mark.parametrize(
    ("family", "file_name"),
    [
        (CAMBRIDGE + r"|CUL Or\.\d+ (J|\d+\.)\d+", cambridge_file),
        (JTS, jts_file),
        (BODLEIAN, bodleian_file),
        (f"{CAMBRIDGE}|{JTS}|{BODLEIAN}", friedberg_file),
    ],
    ids=["cambridge", "jts", "bodleian", "friedberg"],
)
def test_pgp_shelfmarks_come_back_from_the_names_of_their_files(shared, family, file_name):
    every = (shared / "names" / "pgp-shelfmarks.txt").read_text().splitlines()
    wanted = [shelfmark for shelfmark in every if re.fullmatch(family, shelfmark)]
    found = understood(*map(file_name, wanted))["shelfmark"]
    assert len(wanted) > 500
    assert [(ours, theirs) for ours, theirs in zip(found, wanted, strict=True) if ours != theirs] == []


@pytest.mark.parametrize(
    "path",
    [
        "ENA_10808_TARGET.tif.jpg",
        "ruler.jp2",
        "rulers_2.jpg",
        "MS_15_000C_v.tif",
        "MS_L5_000i_r.tif",
        "MS_L5_00ii_v.tif",
        "Or 12 front cover.jpg",
        "Or_12_fly-leaf_1.jpg",
        "Or 12 flyleaves.jpg",
        "Or 12 inside upper board.jpg",
        "Colour_Chart.tif",
        "ColorChecker.tif",
    ],
)
def test_covers_flyleaves_targets_and_rulers_are_skipped(path):
    assert skipped(path, "ENA_1_001_r.tif") == [path]


def test_fragments_that_only_resemble_them_are_kept():
    assert not skipped("Discovery_12.jpg", "covers/ENA_1_001_r.tif", "ENA_2727_015c_r.tif", "Targum_3.jpg")


def test_the_user_can_change_what_is_skipped():
    paths = ("ruler.jpg", "A_1_uv.jpg", "tests/A_2.jpg", "A_3.jpg")
    assert skipped(*paths, skip=("uv", "tests/*")) == ["A_1_uv.jpg", "tests/A_2.jpg"]


def test_a_sheet_is_skipped_only_if_its_members_have_images_of_their_own():
    sheet, alone = "ENA_NS_77_vol_1_0053-0056_r.tif", "ENA_NS_77_vol_1_0060-0062_r.tif"
    others = ("ENA_NS_77_vol_1_0056.1_r.tif", "ENA_NS_77_vol_1_0063_r.tif", "ENA_NS_78_vol_1_0061_r.tif")
    assert skipped(sheet, alone, *others) == [sheet]


def test_a_pattern_names_the_groups_and_misfits_are_reported():
    pattern = r"(?P<library>\w+)/(?P<shelfmark>.+)-p(?P<leaf>\d+)-(?P<side>[12])-(?P<light>\w+)"
    table, notes = understand(["Kaufmann/DK_7-p003-2-uv.jpg", "odd.jpg"], CollectionSettings(pattern=pattern))
    first = table.loc[0, ["library", "shelfmark", "leaf", "side", "light"]].tolist()
    assert first == ["Kaufmann", "DK 7", "3", "verso", "uv"]
    assert notes == ["The pattern does not fit 1 name, read without it: odd.jpg."]


@pytest.mark.parametrize(
    ("paths", "convention", "warned"),
    [
        (["Box 1 [FRONT] final.tif", "Box 1 [BACK] final.tif"], "auto", True),
        (["Box 1 [FRONT] final.tif", "Box 1 [BACK] final.tif"], "plain", False),
        (["A_1r.jpg", "A_1v.jpg", "A_2.jpg", "A_3.jpg"], "auto", False),
        (["h164_wk1_body0001.tif", "h164_wk1_body0002.tif"], "auto", False),
    ],
)
def test_names_whose_sides_could_pass_for_a_join_get_a_warning(paths, convention, warned):
    notes = understand(paths, CollectionSettings(convention=convention))[1]
    assert any("2 names give no side" in note and "collection.pattern" in note for note in notes) == warned


def test_a_pattern_that_finds_no_side_names_the_file():
    with pytest.raises(InputError, match=r'A_x\.jpg: .* side "x"'):
        names("A_x.jpg", pattern=r"(?P<shelfmark>.+)_(?P<side>.)")


@pytest.mark.parametrize("pattern", ["(", r"(?P<leaf>\d+)"])
def test_a_useless_pattern_is_refused(pattern):
    with pytest.raises(ValidationError):
        CollectionSettings(pattern=pattern)


def test_an_alias_replaces_the_start_of_a_shelfmark():
    found = understood("AIN__I_A_1__L1F0B0S1.jpg", "AINS_2.jpg", aliases={"ain": "AIU"})
    assert found["shelfmark"].tolist() == ["AIU I A 1", "AINS 2"]


def test_a_convention_may_be_named_as_its_library_writes_it():
    assert CollectionSettings(convention="JTS").convention == "jts"


def test_the_plain_convention_reads_no_library_into_a_name():
    assert names("h164_r.jpg", "h165.jpg", convention="plain") == [("h164", "", "recto"), ("h165", "", "")]
