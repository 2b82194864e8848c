"""Collections that change between runs."""

import json
import shutil

import pandas as pd
from PIL import Image

from gdask.store.location import Location
from gdask.store.manifest import Manifest
from tests.faults.fixtures import assert_same, markers, tables


def run_of(store):
    return Manifest.require(Location.of(store)).run


def list_only(trial, shelfmarks, everything):
    everything[everything["shelfmark"].isin(shelfmarks)].to_csv(trial.source, index=False)


def test_a_run_with_nothing_to_do_needs_no_photograph_and_no_cluster(trial, expected):
    trial.finished()
    before = run_of(trial.store)
    trial.gdask("clean", trial.store).succeeds()
    segments = set(markers(trial.store))
    # The collection has moved since that run, and no setting is repeated.
    assert "Dashboard" not in trial.gdask("run", trial.source, trial.store).succeeds()
    assert trial.read() == []
    assert run_of(trial.store).id == before.id
    trial.gdask("run", trial.source, trial.store).succeeds()
    assert len(set(markers(trial.store)) - segments) == 1  # a manifest with the new addresses
    assert_same(tables(trial.store), expected)


def test_after_changes_a_run_reads_only_those_and_gives_what_a_fresh_one_with_its_model_would(trial):
    trial.finished()
    before = run_of(trial.store)
    catalogue = pd.read_csv(trial.source)
    first, changed, removed = (trial.images.parent / catalogue["image"][row] for row in (0, 2, 7))
    with Image.open(first) as picture:
        picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(trial.images / "added.jpg")
    with Image.open(changed) as picture:
        picture.rotate(4).save(changed)
    removed.unlink()
    catalogue.loc[7] = ["images/added.jpg", "AAA 1", "recto", "Aldermere"]
    catalogue.to_csv(trial.source, index=False)
    # Losing the manifest must not lose the model.
    (trial.store / "current.json").unlink()

    trial.run().succeeds()

    assert trial.read() == sorted(["added.jpg", changed.name])
    after, grown = run_of(trial.store), tables(trial.store)
    assert after.fitted == before.fitted
    assert len(set(after.paths.describe) - set(before.paths.describe)) == 3
    assert set(grown["images"]["image"]) == set(catalogue["image"])
    assert "AAA 1" in set(grown["matches"]["query"])

    fresh = trial.folder / "fresh"
    for name in ("way_up", "model", "zarr.json", "request.json"):
        (shutil.copy if name.endswith(".json") else shutil.copytree)(trial.store / name, fresh / name)
    trial.run(store=fresh).succeeds()
    assert len(trial.read()) == len(catalogue)
    assert_same(tables(fresh), grown)
    assert run_of(fresh).id == after.id

    trial.gdask("clean", trial.store).succeeds()
    after = run_of(trial.store)
    left = {f"{folder.parent.name}/{folder.name}" for folder in trial.store.glob("*/*") if folder.is_dir()}
    assert left == after.paths.all() | {json.loads((trial.store / "current.json").read_text())["manifest"]}
    assert_same(tables(trial.store), grown)


def test_the_model_is_refitted_while_the_collection_is_small_when_it_has_doubled_and_on_request(trial):
    trial.finished()
    everything = pd.read_csv(trial.source)
    shelfmarks = list(everything["shelfmark"].unique())

    def fitted_on(count, *options):
        list_only(trial, shelfmarks[:count], everything)
        trial.run("--drop-missing", "--set", "method.sample=3", *options).succeeds()
        return run_of(trial.store).fitted.leaves

    assert fitted_on(2) == 2
    assert fitted_on(3) == 2  # It has reached the sample's size, but not doubled.
    assert fitted_on(4) == 4
    assert fitted_on(5, "--refit") == 5
    assert trial.read() == []


def test_a_source_that_has_lost_much_is_refused_and_the_results_stand(trial, expected):
    trial.finished()
    for image in sorted(trial.images.iterdir())[:3]:
        image.unlink()
    assert "lacks 3 of the store's 12 images" in trial.run().fails(2)
    assert_same(tables(trial.store), expected)


def test_a_bad_file_is_read_again_only_on_request(trial):
    (trial.images / "bad.jpg").write_text("no picture")
    trial.source.write_text("image,shelfmark\nimages/bad.jpg,A 1\n")
    for options, read in (([], ["bad.jpg"]), ([], []), (["--retry-failed"], ["bad.jpg"])):
        trial.run(*options).succeeds()
        assert trial.read() == read
