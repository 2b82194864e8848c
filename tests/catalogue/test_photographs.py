import threading
import time
from contextlib import contextmanager
from email.utils import formatdate
from operator import call

import pytest

from gdask.catalogue import photographs
from gdask.catalogue.photographs import read_photograph, with_source
from gdask.errors import GdaskError, UnreadableImageError
from gdask.images import limits
from gdask.io.access import Access
from tests.catalogue.files import encoded, picture
from tests.catalogue.web import Reply
from tests.faults.processes import wait_until

PNG = encoded(picture())
OFFERED = [{"width": width, "height": width * 3 // 4} for width in (100, 200, 400)]


def failure_of(url):
    with pytest.raises(UnreadableImageError) as failure:
        read_photograph(url, Access())
    return failure.value


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("size", "facts", "width"),
    [
        ((400, 300), {}, 400),
        ((1600, 1200), {}, 400),
        ((1600, 1200), {"maxWidth": 250}, 250),
        ((300, 400), {"maxWidth": 200}, 150),
        ((1600, 1200), {"maxWidth": 1000, "maxHeight": 90}, 120),
        ((1600, 1200), {"maxArea": 30_000}, 200),
        ((1601, 1199), {"maxArea": 30_000}, 200),
        ((1600, 1200), {"level": 0, "sizes": OFFERED}, 400),
        ((1600, 1200), {"level": 0, "sizes": OFFERED, "maxWidth": 399}, 200),
    ],
)
def test_a_service_is_asked_for_what_is_needed_and_allowed(site, monkeypatch, version, size, facts, width):
    monkeypatch.setattr(limits, "MAX_KEPT_PIXELS", 120_000)
    photograph = read_photograph(site.service("/i", version, *size, **facts) + "/info.json", Access())
    assert photograph.pixels.shape[1] == width
    assert photograph.reduction == pytest.approx(size[0] / width, rel=0.01)
    assert len(site.requests) == 2
    assert size[0] == width or f"/full/{width}," in site.requests[1]


def test_what_the_manifest_said_does_for_a_service_without_its_description(site):
    url = site.service("/i", 3, 400, 300, maxWidth=200)
    site.put("/i/info.json", Reply(status=404))
    stated = "version=3&width=400&height=300&maxWidth=200"
    assert read_photograph(f"{url}/info.json#{stated}", Access()).pixels.shape == (150, 200, 3)


@pytest.mark.parametrize(("width", "dpi"), [(64, 400), (128, None)])
def test_the_resolution_of_an_image_that_a_service_has_scaled_is_unknown(site, width, dpi):
    url = site.service("/i", 3, width, width * 3 // 4, maxWidth=64)
    for size in ("max", "64,48"):
        site.put(f"/i/full/{size}/0/default.jpg", encoded(picture(), "JPEG", dpi=(400, 400)))
    assert read_photograph(f"{url}/info.json", Access()).dpi == dpi


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(site, as_date):
    wait = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
    earliest = time.monotonic() + 0.9
    url = site.put("/a.png", Reply(status=429, headers={"Retry-After": wait}), PNG)
    assert (read_photograph(url, Access()).pixels == picture()).all()
    assert site.spans[1][0] >= earliest


def test_a_host_that_asks_for_a_long_wait_is_left_alone_until_the_next_run(site):
    busy = site.put("/a.png", Reply(status=503, headers={"Retry-After": 3600}))
    for url in (busy, site.put("/b.png", PNG)):
        failure = failure_of(url)
        assert failure.transient
        assert "60 minutes" in str(failure)
    assert site.requests == ["/a.png"]


@pytest.mark.parametrize("hiccup", [Reply(status=502), Reply(PNG[:99], headers={"Content-Length": len(PNG)})])
def test_a_hiccup_is_retried_at_once(site, hiccup):
    assert (read_photograph(site.put("/a.png", hiccup, PNG), Access()).pixels == picture()).all()


@pytest.mark.parametrize(
    ("reply", "reason", "transient", "requests"),
    [
        (Reply(status=404), "HTTP 404", False, 1),
        (Reply(status=403), "HTTP 403", True, 1),
        (Reply(status=503), "HTTP 503", True, 4),
        (Reply(b"<!DOCTYPE html>Maintenance", headers={"Content-Type": "image/png"}), "HTML page", True, 1),
        (Reply(b""), "empty", True, 4),
        (Reply(PNG[:999]), "truncated", False, 1),
        (Reply(status=302, headers={"Location": "/a.png"}), "redirects", False, 11),
        (Reply(PNG, headers={"Content-Length": 5 << 30}), "larger than the limit", False, 1),
    ],
    ids=range(8),
)
def test_a_failure_says_whether_the_next_run_should_try_again(site, reply, reason, transient, requests):
    failure = failure_of(site.put("/a.png", reply))
    assert reason in str(failure)
    assert (failure.transient, len(site.requests)) == (transient, requests)


def test_a_server_or_a_file_that_is_away_is_a_transient_failure(site, tmp_path):
    url = site.put("/a.png", PNG)
    site.shutdown()
    site.server_close()
    assert failure_of(url).transient
    assert failure_of(str(tmp_path / "a.png")).transient


def test_object_storage_that_is_away_is_waited_for_with_patience(bucket, s3_server, monkeypatch, caplog):
    caplog.set_level("WARNING", "gdask")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    s3_server.files().pipe(url := f"{bucket}/a.png", PNG)
    with pytest.raises(UnreadableImageError, match="no such file"):
        with_source(call, f"{bucket}/absent.png", Access(), patience=600)
    s3_server.stop()
    assert failure_of(url).transient
    with pytest.raises(GdaskError, match="repeat the command") as failure:
        with_source(call, url, Access(), patience=1e-6)
    assert not isinstance(failure.value, UnreadableImageError)

    def come_back():
        wait_until(lambda: "Trying again for 120" in caplog.text)
        s3_server.start()

    (restart := threading.Thread(target=come_back)).start()
    assert (with_source(call, url, Access(), patience=120).pixels == picture()).all()
    restart.join()


def test_a_silent_host_gets_one_attempt_an_image_until_it_answers(site):
    url = site.put("/a.png", *[Reply(status=0)] * 5, Reply(status=503), Reply(status=0), PNG)
    for requests in (4, 5):
        assert failure_of(url).transient
        assert len(site.requests) == requests
    assert (read_photograph(url, Access()).pixels == picture()).all()


def test_a_redirect_cannot_lead_to_a_local_file(site, tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    url = site.put("/a.png", Reply(status=302, headers={"Location": (tmp_path / "a.png").as_uri()}))
    assert "away from http(s)" in str(failure_of(url))


def test_every_request_is_made_inside_the_gate(site):
    inside = []

    @contextmanager
    def gate(host):
        before = len(site.requests)
        yield
        inside.extend((host, path) for path in site.requests[before:])

    url = site.service("/i", 3, 64, 48)
    site.put(
        "/i/full/max/0/default.jpg",
        Reply(status=303, headers={"Location": "/cache/כתב 1.png".encode().decode("latin-1")}),
    )
    site.put("/cache/%D7%9B%D7%AA%D7%91%201.png", PNG)
    assert (with_source(call, f"{url}/info.json", Access(), gate).pixels == picture()).all()
    assert inside == [(site.url.removeprefix("http://"), path) for path in site.requests]
    assert len(inside) == 3


def test_an_address_may_hold_spaces_and_hebrew(site, monkeypatch):
    monkeypatch.setattr(photographs, "SPOOL_BYTES", 100)
    site.put("/%D7%90%201.png?v=2", PNG)
    assert (read_photograph(f"{site.url}/א 1.png?v=2", Access()).pixels == picture()).all()
