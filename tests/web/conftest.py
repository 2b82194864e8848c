import importlib
import json
import os
import shutil
import sys
import threading
from pathlib import Path
from types import ModuleType

import pytest
from playwright.sync_api import expect, sync_playwright

import gdask
from gdask.web.views import fragment_view, review_queues
from tests.catalogue import web
from tests.web.library import Site, lay_out, serving

DESKTOP, TABLET = {"width": 1366, "height": 768}, {"width": 768, "height": 1024}
PATIENCE = 60_000  # milliseconds
MODELS = Path(__file__).parents[2] / ".venv" / "iiif" / "iiif_prezi3"
MIRADOR = MODELS.parents[1] / "mirador.min.js"
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def web_site():
    """Another site on loopback: a library's image service."""
    with web.Site() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def library(demo_collection, demo_store, client, web_site, tmp_path_factory):
    """The demo's leaves under an awkward catalogue. Its run takes over most of the demo's work."""
    library = lay_out(demo_collection, tmp_path_factory.mktemp("library"), web_site)
    shutil.copytree(demo_store, library.store)
    gdask.run(library.sources, library.store, joins=library.known, client=client, drop_missing=True)
    return library


@pytest.fixture
def site(library, tmp_path):
    """A workbench with no verdicts, called without a socket."""
    return Site(library.store, tmp_path / "verdicts.sqlite")


@pytest.fixture
def address(site):
    """The same workbench, listening on loopback."""
    with serving(site.app) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH (`make browser`)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser, address, monkeypatch):
    """No test passes if a script fails, the content policy is broken, or anything comes from elsewhere."""
    # More of the same cards would only take longer to draw and to check.
    monkeypatch.setattr(fragment_view, "MATCHES_A_PAGE", 4)
    monkeypatch.setattr(fragment_view, "OTHER_GROUPS", 1)
    monkeypatch.setattr(review_queues, "PAIRS_A_PAGE", 4)
    monkeypatch.setattr(review_queues, "JOINS_A_PAGE", 2)
    permissions = ["clipboard-read", "clipboard-write"]
    options = {"viewport": DESKTOP, "permissions": permissions, "has_touch": True}
    with browser.new_context(base_url=address, **options) as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Content Security Policy" in note.text and faults.append(note.text))
        page.on(
            "request", lambda asked: asked.url.startswith("http://127.0.0.1:") or faults.append(asked.url)
        )
        yield page
    assert not faults


@pytest.fixture
def mirador():
    """The script of a IIIF viewer that scholars use."""
    if not MIRADOR.is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Mirador (`make browser`)")
    return MIRADOR


@pytest.fixture(scope="session")
def validate():
    """By the models that IIIF generates from its schema, without the helpers that fill in what is missing."""
    if not MODELS.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs iiif-prezi3 (`make browser`)")
    sys.modules["iiif_models"] = package = ModuleType("iiif_models")
    package.__path__ = [str(MODELS)]
    manifest = importlib.import_module("iiif_models.skeleton").Manifest
    return lambda document: json.loads(manifest(**document).json())
