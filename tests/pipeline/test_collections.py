"""Collections of awkward sizes and contents, through the whole pipeline."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gdask
from gdask.demo.camera import photograph
from gdask.demo.collection import draw_collection
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import invent_scribe
from gdask.matching.crowds import HEAD
from tests.conftest import QUICK
from tests.truth import catalogue_of, loners, pairs_of, proposed_joins, saved, true_joins


@pytest.mark.parametrize("count", [1, 2, 6, 10])
def test_a_few_unrelated_leaves_are_ranked_and_not_joined(demo_collection, client, tmp_path, count):
    strangers = (loners(demo_collection) + [join[0] for join in true_joins(demo_collection)])[:count]
    catalogue = saved(catalogue_of(demo_collection, strangers), tmp_path / "few.csv")
    results = gdask.run(catalogue, tmp_path / "store", client=client)
    matches = results.table("matches")
    assert len(matches) == count * (count - 1)
    assert np.isfinite(matches["score"]).all()
    assert len(results.query(strangers[0]).matches) == count - 1
    assert proposed_joins(results) == []


def test_bad_files_are_recorded_and_the_run_goes_on(demo_collection, client, tmp_path):
    source = tmp_path / "scans"
    source.mkdir()
    good = catalogue_of(demo_collection, loners(demo_collection)[:3])["image"]
    for image in good:
        shutil.copy(image, source)
    (source / "truncated.jpg").write_bytes(Path(good.iloc[0]).read_bytes()[:9000])
    (source / "empty.jpg").touch()
    (source / "words.png").write_text("no picture")
    Image.new("RGB", (400, 300), "white").save(source / "plain.png")

    results = gdask.run(source, tmp_path / "store", QUICK, client=client)

    images = results.table("images").set_index("image")
    assert set(images.index[images["status"] == "failed"]) == {"truncated.jpg", "empty.jpg", "words.png"}
    assert images.loc[images["status"] != "ok", "reason"].all()
    assert results.table("matches")["query"].nunique() == 3
    answer = results.query("plain")
    assert answer.matches.empty
    assert "plain.png is blank" in answer.notes[0]


def test_a_collection_without_writing_has_empty_tables(client, tmp_path):
    Image.new("RGB", (400, 300), "white").save(tmp_path / "plain.png")
    results = gdask.run(
        saved(pd.DataFrame({"image": ["plain.png"], "shelfmark": "A 1"}), tmp_path / "c.csv"),
        tmp_path / "store",
        client=client,
    )
    for name in ("matches", "groups", "joins", "discoveries"):
        results.export(name, tmp_path / "table.csv")
        assert "shelfmark" in (tmp_path / "table.csv").read_text()
        assert results.table(name).empty
    assert results.query("A 1").matches.empty


def test_a_shelfmark_of_many_leaves_is_listed_once_by_its_best(demo_collection, client, tmp_path):
    first, second, *_ = true_joins(demo_collection)
    catalogue = catalogue_of(demo_collection).assign(leaf="", rank="=user's", material="paper")
    bound = catalogue["shelfmark"].isin([*first[:2], second[0], *loners(demo_collection)[:3]])
    catalogue.loc[bound, "leaf"] = catalogue.loc[bound, "shelfmark"]
    catalogue.loc[bound, ["shelfmark", "library"]] = "Box 1", "Aldermere"
    results = gdask.run(saved(catalogue, tmp_path / "box.csv"), tmp_path / "store", client=client)

    matches = results.table("matches")
    assert not matches.duplicated(["query", "query_leaf", "shelfmark"]).any()
    assert not (matches["query"] == matches["shelfmark"]).any()
    assert set(matches["material"]) == {"paper"}
    assert set(matches["catalogue rank"]) == {"=user's"}
    boxed = matches[matches["shelfmark"] == "Box 1"].set_index("query")["leaf"]
    assert boxed[first[2]] in first[:2]
    assert boxed[second[1]] == second[0]
    best = results.query("Box 1", top=len(first) + len(second) - 3).matches
    assert set(best["shelfmark"]) == {*first[2:], *second[1:]}
    assert set(zip(best["query_leaf"], best["shelfmark"], strict=True)) <= pairs_of([first, second])
    joins = results.table("joins")
    named = joins["leaf"].where(joins["shelfmark"] == "Box 1", joins["shelfmark"])
    assert pairs_of(named.groupby(joins["join"]).unique()) == pairs_of(true_joins(demo_collection))


def test_a_join_of_sixty_is_found_whole_among_fewer_strangers(client, tmp_path):
    rows = []
    for leaf in range(80):
        side = draw_side(invent_scribe(max(leaf - 59, 0)), leaf, lines=6, pitch=30)
        Image.fromarray(photograph(side, seed=leaf).image).save(tmp_path / f"{leaf}.jpg")
        rows.append({"image": f"{leaf}.jpg", "shelfmark": f"A {leaf}"})
    results = gdask.run(saved(pd.DataFrame(rows), tmp_path / "sixty.csv"), tmp_path / "store", client=client)
    sixty = {f"A {leaf}" for leaf in range(60)}
    answer = results.query("A 7")
    assert set(answer.matches["shelfmark"][:59]) == sixty - {"A 7"}
    (join,) = proposed_joins(results)
    for members in (join, set(answer.groups.query("group == 1")["shelfmark"])):
        assert members >= sixty
        # Where most pairs are joins the prior is high, and draws in the most similar strangers.
        assert len(members - sixty) <= 2


def test_the_leaves_of_one_manuscript_run_alone_are_one_join(client, tmp_path):
    (tmp_path / "scans").mkdir()
    for leaf in range(16):
        side = draw_side(invent_scribe(0), leaf, lines=7, pitch=30)
        Image.fromarray(photograph(side, seed=leaf).image).save(tmp_path / "scans" / f"A {leaf + 1}.jpg")
    results = gdask.run(tmp_path / "scans", tmp_path / "store", client=client)
    assert [len(join) for join in proposed_joins(results)] == [16]


def test_with_half_of_the_sides_upside_down_each_manuscript_ends_one_way_up(client, tmp_path):
    catalogue = draw_collection(tmp_path, (3, 3, 2, 2, *[1] * 6), seed=3, upside_down=0.5)
    results = gdask.run(catalogue, tmp_path / "store", client=client)
    truth = pd.read_csv(tmp_path / "truth.csv")
    images = results.table("images").merge(truth, on=["shelfmark", "side"]).dropna(subset="angle_x")
    agree = np.cos(np.radians(images["angle_x"] - images["angle_y"])) > 0
    # Hands as unlike as these are scripts of their own, and each script follows its own photographs.
    assert agree.groupby(images["manuscript"]).nunique().max() == 1
    assert pairs_of(proposed_joins(results)) == pairs_of(true_joins(tmp_path))


def test_copies_of_a_leaf_are_flagged_and_count_as_one(demo_collection, client, tmp_path):
    catalogue = catalogue_of(demo_collection)
    alone, joined = loners(demo_collection)[0], true_joins(demo_collection)[0]
    copies = catalogue[
        catalogue["shelfmark"].isin([alone, joined[0]]) & (catalogue["side"] == "recto")
    ].copy()
    for row in copies.itertuples():
        with Image.open(row.image) as picture:
            again = picture.convert("L").resize((picture.width * 5 // 4, picture.height * 5 // 4))
        again.transpose(Image.Transpose.ROTATE_90).save(path := tmp_path / f"{row.Index}.jpg")
        copies.loc[row.Index, ["image", "shelfmark"]] = str(path), f"Copy of {row.shelfmark}"
    # More than fill the head of a list, from which the run learns.
    often = catalogue[(catalogue["shelfmark"] == joined[1]) & (catalogue["side"] == "recto")]
    many = [often.assign(shelfmark=f"A copy {number}") for number in range(HEAD + 2)]
    source = saved(pd.concat([catalogue, copies, *many]), tmp_path / "twice.csv")
    results = gdask.run(source, tmp_path / "store", client=client)

    shown = {f"Copy of {mark}": mark for mark in (alone, joined[0])}
    shown |= {f"A copy {number}": joined[1] for number in range(HEAD + 2)}
    matches = results.table("matches")
    leaves = matches[["query", "shelfmark"]].replace(shown)
    assert matches["duplicate"].equals(leaves["query"] == leaves["shelfmark"])
    assert set(matches.loc[matches["duplicate"], "query"]) == {*shown, *shown.values()}
    assert set(matches.loc[matches["duplicate"], "rank"]) == {1}
    assert not leaves.assign(query=matches["query"]).duplicated().any()

    expected = [
        {*join, *(copy for copy, mark in shown.items() if mark in join)}
        for join in true_joins(demo_collection)
    ]
    assert sorted(map(sorted, proposed_joins(results))) == sorted(map(sorted, expected))
    for query in (joined[1], "A copy 7", f"Copy of {joined[0]}"):
        first = results.query(query).groups.query("group == 1")["shelfmark"].replace(shown)
        assert sorted(first) == sorted(joined)
    found = results.table("discoveries")[["shelfmark_a", "shelfmark_b"]].replace(shown)
    pairs = list(map(frozenset, found.to_numpy()))
    assert len(set(pairs)) == len(pairs) and {len(pair) for pair in pairs} == {2}


def test_a_lossless_form_of_a_picture_gives_the_same_matches(demo_collection, client, tmp_path):
    catalogue = catalogue_of(demo_collection, loners(demo_collection)[:4])
    tables = []
    for suffix in ("png", "tif"):
        names = [f"{number}.{suffix}" for number in range(len(catalogue))]
        for image, name in zip(catalogue["image"], names, strict=True):
            with Image.open(image) as picture:
                picture.save(tmp_path / name, compress_level=1)
        source = saved(catalogue.assign(image=names), tmp_path / f"{suffix}.csv")
        tables.append(gdask.run(source, tmp_path / suffix, QUICK, client=client).table("matches"))
    pd.testing.assert_frame_equal(*tables)


def test_each_side_can_be_a_leaf_of_its_own(demo_collection, client, tmp_path):
    source = saved(catalogue_of(demo_collection, loners(demo_collection)[:4]), tmp_path / "few.csv")
    config = QUICK.overridden(["collection.separate_sides=true"])
    results = gdask.run(source, tmp_path / "store", config, client=client)
    written = (results.table("images")["status"] == "ok").sum()
    assert written > 4
    assert len(results.table("matches").drop_duplicates(["query", "query_leaf"])) == written
