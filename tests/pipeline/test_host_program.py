"""gdask inside a user's program, on the user's own workers."""

import os

import cv2
import dask
import pandas as pd
from distributed import Client
from threadpoolctl import threadpool_info, threadpool_limits

import gdask
from gdask.pipeline.execution.cluster import LOCAL_SETTINGS, Cluster
from gdask.pipeline.execution.worker_limits import limited_for_task
from tests.conftest import QUICK


def thread_counts():
    return {"opencv": cv2.getNumThreads()} | {
        each["filepath"]: each["num_threads"] for each in threadpool_info()
    }


def with_three_threads():
    cv2.setNumThreads(3)
    threadpool_limits(3)
    return thread_counts()


def test_a_task_has_one_thread_until_the_last_that_overlaps_it_ends():
    threads = cv2.getNumThreads()
    with threadpool_limits(3):
        before = with_three_threads()
        with limited_for_task():
            with limited_for_task():
                assert set(thread_counts().values()) == {1}
            assert set(thread_counts().values()) == {1}
        assert thread_counts() == before
    cv2.setNumThreads(threads)


def test_a_run_leaves_the_workers_threads_as_they_were(demo_collection, tmp_path):
    catalogue = pd.read_csv(demo_collection / "catalogue.csv").head(3)
    catalogue["image"] = [demo_collection / image for image in catalogue["image"]]
    catalogue.to_csv(tmp_path / "catalogue.csv", index=False)
    threads = cv2.getNumThreads()
    with (
        dask.config.set(LOCAL_SETTINGS),
        Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None) as client,
        threadpool_limits(3),
    ):
        before = client.submit(with_three_threads).result()
        gdask.run(tmp_path / "catalogue.csv", tmp_path / "store", QUICK, client=client)
        assert client.submit(thread_counts).result().items() >= before.items()
    cv2.setNumThreads(threads)


def test_a_local_cluster_leaves_the_environment_as_it_was(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)
    before = dict(os.environ)
    with Cluster(None, 1, print) as cluster:
        cluster.connect()
    assert dict(os.environ) == before
