"""Damage, a full disk, and several parties at one store."""

import os
import resource
import shutil
import signal

import pytest

import gdask
from gdask.errors import DamagedStoreError
from gdask.store.clean import clean
from gdask.store.location import Location
from gdask.store.manifest import Manifest
from gdask.store.status import status
from tests.faults.fixtures import CHEAP, assert_same, done_twice, markers, tables
from tests.faults.processes import wait_until


def flip(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 4
    file.write_bytes(content)


def paths_of(store):
    return Manifest.require(Location.of(store)).run.paths


def chunk_of(store, segment):
    return max((store / segment).glob("*/c.*"), key=lambda file: file.stat().st_size)


@pytest.mark.parametrize("harm", [flip, os.remove], ids=["flipped", "deleted"])
def test_a_damaged_chunk_is_refused_by_name_and_the_next_run_repairs_it(trial, expected, harm):
    trial.finished()
    paths = paths_of(trial.store)
    chunk = trial.store / paths.compare[0] / "scores/c.0.0"
    harm(chunk)
    with pytest.raises(DamagedStoreError, match=str(chunk)):
        tables(trial.store)
    others = [paths.prepare[0], paths.model, paths.describe[0], paths.leaves, paths.group[0], paths.joins]
    for segment in others:
        harm(chunk_of(trial.store, segment))
    for name in ("current.json", "progress.json", "zarr.json", "group/zarr.json"):
        harm(trial.store / name)

    log = trial.run().succeeds()

    assert all(f"{segment} is damaged" in log for segment in [paths.compare[0], *others])
    assert len(trial.read()) == 1
    assert_same(tables(trial.store), expected)


def test_damage_and_removal_during_a_run_are_repaired_by_that_run(trial, expected):
    trial.finished()
    paths = paths_of(trial.store)
    shutil.rmtree(trial.store / "measure")
    driver = trial.held("measure", "--set", "compare.top=399")
    flip(trial.store / paths.describe[0] / "thumbnails/zarr.json")
    shutil.rmtree(trial.store / paths.prepare[-1])  # Nothing reads it now, but the manifest would name it.
    trial.release()
    log = driver.succeeds()
    assert f"{paths.describe[0]} is damaged" in log
    assert paths_of(trial.store).all() <= set(markers(trial.store))
    assert_same(tables(trial.store), expected)


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_stops_the_run_with_its_cause_and_the_same_command_resumes(trial, expected):
    trial.finished()
    for step in ("model", "dictionary", "augment"):
        shutil.rmtree(trial.store / step)
    shutil.rmtree(trial.store / paths_of(trial.store).prepare[0])
    before = set(trial.store.glob("prepare/*"))
    trial.remote.client.run(limit_files, 5000)
    try:
        log = trial.run().fails(1)
    finally:
        trial.remote.client.run(limit_files, resource.RLIM_INFINITY)
    assert f"{trial.store}: File too large. Mend that, and repeat the command." in log
    assert set(trial.store.glob("prepare/*")) == before
    trial.run().succeeds()
    assert_same(tables(trial.store), expected)


def test_two_runs_that_start_together_both_finish(trial, expected):
    first, second = trial.run(), trial.run()
    assert "Another run may be at work" in first.succeeds() + second.succeeds()
    assert_same(tables(trial.store), expected)
    clean(Location.of(trial.store))
    assert done_twice(trial.store) == []
    assert_same(tables(trial.store), expected)


def test_during_a_run_readers_see_the_last_whole_results_and_clean_takes_nothing(trial, expected):
    trial.finished()
    location, earlier = Location.of(trial.store), gdask.open(trial.store)
    driver = trial.held("joins", "--set", "compare.top=2")

    state = status(location)
    assert (state["complete"], state["run"]) == (False, earlier.run)
    assert_same(tables(trial.store), expected)
    files = set(trial.store.rglob("*"))
    assert "a run is under way" in trial.gdask("clean", trial.store).fails(2)
    assert set(trial.store.rglob("*")) == files

    # Once it is killed, clean frees what is superseded and spares what the run would go on with.
    os.kill(driver.process.pid, signal.SIGKILL)
    driver.wait()
    trial.release()
    trial.remote.settle()
    assert clean(location)[0] > 0
    assert_same(tables(trial.store), expected)
    kept = set(markers(trial.store))
    trial.run("--set", "compare.top=2").succeeds()
    assert sorted(path.partition("/")[0] for path in set(markers(trial.store)) - kept) == [
        "changes",
        "manifest",
        "self_check",
    ]
    assert gdask.open(trial.store).table("matches")["rank"].max() == 2
    assert earlier.table("matches").equals(expected["matches"])


def test_a_run_waits_for_a_clean_that_would_take_what_it_needs(trial, expected):
    trial.finished()
    trial.run("--set", "compare.top=2").succeeds()
    superseded = set(markers(trial.store)) - paths_of(trial.store).all()
    trial.trap("removal", "hold")
    cleaner = trial.gdask("clean", trial.store)
    wait_until(trial.holder)
    driver = trial.run("--set", f"compare.top={CHEAP.compare.top}")
    wait_until(lambda: "Waiting for `gdask clean`" in driver.log)
    trial.release()
    cleaner.succeeds()
    assert "damaged" not in driver.succeeds()
    assert not superseded & paths_of(trial.store).all()
    assert_same(tables(trial.store), expected)
