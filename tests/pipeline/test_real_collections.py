"""Accuracy on real photographs, from the sample data."""

import cv2
import pytest

import gdask
from gdask.imaging.caution import MIRRORED
from tests.accuracy import accuracy, below_floors
from tests.page_parts import cut_pages, manuscripts_of
from tests.truth import catalogue_of, pairs_of, proposed_joins, read, saved

# Just under the figures of `real_subset`. Raise them when the method improves.
FLOORS = {
    "writing found": 0.97,
    "upright": 0.96,
    "top-1": 0.93,
    "mAP": 0.92,
    "pair AP": 0.84,
    "precision": 0.92,
    "recall": 0.68,  # 39 of 56 pairs. A fortieth lies so near a half that the processor decides.
}


def real_subset(truth):
    """Every fourth manuscript of each kind and script, whole. Miniatures have no writing to find."""
    manuscripts = truth[truth["written"] == "1"].drop_duplicates("manuscript").sort_values("manuscript")
    chosen = manuscripts.loc[manuscripts.groupby(["kind", "script"]).cumcount() % 4 == 0, "manuscript"]
    return truth[truth["manuscript"].isin(chosen)]


def test_pages_exhibits_and_scrolls_as_libraries_photograph_them_find_their_joins(shared, client, tmp_path):
    truth = real_subset(read(shared / "real" / "truth.csv"))
    truth["image"] = [str(shared / "real" / image) for image in truth["image"]]
    catalogue = saved(catalogue_of(shared / "real", truth["shelfmark"]), tmp_path / "catalogue.csv")
    results = gdask.run(catalogue, tmp_path / "store", client=client)
    figures = accuracy(results, saved(truth, tmp_path / "truth.csv"))
    assert not below_floors(figures, FLOORS), figures


def known_joins(name, catalogue):
    if name == "genizah":
        return [["Halper 332.1", "Halper 332.2"], ["Halper 389", "Halper 414"]]
    shelfmarks = read(catalogue)["shelfmark"]
    return shelfmarks.groupby(shelfmarks.str.partition(" ")[0]).unique()


@pytest.mark.parametrize("name", ["genizah", "pages"])
def test_the_known_joins_rank_first_and_are_the_only_proposals(shared, client, tmp_path, name):
    catalogue = shared / name / "catalogue.csv"
    results, pairs = gdask.run(catalogue, tmp_path, client=client), pairs_of(known_joins(name, catalogue))
    firsts = results.table("matches", top=1)
    assert set(results.table("images")["status"]) == {"ok"}
    assert set(zip(firsts["query"], firsts["shelfmark"], strict=True)) >= pairs
    assert pairs_of(proposed_joins(results)) == pairs


def test_the_parts_of_one_page_run_alone_are_joined_and_one_in_a_mirror_is_marked(shared, client, tmp_path):
    first, _ = manuscripts_of(shared / "pages")["bnf-fr-12558"]
    folder = cut_pages([first], tmp_path / "parts")
    cv2.imwrite(str(folder / "Mirror 1.jpg"), cv2.imread(str(folder / "P 5.jpg"))[:, ::-1])
    results = gdask.run(folder, tmp_path / "store", client=client)
    assert max(map(len, proposed_joins(results))) >= 11
    images = results.table("images")
    assert images["shelfmark"][images["caution"] == MIRRORED.reason].tolist() == ["Mirror 1"]
