import shutil

import numpy as np
import pytest

from gdask.errors import DamagedStoreError, InputError
from gdask.store import leases
from gdask.store.clean import clean
from gdask.store.location import Location
from gdask.store.root import create_store
from gdask.store.segments import write_segment
from gdask.store.status import status
from tests.faults.processes import wait_until


@pytest.fixture(params=["disk", "s3"])
def location(request, tmp_path):
    place = request.getfixturevalue("bucket") if request.param == "s3" else tmp_path
    create_store(location := Location.of(f"{place}/store"))
    return location


def test_before_any_run_has_finished_clean_takes_only_what_is_unfinished(location):
    write_segment(location, "model", ["key"], {"words": np.arange(9)}, 0)
    location.write("notes/mine.txt", b"not gdask's")
    before = set(location.listing())
    location.write_many({"prepare/abc/ink/c.0": b"12345", "progress.json.0a.partial": b""})
    assert status(location) == {"complete": False, "run": None, "images": {}, "stages": {}}
    assert clean(location) == (1, 5)
    assert set(location.listing()) == before


def test_a_run_keeps_clean_out_for_as_long_as_it_renews_its_lease(location, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.1)
    with leases.running(location, pytest.fail) as name:
        first = location.children()[name].changed
        wait_until(lambda: location.children()[name].changed != first)
        with pytest.raises(InputError, match="a run is under way"):
            clean(location)
    assert clean(location) == (0, 0)


def test_the_lease_of_a_run_on_another_machine_holds_until_it_lapses(location, monkeypatch):
    lease = "run-elsewhere-99999999-00.lease"

    def age_by_the_stores_clock():
        location.write("clock", b"")
        entries = location.children()
        return entries["clock"].changed - entries[lease].changed

    location.write(lease, b"")
    with pytest.raises(InputError, match="a run is under way"):
        clean(location)
    monkeypatch.setattr(leases, "LAPSE_SECONDS", 0.05)
    wait_until(lambda: age_by_the_stores_clock() > leases.LAPSE_SECONDS)
    clean(location)
    assert not any(name.endswith(".lease") for name in location.children())


def test_a_place_without_a_store_is_left_alone(tmp_path):
    for action in (status, clean):
        with pytest.raises(InputError, match="there is no store here"):
            action(Location.of(tmp_path / "absent"))
    assert list(tmp_path.iterdir()) == []


def test_a_half_copied_store_names_what_it_lacks(demo_store, tmp_path):
    copy = shutil.copytree(demo_store, tmp_path / "store")
    assert status(Location.of(copy))["complete"]
    gone, short = next(copy.glob("prepare/*/previews/c.0")), next(copy.glob("compare/*/scores/c.0.0"))
    marker = next(copy.glob("joins/*/zarr.json"))
    gone.unlink()
    short.write_bytes(short.read_bytes()[:-1])
    shutil.rmtree(marker.parent)
    with pytest.raises(DamagedStoreError, match="3 files missing or cut short") as failure:
        status(Location.of(copy))
    assert all(str(path.relative_to(copy)) in str(failure.value) for path in (gone, short, marker))
