"""What a rerun keeps, what it refuses, and what its id stands for."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest
from PIL import Image

import gdask
from gdask.store.location import Location
from gdask.store.manifest import Manifest
from gdask.store.steps import STEPS
from tests.conftest import QUICK

CONFIG = QUICK.overridden(["method.sample=3"])


@pytest.fixture(scope="module")
def finished(demo_collection, client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    catalogue = pd.read_csv(demo_collection / "catalogue.csv").query("side == 'recto'").head(4)
    (folder / "images").mkdir()
    for image in catalogue["image"]:
        shutil.copy(demo_collection / image, folder / image)
    catalogue.to_csv(folder / "catalogue.csv", index=False)
    gdask.run(folder / "catalogue.csv", folder / "store", CONFIG, client=client)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


@pytest.fixture
def rerun(folder, client):
    return lambda **options: gdask.run(folder / "catalogue.csv", folder / "store", client=client, **options)


def truncate(image):
    image.write_bytes(image.read_bytes()[:2000])


def wipe(image):
    Image.new("RGB", (400, 300), "white").save(image)


@pytest.mark.parametrize(("damage", "count"), [(truncate, 4), (truncate, 2), (wipe, 4)])
def test_photographs_that_can_no_longer_be_read_stop_the_run_and_the_results_stand(
    finished, folder, rerun, damage, count
):
    before = gdask.open(folder / "store")
    for image in sorted((folder / "images").iterdir())[:count]:
        damage(image)
    for _ in range(2):
        with pytest.raises(gdask.InputError, match=rf"{count} images of the last run cannot be read.*\.jpg"):
            rerun()
    assert gdask.open(folder / "store").run == before.run
    assert (rerun(drop_missing=True).table("images")["status"] != "ok").sum() == count


def test_one_bad_photograph_does_not_stop_a_rerun(folder, rerun):
    truncate(min((folder / "images").iterdir()))
    assert sorted(rerun().table("images")["status"]) == ["failed", "ok", "ok", "ok"]


@pytest.mark.parametrize("column", ["library", "subject"])
def test_other_catalogue_data_is_another_run(folder, rerun, column):
    before = rerun().run
    assert before == gdask.open(folder / "store").run
    catalogue = pd.read_csv(folder / "catalogue.csv")
    catalogue.assign(**{column: "changed"}).to_csv(folder / "catalogue.csv", index=False)
    assert rerun().run != before


@pytest.mark.parametrize(("step", "refitted"), [("augment", True), ("way_up", True), ("joins", False)])
def test_a_new_version_of_a_step_is_another_run_and_a_kept_model_sees_it(
    folder, rerun, monkeypatch, step, refitted
):
    before = Manifest.require(Location.of(folder / "store")).run
    monkeypatch.setitem(STEPS, step, replace(STEPS[step], version=STEPS[step].version + 1))
    rerun()
    after = Manifest.require(Location.of(folder / "store")).run
    assert after.id != before.id
    assert (after.paths.model != before.paths.model) == refitted
    assert after.paths.prepare == before.paths.prepare


def test_two_results_of_one_store_keep_their_own_caches(finished, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    photograph = [min((finished / "images").iterdir())]
    first, second = gdask.open(finished / "store"), gdask.open(finished / "store")
    answer = first.query(images=photograph).matches
    cached = set(tmp_path.rglob("*.npy"))
    pd.testing.assert_frame_equal(second.query(images=photograph).matches, answer)
    assert cached < set(tmp_path.rglob("*.npy"))
    del second
    pd.testing.assert_frame_equal(first.query(images=photograph).matches, answer)
    assert set(tmp_path.rglob("*.npy")) == cached
