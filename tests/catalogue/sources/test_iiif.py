import json
import re

import pytest

from gdask.catalogue.photographs import read_photograph
from gdask.errors import GdaskError, InputError, UnreadableImageError
from tests.catalogue.files import column, encoded, picture, read, rows, save
from tests.catalogue.web import Reply, collection, manifest

LICENCE = "https://creativecommons.org/licenses/by-nc/4.0/"
CREDITS = {
    2: {"attribution": "<p>© The <b>Library</b> &amp; friends</p>", "license": LICENCE},
    3: {"requiredStatement": {"value": {"en": ["© The Library & friends"]}}, "rights": LICENCE},
}
both_versions = pytest.mark.parametrize("version", [2, 3])


def photograph(catalogue, row=0):
    url, access = rows(catalogue, "url", "access")[row]
    return read_photograph(url, catalogue.access[int(access)])


@both_versions
@pytest.mark.parametrize("where", ["web", "disk"])
def test_a_manifest_gives_leaves_sides_rights_and_pictures(site, tmp_path, version, where):
    labels = ("f. 2r", "f. 2v", "Front cover")
    images = {label: site.service(f"/i/{n}", version, 60 + n, 40) for n, label in enumerate(labels)}
    document = manifest(version, "T-S 12.10", images, **CREDITS[version])
    source = site.put("/m", document) if where == "web" else save(tmp_path / "m.json", json.dumps(document))
    catalogue = read(source)
    assert rows(catalogue, "leaf", "side", "status") == [
        ("2", "recto", ""),
        ("2", "verso", ""),
        ("Front cover", "", "skipped"),
    ]
    assert set(rows(catalogue, "shelfmark", "credit", "rights")) == {
        ("T-S 12.10", "© The Library & friends", LICENCE)
    }
    assert not any(path.startswith("/i/") for path in site.requests)
    assert photograph(catalogue, 1).pixels.shape == (40, 61, 3)


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        (["1", "2"], [("1", ""), ("2", "")]),
        (["recto", "verso"], [("1", "recto"), ("1", "verso")]),
        (["-", "–"], [("canvas 1", ""), ("canvas 2", "")]),
        (["Leaf 3, recto", "Leaf 3, verso"], [("Leaf 3", "recto"), ("Leaf 3", "verso")]),
    ],
)
def test_a_side_comes_from_the_label_and_never_from_the_position(site, labels, wanted):
    images = {label: f"{site.url}/{n}.jpg" for n, label in enumerate(labels)}
    assert rows(read(site.put("/m", manifest(3, "A", images))), "leaf", "side") == wanted


def test_a_canvas_labelled_with_a_file_name_gets_its_shelfmark(site):
    source = site.put("/m", manifest(2, "Volume 1052", {"ENA_1052_003_v.tif": f"{site.url}/a.jpg"}))
    assert rows(read(source), "shelfmark", "side") == [("ENA 1052.3", "verso")]


@both_versions
def test_collections_nest_pass_on_their_rights_and_end_in_spite_of_a_circle(site, version):
    a, b = (site.put(f"/{n}", manifest(version, n, {"1r": f"{site.url}/{n}.jpg"})) for n in "AB")
    inner = site.put("/inner", collection(version, b, a, f"{site.url}/top"))
    catalogue = read(site.put("/top", collection(version, a, inner, **CREDITS[version])))
    assert rows(catalogue, "shelfmark", "rights") == [("A", LICENCE), ("B", LICENCE)]
    assert sorted(site.requests) == ["/A", "/B", "/inner", "/top"]


def test_manifests_of_one_name_stay_apart(site):
    members = [site.put(f"/{n}", manifest(3, "Fragment", {"1r": f"{site.url}/{n}.jpg"})) for n in "ab"]
    assert column(read(site.put("/c", collection(3, *members))), "shelfmark") == ["Fragment", "Fragment (2)"]


def test_a_manifest_that_is_away_fails_alone_and_is_asked_for_next_time(site):
    a, b = (site.put(f"/{n}", manifest(3, n, {"1r": f"{site.url}/{n}.jpg"})) for n in "AB")
    site.put("/B", Reply(b"<html>Back soon</html>"), manifest(3, "B", {"1r": f"{site.url}/B.jpg"}))
    source = site.put("/c", collection(3, a, b))
    first = read(source)
    assert column(first, "status") == ["", "failed"]
    assert "an HTML page" in column(first, "reason")[1]
    assert rows(read(source), "shelfmark", "status") == [("A", ""), ("B", "")]


@pytest.mark.parametrize("limit", [1, 3])
def test_manifests_are_fetched_a_few_at_a_time(site, limit):
    body = json.dumps(manifest(3, "A", {"1r": "a.jpg"})).encode()
    members = [site.put(f"/{n}", Reply(body, delay=0.03)) for n in range(8)]
    read(site.put("/c", collection(3, *members)), requests_per_host=limit)
    assert len(site.spans) == 9
    assert site.most_at_once() <= limit


def test_a_manifest_on_the_web_cannot_name_a_local_file(site, tmp_path):
    private = tmp_path / "private.png"
    private.write_bytes(encoded(picture()))
    images = {"1": site.put("/a.png", encoded(picture())), "2": private.as_uri(), "3": str(private)}
    catalogue = read(site.put("/m", manifest(3, "A", images)))
    assert column(catalogue, "status")[:2] == ["", "failed"]
    for row, reason in ((1, r"only http\(s\)"), (2, "HTTP 404")):
        with pytest.raises(UnreadableImageError, match=reason):
            photograph(catalogue, row)


def test_nor_can_a_collection_a_catalogue_or_a_list_on_the_web(site, tmp_path):
    document = manifest(3, "A", {"1": f"{site.url}/a.png"})
    local = save(tmp_path / "m.json", json.dumps(document)).as_uri()
    sources = [
        site.put("/c", collection(3, local)),
        site.put("/c.csv", f"image,shelfmark\n{local},A\n".encode()),
        site.put("/c.toml", f"sources = ['{local}']".encode()),
    ]
    for source in sources:
        with pytest.raises(InputError, match=r"only http\(s\)"):
            read(source)


def test_a_manifest_on_disk_may_name_files_beside_it(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(picture()))
    catalogue = read(save(tmp_path / "m.json", json.dumps(manifest(3, "A", {"1": "a.png", "2": "b.png"}))))
    assert column(catalogue, "status") == ["", "failed"]
    assert (photograph(catalogue).pixels == picture()).all()


@pytest.mark.parametrize(
    ("reply", "message", "users_fault"),
    [
        (Reply(status=404), "HTTP 404", True),
        (Reply(status=503), "HTTP 503", False),
        (Reply(b"<!doctype html><title>Viewer</title>"), "an HTML or XML page", True),
        (Reply(b'{"type": "Manifest", '), "not valid JSON", True),
        (Reply(b'{"type": "ImageService3"}'), "not a IIIF Presentation manifest", True),
        (Reply(b'{"type": "Manifest", "items": 7}'), "lists no image", True),
    ],
)
def test_a_source_that_is_no_manifest_is_explained(site, reply, message, users_fault):
    with pytest.raises(GdaskError, match=f"/m: .*{message}") as failure:
        read(site.put("/m", reply))
    assert isinstance(failure.value, InputError) == users_fault


@pytest.mark.parametrize(
    ("name", "count", "shelfmark", "side", "credit"),
    [
        ("v2_bodleian_heb_d_80_46", 2, "MS. Heb. d. 80/46", "recto", "© Bodleian Libraries"),
        ("v2_bodleian_native", 149, "CBL MS. 1407", "recto", ""),
        ("v2_british_library", 20, "Anzac bulletin", "", "Public Domain"),
        ("v2_cambridge_T-S_Misc_28_79_1", 2, "T-S Misc. 28.79", "recto", "All rights reserved"),
        ("v2_princeton", 22, "Pams / NR 20", "", "Created by"),
        ("v3_bodleian", 1, "Bodleian Library LP 44", "recto", "CC-BY-NC 4.0"),
    ],
)
def test_real_manifests_are_listed(shared, name, count, shelfmark, side, credit):
    catalogue = read(shared / "iiif" / f"{name}.json")
    images = catalogue.images.join(catalogue.metadata)
    assert len(images) == images["url"].nunique() == count
    assert images["shelfmark"].str.startswith(shelfmark).all()
    assert images["side"][0] == side
    assert credit in images["credit"][0]


def test_real_manifests_lead_to_their_pictures(shared, site):
    paths = sorted((shared / "iiif").glob("*.json"))
    assert len(paths) == 6
    for path in paths:
        # Every address but those of the standard's own terms now points at this server.
        document = re.sub(r"https?://(?!iiif\.io/api/)", f"{site.url}/", path.read_text())
        catalogue = read(site.put(f"/{path.name}", document.encode()))
        address = column(catalogue, "url")[0]
        assert address.startswith(site.url)
        service = address.removeprefix(site.url).partition("/info.json")[0]
        site.service(service, 2, 400, 300, maxWidth=200)
        assert photograph(catalogue).pixels.shape == (150, 200, 3)
