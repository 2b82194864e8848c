"""Folders that hold several files of one photograph."""

from itertools import pairwise

import cv2
import pytest
from PIL import Image

from gdask.images.decode import decode
from gdask.images.likeness import is_one_photograph
from tests.catalogue.files import column, encoded, picture, read, rows, touch


def photograph(path, seed, width):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture(30, 40, seed)).resize((width, width * 3 // 4), Image.Resampling.BICUBIC).save(
        path
    )


def used(catalogue):
    return [row[1:] for row in rows(catalogue, "status", "image", "shelfmark", "side") if not row[0]]


@pytest.mark.parametrize(
    ("best", "copy"),
    [
        ("masters/Box_{n}_{side}.tif", "access/Box_{n}_{side}.jpg"),
        ("Box_{n}_{side}.tif", "Box_{n}_{side}.jpg"),
        ("Box_{n}_{side}.tif", "Box_{n}_{side}.tif.jpg"),
        ("Box_{n}_{side}.jpg", "Box_{n}_{side}.tif"),
        ("Box_{n}_{side}.jpg", "thumbnails/Box_{n}_{side}.jpg"),
        ("Box_{n}_{side}.jpg", "Box_{n}_{side}_small.jpg"),
        ("data/master/Box_{n}_{side}.tif", "data/web/Box_{n}_{side}_web.jpg"),
        ("Box_{n}/TIFF files/1{side}.tif", "Box_{n}/JPEG/1{side}.jpg"),
        ("Box_{n}_tiffs/1{side}.tif", "Box_{n}_jpgs/1{side}.jpg"),
        ("vault/2019/Box_{n}_{side}.png", "online/Box_{n}_{side}.jpg"),
        ("Box_{n}/1{side}.jpg", "Box_{n}/klein/1{side}.jpg"),
    ],
)
def test_of_copies_the_best_is_used_and_the_rest_are_counted(tmp_path, best, copy):
    sides = [{"n": n, "side": side} for n in range(3) for side in "rv"]
    for seed, side in enumerate(sides):
        photograph(tmp_path / best.format(**side), seed, 200)
        photograph(tmp_path / copy.format(**side), seed, 160)
    catalogue = read(tmp_path)
    assert used(catalogue) == [
        (best.format(**each), f"Box {each['n']}", {"r": "recto", "v": "verso"}[each["side"]])
        for each in sides
    ]
    assert f'a copy of "{best.format(**sides[0])}"' in column(catalogue, "reason")
    assert len(catalogue.notes) == 1
    assert "Skipped 6 copies" in catalogue.notes[0]


def test_a_side_that_has_only_an_access_copy_stays_on_its_leaf(tmp_path):
    touch(tmp_path, "masters/Box_4_r.tif", "access/Box_4_r.jpg", "access/Box_4_v.jpg")
    assert used(read(tmp_path)) == [
        ("masters/Box_4_r.tif", "Box 4", "recto"),
        ("access/Box_4_v.jpg", "Box 4", "verso"),
    ]


def test_a_librarys_name_is_one_photograph_in_any_folder(tmp_path):
    touch(tmp_path, "2019/batch/ENA_1_001_r.tif", "site/ENA_1_001_r.tif.jpg")
    assert used(read(tmp_path)) == [("2019/batch/ENA_1_001_r.tif", "ENA 1.1", "recto")]


def test_a_broken_master_gives_way_and_a_copy_bears_its_originals_leaf(tmp_path):
    photograph(tmp_path / "A_1.jpg", 0, 40)
    (tmp_path / "A_1.tif").write_bytes(bytes(9000))
    assert rows(read(tmp_path), "image", "leaf", "status") == [
        ("A_1.jpg", "A_1.jpg", ""),
        ("A_1.tif", "A_1.jpg", "skipped"),
    ]


def test_different_pictures_of_one_name_are_no_copies(tmp_path):
    for seed, name in enumerate(("large/1.tif", "small/1.jpg", "Morning_web/2r.jpg")):
        photograph(tmp_path / name, seed, 160)
    assert column(read(tmp_path), "shelfmark") == ["large/1", "Morning web", "small/1"]


@pytest.mark.parametrize(("one", "other", "shared"), [("Or 1", "Or 2", "1r"), ("Adler", "Gaster", "ruler")])
def test_two_shelfmarks_folders_that_share_a_picture_stay_two(tmp_path, one, other, shared):
    for seed, name in (
        (0, f"{one}/{shared}"),
        (0, f"{other}/{shared}"),
        (1, f"{one}/2r"),
        (2, f"{other}/3r"),
    ):
        photograph(tmp_path / f"{name}.jpg", seed, 160)
    assert all(image.startswith(shelfmark) for image, shelfmark, _ in used(read(tmp_path)))
    assert "a copy" not in "".join(column(read(tmp_path), "reason"))


def test_a_real_page_is_like_its_copy_and_unlike_another(shared):
    folder = shared / "real"
    pages = [decode(path.read_bytes()).pixels for path in sorted(folder.rglob("*.jpg"))[::25]]
    assert len(pages) > 10
    for page, other in pairwise(pages):
        small = cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        assert is_one_photograph(page, decode(encoded(small, "JPEG")).pixels)
        assert not is_one_photograph(page, other)
