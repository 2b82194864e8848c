"""The copies of a run's rows on a machine's own disk."""

import resource
import shutil
import tempfile

import locket
import numpy as np
import pytest

from gdask.errors import GdaskError
from gdask.evidence.edges.packing import pack_edges
from gdask.results.reader import RunReader
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import write_segment


@pytest.fixture
def leaves(undisturbed, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return RunReader(Location.of(undisturbed / "store")).leaves


def test_a_new_copy_sweeps_away_the_abandoned_and_spares_those_in_use(leaves, tmp_path):
    for name in ("abandoned", "busy"):
        (tmp_path / f"gdask-copies-{name}").mkdir()
        (tmp_path / f"gdask-copies-{name}" / "1.user").touch()
    (tmp_path / "gdask-demo").mkdir()
    with locket.lock_file(str(tmp_path / "gdask-copies-busy" / "1.user")):
        LocalCache("new").rows(leaves)
    assert {each.name for each in tmp_path.iterdir()} == {
        "gdask-copies-busy",
        "gdask-copies-new",
        "gdask-demo",
    }


def test_a_copy_that_does_not_fit_says_so_and_one_that_has_gone_is_made_again(leaves):
    copies, limits = LocalCache("mine"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        with pytest.raises(GdaskError, match=r"File too large\. Set TMPDIR"):
            copies.rows(leaves)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    for _ in range(2):
        np.testing.assert_equal(copies.rows(leaves), leaves.rows(np.arange(len(leaves))))
        copies.remove()


@pytest.mark.parametrize("points", [0, 3000])
def test_a_segment_is_fetched_once_on_a_machine(points, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    location, arrays = Location.of(tmp_path / "store"), pack_edges([None, None])
    arrays["points"] = np.random.default_rng(0).integers(-99, 99, (points, arrays["points"].shape[1]))
    path = write_segment(location, "edges", ["a", "b"], arrays, 0)
    np.testing.assert_equal(LocalCache("mine").segment(location, path), arrays)
    shutil.rmtree(tmp_path / "store")
    np.testing.assert_equal(LocalCache("mine").segment(location, path), arrays)
