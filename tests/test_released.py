"""What a release stored must open whole. The files were made from the demo, and are never made again."""

import io
import json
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
from tests.annotations.runs import in_force


@pytest.fixture
def released(tmp_path):
    """A store, the tables that it gave, one of its photographs, and a verdicts file."""
    shutil.unpack_archive(Path(__file__).parent / "released" / "format-1.zip", tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["images", "matches", "groups", "joins", "discoveries"])
def test_the_store_gives_the_tables_that_it_gave(released, name):
    then = pd.read_parquet(released / f"{name}.parquet")
    assert len(then)
    pd.testing.assert_frame_equal(gdask.open(released / "store").table(name)[list(then)], then, atol=2e-6)


@pytest.mark.parametrize("name", TABLES)
def test_the_store_gives_every_table_of_today(released, name):
    assert gdask.open(released / "store").table(name).empty == (name in ("fits", "changes"))


def test_every_segment_and_picture_opens(released):
    location = Location.of(released / "store")
    reader, inventory = RunReader(location), Inventory(location, verify=True)
    assert set(inventory.segments) == reader.run.paths.all() | {reader.manifest.segment.path}
    for segment in inventory.segments.values():
        assert segment.read_all()
    for segment, row in reader.manifest.images.query("status == 'ok'")[["segment", "row"]].to_numpy():
        prepared = open_prepared(location, reader.run.paths.prepare[segment])
        assert Image.open(io.BytesIO(prepared.picture(row).preview)).format == "JPEG"
        assert prepared.writings(row)[0].ink.any()
        assert prepared.outlines(row)


def test_its_model_still_knows_one_of_its_photographs(released):
    best = gdask.open(released / "store").query(images=[released / "ALD_1.1_r.jpg"]).matches.iloc[0]
    assert (best["shelfmark"], best["duplicate"]) == ("ALD 1.1", True)


def test_the_verdicts_stand_as_they_stood(released):
    verdicts = VerdictFile(released / "verdicts.sqlite", writable=True)
    finder = RunReader(Location.of(released / "store")).manifest.leaf_finder()
    then = json.loads((released / "verdicts.json").read_text())
    assert len(then) == 4
    for verdict, stated in zip(in_force(verdicts, finder), then, strict=True):
        assert verdict.model_dump(mode="json").items() >= stated.items()


def test_a_newer_format_is_refused(released):
    root = released / "store" / "zarr.json"
    root.write_text(root.read_text().replace('"gdask_format": 1', '"gdask_format": 99'))
    with pytest.raises(gdask.InputError, match=r"format 99.*Upgrade"):
        gdask.open(released / "store")
    with closing(sqlite3.connect(released / "verdicts.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(gdask.InputError, match="99"):
        VerdictFile(released / "verdicts.sqlite", writable=True)
