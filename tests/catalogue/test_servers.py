"""Web servers that are busy, slow to make a picture, or particular."""

import gzip
import json

import pandas as pd
import pytest

from gdask.catalogue.photographs import read_photograph
from gdask.catalogue.settings import CollectionSettings
from gdask.catalogue.sources.reader import read_source
from gdask.errors import UnreadableImageError
from gdask.io import http, retry
from gdask.io.access import Access
from gdask.pipeline.stages.placeholders import placeholders
from tests.catalogue.files import column, encoded, picture, read
from tests.catalogue.web import Handler, Reply, collection, manifest

PNG = encoded(picture())


def test_too_many_requests_slow_the_next_ones_down_until_all_is_well(site, monkeypatch):
    monkeypatch.setattr(retry, "FIRST_PAUSE_SECONDS", 0.25)
    monkeypatch.setattr(http.time, "sleep", (pauses := []).append)
    url = site.put("/a.png", *[Reply(status=429)] * 5, PNG)
    spent = []
    for _ in range(30):
        pauses.clear()
        read_photograph(url, Access())
        spent.append(sum(pauses))
    assert spent[1] > 3
    assert spent == sorted(spent, reverse=True)
    assert spent[-1] < 0.25


@pytest.mark.parametrize(("status", "requests"), [(202, [7, 11]), (204, [4, 8]), (429, [7, 11])])
def test_later_is_tried_again_now_and_by_the_next_run(site, status, requests):
    url = site.put("/a.png", *[Reply(status=status)] * (requests[-1] + 2), PNG)
    for count in requests:
        with pytest.raises(UnreadableImageError, match=f"HTTP {status}") as failure:
            read_photograph(url, Access())
        assert (failure.value.transient, len(site.requests)) == (True, count)
    assert (read_photograph(url, Access()).pixels == picture()).all()


def test_a_cookie_that_a_redirect_sets_is_sent_back(site):
    class Particular(Handler):
        def do_GET(self):
            redirect = Reply(status=302, headers={"Location": "/a.png", "Set-Cookie": "session=1; Path=/"})
            site.put("/a.png", PNG if self.headers["Cookie"] == "session=1" else redirect)
            super().do_GET()

    site.RequestHandlerClass = Particular
    assert (read_photograph(f"{site.url}/a.png", Access()).pixels == picture()).all()


@pytest.mark.parametrize("headers", [{}, {"Content-Encoding": "gzip"}])
def test_gzip_is_unpacked(site, headers):
    image = site.put("/a.png", Reply(gzip.compress(PNG), headers=headers))
    packed = gzip.compress(json.dumps(manifest(3, "A", {"1r": image})).encode())
    (url,) = column(read(site.put("/m", Reply(packed, headers=headers))), "url")
    assert (read_photograph(url, Access()).pixels == picture()).all()


def test_a_trial_fetches_the_manifests_that_it_needs_and_those_of_the_store(site):
    def member(n):
        return site.put(f"/{n}", manifest(3, f"A {n}", {side: f"{site.url}/{n}{side}.jpg" for side in "rv"}))

    boxes = [
        site.put(f"/box{box}", collection(3, *map(member, range(box, box + 8)))) for box in range(0, 80, 8)
    ]
    source = site.put("/top", collection(3, *boxes))
    assert column(read_source(source, CollectionSettings(), 20), "shelfmark")[::2] == [
        f"A {n}" for n in range(10)
    ]
    assert sorted(path for path in site.requests if path[1:].isdigit()) == [f"/{n}" for n in range(10)]
    assert len(site.requests) <= 14
    later = read_source(source, CollectionSettings(), 2, {1: [f"{site.url}/17v.jpg"]})
    assert column(later, "shelfmark")[-1] == "A 17"


def test_only_a_picture_from_several_addresses_on_the_web_is_a_placeholder():
    images = [(f"http://127.0.0.1/{n}", "sign") for n in range(3)]
    images += [("http://127.0.0.1/sheet", "listed thrice")] * 3
    images += [(f"http://127.0.0.1/twin{n}", "twins") for n in range(2)]
    images += [(f"/disk/{n}", "copies") for n in range(3)] + [
        (f"http://127.0.0.1/lost{n}", "") for n in range(3)
    ]
    table = pd.DataFrame(images)
    assert placeholders(table[0], table[1]).tolist() == [True] * 3 + [False] * 11
