import pandas as pd
import pyarrow.parquet as pq
import pytest

import gdask
from gdask.results import tables
from gdask.results.reader import RunReader
from gdask.results.tables import volume_of
from gdask.store.location import Location
from tests.truth import loners, pairs_of, proposed_joins, read, true_joins


@pytest.fixture(scope="module")
def results(demo_store):
    return gdask.open(demo_store)


def test_the_planted_joins_are_proposed_and_no_others(results, demo_collection):
    assert pairs_of(proposed_joins(results)) == pairs_of(true_joins(demo_collection))


def test_every_query_lists_every_other_shelfmark_by_falling_score(results):
    matches = results.table("matches")
    everyone = set(matches["query"])
    for query, listed in matches.groupby("query"):
        assert sorted(listed["shelfmark"]) == sorted(everyone - {query})
        assert listed["rank"].tolist() == list(range(1, len(everyone)))
        assert listed["score"].is_monotonic_decreasing
        assert listed["probability"].is_monotonic_decreasing


def test_a_query_leads_its_own_group_and_a_loner_has_none(results, demo_collection):
    groups = results.table("groups")
    for join in true_joins(demo_collection):
        first = groups[(groups["query"] == join[0]) & (groups["group"] == 1)]["shelfmark"].tolist()
        assert first[0] == join[0]
        assert set(first) == set(join)
    of_loner = groups[groups["query"] == loners(demo_collection)[0]]
    assert set(of_loner["shelfmark"]) == {mark for join in true_joins(demo_collection) for mark in join}


def test_images_are_upright_or_blank_as_they_were_drawn(results, demo_collection):
    truth = pd.read_csv(demo_collection / "truth.csv")
    images = results.table("images").merge(truth, on=["shelfmark", "side"], suffixes=("", "_true"))
    assert (images["status"] == images["written"].map({1: "ok", 0: "blank"})).all()
    written = images[images["written"] == 1]
    assert (written["angle_true"] % 360).between(90, 270).any()
    assert ((written["angle"] - written["angle_true"] + 180) % 360 - 180).abs().max() < 5
    assert (written["line_pitch"] / written["line_pitch_true"]).between(0.85, 1.15).all()


def test_discoveries_name_each_pair_once_and_can_be_kept_to_those_that_cross(results):
    everything = results.table("discoveries")
    assert everything["score"].is_monotonic_decreasing
    assert len({frozenset(pair) for pair in everything[["shelfmark_a", "shelfmark_b"]].to_numpy()}) == len(
        everything
    )
    crossing = everything[everything["library_a"] != everything["library_b"]]
    assert len(crossing) < len(everything)
    assert results.table("discoveries", across="libraries")["score"].tolist() == crossing["score"].tolist()
    assert (
        results.table("discoveries", top=3, across="volumes")["score"].tolist()
        == crossing["score"].tolist()[:3]
    )


@pytest.mark.parametrize(
    ("shelfmark", "volume"),
    [
        ("T-S NS 120.25", "T-S NS 120"),
        ("Bodl. MS heb. d 64/93", "Bodl. MS heb. d 64"),
        ("ENA 2727.15a", "ENA 2727"),
        ("MS L273, fol. 4", "MS L273"),
        ("Halper 164", "Halper 164"),
    ],
)
def test_a_volume_is_a_shelfmark_without_its_folio(shelfmark, volume):
    assert volume_of(shelfmark) == volume


@pytest.mark.parametrize("name", ["images", "matches", "groups", "joins", "discoveries"])
def test_every_format_holds_the_table(results, tmp_path, name):
    top = 2 if name in ("matches", "groups") else None
    table = results.table(name, top)
    for suffix in ("csv", "xlsx", "parquet"):
        results.export(name, tmp_path / f"table.{suffix}", top)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "table.parquet"), table)
    assert pq.read_schema(tmp_path / "table.parquet").metadata[b"gdask_run"].decode() == results.run
    column = next(column for column in table if column.startswith("shelfmark"))
    assert read(tmp_path / "table.csv")[column].tolist() == table[column].tolist()
    assert (
        pd.read_excel(tmp_path / "table.xlsx", engine="openpyxl")[column].tolist() == table[column].tolist()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("match",), "The tables are"), (("matches", 0), "from 1"), (("joins", None, "volumes"), "discoveries")],
)
def test_a_table_that_cannot_be_given_is_refused(results, arguments, message):
    with pytest.raises(gdask.InputError, match=message):
        results.table(*arguments)


@pytest.mark.parametrize("name", ["matches", "groups", "discoveries"])
def test_long_descriptions_make_short_batches_of_the_same_rows(results, demo_store, monkeypatch, name):
    monkeypatch.setattr(tables, "BATCH_CHARACTERS", 400_000)
    reader = RunReader(Location.of(demo_store))
    reader.details["library"] = pd.array(["x" * 40_000] * len(reader.details), dtype="str")
    batches = list(tables.table_of(reader, name).batches())
    assert max(batch.memory_usage(deep=True).sum() for batch in batches) < 500_000
    assert pd.concat(batches, ignore_index=True).iloc[:, :5].equals(results.table(name).iloc[:, :5])
