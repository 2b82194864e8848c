"""Fixtures that all tests share. The costly ones are built once for all pytest-xdist workers."""

import logging
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

import gdask
from gdask.demo.collection import draw_collection
from gdask.pipeline.execution.cluster import Cluster
from tests.session_cache import built_once

pytest_plugins = ["tests.s3", "tests.faults.fixtures", "tests.mixed"]

# The leaves of each manuscript of the shared collection.
MANUSCRIPTS = (4, 3, 3, 2, 2, *[1] * 8)
# For tests of the plumbing, where accuracy does not matter.
QUICK = gdask.Config().overridden(["method.words=16"])

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_temporary_folder(tmp_path_factory):
    """For this process and those that it starts, since gdask sweeps away the caches that others have left."""
    folder = str(tmp_path_factory.mktemp("tmp"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", folder)
        patch.setattr(tempfile, "tempdir", folder)
        yield


@pytest.fixture
def caplog(caplog):
    """A running cluster silences every handler on Dask's logger, and pytest puts its own there."""
    caplog.handler.setLevel(logging.NOTSET)
    return caplog


@pytest.fixture(scope="session")
def shared():
    """The folder of real sample data, which is not part of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the sample data in ../shared")
    return folder


@pytest.fixture(scope="session")
def client():
    """One real cluster of two processes, shared by the tests that do it no harm."""
    with Cluster(None, 2, print) as cluster:
        yield cluster.connect()


@pytest.fixture(scope="session")
def demo_collection(tmp_path_factory):
    """A folder with catalogue.csv, joins.csv, truth.csv and images/."""
    return built_once(tmp_path_factory, "collection", lambda folder: draw_collection(folder, MANUSCRIPTS))


@pytest.fixture(scope="session")
def demo_store(demo_collection, client, tmp_path_factory):
    """A finished run with the default settings. A test that changes it takes a copy."""
    catalogue = demo_collection / "catalogue.csv"
    return built_once(tmp_path_factory, "store", lambda store: gdask.run(catalogue, store, client=client))
