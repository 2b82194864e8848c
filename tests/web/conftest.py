import shutil
import threading

import pytest

import gdask
from tests.catalogue import web
from tests.web.library import Site, lay_out, serving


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
