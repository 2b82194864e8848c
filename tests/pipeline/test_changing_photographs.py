"""Photographs that are not what their listing says. Only the prepare stage is run."""

import os
import threading

import pytest

from gdask.errors import GdaskError
from gdask.images.decode import decode
from gdask.pipeline.execution import python_versions
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.progress import Log
from gdask.pipeline.run import started_job
from gdask.pipeline.stages.catalogue import Request, plan_run
from gdask.pipeline.stages.prepare import prepare_images
from gdask.store.location import Location
from gdask.store.root import create_store
from tests.catalogue.files import encoded, picture
from tests.catalogue.web import Site, manifest

# Of one size, since nothing is compressed.
OLD, NEW, SIGN = (encoded(picture(seed=seed), "BMP") for seed in range(3))


@pytest.fixture
def prepare(client, tmp_path, caplog):
    caplog.set_level("INFO", "gdask")
    create_store(location := Location.of(tmp_path / "store"))

    def prepared(source, after_listing=lambda: None, verify=False, retry_failed=False):
        plan = plan_run(Request(str(source)), location)
        after_listing()
        caplog.clear()
        with started_job(location, plan, Cluster(client, None, print), Log(), verify) as job:
            return prepare_images(job, plan.catalogue, {}, retry_failed).images

    return prepared


@pytest.fixture
def scan(tmp_path):
    (path := tmp_path / "scans" / "A_1.bmp").parent.mkdir()
    put(path, OLD, 1)
    return path


def put(path, data, time):
    path.write_bytes(data)
    os.utime(path, (time, time))


def test_a_photograph_replaced_during_a_run_is_noticed_and_not_remembered(prepare, scan, caplog):
    assert prepare(scan.parent, lambda: put(scan, NEW, 2))["digest"][0] == decode(NEW).digest
    assert "1 photograph changed during this run" in caplog.text
    put(scan, OLD, 1)
    assert prepare(scan.parent)["digest"][0] == decode(OLD).digest
    assert "changed" not in caplog.text


def test_verify_finds_a_replacement_of_the_same_size_and_time(prepare, scan, caplog):
    put(scan.with_name("A_2.bmp"), SIGN, 1)
    prepare(scan.parent)
    put(scan, NEW, 1)
    assert prepare(scan.parent)["digest"][0] == decode(OLD).digest
    assert prepare(scan.parent, verify=True)["digest"][0] == decode(NEW).digest
    assert "1 photograph changed with no new size or time" in caplog.text
    assert prepare(scan.parent)["digest"][0] == decode(NEW).digest


def test_a_servers_placeholder_is_set_aside_until_it_is_asked_for_again(prepare, caplog):
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        pictures = [(OLD,), (SIGN, NEW), (SIGN,), (SIGN,), (SIGN,)]
        images = {f"{n}r": site.put(f"/{n}.png", *each) for n, each in enumerate(pictures)}
        source = site.put("/m", manifest(3, "A", images))
        first = prepare(source)
        assert "Skipped 4 images, since the server sent one picture for many" in caplog.text
        again = prepare(source, retry_failed=True)
        site.shutdown()
    assert (first["status"] == "skipped").tolist() == [False, True, True, True, True]
    assert again["digest"].tolist() == [decode(OLD).digest, decode(NEW).digest, "", "", ""]
    assert site.requests.count("/0.png") == 1


def test_another_python_is_named_before_any_work(client, monkeypatch):
    monkeypatch.setattr(python_versions, "OWN", "3.9")
    with pytest.raises(GdaskError, match=r"has Python 3\.\d+, and this is 3\.9"):
        Cluster(client, None, print).connect()
