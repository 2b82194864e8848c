"""A tiny collection, its undisturbed results, and a cluster of separate processes that may be harmed."""

import json
import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

import pandas as pd
import pytest
from distributed import Client

import gdask
from gdask.demo.collection import draw_collection
from tests.faults.processes import FORKING, PRELOAD_NANNY, ROOT, Driver, Program, wait_until
from tests.faults.relay import Relay
from tests.faults.traps import ARENA, WORKER_BYTES
from tests.programs import free_port
from tests.s3 import S3Server
from tests.session_cache import built_once

# Six leaves, of which the model sees four, so that it is kept when the collection changes a little.
MANUSCRIPTS = (3, 2, 1)
SETTINGS = ["method.words=16", "method.sample=4"]
CHEAP = gdask.Config().overridden(SETTINGS)
SET = [word for setting in SETTINGS for word in ("--set", setting)]
TABLES = ("images", "pieces", "matches", "groups", "joins", "discoveries")


def tables(store):
    results = gdask.open(store)
    return {name: results.table(name) for name in TABLES}


def assert_same(ours, theirs):
    for name in TABLES:
        pd.testing.assert_frame_equal(ours[name], theirs[name], check_exact=True, obj=name)


def markers(store):
    """Each finished segment's attributes, read without gdask."""
    files = store.glob("*/*/zarr.json")
    return {
        f"{file.parts[-3]}/{file.parts[-2]}": json.loads(file.read_text())["attributes"] for file in files
    }


def done_twice(store):
    counts = Counter(key for marker in markers(store).values() for key in marker["keys"])
    return [key for key, count in counts.items() if count > 1]


@pytest.fixture(scope="session")
def undisturbed(client, tmp_path_factory):
    """A folder with the tiny collection and its store, from an ordinary local cluster."""

    def build(folder):
        gdask.run(draw_collection(folder, MANUSCRIPTS), folder / "store", CHEAP, client=client)

    return built_once(tmp_path_factory, "undisturbed", build)


@pytest.fixture(scope="session")
def expected(undisturbed):
    found = tables(undisturbed / "store")
    assert all(len(table) for table in found.values())
    return found


@dataclass
class Remote:
    address: str
    client: Client
    scheduler: Program
    workers: Program
    # The workers reach this server only through the relay. Tests that need it start it.
    s3: S3Server
    relay: Relay
    environment: dict

    def settle(self):
        """Until both workers are there, and have nothing to do."""

        def is_settled():
            busy = self.client.run(lambda dask_worker: len(dask_worker.state.tasks), on_error="ignore")
            return list(busy.values()) == [0, 0]

        wait_until(is_settled)


def start_scheduler(folder):
    port = free_port()
    command = ["dask", "scheduler", "--host", "127.0.0.1", "--port", port]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    return Program(
        command, folder, {"DASK_CONFIG": str(ROOT / "deploy/dask.yaml")}
    ), f"tcp://127.0.0.1:{port}"


def start_workers(address, folder, *options, environment=None):
    command = ["dask", "worker", address, "--host", "127.0.0.1", "--nthreads", 1, *options]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    return Program(command, folder, {"DASK_CONFIG": str(ROOT / "deploy/dask.yaml")} | (environment or {}))


@pytest.fixture(scope="session")
def remote(tmp_path_factory):
    """`dask scheduler`, and `dask worker` with two processes, in folders of their own."""
    folder = tmp_path_factory.mktemp("remote")
    with ExitStack() as stack:
        s3 = S3Server(folder)
        stack.callback(s3.stop)
        relay = stack.enter_context(Relay(s3.port))
        environment = s3.environment | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{relay.port}"}
        del environment["FSSPEC_S3_ENDPOINT_URL"]
        environment["AWS_MAX_ATTEMPTS"] = "1"  # So that a short outage outlasts botocore's own patience.
        scheduler, address = start_scheduler(folder / "scheduler")
        stack.enter_context(scheduler)
        options = ["--nworkers", 2, "--memory-limit", WORKER_BYTES, "--preload", "tests.faults.traps"]
        options += ["--preload-nanny", PRELOAD_NANNY]
        workers = start_workers(address, folder / "workers", *options, environment=environment | FORKING)
        stack.enter_context(workers)
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        yield Remote(address, client, scheduler, workers, s3, relay, environment)


class Trial:
    """A copy of the tiny collection, and a place for its store, where traps work."""

    def __init__(self, folder, undisturbed, remote):
        self.folder, self.remote, self._undisturbed, self.drivers = folder, remote, undisturbed, []
        self.images = shutil.copytree(undisturbed / "images", folder / ARENA / "images")
        self.source = shutil.copy(undisturbed / "catalogue.csv", folder / ARENA / "catalogue.csv")
        self.store = folder / ARENA / "store"

    def finished(self):
        """Begin with the undisturbed run's store."""
        shutil.copytree(self._undisturbed / "store", self.store)
        for marker in self.store.glob("*/*/zarr.json"):
            marker.touch()  # Or a run would write it anew, and spring the trap.

    def gdask(self, *arguments, **environment):
        self.drivers.append(Driver(arguments, self.folder, self.remote.environment | environment))
        return self.drivers[-1]

    def run(self, *options, source=None, store=None, **environment):
        places = source or self.source, store or self.store
        return self.gdask("run", *places, "--scheduler", self.remote.address, *SET, *options, **environment)

    def trap(self, step, action, after=0):
        """Springs once, on a segment of the step, when `after` of them are finished."""
        (self.folder / "draft").write_text(json.dumps({"step": step, "after": after, "action": action}))
        (self.folder / "draft").rename(self.folder / "trap")

    def holder(self):
        """The id of the process that the trap holds, until it is released."""
        text = (self.folder / "sprung").read_text() if (self.folder / "sprung").exists() else ""
        return int(text) if text.isdecimal() else None

    def held(self, step, *options):
        """A run that has got as far as the step, and waits there."""
        self.trap(step, "hold")
        driver = self.run(*options)
        wait_until(lambda: self.holder() or driver.process.exitcode is not None)
        assert self.holder(), driver.log
        return driver

    def release(self):
        (self.folder / "sprung").unlink(missing_ok=True)

    def read(self):
        """The photographs that were opened since the last call."""
        log = self.folder / "read"
        names = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return sorted(names)


@pytest.fixture
def trial(tmp_path, undisturbed, remote):
    remote.settle()
    trial = Trial(tmp_path, undisturbed, remote)
    yield trial
    trial.release()
    remote.relay.refuses = lambda data: False
    for driver in trial.drivers:
        driver.process.kill()
