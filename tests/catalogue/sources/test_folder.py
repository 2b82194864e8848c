import os

import numpy as np
import pandas as pd
import pytest
import tifffile

from gdask.catalogue.photographs import read_photograph
from gdask.errors import InputError
from gdask.io.table_writer import write_table
from tests.catalogue.files import column, encoded, picture, read, rows, touch


def test_system_and_sidecar_files_are_ignored_without_noise(tmp_path):
    noise = ("Thumbs.db", "._A_1_r.jpg", ".DS_Store", "A_1_r.jpg.xmp", "A_1_r.md5", "@eaDir/A_1_r.jpg")
    catalogue = read(touch(tmp_path, "A_1_r.jpg", *noise))
    assert column(catalogue, "image") == ["A_1_r.jpg"]
    assert catalogue.notes == ()


def test_pictures_of_other_kinds_are_mentioned(tmp_path):
    assert "1 .heic" in read(touch(tmp_path, "A_1.jpg", "A_2.HEIC")).notes[0]


def test_sides_share_a_leaf_and_an_image_without_one_is_a_leaf_of_its_own(tmp_path):
    touch(tmp_path, "A_1_r.jpg", "A_1_v.jpg", "h164_wk1_body0001.tif", "h164_wk1_body0002.tif")
    assert rows(read(tmp_path), "shelfmark", "leaf", "side") == [
        ("A 1", "1", "recto"),
        ("A 1", "1", "verso"),
        ("Halper 164", "image 1", ""),
        ("Halper 164", "image 2", ""),
    ]
    assert column(read(tmp_path, separate_sides=True), "leaf")[:2] == ["1 recto", "1 verso"]


def test_files_of_one_name_in_different_folders_stay_distinct(tmp_path):
    catalogue = read(touch(tmp_path, "box1/001.jpg", "box2/001.jpg", "box1/7_r.jpg", "box2/7_r.jpg"))
    assert len(set(column(catalogue, "image"))) == len(set(rows(catalogue, "shelfmark", "leaf"))) == 4


def test_shelfmarks_sort_naturally(tmp_path):
    catalogue = read(touch(tmp_path, "A_10_1.jpg", "A_2_10.jpg", "A_2_9.jpg"))
    assert column(catalogue, "shelfmark") == ["A 2.9", "A 2.10", "A 10.1"]


def test_a_stamp_changes_with_its_file_alone(tmp_path):
    before = column(read(touch(tmp_path, "A_1.jpg", "A_2.jpg")), "stamp")
    (tmp_path / "A_2.jpg").write_bytes(b"new")
    after = column(read(tmp_path), "stamp")
    assert before[0] == after[0]
    assert before[1] != after[1]


def test_links_are_followed_but_not_in_a_circle_and_a_broken_one_fails(tmp_path):
    touch(tmp_path, "masters/A_1.jpg", "scans/A_2.jpg")
    (tmp_path / "scans/more").symlink_to(tmp_path / "masters")
    (tmp_path / "scans/loop").symlink_to(tmp_path / "scans")
    (tmp_path / "scans/A_3.jpg").symlink_to(tmp_path / "gone.jpg")
    assert rows(read(tmp_path / "scans"), "image", "status") == [
        ("more/A_1.jpg", ""),
        ("A_2.jpg", ""),
        ("A_3.jpg", "failed"),
    ]


@pytest.mark.parametrize("name", [b"caf\xe9_1.png", b"50% [a] #1?.png", "כתב 1.png".encode()])
def test_any_file_name_can_be_listed_and_read(tmp_path, name):
    (tmp_path / os.fsdecode(name)).write_bytes(encoded(picture()))
    catalogue = read(tmp_path)
    assert np.array_equal(read_photograph(column(catalogue, "url")[0], *catalogue.access).pixels, picture())


def test_each_page_of_a_tiff_is_an_image(tmp_path):
    for seed in range(3):
        tifffile.imwrite(tmp_path / "A_1.tif", picture(seed=seed), append=True)
    catalogue = read(tmp_path)
    assert column(catalogue, "image") == [f"A_1.tif#page={page}" for page in (1, 2, 3)]
    assert len(set(column(catalogue, "leaf"))) == 3
    for seed, url in enumerate(column(catalogue, "url")):
        assert np.array_equal(read_photograph(url, *catalogue.access).pixels, picture(seed=seed))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("separate_sides", [False, True])
def test_the_editable_catalogue_gives_the_same_collection_from_anywhere(tmp_path, suffix, separate_sides):
    files = (
        "ENA_1_010_r.jpg",
        "ENA_1_010_v.jpg",
        "ruler.jp2",
        "=1+1.jpg",
        "12_10.jpg",
        "א  ב, ג.jpg",
        "# 3.png",
    )
    first = read(touch(tmp_path / "scans", *files), separate_sides=separate_sides)
    write_table([first.editable()], str(tmp_path / f"edited{suffix}"), len(files), "run")
    again = read(tmp_path / f"edited{suffix}", separate_sides=separate_sides)
    pd.testing.assert_frame_equal(again.images, first.images)


@pytest.mark.parametrize(
    ("files", "source", "message"),
    [
        ((), "nowhere", "no such file or folder"),
        (("scans/A.pdf",), "scans", r"holds no JPEG.* 1 \.pdf"),
        (("scans/ruler.jpg",), "scans", "every image is missing or skipped"),
        (("A.jpg",), "A.jpg", "this is one image"),
    ],
)
def test_a_source_without_photographs_is_explained(tmp_path, files, source, message):
    with pytest.raises(InputError, match=message):
        read(touch(tmp_path, *files) / source)
