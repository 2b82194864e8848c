"""Corrections to images, from a table to the results."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import gdask
from gdask.errors import InputError
from tests.faults.fixtures import CHEAP, assert_same, markers, tables
from tests.truth import saved


@pytest.fixture
def rerun(undisturbed, client, tmp_path):
    """Runs on a copy of the finished store, and gives its images table by image."""
    shutil.copytree(undisturbed / "store", tmp_path / "store")

    def run(corrections=None):
        if isinstance(corrections, list):
            corrections = saved(pd.DataFrame(corrections), tmp_path / "fixes.csv")
        source = undisturbed / "catalogue.csv"
        results = gdask.run(source, tmp_path / "store", CHEAP, client=client, corrections=corrections)
        return results.table("images").set_index("image")

    return run


@pytest.fixture
def before(expected):
    images = expected["images"].set_index("image")
    return images[images["status"] == "ok"]


def test_each_correction_shows_in_the_images_table_and_forgetting_them_undoes_all(
    rerun, before, expected, tmp_path
):
    turned, spaced, scaled, cropped, emptied, skipped, moved = before.index[:7]
    inverse = (before.loc[turned, "angle"] + 3) % 360 - 180
    after = rerun(
        [
            {"image": turned, "angle": inverse},
            {"image": spaced, "line_pitch": 77},
            {"image": scaled, "pixels_per_mm": 5},
            {"image": cropped, "region": "0 0 2000 220"},
            {"image": emptied, "status": "blank"},
            {"image": skipped, "status": "skipped"},
            {"image": moved, "leaf": "stub"},
        ]
    )
    assert after.loc[turned, "angle"] == pytest.approx(inverse, abs=0.01)
    assert after.loc[spaced, "line_pitch"] == 77
    assert after.loc[scaled, ["pixels_per_mm", "scale_from"]].tolist() == [5, "correction"]
    assert after.loc[scaled, "line_pitch_mm"] == pytest.approx(before.loc[scaled, "line_pitch"] / 5, abs=0.01)
    assert 1 < after.loc[cropped, "lines"] < before.loc[cropped, "lines"] - 1
    assert after.loc[[emptied, skipped], "status"].tolist() == ["blank", "skipped"]
    queries = tables(tmp_path / "store")["matches"][["query", "query_leaf"]].to_numpy().tolist()
    assert [after.loc[moved, "shelfmark"], "stub"] in queries

    rerun("")
    assert_same(tables(tmp_path / "store"), expected)


def test_the_file_is_read_afresh_and_only_the_corrected_image_is_redone(trial, before):
    trial.finished()
    fixes, (first, second) = trial.folder / "fixes.csv", before.index[[0, -1]]
    fixes.write_text("image,line_pitch\n")
    trial.run("--corrections", fixes).succeeds()
    for image in (first, second):
        earlier = markers(trial.store)
        fixes.write_text(f"{fixes.read_text()}{image},60\n")
        trial.run().succeeds()
        assert trial.read() == [Path(image).name]
        new = [
            (path.split("/")[0], each) for path, each in markers(trial.store).items() if path not in earlier
        ]
        assert [len(each["keys"]) for step, each in new if step in ("prepare", "describe", "model")] == [1, 1]
    assert (tables(trial.store)["images"]["line_pitch"] == 60).sum() == 2


@pytest.mark.parametrize(
    ("row", "message"),
    [({"image": "nowhere.jpg", "angle": 3}, "not an image"), ({"region": "9000 0 10 10"}, "lies outside")],
)
def test_a_wrong_correction_names_its_row_and_the_results_stand(
    rerun, before, expected, tmp_path, row, message
):
    with pytest.raises(InputError, match=f"fixes.csv, row 2: .*{message}"):
        rerun([{"image": before.index[0]} | row])
    assert_same(tables(tmp_path / "store"), expected)
