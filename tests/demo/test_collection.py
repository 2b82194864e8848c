import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gdask.demo.collection import draw_collection


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_tables_agree_with_each_other_and_with_the_files(tmp_path):
    catalogue = pd.read_csv(draw_collection(tmp_path, [3, 2, 1]))
    truth = pd.read_csv(tmp_path / "truth.csv")
    joins = pd.read_csv(tmp_path / "joins.csv")["join"]

    assert list(catalogue) == ["image", "shelfmark", "side", "library"]
    assert len(catalogue) == len(catalogue.merge(truth)) == 12
    manuscripts = [set(rows["shelfmark"]) for _, rows in truth.groupby("manuscript")]
    assert [len(leaves) for leaves in manuscripts] == [3, 2, 1]
    assert sorted(sorted(join.split(" + ")) for join in joins) == sorted(map(sorted, manuscripts[:2]))
    for name in catalogue["image"]:
        mask_path = tmp_path / "masks" / (tmp_path / name).with_suffix(".png").name
        with Image.open(tmp_path / name) as image, Image.open(mask_path) as mask:
            assert image.size == mask.size
            assert 0.15 < np.mean(mask) < 0.85


def test_the_seed_decides_every_byte(tmp_path):
    for name, seed in [("first", 1), ("again", 1), ("other", 2)]:
        draw_collection(tmp_path / name, [2], seed)
    assert files_of(tmp_path / "first") == files_of(tmp_path / "again") != files_of(tmp_path / "other")


@pytest.mark.parametrize("share", [0, 1])
def test_sides_are_inverted_and_versos_blank_as_asked(tmp_path, share):
    draw_collection(tmp_path, [1, 1], upside_down=share, blank_versos=share)
    truth = pd.read_csv(tmp_path / "truth.csv")
    assert (abs(truth["angle"] - 180 * share) < 30).all()
    assert list(truth["written"]) == [1, 1 - share] * 2


@pytest.mark.parametrize("joins", [[], [2, 0]])
def test_a_manuscript_without_leaves_is_refused(tmp_path, joins):
    with pytest.raises(ValueError, match="each manuscript a leaf"):
        draw_collection(tmp_path, joins)
