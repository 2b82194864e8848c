"""Workers and drivers that die, and images that kill them."""

import json
import os
import shutil
import signal

import pytest

from gdask.store.location import Location
from gdask.store.status import status
from tests.faults.fixtures import SET, assert_same, done_twice, markers, tables
from tests.faults.processes import Program, wait_until

# A step of each stage, and how many of its segments are to be finished first.
MOMENTS = {
    "prepare": ("prepare", 4),
    "fit": ("augment", 2),
    "describe": ("describe", 2),
    "compare": ("compare", 0),
    "group": ("group", 0),
}


def test_a_driver_killed_in_each_stage_resumes_without_redoing_a_segment(trial, expected):
    moments = {"catalogue": ("request.json", 0), **MOMENTS, "publishing": ("current.json", 0)}
    for stage, (step, after) in moments.items():
        trial.trap(step, "kill the driver", after)
        assert trial.run().wait() == -signal.SIGKILL, stage
        trial.remote.settle()
        state = status(Location.of(trial.store))
        assert (state["complete"], state["run"]) == (False, None)
        assert len(list(trial.remote.workers.tmp.glob("gdask-*"))) <= 2  # at most one for each process
    trial.run().succeeds()
    assert_same(tables(trial.store), expected)
    assert done_twice(trial.store) == []
    assert trial.read() == sorted(image.name for image in trial.images.iterdir())
    assert not list(trial.store.glob("*.lease"))


def test_a_worker_killed_in_each_stage_does_not_stop_the_run(trial, expected):
    (step, after), *later = MOMENTS.values()
    trial.trap(step, "hold", after)
    driver, killed = trial.run(), []
    for moment in [*later, None]:
        wait_until(lambda: trial.holder() not in (None, *killed) or driver.process.exitcode is not None)
        killed.append(trial.holder())
        if moment:
            trial.trap(moment[0], "hold", moment[1])
        os.kill(killed[-1], signal.SIGKILL)
    driver.succeeds()
    assert_same(tables(trial.store), expected)


def add_copies(trial, *names):
    for number, name in enumerate(names):
        shutil.copy(min(trial.images.iterdir()), trial.images / name)
        with trial.source.open("a") as catalogue:
            catalogue.write(f"images/{name},ALD 1.1{number},recto,Aldermere\n")


def test_images_that_crash_or_exhaust_a_worker_are_set_aside_and_no_other(trial, expected):
    add_copies(trial, "crasher.jpg", "glutton.jpg")
    trial.run().succeeds()
    found = tables(trial.store)
    bad = found["images"]["status"] == "failed"
    assert list(found["images"].loc[bad, "image"]) == ["images/crasher.jpg", "images/glutton.jpg"]
    assert found["images"].loc[bad, "reason"].str.contains("crashes its worker or exhausts its memory").all()
    assert_same(found | {"images": found["images"][~bad].reset_index(drop=True)}, expected)
    assert "exceeded 95% memory" in trial.remote.workers.log

    trial.read()
    trial.run().succeeds()
    assert trial.read() == []


def test_a_crash_in_a_large_batch_is_tracked_down_without_a_segment_for_each_image(trial):
    names = [f"{number:03}{'crasher' * (number == 100)}.jpg" for number in range(320)]
    for name in names:
        (trial.images / name).write_text("quick to refuse")
    trial.source.write_text("image,shelfmark\n" + "".join(f"images/{name},A {name[:3]}\n" for name in names))
    trial.run().succeeds()
    images = tables(trial.store)["images"]
    assert len(images) == len(names)
    assert list(images.loc[images["reason"].str.contains("crashes"), "image"]) == ["images/100crasher.jpg"]
    assert len(markers(trial.store)) < len(names) / 4


def test_a_crowd_of_crashes_in_a_new_store_is_blamed_on_the_workers(trial):
    trial.source.write_text("image,shelfmark,side,library\n")
    add_copies(trial, "crasher1.jpg", "crasher2.jpg")
    assert "Workers keep dying in the stage prepare" in trial.run().fails(1)
    assert markers(trial.store) == {}


def test_ctrl_c_while_the_workers_start_stops_the_run_quietly(trial):
    command = ["gdask", "run", trial.source, trial.store, "--workers", 1, *SET]
    with Program(command, trial.folder / "local") as driver:
        wait_until(lambda: len(driver.family()) >= 3)  # with multiprocessing's tracker
        os.killpg(driver.process.pid, signal.SIGINT)
        assert driver.wait() == 130
        wait_until(lambda: not driver.family())
    assert "Traceback" not in driver.log


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "SIGKILL"])
def test_a_stopped_local_run_leaves_no_process_and_no_copies(trial, expected, stop):
    trial.finished()
    shutil.rmtree(trial.store / "group")
    trial.trap("group", "hold")
    command = ["gdask", "run", trial.source, trial.store, "--workers", 1, *SET]
    preload = {"DASK_DISTRIBUTED__WORKER__PRELOAD": json.dumps(["tests.faults.traps"])}
    with Program(command, trial.folder / "local", preload) as driver:
        wait_until(lambda: trial.holder() or driver.process.poll() is not None)
        assert trial.holder() in [each.pid for each in driver.family()], driver.log
        assert list(driver.tmp.glob("gdask-*"))
        (os.killpg if stop == signal.SIGINT else os.kill)(driver.process.pid, stop)
        assert driver.wait() == (130 if stop == signal.SIGINT else -stop)
        wait_until(lambda: not driver.family())
        assert not list(trial.store.glob("group/*/zarr.json"))  # Nothing waited for the held task to end.
        assert "Traceback" not in driver.log
    if stop == signal.SIGINT:
        assert not list(driver.tmp.glob("gdask-*"))
    trial.run().succeeds()
    assert_same(tables(trial.store), expected)
    if stop == signal.SIGKILL:  # What it has left goes as soon as anything makes a copy on that machine.
        image = min(trial.images.iterdir())
        trial.gdask("query", trial.store, "--image", image, TMPDIR=str(driver.tmp)).succeeds()
        assert not list(driver.tmp.glob("gdask-*"))
