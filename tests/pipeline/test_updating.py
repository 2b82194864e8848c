"""A run pays for what has changed, and gives the tables of a run that does everything afresh."""

import shutil

import numpy as np
import pandas as pd
import pytest

import gdask
from gdask.matching.weighing import Learned
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages import amend, fit, index, learn, train_on_joins
from gdask.results.reader import RunReader
from gdask.store.clean import clean
from gdask.store.location import Location
from gdask.store.manifest import Fitted
from gdask.store.prepared import open_prepared
from gdask.store.segments import arrays_of
from tests.conftest import QUICK
from tests.truth import catalogue_of, saved
from tests.web.library import Site

# The collection is then large enough to keep its model, and its lists are cut.
CONFIG = QUICK.overridden(["method.sample=12", "compare.top=6", "edges.matches=2"])
TABLES = ("images", "matches", "evidence", "groups", "joins", "scribes", "fits", "discoveries")


@pytest.fixture(scope="module")
def catalogue(demo_collection):
    """The demo's, and at the end a copy of a leaf."""
    own = catalogue_of(demo_collection)
    copy = own[own["shelfmark"] == own["shelfmark"][0]].assign(shelfmark="Copy 1")
    return pd.concat([own, copy], ignore_index=True)


@pytest.fixture(scope="module")
def first_run(catalogue, client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("updating")
    held = catalogue[catalogue["shelfmark"].isin(catalogue["shelfmark"].unique()[:16])]
    gdask.run(saved(held, folder / "catalogue.csv"), folder / "store", CONFIG, client=client)
    return folder / "store"


@pytest.fixture
def store(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "store")


def reader_of(store):
    return RunReader(Location.of(store))


def test_any_changes_give_the_tables_of_a_fresh_run_with_the_same_model(
    catalogue, store, client, tmp_path, monkeypatch
):
    monkeypatch.setattr(learn, "KEPT_WITHIN", -1)  # The fresh run has no earlier weights to keep.
    rng, shelfmarks = np.random.default_rng(0), catalogue["shelfmark"].unique()
    held, model = set(shelfmarks[:16]), reader_of(store).run.fitted
    files = {"verdicts": tmp_path / "verdicts.sqlite", "corrections": tmp_path / "corrections.csv"}
    for turn, kind in enumerate(["no", "same manuscript"]):
        site = Site(store, files["verdicts"])
        assert site.judge(*rng.choice(sorted(held), 2, replace=False), kind).status_code == 201
        held ^= {*rng.choice(sorted(held), 1), shelfmarks[16 + turn], shelfmarks[-1 - turn]}
        listed = catalogue[catalogue["shelfmark"].isin(held)]
        saved(pd.DataFrame({"image": rng.choice(listed["image"], 1), "angle": 90}), files["corrections"])
        source = saved(listed, tmp_path / "catalogue.csv")
        updated = gdask.run(source, store, client=client, drop_missing=True, **files)

        fresh = tmp_path / f"fresh-{turn}"
        shutil.copytree(
            store, fresh, ignore=shutil.ignore_patterns("current.json", "measure", "search", "trials")
        )
        for step in ("learn", "weigh", "compare", "seams", "fits", "group", "joins", "manifest"):
            shutil.rmtree(fresh / step)
        afresh = gdask.run(source, fresh, client=client)
        for name in TABLES:
            pd.testing.assert_frame_equal(updated.table(name), afresh.table(name), check_exact=True)
        assert (updated.run, reader_of(store).run.fitted) == (afresh.run, model)
        assert updated.table("matches")["duplicate"].sum() == 2
        reader = reader_of(store)
        assert np.isfinite(reader.segment(reader.run.paths.trials).read("seams")).mean() > 0.3


def test_lists_that_are_carried_through_verdicts_give_the_tables_of_ranking_all_again(
    store, first_run, client, tmp_path, monkeypatch
):
    carried, earlier_lists = [], amend._start

    def watched(*arguments):
        carried.append(earlier_lists(*arguments))
        return carried[-1]

    monkeypatch.setattr(amend, "_start", watched)
    monkeypatch.setattr(train_on_joins, "RETRAINING_SHARE", 1)
    source, verdicts = first_run.with_name("catalogue.csv"), tmp_path / "verdicts.sqlite"
    discoveries = gdask.open(store).table("discoveries").filter(like="shelfmark")
    for turn, (row, kind) in enumerate([(0, "no"), (-1, "same manuscript"), (0, "same manuscript")]):
        assert Site(store, verdicts).judge(*discoveries.iloc[row], kind).status_code == 201
        before = gdask.open(store).table("matches")["score"]
        was_amended = bool(reader_of(store).run.paths.before_fits)
        assert was_amended or not turn
        updated = gdask.run(source, store, client=client, verdicts=verdicts)
        assert not updated.table("matches")["score"].equals(before)

        later = shutil.ignore_patterns("compare", "trials", "seams", "fits", "group", "joins")
        afresh = gdask.run(source, shutil.copytree(store, tmp_path / str(turn), ignore=later), client=client)
        assert [bool(each.measure) for each in carried[-2:]] == [was_amended, False]
        for name in TABLES:
            pd.testing.assert_frame_equal(updated.table(name), afresh.table(name), check_exact=True)
        assert updated.run == afresh.run

    # So does amending every list, stale or not.
    monkeypatch.setattr(amend, "_amend", rank_all)
    in_full = gdask.run(source, shutil.copytree(store, tmp_path / "all", ignore=later), client=client)
    pd.testing.assert_frame_equal(updated.table("matches"), in_full.table("matches"), check_exact=True)


def rank_all(ranker, start, fits, key, block):
    found = arrays_of(ranker.gallery.location, fits) if fits else None
    return Output([key], *ranker.ranked(np.array(block), ranker.searched(block)[1], found))


@pytest.mark.parametrize(("share", "is_searched_again"), [(0.5, False), (0.01, True)])
def test_only_many_new_joins_have_all_pairs_searched_again(
    store, first_run, catalogue, client, tmp_path, monkeypatch, share, is_searched_again
):
    monkeypatch.setattr(train_on_joins, "RETRAINING_SHARE", share)
    before, (a, b) = reader_of(store).run.paths, catalogue["shelfmark"].unique()[:2]
    (tmp_path / "joins.csv").write_text(f"{a} + {b}\n")
    results = gdask.run(
        first_run.with_name("catalogue.csv"), store, joins=tmp_path / "joins.csv", client=client
    )
    after = reader_of(store).run.paths
    assert (after.search != before.search, after.weigh != before.weigh) == (is_searched_again,) * 2
    assert results.query(a).groups.query("known == 'join'")["shelfmark"].tolist() == [b]
    assert gdask.run(first_run.with_name("catalogue.csv"), store, client=client).run == results.run


def test_the_weights_stay_through_one_more_leaf_but_not_through_a_new_or_rewritten_column(
    store, catalogue, client, tmp_path, monkeypatch
):
    def learned():
        reader = reader_of(store)
        return reader.run.paths.learn, Learned.model_validate(reader.segment(reader.run.paths.learn).about)

    monkeypatch.setattr(learn, "KEPT_WITHIN", 0.5)
    held = catalogue[catalogue["shelfmark"].isin(catalogue["shelfmark"].unique()[:17])]
    path, weights = learned()
    for _ in range(2):
        gdask.run(saved(held, tmp_path / "catalogue.csv"), store, client=client)
        assert learned()[0] != path
        assert learned()[1] == weights
    assert len(list(store.glob("learn/*/zarr.json"))) == 2
    gdask.run(saved(held.assign(language="Latin"), tmp_path / "catalogue.csv"), store, client=client)
    assert "language" in learned()[1].levels.keys() - weights.levels.keys()
    in_one_language = learned()[1]
    held = held.assign(language=np.where(held["shelfmark"] < "D", "Latin", "Hebrew"))
    gdask.run(saved(held, tmp_path / "catalogue.csv"), store, client=client)
    assert learned()[1] != in_one_language


def test_an_index_is_used_if_it_pays_and_kept_while_the_collection_is_much_the_same(
    store, first_run, catalogue, client, tmp_path, monkeypatch, caplog
):
    config, exact = CONFIG.overridden(["compare.index_from=10"]), gdask.open(store)
    with caplog.at_level("INFO"):
        assert gdask.run(first_run.with_name("catalogue.csv"), store, config, client=client).run == exact.run
    assert "all pairs are searched" in caplog.text

    monkeypatch.setattr(index, "MOST_COST", np.inf)
    searched, indexed = (
        reader_of(store).run.paths,
        gdask.run(first_run.with_name("catalogue.csv"), store, client=client),
    )
    first = reader_of(store).run.paths
    assert first.search != searched.search
    pd.testing.assert_frame_equal(indexed.table("joins"), exact.table("joins"))
    held = catalogue[catalogue["shelfmark"].isin(catalogue["shelfmark"].unique()[:17])]
    assert (
        gdask.run(saved(held, tmp_path / "catalogue.csv"), store, client=client).table("matches", 1).shape[0]
        == 17
    )
    assert reader_of(store).run.paths.index == first.index


@pytest.mark.parametrize(
    ("then", "now", "is_refitted"),
    [(500, range(501), False), (500, range(551), True), (500, range(30, 530), True), (50, range(51), True)],
)
def test_a_collection_below_the_samples_size_is_refitted_when_a_tenth_has_changed(then, now, is_refitted):
    fitted = Fitted(way_up="", method="", settings="", leaves=then, sample=" ".join(map(str, range(then))))
    assert fit._is_outgrown(fitted, list(map(str, now)), len(now), gdask.Config()) == is_refitted


def test_cleaning_frees_removed_images_and_leaves_the_others_whole(store, catalogue, client, tmp_path):
    def prepared():
        reader = reader_of(store)
        for digest, segment, row in reader.manifest.columns("digest", "segment", "row").to_numpy():
            stored = open_prepared(reader.location, reader.run.paths.prepare[segment])
            inks = [each.ink.tobytes() for each in stored.writings(row)]
            yield digest, stored.picture(row), inks, [each.tobytes() for each in stored.outlines(row)]

    held = catalogue[catalogue["shelfmark"].isin(catalogue["shelfmark"].unique()[:16])]
    source = saved(held.drop(held.index[::5]), tmp_path / "catalogue.csv")
    results, expected = gdask.run(source, store, client=client, drop_missing=True), list(prepared())
    size = sum(entry.size for entry in Location.of(store).listing().values())
    freed = clean(Location.of(store))[1]

    reader = reader_of(store)
    assert list(prepared()) == expected
    segments = [reader.segment(f"prepare/{each.parent.name}") for each in store.glob("prepare/*/zarr.json")]
    assert sum(len(each.keys) for each in segments) == len(expected)
    assert freed == pytest.approx(
        size - sum(entry.size for entry in Location.of(store).listing().values()), rel=0.05
    )
    assert gdask.run(source, store, client=client).run == results.run == reader.run.id
    assert reader_of(store).run.paths.prepare == reader.run.paths.prepare


def test_confirming_a_discovery_keeps_the_first_lists_and_tries_no_edges(
    store, first_run, client, tmp_path, monkeypatch
):
    monkeypatch.setattr(train_on_joins, "RETRAINING_SHARE", 1)
    before, verdicts = reader_of(store).run.paths, tmp_path / "verdicts.sqlite"
    pair = gdask.open(store).table("discoveries").filter(like="shelfmark").iloc[0]
    assert Site(store, verdicts).judge(*pair, "same manuscript").status_code == 201
    gdask.run(first_run.with_name("catalogue.csv"), store, client=client, verdicts=verdicts)
    clean(Location.of(store))
    after = reader_of(store).run.paths
    assert after.before_fits == (before.before_fits or before.compare) != after.compare
    assert reader_of(store).segment(after.trials).about["untried"] == 0
    assert all((store / path).exists() for path in after.before_fits)
