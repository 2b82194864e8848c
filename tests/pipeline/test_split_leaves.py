"""Mounts and reused leaves, whose hands become leaves of their own."""

import shutil

import pandas as pd
import pytest

import gdask
from gdask.pipeline.split_leaves import further_names
from tests.truth import loners, saved, true_joins


def test_each_hand_becomes_a_leaf_and_joins_its_own_manuscript(mixed, demo_collection):
    first, second, third, fourth, _ = true_joins(demo_collection)
    joins = gdask.open(mixed / "store").table("joins")
    join_of = joins.set_index(["shelfmark", "leaf"])["join"]
    assert join_of["REUSED 1", "1"] == join_of[fourth[1], "1"]
    assert join_of["REUSED 1", "verso"] == join_of[third[2], "1"]
    assert set(join_of["MOUNT 1"].index) == {"1", "piece 2"}
    assert set(join_of["MOUNT 1"]) == {join_of[second[1], "1"], join_of[third[2], "1"]}
    assert join_of["MOUNT 2"].to_dict() == {"1": join_of[first[2], "1"]}
    assert set(joins.loc[joins["shelfmark"] == "MOUNT 1", "library"]) == {"Mounts"}


def test_the_tables_say_which_side_and_piece_is_which_leaf(mixed, demo_collection):
    results = gdask.open(mixed / "store")
    images, pieces = (
        results.table(name).groupby("shelfmark")["leaf"].agg(list) for name in ("images", "pieces")
    )
    assert images["REUSED 1"] == pieces["REUSED 1"] == ["1", "verso"]
    assert sorted(pieces["MOUNT 1"]) == ["1", "piece 2"]
    assert pieces["MOUNT 2"] == ["1", "1"]
    assert all(set(images[each]) == {"1"} for each in loners(demo_collection))


@pytest.mark.parametrize("how", ["setting", "correction"])
def test_a_user_can_keep_a_leaf_whole(mixed, client, tmp_path, how):
    store = shutil.copytree(mixed / "store", tmp_path / "store")
    fixes = saved(pd.DataFrame({"image": [mixed / "two.png"], "leaf": "1"}), tmp_path / "fixes.csv")
    given = {"config": gdask.Config().overridden(["method.split_hands=false"])} if how == "setting" else {}
    results = gdask.run(mixed / "catalogue.csv", store, client=client, **given or {"corrections": fixes})
    assert set(results.query("MOUNT 1").matches["query_leaf"]) == {"1"}


def test_a_known_join_can_name_a_leaf_that_was_split_off(mixed, demo_collection, client, tmp_path):
    store, loner = shutil.copytree(mixed / "store", tmp_path / "store"), loners(demo_collection)[0]
    row = {"shelfmark_a": ["REUSED 1"], "leaf_a": "verso", "shelfmark_b": loner, "leaf_b": "1"}
    results = gdask.run(
        mixed / "catalogue.csv", store, joins=saved(pd.DataFrame(row), tmp_path / "j.csv"), client=client
    )
    known = results.table("matches").query("known == 'join' and query == 'REUSED 1'")
    assert known[["query_leaf", "shelfmark"]].to_numpy().tolist() == [["verso", loner]]


@pytest.mark.parametrize(
    ("leaf", "sides", "hands", "taken", "names"),
    [
        ("1", ["recto", "verso"], [[(0, 0)], [(1, 0)]], {"1"}, ["verso"]),
        (
            "1",
            ["recto", "verso"],
            [[(0, 0), (1, 1)], [(0, 1), (1, 0)], [(1, 2)]],
            {"1"},
            ["piece 2", "verso piece 3"],
        ),
        ("7", ["recto", "verso"], [[(0, 0)], [(1, 0)]], {"7", "8"}, ["7 verso"]),
        ("a.jpg", [""], [[(0, 0)], [(0, 2)]], {"a.jpg"}, ["piece 3"]),
        ("1", ["", ""], [[(0, 0)], [(1, 0)]], {"1"}, ["photograph 2"]),
        ("1", ["recto", "verso"], [[(0, 0)], [(1, 0)]], {"1", "verso"}, ["verso (2)"]),
    ],
)
def test_further_leaves_are_named_after_their_side_or_piece(leaf, sides, hands, taken, names):
    assert further_names(leaf, sides, hands, taken) == names
