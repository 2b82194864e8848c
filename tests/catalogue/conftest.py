import threading

import pytest

from gdask.io import http, retry
from tests.catalogue.web import Site


@pytest.fixture
def site(monkeypatch):
    """A web server on loopback. Retries do not pause, unless the server asks."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(retry, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setattr(http, "_not_before", {})
    monkeypatch.setattr(http, "_spacing", {})
    monkeypatch.setattr(http, "_silent", set())
    monkeypatch.setattr(http, "_stalling", set())
    http._opener.cache_clear()  # And with it the cookies.
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
