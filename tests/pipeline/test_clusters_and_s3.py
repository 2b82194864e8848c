"""Sources and stores in MinIO, with workers that share no folder with the driver."""

import io
import json
import re
import threading

import numpy as np
import pytest
import zarr
from PIL import Image
from s3fs import S3FileSystem

from tests.faults.fixtures import SET, assert_same, markers, tables
from tests.faults.processes import wait_until
from tests.faults.relay import Relay, request_line
from tests.s3 import S3Server
from tests.web.library import Site


@pytest.fixture
def s3_server(remote):
    """The `bucket` of these tests is on the server that the workers know."""
    remote.s3.start()
    return remote.s3


@pytest.fixture
def photographs(trial, s3_server):
    """The tiny collection in a bucket of its own."""
    bucket = s3_server.new_bucket()
    files = {f"{bucket}/images/{image.name}": image.read_bytes() for image in trial.images.iterdir()}
    s3_server.files().pipe(files | {f"{bucket}/catalogue.csv": trial.source.read_bytes()})
    return bucket


def allow_anyone(s3_server, bucket):
    name = bucket.removeprefix("s3://")
    statement = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"]}
    statement["Resource"] = [f"arn:aws:s3:::{name}", f"arn:aws:s3:::{name}/*"]
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    s3_server.files().call_s3("put_bucket_policy", Bucket=name, Policy=policy)


class Outages:
    """Answers 503 from the first request of each kind, until some request has been refused twice.

    Also lists the photographs that were fetched.
    """

    def __init__(self, **kinds):
        self.to_come = {name: re.compile(pattern.encode()) for name, pattern in kinds.items()}
        self.photographs = []
        self._refused = None  # the requests that the present outage has refused
        self._lock = threading.Lock()

    def __call__(self, data):
        with self._lock:
            for name in [name for name, pattern in self.to_come.items() if pattern.match(data)]:
                del self.to_come[name]
                self._refused = set()
            if self._refused is not None and re.match(rb"(GET|PUT|HEAD) /", data):
                line = request_line(data)
                self._refused = None if line in self._refused else self._refused | {line}
                return True
            self.photographs += re.findall(rb"^GET \S+/(\S+\.jpg) ", data)
            return False


def has_outlasted_s3fs(relay):
    """Whether a request has come more often than s3fs tries it. It tries a GET far more often."""
    counts = [count for line, count in relay.unanswered.copy().items() if line.startswith((b"PUT", b"HEAD"))]
    return max(counts, default=0) > S3FileSystem.retries


def assert_originals_come_from_the_bucket(site, trial, files, bucket):
    first, second = (
        each["cover"]["sides"][0] for each in site.data("browse", where="lines > 0")["holdings"][:2]
    )
    shown = Image.open(io.BytesIO(site.get(first["original"]).content))
    with Image.open(trial.images.parent / first["image"]) as photograph:
        assert np.abs(np.asarray(shown, float) - np.asarray(photograph.convert("RGB"))).mean() < 3
    kept = files.cat(url := f"{bucket}/{second['image']}")
    files.rm(url)
    assert [site.get(second[kind]).status_code for kind in ("original", "preview")] == [404, 200]
    files.pipe(url, kept)


def test_a_run_on_s3_outlasts_outages_leaks_no_secret_and_gives_the_same_results(
    trial, bucket, photographs, s3_server, expected
):
    store, source = f"{bucket}/store", f"{photographs}/catalogue.csv"
    outages = Outages(
        source=r"GET \S+/BRK\S+\.jpg", write=r"PUT \S+/model/\w+/", read=r"GET \S+/describe/\S+/c\."
    )
    trial.remote.relay.refuses = outages
    graphs = []
    with Relay(int(trial.remote.address.rpartition(":")[2])) as tap:
        tap.refuses = graphs.append
        command = ["run", source, store, "--scheduler", f"tcp://127.0.0.1:{tap.port}", *SET]
        driver = trial.gdask(*command)
        wait_until(lambda: len(outages.photographs) > 7 or driver.process.exitcode is not None)
        trial.remote.relay.unanswered.clear()
        s3_server.stop()
        wait_until(lambda: has_outlasted_s3fs(trial.remote.relay) or driver.process.exitcode is not None)
        s3_server.start()
        log = driver.succeeds()

    assert not outages.to_come
    files = s3_server.files()
    files.get(store, str(copy := trial.folder / "copy"), recursive=True)
    assert_same(tables(copy), expected)
    stored = b"".join(file.read_bytes() for file in copy.rglob("*") if file.is_file())
    # The manifest's text is compressed, so it is searched apart.
    manifest = zarr.open_group(copy, mode="r")[json.loads((copy / "current.json").read_text())["manifest"]]
    text = str([array[...].tolist() for _, array in manifest.arrays()])
    logs = log + trial.remote.workers.log + trial.remote.scheduler.log
    assert photographs in text
    assert photographs.encode() in b"".join(graphs)
    for secret in (s3_server.key, s3_server.secret):
        assert secret not in text + logs
        assert secret.encode() not in stored + b"".join(graphs)
    assert not list(trial.remote.workers.tmp.glob("gdask-*"))

    assert_originals_come_from_the_bucket(
        Site(store, trial.folder / "verdicts.sqlite"), trial, files, photographs
    )

    outages.photographs.clear()
    assert re.search("Removed [1-9]", trial.gdask("clean", store).succeeds())
    assert "Dashboard" not in trial.gdask("run", source, store).succeeds()
    assert outages.photographs == []
    assert not files.glob(f"{store}/survey/*/**")

    allow_anyone(s3_server, bucket)
    nobody = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
    assert "Unable to locate credentials" in trial.gdask("status", store, **nobody).fails(2)
    joins = trial.gdask("export", store, "joins", "-", FSSPEC_S3_ANON="true", **nobody).succeeds()
    assert expected["joins"]["join"][0] in joins


def test_an_image_that_keeps_failing_is_not_marked_for_good(trial, photographs, s3_server, expected):
    trial.finished()
    allow_anyone(s3_server, photographs)
    name = min(trial.images.iterdir()).name
    signed = []

    def refuses(data):
        signed.append(b"Authorization" in data)
        return re.match(rf"GET \S+/{name} ".encode(), data)

    trial.remote.relay.refuses = refuses
    source, anonymous = f"{photographs}/catalogue.csv", ("--set", "collection.anonymous=true")
    assert f"failed: images/{name}: cannot be fetched" in trial.run(*anonymous, source=source).succeeds()
    assert not any(signed)
    trial.remote.relay.refuses = outages = Outages()
    trial.run(source=source).succeeds()
    assert outages.photographs == [name.encode()]
    assert_same(tables(trial.store), expected)


def test_workers_that_know_another_server_say_so_before_starting(trial, bucket):
    other = S3Server(trial.folder)
    other.start()
    try:
        elsewhere = other.new_bucket()
        other.files().pipe(f"{elsewhere}/A_1_r.jpg", min(trial.images.iterdir()).read_bytes())
        store = trial.run(store=f"{elsewhere}/store", **other.environment).fails(2)
        source = trial.run(source=elsewhere, **other.environment).fails(2)
    finally:
        other.stop()
    assert re.search(f"{elsewhere}/store: a worker on .* cannot see this store. Give the workers", store)
    assert re.search(f"{elsewhere}/A_1_r.jpg: a worker on .* cannot see this file.* Give the workers", source)
    assert markers(trial.store) == {}
