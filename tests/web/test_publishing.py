"""A workbench that others read: from other sites, without judging, and while its data changes."""

import io
import re
import shutil

import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect

from gdask.errors import UnreadableImageError
from gdask.store.manifest import Manifest, write_manifest
from gdask.store.root import CURRENT, JsonFile
from gdask.web.app import load_current_run
from gdask.web.routes import files
from gdask.web.security import Policy
from gdask.web.server import serve
from tests.catalogue.web import Reply
from tests.web.browsing import press
from tests.web.library import Site, serving

# OpenSeadragon, as IIIF viewers use it: it must be allowed to read the manifest, and the picture's pixels.
VIEW = """async (address) => {
    const manifest = await (await fetch(address)).json();
    const url = manifest.items[0].items[0].items[0].body.id;
    const viewer = OpenSeadragon({element: document.querySelector("div"), drawer: "canvas",
        showNavigationControl: false, crossOriginPolicy: "Anonymous", tileSources: {type: "image", url}});
    await new Promise((drawn, failed) => {
        viewer.addHandler("tile-drawn", drawn); viewer.addHandler("open-failed", failed); });
    return viewer.drawer.canvas.toDataURL().length > 0; }"""

THUMBNAILS_LOADED = """() => [...document.images].filter(
    (image) => image.src.includes("/preview.jpg") && image.naturalWidth).length > 1"""
CANVAS_PAINTED = """() => {
    const canvas = document.querySelector(".openseadragon-canvas canvas");
    const middle = () => canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1);
    return canvas?.width && middle().data[3]; }"""


@pytest.fixture
def published(library, tmp_path):
    return Site(library.store, tmp_path / "none.sqlite", names=("joins.example",))


def test_a_viewer_on_another_site_shows_a_published_join_but_no_private_one(
    page, address, published, web_site
):
    viewer = published.get("/static/openseadragon/openseadragon.min.js").text
    other = Reply(b'<div style="width: 99px; height: 99px"></div>', headers={"Content-Type": "text/html"})
    page.goto(web_site.put("/viewer.html", other))
    page.add_script_tag(content=viewer)
    paths = f"/joins/{published.join_of('ENA 1')}/manifest.json", "/table/manifest.json?shelfmark=ENA 1"
    is_read = "address => fetch(address).then(() => true, () => false)"
    with serving(published.app) as public:
        assert all(page.evaluate(VIEW, public + path) for path in paths)
        assert not page.evaluate(is_read, f"{public}/api/verdicts")
    assert not page.evaluate(is_read, address + paths[0])


def test_mirador_on_another_site_draws_a_published_join_and_its_thumbnails(
    page, published, web_site, mirador
):
    other = Reply(b'<div id="viewer" style="height: 600px"></div>', headers={"Content-Type": "text/html"})
    page.goto(web_site.put("/mirador.html", other))
    page.add_script_tag(path=mirador)
    with serving(published.app) as public:
        window = {"manifestId": f"{public}/joins/{published.join_of('ENA 1')}/manifest.json"}
        window["thumbnailNavigationPosition"] = "far-bottom"
        # Without this policy the picture is drawn too, but the test may not read it back.
        settings = {"id": "viewer", "windows": [window], "osdConfig": {"crossOriginPolicy": "Anonymous"}}
        page.evaluate("settings => { Mirador.viewer(settings); }", settings)
        expect(page.get_by_role("heading", name="ENA 1 + ENA 2 + ENA 3")).to_be_visible()
        page.wait_for_function(THUMBNAILS_LOADED)
        page.wait_for_function(CANVAS_PAINTED)


def test_a_manifest_has_thumbnails_and_a_picture_even_without_the_original(site, monkeypatch):
    def unreachable(*_):
        raise UnreadableImageError("no such file")

    monkeypatch.setattr(files, "original_of", unreachable)
    manifest = site.get(f"/joins/{site.join_of('ENA 1')}/manifest.json").json()
    canvas = manifest["items"][0]
    picture = Image.open(io.BytesIO(site.get(canvas["items"][0]["items"][0]["body"]["id"]).content))
    assert picture.size == (canvas["width"], canvas["height"])
    assert all(site.get(each["thumbnail"][0]["id"]).status_code == 200 for each in (manifest, canvas))


def test_a_read_only_site_invites_no_judging_and_errors_are_in_plain_words(published, site, tmp_path):
    for path in (
        "/",
        "/discoveries",
        "/joins",
        "/verdicts",
        "/fragment?shelfmark=ENA 1",
        "/compare",
        "/table",
    ):
        found = re.findall(
            r"\b[Rr]eview\b|Begin with|or correct|your last verdict|Withdraw", published.get(path).text
        )
        assert not found, path
    (tmp_path / "verdicts.sqlite").rename(tmp_path / "moved")
    for path, words in (("/joins?page=x", "incomplete or damaged"), ("/verdicts", "cannot reach")):
        text = site.get(path, headers={"Accept": "text/html"}).text
        assert words in text and str(tmp_path) not in text
    assert [each.name for each in tmp_path.iterdir()] == ["moved"]


def test_serving_without_the_verdicts_says_that_they_are_missing(site, library, tmp_path, monkeypatch):
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr("gc.freeze", lambda: None)
    site.judge("L 2", "L 3", "no")
    for name, is_missing in (("verdicts.sqlite", False), ("elsewhere.sqlite", True)):
        said = []
        serve(str(library.store), 0, tmp_path / name, Policy(), said.append)
        assert ("verdicts are missing" in said[-1]) == is_missing


def publish_again(site, name, **changes):
    """The same results as a new run."""
    location = site.app.state.workbench.run_index.reader.location
    manifest = Manifest.require(location)
    catalogue = manifest.images[[]].assign(
        **{n: manifest.catalogue_column(n) for n in manifest.metadata_names}
    )
    run = manifest.run.model_copy(update={"id": name, **changes})
    JsonFile(location, CURRENT).write(
        {"manifest": write_manifest(location, name, run, manifest.images, catalogue)}
    )
    load_current_run(site.app)


def test_an_open_page_stays_on_its_run_and_offers_the_new_one(page, library, tmp_path):
    site = Site(shutil.copytree(library.store, tmp_path / "store"), tmp_path / "own.sqlite")
    first = site.data("run")["id"]
    cited = re.search(r'href="(/shown.csv[^"]+)"', site.get("/fragment?shelfmark=ENA 1").text)[1].replace(
        "&amp;", "&"
    )
    with serving(site.app) as address:
        page.goto(f"{address}/compare?shelfmark=ENA 1")
        publish_again(site, "second")
        with page.expect_response("**/compare?*") as stepped:
            press(page, "ArrowRight")
        assert f'data-run="{first}"' in stepped.value.text() and first in site.get(cited).text
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        page.get_by_role("button", name="Show the newer").click()
        expect(page.locator("body")).to_have_attribute("data-run", "second")

    # A run that withholds pictures ends those before it at once.
    preview = site.data("fragment", shelfmark="ENA 1")["leaves"][0]["sides"][0]["preview"]
    access = site.app.state.workbench.run_index.reader.run.access
    publish_again(site, "third", access=[each | {"show_pictures": False} for each in access])
    assert (site.get(preview).status_code, site.get(cited).status_code) == (404, 409)
