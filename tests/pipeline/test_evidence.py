"""Evidence beyond the hand, the two probabilities and the run's check of itself, from end to end."""

import shutil

import pandas as pd
import pytest

import gdask
from gdask.store.location import Location
from gdask.store.status import status
from tests.truth import loners, pairs_of, proposed_joins, read, saved, true_joins

PAIR = ["query", "query_leaf", "shelfmark", "leaf"]


@pytest.fixture
def store(demo_store, tmp_path):
    return shutil.copytree(demo_store, tmp_path / "store")


def scribes(results):
    return results.table("scribes").set_index("shelfmark")["scribe"]


def assert_weights_add_up(matches, evidence):
    sums = evidence.groupby(PAIR, sort=False)["weight"].sum()
    assert sums.to_dict() == pytest.approx(
        matches.query("rank <= 20").set_index(PAIR)["score"].to_dict(), abs=2e-3
    )


def test_each_score_is_the_sum_of_its_weights(demo_collection, demo_store):
    results = gdask.open(demo_store)
    matches, evidence = results.table("matches"), results.table("evidence")
    assert_weights_add_up(matches, evidence)
    assert {"hand", "line pitch", "scribe", "group"} <= set(evidence["kind"])
    assert (
        evidence.query("kind == 'line pitch'")["observed"]
        .str.fullmatch(r"Lines [\d.]+ and [\d.]+ mm apart")
        .all()
    )
    assert (matches["same_scribe"] >= matches["probability"]).all()
    photograph = demo_collection / read(demo_collection / "truth.csv")["image"][0]
    for answer in (results.query(matches["query"][0]), results.query(images=[photograph])):
        assert_weights_add_up(answer.matches, answer.evidence)


def test_a_kind_can_be_left_out(demo_collection, store, client):
    config = gdask.Config().overridden(['compare.without=["Line pitch", "scribe"]'])
    results = gdask.run(demo_collection / "catalogue.csv", store, config, client=client)
    assert not {"line pitch", "scribe"} & set(results.table("evidence")["kind"])
    with pytest.raises(gdask.InputError, match=r'compare.without: there is no kind "pich".*line pitch'):
        gdask.run(
            demo_collection / "catalogue.csv",
            store,
            config.overridden(['compare.without=["pich"]']),
            client=client,
        )


def test_the_catalogue_speaks_for_and_against_a_join(demo_collection, store, client, tmp_path):
    one, other = true_joins(demo_collection)[-1]
    rows = [(one, "Vellum"), (other, "papier"), (loners(demo_collection)[0], "parchemin")]
    metadata = saved(pd.DataFrame(rows, columns=["shelfmark", "material"]), tmp_path / "metadata.csv")
    before = gdask.open(store).query(one).matches.set_index("shelfmark").loc[other]

    answer = gdask.run(demo_collection / "catalogue.csv", store, metadata=metadata, client=client).query(one)

    seen = answer.evidence.query("kind == 'material'").set_index("shelfmark")
    assert seen["observed"].tolist() == [
        "Catalogued as parchment, and as paper",
        "Both are catalogued as parchment",
    ]
    assert seen["weight"].iloc[0] < -0.8 < 0 < seen["weight"].iloc[1]
    after = answer.matches.set_index("shelfmark").loc[other]
    assert after["probability"] < before["probability"]
    assert after["same_scribe"] > 0.9


def test_a_verdict_of_same_scribe_parts_the_joins_and_keeps_the_scribe(
    demo_collection, store, client, tmp_path
):
    *others, parted = true_joins(demo_collection)
    strangers = loners(demo_collection)[:2]
    before = scribes(gdask.open(store))
    assert pairs_of(before.index.groupby(before).values()) == pairs_of([*others, parted])
    rows = [(*parted, "same scribe"), (*strangers, "same scribe")]
    joins = saved(
        pd.DataFrame(rows, columns=["shelfmark_a", "shelfmark_b", "verdict"]), tmp_path / "known.csv"
    )

    results = gdask.run(demo_collection / "catalogue.csv", store, joins=joins, client=client)

    after = scribes(results)
    assert pairs_of(proposed_joins(results)) == pairs_of(others)
    assert pairs_of(after.index.groupby(after).values()) == pairs_of([*others, parted, strangers])
    assert after[others[0][0]] == before[others[0][0]]


def test_a_run_says_how_many_false_pairs_it_expects_and_how_its_sides_matched(demo_store):
    said = status(Location.of(demo_store))
    proposed = gdask.open(demo_store).table("discoveries").query("probability >= 0.5")
    assert said["proposed_pairs"] == len(proposed) > 0
    assert said["expected_false"] == pytest.approx((1 - proposed["probability"]).sum(), abs=0.06)
    assert said["self_check"]["leaves"] == 10
    assert min(said["self_check"]["first"], said["self_check"]["likely"]) >= 8
