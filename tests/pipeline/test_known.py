import shutil

import numpy as np
import pandas as pd
import pytest
import zarr

import gdask
from gdask.store.location import Location
from gdask.store.manifest import Manifest
from tests.truth import loners, pairs_of, proposed_joins, saved, true_joins


@pytest.fixture
def store(demo_store, tmp_path):
    return shutil.copytree(demo_store, tmp_path / "store")


def test_known_joins_are_marked_and_fixed_and_kept_by_a_rerun(demo_collection, store, client, tmp_path):
    first, *_, last = true_joins(demo_collection)
    strangers = loners(demo_collection)[:2]
    verdicts = [(*first[:2], "same manuscript"), (*strangers, "same manuscript"), (*last, "no")]
    joins = saved(
        pd.DataFrame(verdicts, columns=["shelfmark_a", "shelfmark_b", "verdict"]), tmp_path / "known.csv"
    )
    before = gdask.open(store).run

    results = gdask.run(demo_collection / "catalogue.csv", store, joins=joins, client=client)

    known = results.table("matches").set_index(["query", "shelfmark"])["known"]
    assert set(known.index[known == "join"]) == pairs_of([first[:2], strangers])
    assert set(known.index[known == "no join"]) == pairs_of([last])
    assert pairs_of(proposed_joins(results)) == pairs_of([*true_joins(demo_collection)[:-1], strangers])
    groups = results.query(strangers[0]).groups
    assert groups.loc[groups["group"] == 1, "shelfmark"].tolist() == strangers
    found = results.table("discoveries")
    assert not set(zip(found["shelfmark_a"], found["shelfmark_b"], strict=True)) & set(
        known.index[known != ""]
    )

    joins.unlink()
    assert gdask.run(demo_collection / "catalogue.csv", store, client=client).run == results.run != before
    assert gdask.run(demo_collection / "catalogue.csv", store, joins="", client=client).run == before


def test_the_whole_matrix_can_be_kept_and_opens_with_zarr(demo_collection, store, client):
    config = gdask.Config().overridden(
        ["compare.keep_matrix=true", "compare.neighbours=false", "compare.top=3"]
    )
    results = gdask.run(demo_collection / "catalogue.csv", store, config, client=client)
    paths = Manifest.require(Location.of(store)).run.paths
    matrix = np.concatenate([zarr.open_group(store / path, mode="r")["matrix"][:] for path in paths.search])
    assert matrix == pytest.approx(matrix.T, abs=1e-4)
    np.fill_diagonal(matrix, -np.inf)
    by_hand = results.table("evidence").query("kind == 'hand'")["weight"].to_numpy().reshape(-1, 3)
    assert np.sort(by_hand) == pytest.approx(np.sort(matrix)[:, -3:], abs=1e-3)
