"""Runs the workbench under uvicorn."""

import errno
import gc
import socket
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import uvicorn

from gdask.annotations.current_verdicts import unmatched_note
from gdask.annotations.verdict_file import default_path
from gdask.errors import InputError
from gdask.store.location import Location
from gdask.store.manifest import Manifest
from gdask.web.app import create_app
from gdask.web.security import Policy

STOP_SECONDS = 3
NO_VIEWER = (
    "gdask was installed where npm could not fetch OpenSeadragon, so the comparison and the light table "
    "cannot show pictures. Install it again where npm works, or from a wheel that was built there."
)


def serve(store: str, port: int, verdicts: Path | None, policy: Policy, say: Callable[[str], None]) -> None:
    """Serve a store until interrupted. `say` is given the messages for the user."""
    location = Location.of(store)
    given = Manifest.require(location).run.files.get("verdicts")
    path = verdicts or (Path(given) if given and Path(given).is_file() else default_path(location.url))
    app = create_app(location, path, policy)
    # Or each collection of garbage would walk through the whole catalogue, in the middle of a request.
    gc.freeze()
    with _listening(policy.host, port) as listener:
        host = f"[{policy.host}]" if ":" in policy.host else policy.host
        say(f"The workbench is at http://{host}:{listener.getsockname()[1]}/ until you press Ctrl-C.")
        if not files("gdask.web").joinpath("static", "openseadragon").is_dir():
            say(NO_VIEWER)
        if policy.read_only:
            say("Other machines can reach it, so it is read-only. Set GDASK_TOKEN to let people judge.")
        else:
            say(f"Verdicts are kept in {app.state.workbench.verdicts.file.path}")
        if app.state.workbench.verdicts.file.is_empty():
            lost = f"This run was given {given}, so its" if given else "If any were given before, the"
            say(f"{path} is empty. {lost} verdicts are missing: name their file with --verdicts.")
        if note := unmatched_note(app.state.workbench.verdicts.all()):
            say(note)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=STOP_SECONDS)
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, UnicodeError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Choose another with --port.") from error
        raise InputError(f"Cannot listen on {host}, port {port}: {error}.") from error
    # Connections inherit this. Without it a reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
