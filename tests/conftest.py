from pathlib import Path

import pytest
from hypothesis import settings

import gdask
from gdask.demo.collection import draw_collection
from gdask.pipeline.execution.cluster import Cluster

pytest_plugins = ["tests.s3", "tests.faults.fixtures"]

# The leaves of each manuscript of the shared collection.
MANUSCRIPTS = (4, 3, 3, 2, 2, *[1] * 8)
# For tests of the plumbing, where accuracy does not matter.
QUICK = gdask.Config().overridden(["method.words=16"])

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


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
    folder = tmp_path_factory.mktemp("collection")
    draw_collection(folder, MANUSCRIPTS)
    return folder


@pytest.fixture(scope="session")
def demo_store(demo_collection, client, tmp_path_factory):
    """A finished run with the default settings. A test that changes it takes a copy."""
    store = tmp_path_factory.mktemp("store")
    gdask.run(demo_collection / "catalogue.csv", store, client=client)
    return store
