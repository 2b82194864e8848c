import os
import time
from pathlib import Path

import numpy as np
import pytest
import zarr

from gdask.errors import DamagedStoreError
from gdask.store import inventory as inventories
from gdask.store.inventory import Inventory
from gdask.store.location import Location
from gdask.store.root import create_store
from gdask.store.segments import Segment, write_segment
from gdask.store.steps import STEPS

RNG = np.random.default_rng(0)
LISTS = {
    "leaves": RNG.integers(-1, 999, (700, 200), np.int32),
    "scores": np.zeros((700, 200), np.float32),
    "duplicates": np.zeros((0, 2), np.int32),
}
NAMES = {"shelfmark": np.array(["T-S 12.1", "", "כתב יד " * 99], object)}


@pytest.fixture
def location(tmp_path):
    create_store(location := Location.of(tmp_path / "store"))
    return location


@pytest.fixture
def large(monkeypatch):
    """A store too large to be read whole before each run."""
    monkeypatch.setattr(inventories, "VERIFIED_BYTES", 0)


def files_of(tmp_path, path):
    return sorted(file for file in (tmp_path / "store" / path).rglob("*") if file.is_file())


@pytest.mark.parametrize(("step", "arrays"), [("search", LISTS), ("leaves", NAMES)])
def test_zarr_and_gdask_read_what_was_written(location, step, arrays):
    path = write_segment(location, step, ["key"], arrays, 1.5, {"count": 3})
    group, segment = zarr.open_group(location.url, mode="r")[path], Segment.open(location, path)
    assert (segment.keys, segment.cpu_seconds, segment.about) == (["key"], 1.5, {"count": 3})
    for name, values in arrays.items():
        assert group[name][...].tolist() == segment.read(name).tolist() == values.tolist()


@pytest.mark.parametrize(("start", "stop"), [(0, 1), (326, 328), (327, 654), (5, 5), (699, 9000), (1, None)])
def test_any_rows_are_read_across_chunks(location, start, stop):
    segment = Segment.open(location, write_segment(location, "search", ["key"], LISTS, 0))
    assert sum(name.startswith("leaves/c") for name in segment.files) == 3
    np.testing.assert_array_equal(segment.read("leaves", start, stop), LISTS["leaves"][start:stop])


def test_any_flipped_bit_or_missing_file_is_refused_by_name(location, tmp_path):
    path = write_segment(location, "search", ["key"], LISTS, 0)
    for file in files_of(tmp_path, path):
        content = file.read_bytes()
        for bit in np.random.default_rng(1).integers(8 * len(content), size=12):
            flipped = bytearray(content)
            flipped[bit // 8] ^= 1 << bit % 8
            file.write_bytes(flipped)
            with pytest.raises(DamagedStoreError, match=f"{file} fails its checksum"):
                Segment.open(location, path).read_all()
        file.unlink()
        with pytest.raises(DamagedStoreError, match=f"{file} is missing"):
            Segment.open(location, path).read_all()
        file.write_bytes(content)


def test_a_segment_without_its_marker_is_not_there(location, tmp_path):
    path = write_segment(location, "leaves", ["key"], NAMES, 0)
    assert "key" in Inventory(location)
    (tmp_path / "store" / path / "zarr.json").unlink()
    assert "key" not in Inventory(location)


def test_the_later_of_two_segments_counts_whatever_the_files_dates(location, tmp_path):
    paths = [write_segment(location, "search", ["key"], LISTS, 0) for _ in range(4)]
    for path in reversed(paths):
        (tmp_path / "store" / path / "zarr.json").touch()
    assert Inventory(location)["key"].segment == paths[-1]


def test_in_a_large_store_the_listing_shows_a_rewritten_chunk_and_verify_finds_the_rest(
    location, tmp_path, large
):
    rewritten, rotten = (write_segment(location, "leaves", [key], NAMES, 0) for key in "ab")
    for path in (rewritten, rotten):
        chunk, *_, marker = files_of(tmp_path, path)
        chunk.write_bytes(bytes(chunk.stat().st_size))
        later = marker.stat().st_mtime + 60
        os.utime(chunk if path == rewritten else marker, (later, later))
    assert Inventory(location).damage == [rewritten]
    assert Inventory(location, verify=True).damage == [rotten]


def test_a_copied_store_is_read_through_only_once(location, tmp_path, large, monkeypatch):
    path = write_segment(location, "leaves", ["key"], NAMES, 0)
    chunk = files_of(tmp_path, path)[0]
    time.sleep(0.02)  # A file's time moves in ticks.
    chunk.write_bytes(chunk.read_bytes())
    read, read_many = [], Location.read_many
    monkeypatch.setattr(
        Location, "read_many", lambda self, names: read.extend(names) or read_many(self, names)
    )
    assert all("key" in Inventory(location) for _ in range(3))
    assert sum(name.endswith("/c.0") for name in read) == 1


def test_the_manuals_example_reads_a_store_with_zarr_alone(undisturbed, expected, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "store.md").read_text()
    monkeypatch.chdir(undisturbed)
    exec(manual.partition("```python")[2].partition("```")[0], {})
    assert capsys.readouterr().out == "{query} + {shelfmark}\n".format(**expected["matches"].iloc[0])
    steps = (step for name, step in STEPS.items() if name != "manifest")  # ImageRecord documents that one.
    declared = [name for step in steps for name, array in step.arrays.items() if array.dimensions]
    assert [name for name in (*STEPS, *declared) if f"`{name}`" not in manual] == []
