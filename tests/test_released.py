"""What a release stored must open whole. The files were made from the demo, and are never made again."""

import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import gdask
from gdask.annotations.verdict_file import VerdictFile
from gdask.results.reader import RunReader
from gdask.results.tables import TABLES
from gdask.store.inventory import Inventory
from gdask.store.location import Location
from gdask.store.prepared import open_prepared
from gdask.store.steps import FORMAT
from tests.annotations.runs import in_force
from tests.web.library import Site


def unpacked(number, folder):
    """A store, the tables that it gave, one of its photographs, and a verdicts file."""
    shutil.unpack_archive(Path(__file__).parent / "released" / f"format-{number}.zip", folder)
    return folder


@pytest.fixture(params=range(1, FORMAT + 1))
def released(request, tmp_path):
    return unpacked(request.param, tmp_path)


def test_the_store_gives_the_tables_that_it_gave(released):
    results, stored = gdask.open(released / "store"), list(released.glob("*.parquet"))
    assert len(stored) >= 5
    for file in stored:
        then = pd.read_parquet(file)
        assert len(then)
        pd.testing.assert_frame_equal(results.table(file.stem)[list(then)], then, atol=2e-6)


def test_format_1_gives_every_table_of_today(tmp_path):
    results = gdask.open(unpacked(1, tmp_path) / "store")
    assert [name for name in TABLES if results.table(name).empty] == ["fits", "changes"]


def test_every_segment_and_picture_opens(released):
    location = Location.of(released / "store")
    reader, inventory = RunReader(location), Inventory(location, verify=True)
    assert set(inventory.segments) == reader.run.paths.all() | {reader.manifest.segment.path}
    for segment in inventory.segments.values():
        assert list(segment.read_all()) == segment.names
    for segment, row in reader.manifest.images.query("status == 'ok'")[["segment", "row"]].to_numpy():
        prepared = open_prepared(location, reader.run.paths.prepare[segment])
        assert Image.open(io.BytesIO(prepared.picture(row).preview)).format == "JPEG"
        assert prepared.writings(row)[0].ink.any()
        assert prepared.outlines(row)


def test_its_model_still_knows_one_of_its_photographs(released):
    best = gdask.open(released / "store").query(images=[released / "ALD_1.1_r.jpg"]).matches.iloc[0]
    assert (best["shelfmark"], best["duplicate"]) == ("ALD 1.1", True)


def test_the_verdicts_stand_as_they_stood(tmp_path):
    released = unpacked(1, tmp_path)
    verdicts = VerdictFile(released / "verdicts.sqlite", writable=True)
    finder = RunReader(Location.of(released / "store")).manifest.leaf_finder()
    then = json.loads((released / "verdicts.json").read_text())
    assert len(then) == 4
    for verdict, stated in zip(in_force(verdicts, finder), then, strict=True):
        assert verdict.model_dump(mode="json").items() >= stated.items()


def test_arrangements_corrections_and_built_joins_stand_as_they_stood(tmp_path):
    then = json.loads((unpacked(2, tmp_path) / "verdicts.json").read_text())
    site = Site(tmp_path / "store", tmp_path / "verdicts.sqlite")
    for name in ("verdicts", "arrangements"):
        now = site.data(name)
        for each, stated in zip(now["verdicts"] if name == "verdicts" else now, then[name], strict=True):
            assert each.items() >= stated.items()
    assert len(site.data("table", arrangement=then["arrangements"][0]["id"])["pieces"]) == 2
    assert site.data("correction", image="images/ALD_1.1_r.jpg")["correction"] == then["correction"]
    members = site.data("join", join=then["join"])["members"]
    assert [[each["shelfmark"], each["basis"]] for each in members] == then["members"]


def test_a_newer_format_is_refused(released):
    root = released / "store" / "zarr.json"
    root.write_text(re.sub(r'"gdask_format": \d+', '"gdask_format": 99', root.read_text()))
    with pytest.raises(gdask.InputError, match=r"format 99.*Upgrade"):
        gdask.open(released / "store")
    with closing(sqlite3.connect(released / "verdicts.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(gdask.InputError, match="99"):
        VerdictFile(released / "verdicts.sqlite", writable=True)
