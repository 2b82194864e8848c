"""Clusters that the user brings, and where a local one listens."""

import os
import re
import shutil
import signal
import threading
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import Client

from tests.catalogue.web import Reply, Site, manifest
from tests.faults.fixtures import SET, assert_same, markers, start_scheduler, start_workers, tables
from tests.faults.processes import wait_until


def test_a_local_cluster_listens_on_loopback_alone(client):
    for pid in (os.getpid(), *client.run(os.getpid).values()):
        sockets = psutil.Process(pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that differs between processes")
def test_paths_that_the_workers_cannot_see_are_named_before_starting(trial):
    log = trial.run(source="/proc/self/cwd/arena/catalogue.csv").fails(2)
    assert re.search(r"/proc/self/cwd/arena/images/\S+: a worker on .* cannot see this file.* Mount it", log)
    # A folder of the same name on the workers' own disk will not do.
    shutil.copytree(trial.store, trial.remote.workers.tmp.parent / "mine")
    assert "cannot see this store" in trial.run(store="/proc/self/cwd/mine").fails(2)
    assert trial.read() == []


def test_unfit_workers_are_named_whenever_they_come_and_a_lost_scheduler_ends_the_run(trial):
    installed = trial.folder / "site" / "gdask-0.0.1.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: gdask\nVersion: 0.0.1\n")
    (installed.parent / "cv2.py").write_text("raise ImportError('libGL is missing')")
    scheduler, address = start_scheduler(trial.folder / "scheduler")
    command = ["run", trial.source, trial.store, "--scheduler", address, *SET]
    with scheduler, Client(address, timeout=120, set_as_default=False) as client:
        driver = trial.gdask(*command)
        wait_until(lambda: "The cluster has no worker. Waiting for one." in driver.log)
        site = {"PYTHONPATH": str(installed.parent)}
        with start_workers(address, trial.folder / "worker", "--no-nanny", environment=site):
            assert "has gdask 0.0.1, and this is" in driver.fails(1)
            shutil.rmtree(installed)
            assert "cannot load gdask: libGL is missing" in trial.gdask(*command).fails(1)
            assert len(client.nthreads()) == 1
        wait_until(lambda: not client.nthreads())
        client.close()
        driver = trial.gdask(*command)
        wait_until(lambda: "Waiting for one." in driver.log)
    assert "The cluster has gone. Repeat the command" in driver.fails(1)
    assert markers(trial.store) == {}


def test_ctrl_c_takes_a_runs_tasks_off_the_users_cluster(trial):
    trial.finished()
    shutil.rmtree(trial.store / "group")
    driver = trial.held("group")
    os.kill(driver.process.pid, signal.SIGINT)
    driver.fails(130)
    wait_until(
        lambda: not trial.remote.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )
    assert not list(trial.remote.workers.tmp.glob("gdask-*"))
    assert not list(trial.store.glob("*.lease"))


@pytest.fixture
def site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site
        site.shutdown()


@pytest.mark.parametrize("limit", [1, 2])
def test_requests_to_a_host_are_limited_across_all_workers(trial, site, limit, monkeypatch):
    answer = site.answer

    def answer_once_the_limit_is_reached(path):
        wait_until(lambda: path == "/manifest" or len(site.requests) > limit)
        return answer(path)

    # The wait lets a slow machine reach the limit, and the delay gives a run the time to exceed it.
    monkeypatch.setattr(site, "answer", answer_once_the_limit_is_reached)
    images = {
        f"{number}r": site.put(f"/{number}.jpg", Reply(b"no picture", delay=0.4)) for number in range(6)
    }
    source = site.put("/manifest", manifest(3, "A 1", images))
    trial.run("--set", f"collection.requests_per_host={limit}", source=source).succeeds()
    assert sorted(site.requests) == sorted(["/manifest", *(f"/{number}.jpg" for number in range(6))])
    assert site.most_at_once() == limit


def test_a_web_source_that_is_away_replaces_no_results_and_later_gives_the_same(trial, site, expected):
    trial.finished()
    source = site.put("/catalogue.csv", trial.source.read_bytes())
    names = pd.read_csv(trial.source)["image"]
    for name in names:
        site.put(f"/{name}", Reply(status=403), (trial.images.parent / name).read_bytes())
    assert "images of the last run cannot be fetched now" in trial.run(source=source).fails(1)
    assert_same(tables(trial.store), expected)
    trial.run(source=source).succeeds()
    assert len(site.requests) == 2 + 2 * len(names)
    assert_same(tables(trial.store), expected)
