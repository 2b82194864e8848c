import pandas as pd
import pytest
from PIL import Image

import gdask
from gdask.demo.collection import draw_collection
from tests.truth import catalogue_of, saved, true_joins


@pytest.fixture(scope="module")
def results(demo_store):
    return gdask.open(demo_store)


def test_an_answer_is_the_querys_part_of_the_tables(results, demo_collection):
    shelfmark = true_joins(demo_collection)[0][0]
    answer = results.query("Ms. " + shelfmark.lower().replace(".", "_0"))
    assert answer.query == shelfmark
    for name, rows in (("matches", answer.matches), ("groups", answer.groups)):
        table = results.table(name)
        pd.testing.assert_frame_equal(rows, table[table["query"] == shelfmark].reset_index(drop=True))


def test_several_shelfmarks_merge_their_lists_and_leave_themselves_out(results, demo_collection):
    join = true_joins(demo_collection)[0]
    answer = results.query(*join[:2])
    matches = results.table("matches")
    others = matches[matches["query"].isin(join[:2]) & ~matches["shelfmark"].isin(join[:2])]
    best = others.sort_values("score", ascending=False).drop_duplicates("shelfmark")
    assert answer.matches["score"].tolist() == best["score"].tolist()
    assert dict(answer.matches[["shelfmark", "score"]].to_numpy()) == dict(
        best[["shelfmark", "score"]].to_numpy()
    )
    groups = [set(members) for members in answer.groups.groupby("group")["shelfmark"].unique()]
    assert groups[0] == set(join)
    assert sorted(map(sorted, groups)) == sorted(map(sorted, true_joins(demo_collection)))


def test_an_unknown_shelfmark_gets_the_nearest(results):
    with pytest.raises(gdask.InputError, match=r"no shelfmark .* nearest: ALD 1\."):
        results.query("ALD 1.99")


def test_a_new_leaf_is_ranked_and_grouped_and_the_store_is_left_alone(demo_collection, client, tmp_path):
    newcomer, *partners = true_joins(demo_collection)[0]
    catalogue = catalogue_of(demo_collection)
    is_new = catalogue["shelfmark"] == newcomer
    results = gdask.run(saved(catalogue[~is_new], tmp_path / "rest.csv"), tmp_path / "store", client=client)
    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "store").rglob("*")}

    answer = results.query(images=catalogue.loc[is_new, "image"].tolist())

    assert set(answer.matches["shelfmark"][: len(partners)]) == set(partners)
    assert not answer.matches["duplicate"].any()
    assert set(answer.groups.loc[answer.groups["group"] == 1, "shelfmark"]) == {answer.query, *partners}
    assert before == {path: path.stat().st_mtime_ns for path in (tmp_path / "store").rglob("*")}


def test_another_photograph_of_a_catalogued_leaf_is_flagged(results, demo_collection, tmp_path):
    row = catalogue_of(demo_collection, true_joins(demo_collection)[0][:1]).iloc[0]
    with Image.open(row["image"]) as picture:
        picture.resize((picture.width * 3 // 2, picture.height * 3 // 2)).rotate(7).save(
            tmp_path / "again.jpg"
        )
    answer = results.query(images=[tmp_path / "again.jpg"])
    assert answer.matches.loc[answer.matches["duplicate"], "shelfmark"].tolist() == [row["shelfmark"]]
    assert answer.matches["shelfmark"][0] == row["shelfmark"]


def test_a_photograph_that_cannot_be_searched_with_is_named(results, tmp_path):
    draw_collection(tmp_path, [1], blank_versos=1)
    (tmp_path / "broken.jpg").write_bytes(b"no picture")
    for name in ("images/ALD_1.1_v.jpg", "broken.jpg", "missing.jpg"):
        with pytest.raises(gdask.InputError, match=name.rpartition("/")[2]):
            results.query(images=[tmp_path / name])
